"""Match the names in the settings to a source's columns."""

import difflib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.limits import MAX_PREDICTORS
from chaid_sql.model.settings import COLUMN_OPTIONS, Settings
from chaid_sql.model.tree import TreeModel
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Column, LeftOut, Variable, find_column

_DATES = {ValueType.DATE, ValueType.TIMESTAMP, ValueType.TIMESTAMPTZ}

# The options that give one column a job, which keeps it out of the predictors.
ROLES = ("target", "frequency", "weight", "per", "compare", "by", "cluster", "strata", "holdout", "key")
# A column in one of these roles is still a predictor if the user names it as one.
_MAY_ALSO_PREDICT = ("key", "strata", "by")
# Pairs of roles that one column cannot fill.
_CLASHES = (
    *(("target", role) for role in ("per", "compare", "by", "cluster", "strata", "holdout")),
    ("by", "compare"),
    ("by", "cluster"),
    ("by", "holdout"),
    ("compare", "holdout"),
    ("cluster", "strata"),
)


def resolve_names(settings: Settings, columns: Sequence[Column]) -> Settings:
    """Spell every column as the source does. Refuse one that is not there, and roles that do not go together."""

    def spelled(value: Any) -> Any:
        if isinstance(value, str):
            return find_column(columns, value).name
        if isinstance(value, dict):
            return {spelled(name): each for name, each in value.items()}
        return tuple(dict.fromkeys(map(spelled, value))) if isinstance(value, tuple) else value

    # A mistyped role is reported before any other name.
    options = dict.fromkeys((*ROLES, *COLUMN_OPTIONS))
    settings = replace(settings, **{option: spelled(getattr(settings, option)) for option in options})
    _check_roles(settings)
    draws_rows = settings.folds or isinstance(settings.holdout, float)
    if draws_rows and not settings.key:
        # A cluster with rows on both sides would let the test see training's own cases.
        settings = replace(settings, key=settings.cluster)
    if draws_rows and settings.frequency and not settings.key:
        raise InputError(
            f"All the cases of a row of counts ({settings.frequency!r}) would go to one side of a holdout or a fold, "
            "which makes the test unfair. Use a row for each case, or pass key= if whole rows are what you mean."
        )
    return settings


def _check_roles(settings: Settings) -> None:
    for one, other in _CLASHES:
        name = getattr(settings, one)
        if name is not None and name == getattr(settings, other):
            raise InputError(f"Column {name!r} cannot be both {one}= and {other}=.")
    named_predictors = (*(settings.predictors or ()), settings.first)
    for role in ROLES:
        name = getattr(settings, role)
        if name is not None and name in named_predictors and role not in _MAY_ALSO_PREDICT:
            raise InputError(f"Column {name!r} cannot be both a predictor and the {role}.")
    if settings.by is not None and settings.by == settings.first:
        raise InputError(f"by={settings.by!r} already makes the first split. Give first= another column, or none.")
    if settings.baseline is not None and settings.compare is None:
        raise InputError("baseline= names one of the two groups of compare=, so it needs compare= too.")


def choose_predictors(settings: Settings, columns: Sequence[Column]) -> tuple[list[Column], list[LeftOut]]:
    """Return the columns to profile, in the order in which they win ties, and those of an unusable type."""
    if settings.predictors is None:
        taken = {getattr(settings, role) for role in ROLES}
        chosen = [column for column in columns if column.name not in taken]
    else:
        chosen = [find_column(columns, name) for name in settings.predictors]
    chosen = [column for column in chosen if column.name not in (*settings.exclude, settings.by)]
    if len(chosen) > MAX_PREDICTORS:
        raise InputError(f"There are {len(chosen):,} predictors; the limit is {MAX_PREDICTORS:,}. Name fewer.")
    unusable = [
        LeftOut(column.name, f"nested or unsupported type {column.type_name[:40]}")
        for column in chosen
        if not column.value_type
    ]
    return [column for column in chosen if column.value_type], unusable


def number_column(columns: Sequence[Column], name: str | None, role: str) -> Variable | None:
    if name is None:
        return None
    column = find_column(columns, name)
    if not (column.value_type and column.value_type.is_number):
        raise InputError(f"The {role} column {name!r} must hold numbers, not {column.type_name}.")
    return column.as_variable()


def needed_column(columns: Sequence[Column], name: str, needs: str) -> Column:
    """Find a column that a grown tree names. The user did not type the name, so say what wants it."""
    try:
        return find_column(columns, name)
    except InputError:
        near = difflib.get_close_matches(name, [column.name for column in columns], n=1)
        hint = f" It has {near[0]!r}." if near else ""
        raise InputError(f"{needs} a column {name!r}, which the source lacks.{hint}") from None


def bind(variable: Variable, columns: Sequence[Column]) -> Variable:
    """Fit a tree's variable to the column of that name in another source, which may hold it as a kindred type."""
    column, wanted = needed_column(columns, variable.name, "The tree needs"), variable.value_type
    cast_to = ValueType.FLOAT if wanted.is_number else wanted
    converted = replace(variable, name=column.name, value_type=cast_to, cast=True)
    found = column.as_variable()
    held = found.value_type
    if wanted is ValueType.DATE and held in _DATES - {wanted}:
        # A moment belongs with its day, though it is later than that day's midnight.
        return converted
    if held is wanted or (held.is_number and wanted.is_number) or {held, wanted} <= _DATES:
        return replace(variable, name=found.name, value_type=held, cast=found.cast)
    converts = (
        held is ValueType.TEXT
        or (wanted is ValueType.TEXT and held in (ValueType.INTEGER, ValueType.UUID))
        or (held is ValueType.BOOLEAN and wanted.is_number)
        or (held is ValueType.INTEGER and wanted is ValueType.BOOLEAN)
    )
    if not converts:
        raise InputError(f"Column {found.name!r} is of type {column.type_name}, but the tree was grown on {wanted}.")
    return converted


def predictor_named(tree: TreeModel, name: str) -> Variable:
    """Find a tree's predictor as a column is found: by its name, or the only one that differs from it in case alone."""
    reasons = {each.column: each.reason for each in tree.left_out}
    known = [*tree.variables, *reasons]
    found = [name] if name in known else [each for each in known if each.casefold() == str(name).casefold()]
    if len(found) != 1:
        raise unknown_name("predictor", name, tree.variables)
    if found[0] in reasons:
        raise InputError(f"Cannot split on {found[0]!r}, which was left out: {reasons[found[0]]}.")
    return tree.variables[found[0]]
