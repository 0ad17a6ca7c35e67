"""Infer what each column is: what to ask the database about it, and what variable its answer makes."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from chaid_sql.binning.profiler import ColumnProfile
from chaid_sql.binning.queries import ProfileRequest, Verdict
from chaid_sql.model import limits
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.values import Value, ValueType
from chaid_sql.model.variables import Column, Kind, LeftOut, Variable

_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key)$)|[a-z](Id|ID)$")
_REASONS = {
    Verdict.TOO_MANY: "identifier-like: a key with too many values",
    Verdict.UNIQUE: "identifier-like: over half as many values as cases",
    Verdict.WORDY: "e-mail addresses or free text",
    Verdict.COUNTER: "identifier-like: a running number",
}


def ask_about_target(column: Column, settings: Settings) -> ProfileRequest | None:
    variable, kind = column.as_variable(), _declared(column, settings)
    if kind is Kind.CONTINUOUS:
        if not variable.value_type.is_number:
            raise InputError(f"A continuous target must hold numbers, and {column.name!r} is {column.type_name}.")
        return None
    most = 2 if kind is None and variable.value_type.is_number else limits.MAX_CLASSES
    # Asking for bins, which it will never get, lets it share a statement with the predictors of its type.
    return ProfileRequest(variable, kept=most, most=most, bins=most * variable.value_type.has_order)


def target_variable(column: Column, settings: Settings, found: ColumnProfile | None) -> Variable:
    variable, kind = column.as_variable(), _declared(column, settings)
    if found is None or (found.verdict and kind is None and variable.value_type.is_number):
        return replace(variable, kind=Kind.CONTINUOUS)
    if found.verdict or (isinstance(kind, tuple) and len(kind) > limits.MAX_CLASSES):
        raise InputError(
            f"The target {column.name!r} has {max(found.distinct, len(kind or ())):,} classes or more; the limit is "
            f"{limits.MAX_CLASSES}. Group its values first, or choose another target."
        )
    is_date = variable.value_type.has_order and not variable.value_type.is_number
    return with_categories(variable, kind or (Kind.ORDINAL if is_date else Kind.NOMINAL), found.values)


def ask_about_predictor(column: Column, settings: Settings) -> ProfileRequest | None:
    """Return None for a column whose breaks the user gave."""
    variable, kind, bins = column.as_variable(), _declared(column, settings), settings.bins_for(column.name)
    value_type = variable.value_type
    if (kind is Kind.CONTINUOUS or isinstance(bins, tuple)) and not value_type.has_order:
        raise InputError(f"Column {column.name!r} is {column.type_name}, so it cannot be continuous or have breaks.")
    if isinstance(bins, tuple):
        if kind not in (None, Kind.CONTINUOUS):
            raise InputError(f"Column {column.name!r} has breaks, so it cannot be of another kind than continuous.")
        return None
    if kind is Kind.CONTINUOUS:
        return ProfileRequest(variable, kept=0, bins=bins)
    if kind is Kind.ORDINAL or isinstance(kind, tuple):
        return ProfileRequest(variable, kept=limits.MAX_CATEGORIES, most=limits.MAX_CATEGORIES)
    if kind is Kind.NOMINAL:
        return ProfileRequest(variable, kept=settings.max_categories)
    is_named = column.name in (settings.predictors or ()) or column.name == settings.first
    is_labelled = value_type is ValueType.UUID or _IDENTIFIER_NAME.search(column.name)
    ask = (
        ProfileRequest(variable, kept=bins, bins=bins)
        if value_type.has_order
        else ProfileRequest(variable, kept=settings.max_categories)
    )
    if is_named:
        return ask if value_type.has_order else replace(ask, unique_percent=100, detect_identifiers=True)
    if value_type.has_order and value_type is not ValueType.INTEGER:
        return ask
    if is_labelled:
        return replace(ask, most=max(settings.max_categories, ask.kept), unique_percent=51, detect_identifiers=True)
    return (
        replace(ask, detect_identifiers=True)
        if value_type.has_order
        else replace(ask, unique_percent=51, detect_identifiers=True)
    )


def predictor_variable(column: Column, settings: Settings, found: ColumnProfile | None) -> Variable | LeftOut:
    variable, kind, bins = column.as_variable(), _declared(column, settings), settings.bins_for(column.name)
    if found is None or isinstance(bins, tuple):
        return with_breaks(variable, bins if isinstance(bins, tuple) else ())
    if found.verdict and kind is not None:
        raise InputError(
            f"Column {column.name!r} has over {limits.MAX_CATEGORIES:,} values, too many for an ordinal predictor. "
            "Make it continuous or nominal."
        )
    if reason := _reason_to_leave_out(found):
        return LeftOut(column.name, reason)
    variable = replace(variable, has_missing=found.has_missing)
    has_order = variable.value_type.has_order
    if kind is Kind.CONTINUOUS or (kind is None and has_order and found.distinct > bins):
        return replace(variable, kind=Kind.CONTINUOUS, values=found.values[:-1])
    variable = replace(variable, pooled=found.distinct > len(found.values))
    return with_categories(variable, kind or (Kind.ORDINAL if has_order else Kind.NOMINAL), found.values)


def with_breaks(variable: Variable, breaks: Sequence[Any]) -> Variable:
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


def _declared(column: Column, settings: Settings) -> Kind | tuple[Value, ...] | None:
    """Return what the user or the column's own type says. An ENUM too long to be a scale is only a list of labels."""
    order = column.order if column.order and len(column.order) <= settings.max_categories else None
    kind = settings.kinds.get(column.name, order)
    return column.order if kind is Kind.ORDINAL and column.order else kind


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


def _reason_to_leave_out(found: ColumnProfile) -> str | None:
    if found.verdict:
        return _REASONS[found.verdict]
    if not found.distinct:
        return "always missing"
    if found.distinct + found.has_missing < 2:
        return "constant"
    return None if found.values else _REASONS[Verdict.UNIQUE]
