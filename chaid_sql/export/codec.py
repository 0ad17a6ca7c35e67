"""The model's frozen dataclasses, to and from plain JSON values."""

import dataclasses
import math
from enum import Enum
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from chaid_sql.model.values import Value
from chaid_sql.model.variables import Kind

if TYPE_CHECKING:
    from cattrs import Converter

Record = TypeVar("Record")


def to_json(value: Any) -> Any:
    """Return plain JSON values. Labels that JSON has no type for, and infinities, become text, and NaN null."""
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        if math.isnan(value):
            return None
        return value if math.isfinite(value) else str(value)
    if isinstance(value, tuple | list):
        return [to_json(each) for each in value]
    if isinstance(value, dict):
        return {str(key): to_json(each) for key, each in value.items()}
    if dataclasses.is_dataclass(value):
        return {field.name: to_json(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return str(value)


def from_json(record: type[Record], value: Any) -> Record:
    """Build a dataclass, whose fields may be left out where they have defaults. A ValueError names what is wrong."""
    import cattrs

    try:
        return _converter().structure(value, record)
    except cattrs.BaseValidationError as error:
        raise ValueError(cattrs.transform_error(error, path="tree")[0]) from None


@cache
def _converter() -> "Converter":
    from cattrs import Converter
    from cattrs.strategies import configure_union_passthrough

    converter = Converter(forbid_extra_keys=True)
    # By itself cattrs would convert, and so take 2.5 for an int or "no" for a bool.
    for scalar in (bool, int, str):
        converter.register_structure_hook(scalar, _exactly)
    converter.register_structure_hook(float, _float)
    configure_union_passthrough(bool | int | float | str | None, converter)
    converter.register_structure_hook(
        Kind | tuple[Value, ...],
        lambda value, _: Kind(value) if isinstance(value, str) else converter.structure(value, tuple[Value, ...]),
    )
    return converter


def _exactly(value: Any, hint: type) -> Any:
    if issubclass(hint, Enum):
        return hint(value)
    if type(value) is not hint:
        raise TypeError
    return value


def _float(value: Any, hint: type) -> float:
    return float(value if value in ("inf", "-inf") or type(value) is int else _exactly(value, hint))
