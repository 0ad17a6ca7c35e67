"""Set a holdout aside."""

from collections.abc import Sequence

from chaid_sql.backends.workspace import Workspace
from chaid_sql.counting import partition
from chaid_sql.counting.partition import RowHasher
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Column, find_column
from chaid_sql.sources.opening import OpenSource
from chaid_sql.sql.expressions import negated
from chaid_sql.sql.relations import Rows


def hasher_for(workspace: Workspace, settings: Settings, columns: Sequence[Column]) -> RowHasher:
    key = find_column(columns, settings.key).as_variable() if settings.key else None
    hashed = tuple(each.as_variable() for each in columns if each.value_type)
    return RowHasher(workspace.dialect, hashed, key, settings.seed)


def training_and_test(workspace: Workspace, opened: OpenSource, settings: Settings) -> tuple[Rows, Rows | None]:
    """Return the training rows and the held-out ones, from a scratch copy if the source is costly to read."""
    rows, is_costly, held_out = opened.rows, opened.is_costly, None
    if isinstance(settings.holdout, str):
        flag = find_column(opened.columns, settings.holdout).as_variable()
        if not (flag.value_type.is_number or flag.value_type is ValueType.BOOLEAN):
            raise InputError(f"The holdout column {flag.name!r} must be boolean or 0/1, true for the rows to hold out.")
        held_out = partition.flagged(flag, workspace.dialect)
    elif settings.holdout:
        rows = Rows(hasher_for(workspace, settings, opened.columns).draw(rows))
        # A warehouse would rather hash a key again than copy the table.
        is_costly = is_costly or not settings.key or workspace.dialect.lists
        held_out = partition.drawn_within(settings.holdout)
    if is_costly and workspace.may_write:
        workspace.report("Loading the source")
        rows = Rows(workspace.store(rows.keep()), columnar=True)
    return (rows.where(negated(held_out.copy())), rows.where(held_out)) if held_out else (rows, None)
