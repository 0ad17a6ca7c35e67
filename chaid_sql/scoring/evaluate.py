"""Total a source's cases at each node of a tree, in the database."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from chaid_sql.backends.workspace import Workspace
from chaid_sql.counting.plan import Plan
from chaid_sql.counting.sides import Sides
from chaid_sql.counting.tabulating import Scan, Tabulator
from chaid_sql.model.cells import CASES, Cells, weights_of
from chaid_sql.model.errors import InputError
from chaid_sql.model.roles import bind, needed_column
from chaid_sql.model.settings import Settings
from chaid_sql.model.splits import breaks_of, open_ended
from chaid_sql.model.tree import Counted, Dropped, Node, TreeModel, Unseen
from chaid_sql.model.variables import Column, Kind, Variable
from chaid_sql.sql.counting.routes import BY_SIDE, Fork, Route
from chaid_sql.sql.relations import Rows
from chaid_sql.targets.base import AnyTarget
from chaid_sql.targets.census import Population, cases_of, count_cases
from chaid_sql.targets.registry import target_of

# The columns beside the target that decide what a case counts for.
_COUNTING_ROLES = ("frequency", "weight", "per", "compare", "cluster", "strata")


@dataclass(frozen=True)
class LeafTables:
    """Some cases' cells in a tree's leaves: a table ``(measure, slice, leaf, code)`` for each predictor in use."""

    tree: TreeModel
    target: AnyTarget
    tables: list[Cells]
    centres: tuple[float, ...]
    dropped: Dropped

    def cells(self, node: Node, centre: float) -> Cells:
        """Return the cells ``(measure, slice)`` of a node's cases, summed about ``centre``."""
        by_leaf, centres = self._under(node)
        pooled: Cells = self.target.recentred(by_leaf, centres, centre).sum(axis=2)
        return pooled

    def counted(self) -> Counted:
        """Total each node, and each code of each predictor in use."""
        # A tree that is only a root has one table, of no predictor.
        tables = list(zip(self.tree.used_predictors, self.tables, strict=False))
        return Counted(
            totals=tuple(self.target.pooled_totals(*self._under(node)) for node in self.tree.nodes),
            unseen=tuple(_unseen(variable, table) for variable, table in tables),
            dropped=self.dropped,
            distributions={variable.name: _distribution(self.tree, variable, table) for variable, table in tables},
        )

    def _under(self, node: Node) -> tuple[Cells, list[float]]:
        """Return the cells of each leaf under a node, and the centres that they were summed about."""
        parts = self._parts_under[node.id]
        return self.tables[0][:, :, parts].sum(axis=3), [self.centres[part] for part in parts]

    @cached_property
    def _parts_under(self) -> dict[int, list[int]]:
        """For each node, the positions among the leaves of those that lie under it."""
        parts = {leaf.id: [part] for part, leaf in enumerate(self.tree.leaves)}
        for node in reversed(self.tree.nodes):
            if node.split:
                parts[node.id] = [part for child in node.children for part in parts[child]]
        return parts


def census_for(
    workspace: Workspace,
    target: Variable,
    settings: Settings,
    rows: Rows,
    columns: Sequence[Column],
    what: str = "The source",
) -> Population:
    """Find the rows that are cases for a grown tree with that target and those settings."""
    for role in _COUNTING_ROLES:
        if name := getattr(settings, role):
            needed_column(columns, name, f"To count cases as in training, the {role} must be in")
    return count_cases(workspace, rows, cases_of(workspace, target, settings, columns), what)


def count_source(workspace: Workspace, tree: TreeModel, rows: Rows, columns: Sequence[Column]) -> LeafTables:
    """Tabulate all of a source's cases by leaf."""
    population = census_for(workspace, bind(tree.target, columns), tree.settings, rows, columns)
    [tables] = count_leaves(workspace, tree, population, population.target_for(tree, open_ended=True), columns)
    return tables


