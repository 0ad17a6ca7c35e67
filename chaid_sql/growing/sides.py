"""Each row's side: its fold, or the holdout."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from chaid_sql.backends.workspace import Workspace
from chaid_sql.counting import partition
from chaid_sql.counting.holdout import hasher_for
from chaid_sql.counting.partition import FOLD, Folds
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Column, find_column
from chaid_sql.sql.expressions import case, internal_column, number
from chaid_sql.sql.relations import Rows


@dataclass(frozen=True)
class Sides:
    workspace: Workspace
    settings: Settings
    columns: Sequence[Column]

    def select(self, rows: Rows, columns: Mapping[str, Any]) -> Any:
        settings, held = self.settings, None
        if isinstance(settings.holdout, str):
            flag = find_column(self.columns, settings.holdout).as_variable()
            if not (flag.value_type.is_number or flag.value_type is ValueType.BOOLEAN):
                raise InputError(
                    f"The holdout column {flag.name!r} must be boolean or 0/1, true for the rows to hold out."
                )
            held = partition.flagged(flag, self.workspace.dialect)
        elif settings.holdout:
            rows = Rows(hasher_for(self.workspace, settings, self.columns).draw(rows))
            held = partition.drawn_within(settings.holdout)
        flagged = {**columns, "chaid_held": case([(held, number(1))], number(0)) if held else number(0)}
        fold = number(0)
        if settings.folds:
            redrawn = replace(settings, seed=settings.seed + isinstance(settings.holdout, float))
            selected = Folds(hasher_for(self.workspace, redrawn, self.columns), settings.folds).select(rows, flagged)
            fold = internal_column(FOLD)
        else:
            selected = rows.select(flagged)
        side = case([(number(1), number(settings.folds or 1))], fold, on=internal_column("chaid_held"))
        return Rows(selected).select({name: internal_column(name) for name in columns} | {FOLD: side})


def sides_of(workspace: Workspace, settings: Settings, columns: Sequence[Column]) -> Any:
    return Sides(workspace, settings, columns) if settings.holdout or settings.folds else None
