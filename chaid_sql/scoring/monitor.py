"""Measure a tree on another source, which need not have the target yet."""

from collections.abc import Sequence
from dataclasses import replace

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.tree import Counted, TreeModel
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Column, Variable
from chaid_sql.scoring.evaluate import census_for, count_leaves, count_source
from chaid_sql.sources.opening import open_source
from chaid_sql.sql.expressions import is_missing, negated, operand
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import fill

# A constant stands in for the target, so that the usual query counts every row.
_ONE_CLASS = Variable("chaid_one_class", ValueType.INTEGER, values=(0,))


def evaluate(workspace: Workspace, tree: TreeModel, where: str | None) -> Counted:
    """Total the source's cases at each node. If the target is absent or always missing, only count them."""
    opened = open_source(workspace, where, settings=tree.settings, tree=tree)
    found = [column for column in opened.columns if column.name.casefold() == tree.target.name.casefold()]
    if found:
        try:
            return count_source(workspace, tree, opened.rows, opened.columns).counted()
        except InputError:
            if _has_a_value(workspace, opened.rows, found[0]):
                raise
    return _count_without_target(workspace, tree, opened.rows, opened.columns)


def _has_a_value(workspace: Workspace, rows: Rows, column: Column) -> bool:
    variable, dialect = column.as_variable(), workspace.dialect
    present = rows.where(negated(is_missing(operand(variable, dialect), variable.value_type, dialect)))
    return bool(
        workspace.fetch(fill("SELECT 0 FROM :source AS chaid_source WHERE :condition LIMIT 1", **present.parts()))
    )


def _count_without_target(workspace: Workspace, tree: TreeModel, rows: Rows, columns: Sequence[Column]) -> Counted:
    trained = tree.settings
    settings = Settings(_ONE_CLASS.name, frequency=trained.frequency, weight=trained.weight, rules=trained.rules)
    extended = fill("SELECT *, 0 AS chaid_one_class FROM :rows AS chaid_rows", rows=rows.keep())
    population = census_for(workspace, _ONE_CLASS, settings, replace(rows, relation=extended, conditions=()), columns)
    [tables] = count_leaves(workspace, tree, population, population.target(_ONE_CLASS), columns)
    return replace(tables.counted(), has_target=False)
