"""The options that decide how a tree grows, checked once."""

import dataclasses
import math
from collections.abc import Hashable, Iterable, KeysView, Mapping, Set
from dataclasses import dataclass, field
from enum import StrEnum
from numbers import Integral, Real
from typing import Any, TypeVar

from chaid_sql.model import limits
from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.values import Value
from chaid_sql.model.variables import Kind

DEFAULT_BINS = 10

Choice = TypeVar("Choice", bound=StrEnum)


class Method(StrEnum):
    CHAID = "chaid"
    EXHAUSTIVE = "exhaustive"
    CART = "cart"
    ID3 = "id3"
    C45 = "c45"

    @property
    def is_chaid(self) -> bool:
        return self in (Method.CHAID, Method.EXHAUSTIVE)


class Statistic(StrEnum):
    PEARSON = "pearson"
    LIKELIHOOD_RATIO = "likelihood_ratio"


@dataclass(frozen=True)
class Settings:
    """The keywords of ``grow`` that shape the tree. docs/options.md describes each."""

    target: str
    predictors: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    kinds: dict[str, Kind | tuple[Value, ...]] = field(default_factory=dict)
    where: str | None = None
    frequency: str | None = None
    weight: str | None = None
    method: Method = Method.CHAID
    statistic: Statistic = Statistic.PEARSON
    alpha_merge: float = 0.05
    alpha_split: float = 0.05
    alpha_resplit: float | None = None
    bonferroni: bool = True
    max_depth: int = 3
    min_parent: float | None = None
    min_child: float | None = None
    max_children: int | None = None
    min_effect: float = 0.0
    bins: int | dict[str, int | tuple[Value, ...]] = DEFAULT_BINS
    max_categories: int = 256
    first: str | None = None
    complexity: float = 0.0
    confidence: float = 0.25
    holdout: float | str | None = None
    folds: int | None = None
    key: str | None = None
    seed: int = 0

    @staticmethod
    def from_options(options: Mapping[str, Any], others: Iterable[str] = ()) -> "Settings":
        """Check options as a user gives them. ``others`` are names that a mistyped one may have been meant for."""
        names = [each.name for each in dataclasses.fields(Settings)]
        for name in options:
            if name not in names:
                raise unknown_name("option", name, [*names, *others])
        if options.get("target") is None:
            raise InputError("Name the column to explain with target=.")
        return Settings(target="").updated(options)

    def updated(self, options: Mapping[str, Any]) -> "Settings":
        """Check and apply options. None leaves one as it is."""
        return dataclasses.replace(self, **{k: _checked(k, value) for k, value in options.items() if value is not None})

    def size_limits(self, cases: float) -> tuple[float, float]:
        """Return the fewest cases for a parent and for a child, in a tree of that many cases."""

        def in_cases(given: float | None, least: int, share: float) -> float:
            size = max(least, share * cases) if given is None else given * cases if given < 1 else given
            return round(size, 6)  # so that 7% of 100 is 7, not a hair more

        return in_cases(self.min_parent, 100, 0.02), in_cases(self.min_child, 50, 0.01)

    def bins_for(self, column: str) -> int | tuple[Value, ...]:
        return self.bins if isinstance(self.bins, int) else self.bins.get(column, DEFAULT_BINS)


_WHOLE_RANGES = {
    "max_depth": (0, limits.MAX_DEPTH),
    "max_children": (2, limits.MAX_CATEGORIES),
    "max_categories": (1, limits.MAX_CATEGORIES),
    "bins": (2, limits.MAX_BINS),
    "folds": (2, limits.MAX_FOLDS),
    "seed": (0, 2**31 - 1),
}
_REAL_RANGES = {
    "alpha_merge": (0, 1),
    "alpha_split": (0, 1),
    "alpha_resplit": (0, 1),
    "min_effect": (0, 1),
    "min_parent": (0, 1e18),
    "min_child": (0, 1e18),
    "complexity": (0, 1e300),
    "confidence": (0, 0.5),
    "holdout": (0.001, 0.999),
}


