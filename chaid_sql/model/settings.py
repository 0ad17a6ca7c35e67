"""The options that decide how a tree grows, checked once."""

import dataclasses
import math
from collections.abc import Hashable, Iterable, KeysView, Mapping, Set
from dataclasses import dataclass, field
from enum import StrEnum
from numbers import Integral, Real
from typing import Any, Literal, TypeVar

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


class Preset(StrEnum):
    SPSS = "spss"
    MODELER = "modeler"


@dataclass(frozen=True)
class Rules:
    """The points on which SPSS differs from our defaults. A preset turns them all on, and a saved tree keeps them."""

    # Plain equal-count bins, in which a very common value may swallow its neighbours.
    spss_bins: bool = False
    # Weights change the expected counts, and the tests ignore the variance that they add.
    influence_weights: bool = False
    # A fractional frequency is rounded, not refused.
    rounds_frequencies: bool = False
    # A group is large enough by its cases alone, however rare the target.
    plain_size_floor: bool = False
    # CART takes its best split whatever the children's sizes, and stops if one is too small.
    crt_ignores_sizes: bool = False
    # A label is fetched even if only a handful of cases hold it.
    keeps_rare_labels: bool = False


SPSS_RULES = Rules(**{each.name: True for each in dataclasses.fields(Rules)})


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
    bonferroni: bool | Literal["all"] = True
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
    preset: Preset | None = None
    missing: dict[str, tuple[Value, ...]] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    value_labels: dict[str, tuple[tuple[Value, str], ...]] = field(default_factory=dict)
    cluster: str | None = None
    strata: str | None = None
    by: str | None = None
    compare: str | None = None
    baseline: Value | None = None
    per: str | None = None
    sample: float | None = None
    rules: Rules = Rules()

    @staticmethod
    def from_options(options: Mapping[str, Any], others: Iterable[str] = ()) -> "Settings":
        """Check options as a user gives them. ``others`` are names that a mistyped one may have been meant for."""
        names = [each.name for each in dataclasses.fields(Settings) if each.name != "rules"]
        for name in options:
            if name not in names:
                raise unknown_name("option", name, [*names, *others])
        if options.get("target") is None:
            raise InputError("Name the column to explain with target=.")
        given = Settings(target="").updated(options)
        return _preset_defaults(given.preset, given.method).updated(options)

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


def _preset_defaults(preset: Preset | None, method: Method) -> Settings:
    """Return the settings that a program starts from."""
    if preset is None:
        return Settings(target="")
    settings = Settings(target="", rules=SPSS_RULES, bins=DEFAULT_BINS if method.is_chaid else 100)
    if preset is Preset.MODELER:
        return dataclasses.replace(settings, max_depth=5, min_parent=0.02, min_child=0.01)
    return dataclasses.replace(settings, max_depth=3 if method.is_chaid else 5, min_parent=100.0, min_child=50.0)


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
    "sample": (1e-9, 1e18),
}


def _checked(name: str, value: Any) -> Any:
    match name:
        case "predictors" | "exclude":
            names = [value] if isinstance(value, str) else _listed(name, value, limits.MAX_PREDICTORS)
            # The order of predictors breaks ties, and a set's changes from run to run.
            return tuple(sorted(map(str, names)) if isinstance(value, Set) else dict.fromkeys(map(str, names)))
        case "kinds":
            return {column: _kind(column, kind) for column, kind in _by_column(name, value)}
        case "missing":
            return {column: _missing_codes(column, codes) for column, codes in _by_column(name, value)}
        case "labels":
            return {column: str(label) for column, label in _by_column(name, value)}
        case "value_labels":
            return {column: _value_labels(column, labels) for column, labels in _by_column(name, value)}
        case "baseline":
            return _labels(name, [value], 1)[0]
        case "preset":
            return choice(Preset, value)
        case "bonferroni" if isinstance(value, str) and value == "all":
            return value
        case "bins" if isinstance(value, Mapping):
            return {str(column): _bins(column, bins) for column, bins in value.items()}
        case "method":
            return choice(Method, value)
        case "statistic":
            return choice(Statistic, value)
        case "bonferroni":
            if not isinstance(value, Hashable) or value not in (True, False):
                raise InputError(f"bonferroni must be True, False or 'all', not {value!r}.")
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


def _by_column(name: str, value: Any) -> list[tuple[str, Any]]:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must map column names to {name}, not be {value!r}.")
    return [(str(column), each) for column, each in value.items()]


def _missing_codes(column: str, codes: Any) -> tuple[Value, ...]:
    if isinstance(codes, Set):
        codes = sorted(codes, key=str)
    elif isinstance(codes, str) or not isinstance(codes, Iterable):
        codes = [codes]
    return _labels(f"missing[{column!r}]", codes, limits.MAX_CATEGORIES)


def _value_labels(column: str, labels: Any) -> tuple[tuple[Value, str], ...]:
    """Keep labels as pairs, since the keys of a JSON object would lose their type."""
    what = f"value_labels[{column!r}]"
    if not isinstance(labels, Mapping):
        raise InputError(f"{what} must map values to their labels, not be {labels!r}.")
    return tuple(zip(_labels(what, labels.keys(), 100_000), map(str, labels.values()), strict=True))
