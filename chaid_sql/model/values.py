"""The values that label categories and breaks, and their types."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time
from decimal import Decimal
from enum import StrEnum
from typing import Any
from uuid import UUID

from chaid_sql.model.errors import InputError

Value = bool | int | float | Decimal | str | date | datetime | time | UUID


class ValueType(StrEnum):
    """What a column holds, whatever the engine calls it."""

    TEXT = "text"
    BOOLEAN = "boolean"
    INTEGER = "integer"
    FLOAT = "float"
    DECIMAL = "decimal"
    DATE = "date"
    TIMESTAMP = "timestamp"
    TIMESTAMPTZ = "timestamptz"
    TIME = "time"
    UUID = "uuid"

    @property
    def is_number(self) -> bool:
        return self in (ValueType.INTEGER, ValueType.FLOAT, ValueType.DECIMAL)

    @property
    def has_order(self) -> bool:
        """Whether ``<=`` means the same on every engine, so that a split can be a threshold."""
        return self not in (ValueType.TEXT, ValueType.BOOLEAN, ValueType.UUID)

    def convert(self, value: object) -> Value:
        """Turn a value from a driver, an option or a saved tree into this type's Python class."""
        try:
            return _CONVERTERS[self](value)
        except (ValueError, TypeError, ArithmeticError, KeyError):
            raise InputError(f"{value!r} is not a valid {self} value.") from None


def _text(value: Any) -> str:
    if value is None:
        raise ValueError
    return str(value)


def _boolean(value: Any) -> bool:
    return {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}[str(value).lower()]


def _decimal(value: Any) -> Decimal:
    number = Decimal(str(value))
    if not number.is_finite() or abs(number.adjusted()) > 400:
        raise ValueError
    return number


def _integer(value: Any) -> int | float:
    # A break on whole numbers may itself be a fraction.
    number = _decimal(value)
    return int(number) if number == number.to_integral_value() else float(number)


def _float(value: Any) -> float:
    number = float(value) + 0.0  # adding zero turns -0.0 into 0.0
    if number != number:
        raise ValueError
    return number


def _timestamp(value: Any) -> datetime:
    return datetime.fromisoformat(str(value))


def _instant(value: Any) -> datetime:
    moment = _timestamp(value)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


_CONVERTERS: dict[ValueType, Callable[[Any], Value]] = {
    ValueType.TEXT: _text,
    ValueType.BOOLEAN: _boolean,
    ValueType.INTEGER: _integer,
    ValueType.FLOAT: _float,
    ValueType.DECIMAL: _decimal,
    ValueType.DATE: lambda value: _timestamp(value).date(),
    ValueType.TIMESTAMP: lambda value: _timestamp(value).replace(tzinfo=None),
    ValueType.TIMESTAMPTZ: _instant,
    ValueType.TIME: lambda value: time.fromisoformat(str(value)),
    ValueType.UUID: lambda value: UUID(str(value)),
}
