"""Edits that need the data: split a node, grow on from one, and refresh a tree's figures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chaid_sql.growth.cases import cases_of, count_cases, training_and_test
from chaid_sql.growth.evaluate import count_by_node
from chaid_sql.growth.kinds import with_breaks
from chaid_sql.growth.levels import Grower, RootRule, split_on
from chaid_sql.growth.roles import bind
from chaid_sql.growth.sapling import Bounds, Sapling
from chaid_sql.growth.score import scorer_for
from chaid_sql.growth.source import open_source
from chaid_sql.growth.tabulate import Tabulator
from chaid_sql.growth.workspace import Workspace
from chaid_sql.model.cells import CASES, Cells, cells_of
from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.settings import Settings
from chaid_sql.model.tree import Candidate, Node, TreeModel
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.stats.contest import Entry, bid_as_grouped
from chaid_sql.stats.significance import choose_test

# The options that one edit may set for itself.
ADJUSTABLE = (
    "alpha_merge",
    "alpha_split",
    "alpha_resplit",
    "bonferroni",
    "min_parent",
    "min_child",
    "max_children",
    "min_effect",
)


@dataclass(frozen=True)
class Choice:
    """A user's split: a predictor, and perhaps its groups (None in one stands for missing) or its breaks."""

    column: str
    groups: Sequence[Sequence[Any]] | None = None
    breaks: Sequence[Any] | None = None


def regrow(
    workspace: Workspace, tree: TreeModel, node: Node, settings: Settings, choice: Choice | None = None
) -> TreeModel:
    """Replace what is under a node with up to ``settings.max_depth`` new levels, from that node's rows alone."""
    opened = open_source(workspace, settings.where)
    training, test = training_and_test(workspace, opened, settings)
    reaches_node = scorer_for(workspace, tree, opened).where(node)
    cases = cases_of(workspace, bind(tree.target, opened.columns), settings, opened.columns)
    population = count_cases(workspace, training.where(reaches_node), cases, f"Node {node.id} in this source")
    if population.n != node.n:
        raise InputError(
            f"Node {node.id} has {node.n:,} cases, but this source gives it {population.n:,}. Pass the source and the "
            "where= that the tree was grown with, or refresh() the tree on this source first."
        )
    predictors = _for_editing(tree, choice)
    tabulator = Tabulator(workspace, population, tuple(bind(each, opened.columns) for each in predictors))
    min_parent, min_child = settings.size_limits(tree.root.n)
    is_own = choice is not None and (choice.groups is not None or choice.breaks is not None)
    bounds = Bounds(settings.max_depth, 0 if choice else min_parent, 0 if is_own else min_child)
    sapling = Sapling(predictors or tabulator.predictors, bounds, population.mean)
    rule = None
    if choice:
        rule = _own_rule(choice, sapling, tree) if is_own else split_on(choice.column, required=True)
    Grower(tabulator, settings, rule).grow([sapling])
    if choice and not sapling.nodes[0].split:
        raise InputError(f"Node {node.id} cannot be split: {sapling.nodes[0].stop_reason}.")

    branch = replace(tree, nodes=()).with_nodes(sapling.nodes)
    if test and node.test:
        counted = node.test.n and count_by_node(workspace, branch, test.where(reaches_node), opened.columns).totals
        tested = (replace(each, test=counted[each.id] if counted else node.test) for each in branch.nodes)
        branch = replace(branch, nodes=tuple(tested))
    shift = len(tree.nodes)
    grafts = {shift + each.id: replace(each, children=tuple(shift + c for c in each.children)) for each in branch.nodes}
    grafts[node.id] = replace(grafts[shift], name=node.name)
    return replace(tree.with_nodes(grafts), cross_validation=None)


