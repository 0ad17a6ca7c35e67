"""Give a variable its categories or its breaks."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from chaid_sql.model.errors import InputError
from chaid_sql.model.values import Value, ValueType
from chaid_sql.model.variables import Column, Kind, Variable


def with_breaks(variable: Variable, breaks: Sequence[Any]) -> Variable:
    """Give a variable breaks of the user's own."""
    values: list[Any] = list(_converted(variable, breaks))
    if not values or values != sorted(set(values)):
        raise InputError(f"The breaks of {variable.name!r} must rise, and there must be one or more.")
    return replace(
        variable, kind=Kind.CONTINUOUS, values=tuple(values), pooled=False, has_missing=True, custom_order=False
    )


def without_exact_collation(variable: Variable, column: Column) -> Variable:
    """Drop the exact comparison of text from exported SQL, unless a lenient collation could confuse two values."""

    def folded(value: Value) -> str:
        return "".join(each for each in unicodedata.normalize("NFKD", str(value).casefold()) if each.isalnum())

    is_clear = not variable.pooled and len(set(map(folded, variable.values))) == len(variable.values)
    return replace(variable, cast=column.cast) if is_clear else variable


def with_categories(variable: Variable, kind: Kind | tuple[Value, ...], values: tuple[Value, ...]) -> Variable:
    """Give a variable the values that were found, in their own order or in that given as its kind."""
    if isinstance(kind, Kind):
        custom_order = kind is Kind.ORDINAL and not variable.value_type.has_order
        return replace(variable, kind=kind, values=values, custom_order=custom_order)
    order: list[Any] = list(_converted(variable, kind))
    if len(set(order)) < len(order):
        raise InputError(f"The order given for {variable.name!r} repeats a value.")
    if unlisted := [value for value in values if value not in order]:
        raise InputError(f"Column {variable.name!r} holds {unlisted[0]!r}, which is not in the order given for it.")
    custom_order = not (variable.value_type.has_order and order == sorted(order))
    return replace(variable, kind=Kind.ORDINAL, values=tuple(order), custom_order=custom_order)


def _converted(variable: Variable, values: Sequence[Any]) -> tuple[Value, ...]:
    try:
        converted: tuple[Any, ...] = tuple(map(variable.value_type.convert, values))
    except InputError as error:
        raise InputError(f"Column {variable.name!r}: {error}") from None
    if variable.value_type is ValueType.FLOAT and variable.cast:
        # A float32 column's 0.1 is a little more than 0.1, and is what the user means.
        return tuple(float(np.float32(each)) if abs(each) < 1e38 else each for each in converted)
    return converted
