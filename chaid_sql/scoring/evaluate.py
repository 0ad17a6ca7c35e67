"""Total another source's cases at each node of a tree, in the database."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from chaid_sql.backends.workspace import Workspace
from chaid_sql.counting.level import Scan
from chaid_sql.counting.population import cases_of, count_cases
from chaid_sql.counting.routes import Fork, Route
from chaid_sql.counting.tabulator import Tabulator
from chaid_sql.model.cells import CASES, Totals, add_totals, totals_of
from chaid_sql.model.errors import InputError
from chaid_sql.model.roles import bind, needed_column
from chaid_sql.model.tree import Counted, TreeModel, Unseen
from chaid_sql.model.variables import Column, Kind, Variable
from chaid_sql.sql.relations import Rows


def count_by_node(
    workspace: Workspace, tree: TreeModel, rows: Rows, columns: Sequence[Column], what: str = "The source"
) -> Counted:
    """It is one level's query, with the leaves as its parts and a spare code for values new to the tree."""
    target = bind(tree.target, columns)
    for role in ("frequency", "weight"):
        if name := getattr(tree.settings, role):
            needed_column(columns, name, f"To count cases as in training, the {role} must be in")
    if not tree.is_regression:
        target = replace(target, kind=Kind.NOMINAL, pooled=True)
    population = count_cases(workspace, rows, cases_of(workspace, target, tree.settings, columns), what)
    variables = [_open_ended(tree, variable) for variable in tree.used_predictors]
    tabulator = Tabulator(workspace, population, tuple(bind(variable, columns) for variable in variables))
    centres = tuple(map(tree.predicted_mean, tree.leaves))
    workspace.report("Counting each segment")
    cells = tabulator.scan(Scan(_route_to_leaves(tree, variables), centres))
    if not tree.is_regression:
        if strangers := round(cells[CASES, -1, :, : tabulator.sizes[0]].sum()):
            raise InputError(
                f"{what} has a class of {target.name!r} that training never saw, in {strangers:,} of its cases. "
                "Recode it, or leave it out with where=."
            )
        cells = cells[:, :-1]

    by_leaf = cells[..., : tabulator.sizes[0]].sum(axis=3)
    totals: dict[int, Totals] = {
        leaf.id: totals_of(by_leaf[:, :, part], centres[part]) for part, leaf in enumerate(tree.leaves)
    }
    for node in reversed(tree.nodes):
        if node.children:
            totals[node.id] = add_totals([totals[child] for child in node.children])

    by_code, end, unseen = cells[CASES].sum(axis=(0, 1)), 0, []
    for trained, size in zip(tree.used_predictors, tabulator.sizes, strict=False):
        end += size
        new_values = 0 if trained.has_thresholds or trained.pooled else round(by_code[end - 2])
        unseen.append(Unseen(trained.name, new_values, 0 if trained.has_missing else round(by_code[end - 1])))
    return Counted(tuple(totals[node.id] for node in tree.nodes), tuple(unseen), population.dropped)


def _open_ended(tree: TreeModel, variable: Variable) -> Variable:
    """Give a predictor a code for every possible value, and only the breaks that the tree uses."""
    if not variable.has_thresholds:
        return replace(variable, kind=Kind.NOMINAL, pooled=True, has_missing=True)
    splits = (node.split for node in tree.nodes if node.split and node.split.column == variable.name)
    breaks: set[Any] = {value for split in splits for value in split.breaks or ()}
    return replace(variable, kind=Kind.CONTINUOUS, values=tuple(sorted(breaks)), has_missing=True)


def _route_to_leaves(tree: TreeModel, variables: Sequence[Variable]) -> Route:
    numbers = {variable.name: number for number, variable in enumerate(variables)}
    routes: dict[int, Route] = {leaf.id: part for part, leaf in enumerate(tree.leaves)}
    for node in reversed(tree.nodes):
        if node.split:
            number = numbers[node.split.column]
            children = node.split.children_by_code(variables[number])
            routes[node.id] = Fork(number, tuple(routes[node.children[child]] for child in children))
    return routes[0]
