"""Settle which rows are cases: set the holdout aside, drop unusable rows, and refuse bad weights."""

from collections.abc import Sequence
from dataclasses import dataclass

from chaid_sql.growth.roles import number_column
from chaid_sql.growth.source import Opened
from chaid_sql.growth.workspace import Workspace
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.tree import Dropped
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Column, Variable, find_column
from chaid_sql.sql import partition
from chaid_sql.sql.cases import Cases
from chaid_sql.sql.expressions import negated
from chaid_sql.sql.partition import Lottery
from chaid_sql.sql.sources import Rows


@dataclass(frozen=True)
class Population:
    """The usable rows of a source. ``n`` counts cases, and ``mean`` is a numeric target's."""

    rows: Rows
    cases: Cases
    row_count: int
    n: int
    mean: float
    dropped: Dropped


def cases_of(workspace: Workspace, target: Variable, settings: Settings, columns: Sequence[Column]) -> Cases:
    frequency = number_column(columns, settings.frequency, "frequency")
    return Cases(workspace.dialect, target, frequency, number_column(columns, settings.weight, "weight"))


def count_cases(workspace: Workspace, rows: Rows, cases: Cases, what: str = "The source") -> Population:
    workspace.report("Counting cases")
    [(total, no_target, usable, n, bad_frequency, bad_weight, huge_target, mean)] = workspace.fetch(cases.census(rows))
    target = cases.target.name
    if not total:
        raise InputError(f"{what} is empty: it has no rows, or none that pass the filter.")
    if no_target == total:
        raise InputError(f"The target {target!r} is missing in all {total:,} rows.")
    for variable, bad in ((cases.frequency, bad_frequency), (cases.weight, bad_weight)):
        if variable and bad:
            raise InputError(f"Column {variable.name!r} has {bad:,} negative, infinite or absurdly large weights.")
    if huge_target:
        raise InputError(f"The target {target!r} is infinite, or beyond 1e60, in {huge_target:,} rows.")
    if not usable:
        raise InputError(f"{what} has no case: every row's weight or frequency is missing or zero.")
    dropped = Dropped(no_target, total - no_target - usable)
    rows = rows if usable == total else rows.where(cases.usable())
    return Population(rows, cases, usable, int(n) if cases.frequency else usable, float(mean or 0), dropped)


def lottery_for(workspace: Workspace, settings: Settings, columns: Sequence[Column]) -> Lottery:
    key = find_column(columns, settings.key).as_variable() if settings.key else None
    hashed = tuple(each.as_variable() for each in columns if each.value_type)
    return Lottery(workspace.dialect, hashed, key, settings.seed)


def training_and_test(workspace: Workspace, opened: Opened, settings: Settings) -> tuple[Rows, Rows | None]:
    """Return the training rows and the held-out ones, from a scratch copy if the source is costly to read."""
    rows, is_costly, held_out = opened.rows, opened.is_costly, None
    if isinstance(settings.holdout, str):
        flag = find_column(opened.columns, settings.holdout).as_variable()
        if not (flag.value_type.is_number or flag.value_type is ValueType.BOOLEAN):
            raise InputError(f"The holdout column {flag.name!r} must be boolean or 0/1, true for the rows to hold out.")
        held_out = partition.flagged(flag, workspace.dialect)
    elif settings.holdout:
        rows = Rows(lottery_for(workspace, settings, opened.columns).draw(rows))
        # A warehouse would rather hash a key again than copy the table.
        is_costly = is_costly or not settings.key or workspace.dialect.lists
        held_out = partition.drawn_within(settings.holdout)
    if is_costly and workspace.may_write:
        workspace.report("Loading the source")
        rows = Rows(workspace.store(rows.keep()), columnar=True)
    return (rows.where(negated(held_out.copy())), rows.where(held_out)) if held_out else (rows, None)
