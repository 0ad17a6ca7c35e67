"""Frozen dataclasses to and from JSON values, with every field checked against its annotation."""

import dataclasses
import math
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

_INFINITIES = {"inf": math.inf, "-inf": -math.inf}


def to_json(value: Any) -> Any:
    """Return plain JSON values. Labels that JSON has no type for, and infinities, become text."""
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, tuple | list):
        return [to_json(each) for each in value]
    if isinstance(value, dict):
        return {str(key): to_json(each) for key, each in value.items()}
    if dataclasses.is_dataclass(value):
        return {field.name: to_json(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return str(value)


def from_json(hint: Any, value: Any) -> Any:
    """Build a value of the annotated type. Raises ValueError, naming the field, if it does not fit."""
    origin, options = get_origin(hint), get_args(hint)
    if origin is Literal and value in options:
        return value
    if origin in (UnionType, Union):
        return _first_fit(options, value)
    if origin is tuple and isinstance(value, list) and options[-1] is not ...:
        return tuple(from_json(option, each) for option, each in zip(options, value, strict=True))
    if origin is tuple and isinstance(value, list):
        return tuple(from_json(options[0], each) for each in value)
    if origin is dict and isinstance(value, dict):
        return {key: from_json(options[1], each) for key, each in value.items()}
    if type(value) is hint or hint is Any:
        return value
    if hint is float and (type(value) is int or (isinstance(value, str) and value in _INFINITIES)):
        return float(value)
    if isinstance(hint, type) and issubclass(hint, Enum):
        return hint(value)
    if dataclasses.is_dataclass(hint) and isinstance(value, dict):
        return _instance(hint, value)
    raise ValueError(f"unexpected {type(value).__name__}")


def _first_fit(options: tuple[Any, ...], value: Any) -> Any:
    if type(value) in options:
        return value
    errors = []
    for option in options:
        try:
            return from_json(option, value)
        except (ValueError, TypeError) as error:
            errors.append(error)
    raise errors[0]


def _instance(cls: Any, value: dict[str, Any]) -> Any:
    hints, fields = _hints(cls), {}
    if unknown := value.keys() - hints.keys():
        raise ValueError(f"field {min(unknown)!r} is unknown")
    for name in value:
        try:
            fields[name] = from_json(hints[name], value[name])
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    return cls(**fields)


@cache
def _hints(cls: type) -> dict[str, Any]:
    return get_type_hints(cls)
