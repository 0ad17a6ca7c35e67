"""Find the two groups of a comparison, and which is the baseline."""

from dataclasses import replace
from typing import Any

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import InputError
from chaid_sql.model.values import Value
from chaid_sql.model.variables import Variable
from chaid_sql.sql.expressions import operand
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import template

# Names that mark a baseline, wherever they sort.
_BASELINES = {"baseline", "before", "control", "ctrl", "holdout", "last", "old", "placebo", "pre", "previous", "prior"}


def find_groups(workspace: Workspace, rows: Rows, column: Variable, baseline: Value | None) -> Variable:
    """Return the column with its values, the baseline first. A part of the rows may have only one."""
    values = rows.select({"chaid_value": operand(column, workspace.dialect)})
    fetched = workspace.fetch(template("target_groups", rows=values))
    if (count := fetched[0][0]) > 2:
        raise InputError(
            f"compare needs a column of two groups, and {column.name!r} has {count:,} values. Keep two with where=."
        )
    found: list[Any] = [column.value_type.convert(value) for _, value in fetched]
    groups = replace(column, values=tuple(sorted(found)))
    if count < 2:
        return groups
    if baseline is None:
        is_baseline = [str(groups.label_of(value) or value).casefold() in _BASELINES for value in groups.values]
        first = int(is_baseline == [False, True])
    else:
        first = groups.code_of(baseline)
    return replace(groups, values=(groups.values[first], groups.values[1 - first]))


def in_order_of(trained: Variable, found: Variable) -> Variable:
    """Give another source's column the groups of a grown tree, and refuse it if it has others."""
    try:
        values = tuple(map(found.value_type.convert, trained.values))
    except ValueError:
        values = ()
    if strangers := [value for value in found.values if value not in values]:
        first, second = trained.values
        raise InputError(
            f"The tree compares {first} and {second}, but this source has {strangers[0]} in {found.name!r}. "
            "Recode its groups to those two in a SELECT."
        )
    return replace(found, values=values)
