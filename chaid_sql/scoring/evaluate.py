"""Total a source's cases at each node of a tree, in the database."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from chaid_sql.analysis.branches import subtree
from chaid_sql.backends.workspace import Workspace
from chaid_sql.counting.level import Scan
from chaid_sql.counting.routes import BY_FOLD, Fork, Route
from chaid_sql.counting.tabulator import Tabulator
from chaid_sql.model.cells import CASES, Cells, Totals, weights_of
from chaid_sql.model.errors import InputError
from chaid_sql.model.roles import bind, needed_column
from chaid_sql.model.splits import breaks_of, open_ended
from chaid_sql.model.tree import Counted, TreeModel, Unseen
from chaid_sql.model.variables import Column, Kind, Variable
from chaid_sql.sql.relations import Rows
from chaid_sql.targets.base import AnyTarget
from chaid_sql.targets.census import Population, cases_of, count_cases
from chaid_sql.targets.registry import target_of

# The columns beside the target that decide what a case counts for.
_COUNTING_ROLES = ("frequency", "weight", "per", "compare", "cluster", "strata")


def census_for(
    workspace: Workspace, tree: TreeModel, rows: Rows, columns: Sequence[Column], what: str = "The source"
) -> Population:
    """Find the rows that are cases for a grown tree."""
    variable = bind(tree.target, columns)
    for role in _COUNTING_ROLES:
        if name := getattr(tree.settings, role):
            needed_column(columns, name, f"To count cases as in training, the {role} must be in")
    return count_cases(workspace, rows, cases_of(workspace, variable, tree.settings, columns), what)


def count_by_node(workspace: Workspace, tree: TreeModel, rows: Rows, columns: Sequence[Column]) -> Counted:
    """Total all of a source's cases at each node."""
    population = census_for(workspace, tree, rows, columns)
    [counted] = count_sides(workspace, tree, population, population.target_for(tree, open_ended=True), columns)
    return counted


def count_sides(
    workspace: Workspace,
    tree: TreeModel,
    population: Population,
    target: AnyTarget,
    columns: Sequence[Column],
    holdout: Any = None,
) -> list[Counted]:
    """Total the training cases and then any held-out ones, in one scan of only the columns that the tree uses.

    It is one level's query, with the leaves as its parts and a spare code for values new to the tree.
    """
    variables = [_counted_as(tree, variable) for variable in tree.used_predictors]
    population = replace(population, cases=replace(population.cases, target=target.variable))
    if target.variable.pooled:
        population = replace(
            population, cases=replace(population.cases, target=replace(target.variable, kind=Kind.NOMINAL))
        )
    tabulator = Tabulator(workspace, population, tuple(bind(each, columns) for each in variables), folds=holdout)
    leaves = len(tree.leaves)
    firsts = [0, leaves] if holdout else [0]
    routes = tuple(route_to_leaves(tree, variables, first) for first in firsts)
    centres = tuple(target_of(tree).centre(tree.estimate(leaf)) for leaf in tree.leaves)
    workspace.report("Counting each segment")
    cells = tabulator.scan(Scan(Fork(BY_FOLD, routes) if holdout else routes[0], centres * len(firsts)))
    tables = np.split(cells, np.cumsum(tabulator.sizes)[:-1], axis=3)
    if strangers := target.strangers(tables[0]):
        raise InputError(
            f"The source has a class of {tree.target.name!r} that training never saw, in {strangers:,} of its cases. "
            "Recode it, or leave it out with where=."
        )

    sides = []
    for first in firsts:
        own = [table[:, :, first : first + leaves] for table in tables]
        # A tree that is only a root has one table, of no predictor.
        by_predictor = list(zip(tree.used_predictors, variables, own, strict=False))
        counted = Counted(
            totals=_totals_by_node(tree, target, own[0].sum(axis=3), centres),
            unseen=tuple(_unseen(trained, table) for trained, _, table in by_predictor),
            dropped=population.dropped,
            distributions={
                trained.name: _distribution(trained, coded, table) for trained, coded, table in by_predictor
            },
        )
        sides.append(counted)
    return sides


def route_to_leaves(tree: TreeModel, variables: Sequence[Variable], first_part: int = 0) -> Route:
    """Send the rows of each leaf to a part of its own. ``variables`` are the tabulator's, and hold every break."""
    numbers = {variable.name: number for number, variable in enumerate(variables)}
    routes: dict[int, Route] = {leaf.id: part for part, leaf in enumerate(tree.leaves, first_part)}
    for node in reversed(tree.nodes):
        if node.split:
            number = numbers[node.split.column]
            children = node.split.children_by_code(variables[number])
            routes[node.id] = Fork(number, tuple(routes[node.children[child]] for child in children))
    return routes[0]


def _counted_as(tree: TreeModel, variable: Variable) -> Variable:
    """Give a predictor a code for every possible value, with the breaks of its bins and of the tree's splits."""
    if not variable.has_thresholds:
        return open_ended(replace(variable, kind=Kind.NOMINAL))
    breaks: set[Any] = set(breaks_of(variable))
    for node in tree.nodes:
        if node.split and node.split.column == variable.name:
            breaks.update(node.split.breaks or ())
    return replace(variable, kind=Kind.CONTINUOUS, values=tuple(sorted(breaks)), has_missing=True)


def _totals_by_node(tree: TreeModel, target: AnyTarget, by_leaf: Cells, centres: Sequence[float]) -> tuple[Totals, ...]:
    part_of_leaf = {leaf.id: part for part, leaf in enumerate(tree.leaves)}
    totals = []
    for node in tree.nodes:
        parts = [part_of_leaf[each.id] for each in subtree(tree, node) if each.split is None]
        totals.append(target.pooled_totals(by_leaf[:, :, parts], [centres[part] for part in parts]))
    return tuple(totals)


def _unseen(trained: Variable, table: Cells) -> Unseen:
    """Count the cases in the last two codes, which are for the rest and for missing values."""
    cases = table[CASES].sum(axis=(0, 1))
    new_values = 0 if trained.has_thresholds or trained.pooled else round(cases[-2])
    return Unseen(trained.name, new_values, 0 if trained.has_missing else round(cases[-1]))


def _distribution(trained: Variable, coded: Variable, table: Cells) -> tuple[float, ...]:
    """Return the weight of each code of ``open_ended(trained)``."""
    weights, size = weights_of(table).sum(axis=(0, 1)), open_ended(trained).size
    if trained.has_thresholds:
        breaks: Any = breaks_of(trained)
        codes = [*(bisect_left(breaks, value) for value in coded.values), len(breaks), size - 1]
    else:
        # A scale has no code for a value outside its order, which then counts as missing.
        codes = [min(code, size - 1) for code in range(coded.size)]
    return tuple(np.bincount(codes, weights, size).tolist())