def _checked(name: str, value: Any) -> Any:
    match name:
        case "predictors" | "exclude":
            names = [value] if isinstance(value, str) else _listed(name, value, limits.MAX_PREDICTORS)
            # The order of predictors breaks ties, and a set's changes from run to run.
            return tuple(sorted(map(str, names)) if isinstance(value, Set) else dict.fromkeys(map(str, names)))
        case "kinds":
            if not isinstance(value, Mapping):
                raise InputError(f"kinds must map column names to kinds, not be {value!r}.")
            return {str(column): _kind(column, kind) for column, kind in value.items()}
        case "bins" if isinstance(value, Mapping):
            return {str(column): _bins(column, bins) for column, bins in value.items()}
        case "method":
            return choice(Method, value)
        case "statistic":
            return choice(Statistic, value)
        case "bonferroni":
            if not isinstance(value, Hashable) or value not in (True, False):
                raise InputError(f"bonferroni must be True or False, not {value!r}.")
            return bool(value)
        case "holdout" if isinstance(value, str):
            return value
    if name in _WHOLE_RANGES:
        return int(number_within(name, value, *_WHOLE_RANGES[name], whole=True))
    if name in _REAL_RANGES:
        return number_within(name, value, *_REAL_RANGES[name])
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {value!r}.")
    return value


def number_within(name: str, value: Any, low: float, high: float, *, whole: bool = False) -> float:
    """Return an option's value, if it is a number from ``low`` to ``high``."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not is_number or not low <= value <= high:
        what = "a whole number" if whole else "a number"
        raise InputError(f"{name} must be {what} from {low:g} to {high:.10g}, not {value!r}.")
    return float(value)


def choice(options: type[Choice], value: object) -> Choice:
    """Return the member of an enumeration that an option names."""
    try:
        return options(str(value).lower())
    except ValueError:
        raise unknown_name(options.__name__.lower(), value, map(str, options)) from None


def _listed(what: str, values: Any, most: int) -> tuple[Any, ...]:
    if not isinstance(values, Iterable) or isinstance(values, str):
        raise InputError(f"{what} must be a list, not {values!r}.")
    listed = tuple(values)
    if len(listed) > most:
        raise InputError(f"{what} has {len(listed):,} entries; the limit is {most:,}.")
    return listed


def _labels(what: str, values: Any, most: int) -> tuple[Value, ...]:
    """Keep values in a form that JSON holds exactly. They get their column's type once that is known."""
    if isinstance(values, Set) and not isinstance(values, KeysView):
        raise InputError(f"{what} must be a list in order, not a set.")
    labels: list[Value] = []
    for value in _listed(what, values, most):
        label = value.item() if isinstance(value, Real) and hasattr(value, "item") else value
        if label is None or (isinstance(label, float) and math.isnan(label)):
            raise InputError(f"{what} lists a missing value. Leave it out: the tree places missing values itself.")
        is_plain = isinstance(label, int) or (isinstance(label, float) and math.isfinite(label))
        labels.append(label if is_plain else str(label))
    return tuple(labels)


def _kind(column: str, kind: Any) -> Kind | tuple[Value, ...]:
    return choice(Kind, kind) if isinstance(kind, str) else _labels(f"kinds[{column!r}]", kind, limits.MAX_CATEGORIES)


def _bins(column: str, bins: Any) -> int | tuple[Value, ...]:
    if isinstance(bins, Real):
        return int(_checked("bins", bins))
    breaks = _labels(f"bins[{column!r}]", bins, limits.MAX_BINS + 1)
    # pandas.cut wants the open ends spelled out; here they are implied.
    inner = tuple(each for each in breaks if each not in ("-inf", "inf"))
    return _listed(f"bins[{column!r}]", inner, limits.MAX_BINS - 1)
