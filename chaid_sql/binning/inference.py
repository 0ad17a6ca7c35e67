"""What to ask the database about each column, given its type and what the user said of it."""

import re
from dataclasses import replace

from chaid_sql.binning.requests import ProfileRequest
from chaid_sql.model import limits
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.values import Value, ValueType
from chaid_sql.model.variables import Column, Kind
from chaid_sql.targets.registry import needed_kind

# A kind, or the values of an ordinal variable in their order.
Declared = Kind | tuple[Value, ...] | None

_KEY_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key)$)|[a-z](Id|ID)$")
_OVER_HALF = 51


def declared_kind(column: Column, settings: Settings) -> Declared:
    """Return what the user, the column's own type or its file says. An ENUM too long for a scale is only labels."""
    order = column.order and tuple(each for each in column.order if each not in column.missing_codes)
    if column.name in settings.kinds:
        kind = settings.kinds[column.name]
        return order if kind is Kind.ORDINAL and order else kind
    if column.name == settings.target and (needed := needed_kind(settings)):
        return needed
    if isinstance(settings.bins_for(column.name), tuple) and not order:
        return None
    return order if order and len(order) <= settings.max_categories else column.declared_kind


def request_for_target(column: Column, settings: Settings) -> ProfileRequest:
    """A number with more than two values is continuous, and then only its odd codes come back."""
    variable, kind = column.as_variable(), declared_kind(column, settings)
    if kind is Kind.CONTINUOUS and not variable.value_type.is_number:
        raise InputError(f"A continuous target must hold numbers, and {column.name!r} is {column.type_name}.")
    if kind is Kind.CONTINUOUS or (kind is None and variable.value_type.is_number):
        return ProfileRequest(variable, column.type_name, kept=2, bins=2, most=2 if kind is None else 0)
    return ProfileRequest(variable, column.type_name, kept=limits.MAX_CLASSES, most=limits.MAX_CLASSES)


def is_binned_by_request(column: Column, settings: Settings) -> bool:
    """Say whether the user asked for a column in bins."""
    has_own_bins = isinstance(settings.bins, dict) and column.name in settings.bins
    return has_own_bins or settings.kinds.get(column.name) is Kind.CONTINUOUS


def request_for_branches(column: Column, settings: Settings) -> ProfileRequest | None:
    """Ask for every value of the column that ``by`` names, unless it is to be binned."""
    if is_binned_by_request(column, settings):
        return request_for_predictor(column, settings)
    most = limits.MAX_CATEGORIES
    return ProfileRequest(column.as_variable(), column.type_name, kept=most, most=most)


def request_for_predictor(column: Column, settings: Settings) -> ProfileRequest | None:
    """Return None for a column whose breaks the user gave."""
    variable, kind, bins = column.as_variable(), declared_kind(column, settings), settings.bins_for(column.name)
    if (kind is Kind.CONTINUOUS or isinstance(bins, tuple)) and not variable.value_type.has_order:
        raise InputError(f"Column {column.name!r} is {column.type_name}, so it cannot be continuous or have breaks.")
    if isinstance(bins, tuple):
        if kind not in (None, Kind.CONTINUOUS):
            raise InputError(f"Column {column.name!r} has breaks, so it cannot be of another kind than continuous.")
        return None
    request = ProfileRequest(variable, column.type_name, kept=settings.max_categories)
    if kind is Kind.NOMINAL:
        return request
    if kind is Kind.ORDINAL or isinstance(kind, tuple):
        return replace(request, kept=limits.MAX_CATEGORIES, most=limits.MAX_CATEGORIES)
    if kind is Kind.CONTINUOUS and column.name in settings.kinds:
        return replace(request, kept=0, bins=bins)
    if variable.value_type.has_order:
        return _guarded(replace(request, kept=0 if kind else bins, bins=bins), column, settings)
    if variable.value_type is ValueType.BOOLEAN:
        return request
    return _guarded(replace(request, pools_rare_labels=not settings.rules.keeps_rare_labels), column, settings)


def _guarded(request: ProfileRequest, column: Column, settings: Settings) -> ProfileRequest:
    """Add the checks that keep an identifier's values in the database. Naming a column lifts most of them."""
    value_type = request.variable.value_type
    is_named = column.name in (settings.predictors or ()) or column.name == settings.first
    if value_type.has_order and (is_named or not value_type.is_number):
        return request
    if is_named:
        return replace(request, detects_identifiers=True, unique_percent=100)
    request = replace(request, detects_identifiers=True, is_amount=column.declared_kind is Kind.CONTINUOUS)
    is_key = value_type is ValueType.UUID or _KEY_NAME.search(column.name) or column.is_row_label
    if is_key:
        return replace(request, most=max(settings.max_categories, request.kept), unique_percent=_OVER_HALF)
    return request if value_type.is_number else replace(request, unique_percent=_OVER_HALF)
