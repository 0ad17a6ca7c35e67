"""Checks of the values that users give. Each takes an option's name and value, and returns the value as it is kept."""

import math
import re
from collections.abc import Callable, Hashable, Iterable, KeysView, Mapping, Set
from dataclasses import dataclass
from enum import StrEnum
from numbers import Integral, Real
from typing import Any, Literal, TypeVar

from chaid_sql.model import limits
from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.values import Value
from chaid_sql.model.variables import Kind

Check = Callable[[str, Any], Any]
Choice = TypeVar("Choice", bound=StrEnum)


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


@dataclass(frozen=True)
class Number:
    """A number from ``low`` to ``high``."""

    low: float
    high: float
    whole: bool = False

    def __call__(self, name: str, value: Any) -> float:
        number = number_within(name, value, self.low, self.high, whole=self.whole)
        return int(value) if self.whole else number


@dataclass(frozen=True)
class OneOf:
    """A member of an enumeration, by its name."""

    options: type[StrEnum]

    def __call__(self, name: str, value: Any) -> StrEnum:
        return choice(self.options, value)


@dataclass(frozen=True)
class ByColumn:
    """A mapping from columns' names to values that each pass the check ``each``."""

    each: Check
    holds: str

    def __call__(self, name: str, value: Any) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise InputError(f"{name} must map column names to {self.holds}, not be {value!r}.")
        return {str(column): self.each(f"{name}[{column!r}]", each) for column, each in value.items()}


def checked_later(name: str, value: Any) -> Any:
    """Accept a value that can be judged only once the data is open."""
    return value


def text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {value!r}.")
    return value


def mapping(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must map names to values, not be a {type(value).__name__}.")
    return dict(value)


def switch(name: str, value: Any) -> bool:
    if not _is_switch(value):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def switch_or_all(name: str, value: Any) -> bool | Literal["all"]:
    if isinstance(value, str) and value.lower() == "all":
        return "all"
    if not _is_switch(value):
        raise InputError(f"{name} must be True, False or 'all', not {value!r}.")
    return bool(value)


def switch_or_function(name: str, value: Any) -> Any:
    return value if callable(value) else switch(name, value)


def column_names(name: str, value: Any) -> tuple[str, ...]:
    names = [value] if isinstance(value, str) else _listed(name, value, limits.MAX_PREDICTORS)
    # The order of predictors breaks ties, and a set's changes from run to run.
    return tuple(sorted(map(str, names)) if isinstance(value, Set) else dict.fromkeys(map(str, names)))


def share_or_column(name: str, value: Any) -> float | str:
    return value if isinstance(value, str) else number_within(name, value, 0.001, 0.999)


def share_or_rows(name: str, value: Any) -> float:
    size = number_within(name, value, 1e-9, 1e18)
    if size == 1 or (size > 1 and not size.is_integer()):
        raise InputError(f"{name} must be a share under 1, or a whole number of rows over 1, not {value!r}.")
    return size


def byte_count(name: str, value: Any) -> int:
    """Check a number of bytes, which may be text with a unit: ``50GB`` counts in thousands, and ``50GiB`` in 1,024s."""
    if isinstance(value, str):
        size = re.fullmatch(r"(\d*\.?\d+(?:e\d\d?)?) ?(?:([kmgtp])(i?))?b?", value.strip().lower())
        if not size:
            raise InputError(f"{name} must be a number of bytes or a size such as '50GB', not {value!r}.")
        number, prefix, is_binary = size.groups()
        power = "kmgtp".index(prefix) + 1 if prefix else 0
        value = float(number) * (1024 if is_binary else 1000) ** power
    return int(number_within(name, value, 1, 1e18))


def name_or_position(name: str, value: Any) -> str | int:
    return value if isinstance(value, str) else int(number_within(name, value, 1, 10_000, whole=True))


def stored_value(name: str, value: Any) -> Value:
    """Keep a column's value in a form that JSON holds exactly. It gets the column's type once that is known."""
    plain = value.item() if isinstance(value, Real) and hasattr(value, "item") else value
    if plain is None or (isinstance(plain, float) and math.isnan(plain)):
        raise InputError(f"{name} lists a missing value. Leave it out: the tree places missing values itself.")
    if isinstance(plain, int) or (isinstance(plain, float) and math.isfinite(plain)):
        return plain
    return str(plain)


def kind_or_order(name: str, value: Any) -> Kind | tuple[Value, ...]:
    return choice(Kind, value) if isinstance(value, str) else _values_in_order(name, value, limits.MAX_CATEGORIES)


def missing_codes(name: str, value: Any) -> tuple[Value, ...]:
    if isinstance(value, Set):
        value = sorted(value, key=str)
    elif isinstance(value, str) or not isinstance(value, Iterable):
        value = [value]
    return _values_in_order(name, value, limits.MAX_CATEGORIES)


def labelled_values(name: str, value: Any) -> tuple[tuple[Value, str], ...]:
    """Keep labels as pairs, since the keys of a JSON object would lose their type."""
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must map values to their labels, not be {value!r}.")
    return tuple((stored_value(name, code), text(f"{name}[{code!r}]", label)) for code, label in value.items())


def bins(name: str, value: Any) -> Any:
    """Check a count for all columns, or by column a count or breaks."""
    if isinstance(value, Mapping):
        return ByColumn(_count_or_breaks, "counts or breaks")(name, value)
    return Number(2, limits.MAX_BINS, whole=True)(name, value)


def _count_or_breaks(name: str, value: Any) -> Any:
    if isinstance(value, Real):
        return bins(name, value)
    breaks = _values_in_order(name, value, limits.MAX_BINS + 1)
    # pandas.cut wants the open ends spelled out; here they are implied.
    inner = tuple(each for each in breaks if each not in ("-inf", "inf"))
    return _listed(name, inner, limits.MAX_BINS - 1)


def _is_switch(value: Any) -> bool:
    return isinstance(value, Hashable) and value in (True, False)


def _listed(name: str, values: Any, most: int) -> tuple[Any, ...]:
    if not isinstance(values, Iterable) or isinstance(values, str):
        raise InputError(f"{name} must be a list, not {values!r}.")
    listed = tuple(values)
    if len(listed) > most:
        raise InputError(f"{name} has {len(listed):,} entries; the limit is {most:,}.")
    return listed


def _values_in_order(name: str, values: Any, most: int) -> tuple[Value, ...]:
    if isinstance(values, Set) and not isinstance(values, KeysView):
        raise InputError(f"{name} must be a list in order, not a set.")
    return tuple(stored_value(name, value) for value in _listed(name, values, most))