def refresh(workspace: Workspace, tree: TreeModel, where: str | None) -> TreeModel:
    """Keep the splits and the names, and take every figure from all the rows of a new source."""
    opened = open_source(workspace, where)
    counted = count_by_node(workspace, tree, opened.rows, opened.columns)
    nodes = tuple(replace(node, totals=counted.totals[node.id], test=None) for node in tree.nodes)
    settings = replace(tree.settings, where=where, holdout=None, folds=None)
    fresh = replace(tree, nodes=nodes, settings=settings, dropped=counted.dropped, cross_validation=None)
    return replace(fresh, nodes=tuple(replace(node, candidates=_retested(fresh, node)) for node in nodes))


def _retested(tree: TreeModel, node: Node) -> tuple[Candidate, ...]:
    """Test a split on its children's totals. The groups were not chosen on these cases, so p needs no adjustment."""
    if node.split is None or not node.n:
        return ()
    cells = np.stack([cells_of(tree.nodes[child].totals, tree.predicted_mean(node)) for child in node.children], axis=2)
    branches = replace(tree.variables[node.split.column], kind=Kind.NOMINAL, values=node.children)
    branches = replace(branches, pooled=False, has_missing=False)
    test = choose_test(tree.target.kind, tree.settings.statistic)
    unadjusted = replace(tree.settings, bonferroni=False)
    return (bid_as_grouped(cells, 0, [branches], range(len(node.children)), test, unadjusted).candidate,)


def _for_editing(tree: TreeModel, choice: Choice | None) -> list[Variable]:
    """Leave room for the new categories and missing values that a refreshed tree's data may have."""
    predictors = {each.name: replace(each, has_missing=True, pooled=not each.is_ordered) for each in tree.predictors}
    if choice and choice.column not in predictors:
        reasons = {each.column: each.reason for each in tree.left_out}
        if choice.column in reasons:
            raise InputError(f"Cannot split on {choice.column!r}, which was left out: {reasons[choice.column]}.")
        raise unknown_name("predictor", choice.column, predictors)
    if choice and choice.breaks is not None:
        if choice.groups is not None or not predictors[choice.column].has_thresholds:
            raise InputError(f"Give {choice.column!r} either groups or, if it is a number or a date, breaks.")
        predictors[choice.column] = with_breaks(predictors[choice.column], choice.breaks)
    return list(predictors.values())


def _own_rule(choice: Choice, sapling: Sapling, tree: TreeModel) -> RootRule:
    number = [each.name for each in sapling.predictors].index(choice.column)
    variable = sapling.predictors[number]
    groups = list(range(variable.size)) if choice.groups is None else _groups_by_code(variable, choice.groups)
    asked_for = variable.size - 1 if choice.groups is None else len(choice.groups)

    def rule(entries: list[Entry], table: Cells) -> Entry:
        cells = table[:, :, sapling.codes(number)]
        occupied = {groups[code] for code in np.flatnonzero(cells[CASES].any(axis=0))}
        if empty := [group for group in range(asked_for) if group not in occupied]:
            raise InputError(f"Branch {empty[0] + 1} of the split on {variable.name!r} would have no case.")
        if len(occupied) < 2:
            raise InputError(f"The split on {variable.name!r} would have only one branch.")
        test = choose_test(tree.target.kind, tree.settings.statistic)
        return bid_as_grouped(cells, number, sapling.predictors, groups, test, replace(tree.settings, bonferroni=False))

    return rule


def _groups_by_code(variable: Variable, groups: Sequence[Sequence[Any]]) -> list[int]:
    """Number each code's group. Whatever is not listed makes one more."""
    if variable.kind is Kind.CONTINUOUS:
        raise InputError(f"{variable.name!r} is continuous: give breaks, not groups.")
    rest = len(groups)
    by_code = [rest] * variable.size
    for number, group in enumerate(groups):
        for value in group if isinstance(group, list | tuple | set) else [group]:
            code = variable.size - 1 if value is None else variable.code_of(value)
            if by_code[code] != rest:
                raise InputError(f"{value!r} is in more than one group.")
            by_code[code] = number
    runs = [group for code, group in enumerate(by_code[:-1]) if code == 0 or group != by_code[code - 1]]
    if variable.is_ordered and len(runs) > len(set(runs)):
        raise InputError(f"{variable.name!r} is ordinal, so each group must be a run of neighbouring values.")
    return by_code