def count_leaves(
    workspace: Workspace,
    tree: TreeModel,
    population: Population,
    target: AnyTarget,
    columns: Sequence[Column],
    holdout: Sides | None = None,
) -> list[LeafTables]:
    """Tabulate the training cases and then any held-out ones, in one scan of only the columns that the tree uses.

    It is one level's query, with the leaves as its parts and a spare code for values new to the tree.
    """
    variables = routing_predictors(tree)
    tabulator = Tabulator(Plan(workspace, population), target, [bind(each, columns) for each in variables], holdout)
    sides = 2 if holdout else 1
    routes = []
    for side in range(sides):
        parts = {leaf.id: part for part, leaf in enumerate(tree.leaves, side * len(tree.leaves))}
        routes.append(route_to_leaves(tree, variables, parts))
    centres = tuple(target_of(tree).centre(tree.estimate(leaf)) for leaf in tree.leaves)
    workspace.report("Counting each segment")
    cells = tabulator.scan(Scan(Fork(BY_SIDE, tuple(routes)) if holdout else routes[0], centres * sides))
    if strangers := target.strangers(cells[..., : tabulator.sizes[0]]):
        raise InputError(
            f"The source has a class of {tree.target.name!r} that training never saw, in {strangers:,} of its cases. "
            "Recode it, or leave it out with where=."
        )
    ends = np.cumsum(tabulator.sizes)[:-1]
    return [
        LeafTables(tree, target, np.split(own, ends, axis=3), centres, population.dropped)
        for own in np.split(cells, sides, axis=2)
    ]


def routing_predictors(tree: TreeModel) -> list[Variable]:
    """Return the predictors in use, with a code for every possible value and the breaks of all their splits."""
    return [_for_routing(tree, variable) for variable in tree.used_predictors]


def route_to_leaves(tree: TreeModel, predictors: Sequence[Variable], ends: Mapping[int, Route]) -> Route:
    """Send the rows of each leaf to its route in ``ends``. The tabulator's ``predictors`` end with the routing ones."""
    numbers = {variable.name: number for number, variable in enumerate(predictors)}
    routes = dict(ends)
    for node in reversed(tree.nodes):
        if node.split:
            number = numbers[node.split.column]
            children = node.split.children_by_code(predictors[number])
            routes[node.id] = Fork(number, tuple(routes[node.children[child]] for child in children))
    return routes[0]


def _for_routing(tree: TreeModel, variable: Variable) -> Variable:
    if not variable.has_thresholds:
        return open_ended(replace(variable, kind=Kind.NOMINAL))
    breaks: set[Any] = set(breaks_of(variable))
    for node in tree.nodes:
        if node.split and node.split.column == variable.name:
            breaks.update(node.split.breaks or ())
    return replace(variable, kind=Kind.CONTINUOUS, values=tuple(sorted(breaks)), has_missing=True)


def _unseen(trained: Variable, table: Cells) -> Unseen:
    """Count the cases in the last two codes, which are for the rest and for missing values."""
    cases = table[CASES].sum(axis=(0, 1))
    new_values = 0 if trained.has_thresholds or trained.pooled else round(cases[-2])
    return Unseen(trained.name, new_values, 0 if trained.has_missing else round(cases[-1]))


def _distribution(tree: TreeModel, trained: Variable, table: Cells) -> tuple[float, ...]:
    """Return the weight of each code of ``open_ended(trained)``."""
    routing, size = _for_routing(tree, trained), open_ended(trained).size
    if trained.has_thresholds:
        breaks: Any = breaks_of(trained)
        codes = [*(bisect_left(breaks, value) for value in routing.values), len(breaks), size - 1]
    else:
        # A scale has no code for a value outside its order, which then counts as missing.
        codes = [min(code, size - 1) for code in range(routing.size)]
    weights = np.bincount(codes, weights_of(table).sum(axis=(0, 1)), size)
    return tuple(float(f"{weight:.9g}") for weight in weights.tolist())
