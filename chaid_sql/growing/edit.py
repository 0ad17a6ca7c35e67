"""Edits that need the data: split a node, grow on from one, and refresh a tree's figures."""

from dataclasses import replace
from itertools import accumulate

import numpy as np

from chaid_sql.backends.workspace import Workspace
from chaid_sql.binning.kinds import with_breaks
from chaid_sql.counting.holdout import training_and_test
from chaid_sql.counting.level import Scan
from chaid_sql.counting.population import Population, cases_of, count_cases
from chaid_sql.counting.tabulator import Tabulator
from chaid_sql.growing.choice import Choice, own_rule, with_rest_as_default
from chaid_sql.growing.grower import Grower, split_on
from chaid_sql.growing.growing_tree import Bounds, GrowingTree
from chaid_sql.model.cells import CASES, cells_of
from chaid_sql.model.errors import InputError
from chaid_sql.model.redaction import redacted
from chaid_sql.model.roles import bind
from chaid_sql.model.settings import Settings
from chaid_sql.model.tree import Candidate, Node, TreeModel
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.scoring.evaluate import count_by_node
from chaid_sql.scoring.score import scorer_for
from chaid_sql.sources.opening import OpenSource, open_source
from chaid_sql.splitting.splitter import evaluate_grouping
from chaid_sql.targets.significance import choose_test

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


def regrow(
    workspace: Workspace, tree: TreeModel, node: Node, settings: Settings, choice: Choice | None = None
) -> TreeModel:
    """Replace what is under a node with up to ``settings.max_depth`` new levels, from that node's rows alone."""
    choice = choice and choice.checked(tree)
    if not node.n:
        raise InputError(f"Node {node.id} has no case to split.")
    opened = open_source(workspace, settings.where, settings=settings)
    training, test = training_and_test(workspace, opened, settings)
    reaches_node = scorer_for(workspace, tree, opened).where(node)
    cases = cases_of(workspace, bind(tree.target, opened.columns), settings, opened.columns)
    population = count_cases(workspace, training.where(reaches_node), cases, f"Node {node.id} in this source")
    if population.n != node.n:
        raise InputError(
            f"Node {node.id} has {node.n:,} cases, but this source gives it {population.n:,}. Pass the source and the "
            "where= that the tree was grown with, or refresh() the tree on this source first."
        )
    by_name = _for_editing(workspace, tree, population, opened)
    if choice and choice.column not in by_name:
        raise InputError(f"{choice.column!r} now holds a value that is not in its order. Grow a new tree to use it.")
    if choice and choice.breaks is not None:
        by_name[choice.column] = with_breaks(by_name[choice.column], choice.breaks)
    predictors = list(by_name.values())
    tabulator = Tabulator(workspace, population, tuple(bind(_by_thresholds(v), opened.columns) for v in predictors))
    min_parent, min_child = settings.size_limits(tree.root.n)
    bounds = Bounds(settings.max_depth, 0 if choice else min_parent, 0 if choice and choice.is_own else min_child)
    growing = GrowingTree(predictors or tabulator.predictors, bounds, population.mean)
    rule = None
    if choice:
        rule = own_rule(choice, growing, tree) if choice.is_own else split_on(choice.column, required=True)
    Grower(tabulator, settings, rule).grow([growing])
    top = growing.nodes[0]
    if choice and not top.split:
        raise InputError(f"Node {node.id} cannot be split: {top.stop_reason}.")
    if choice and top.split:
        growing.nodes[0] = replace(top, split=with_rest_as_default(top.split, by_name[choice.column], choice))

    branch = replace(tree, nodes=()).with_nodes(growing.nodes)
    if test and node.test:
        counted = node.test.n and count_by_node(workspace, branch, test.where(reaches_node), opened.columns).totals
        tested = (replace(each, test=counted[each.id] if counted else node.test) for each in branch.nodes)
        branch = replace(branch, nodes=tuple(tested))
    shift = len(tree.nodes)
    grafts = {shift + each.id: replace(each, children=tuple(shift + c for c in each.children)) for each in branch.nodes}
    grafts[node.id] = replace(grafts[shift], name=node.name, by_hand=choice is not None)
    return replace(tree.with_nodes(grafts), cross_validation=None)


def refresh(workspace: Workspace, tree: TreeModel, where: str | None) -> TreeModel:
    """Keep the splits and the names, and take every figure from all the rows of a new source."""
    opened = open_source(workspace, where, settings=tree.settings)
    counted = count_by_node(workspace, tree, opened.rows, opened.columns)
    nodes = tuple(replace(node, totals=counted.totals[node.id], test=None) for node in tree.nodes)
    settings = replace(tree.settings, where=where and redacted(where), holdout=None, folds=None)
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
    return (evaluate_grouping(cells, 0, [branches], range(len(node.children)), test, unadjusted).candidate,)


def _for_editing(
    workspace: Workspace, tree: TreeModel, population: Population, opened: OpenSource
) -> dict[str, Variable]:
    """Leave room for the new categories and missing values that a refreshed tree's data may have.

    A predictor with an order of the user's own has no place for a new category, and drops out if it meets one.
    """
    predictors = {each.name: replace(each, has_missing=True, pooled=not each.is_ordered) for each in tree.predictors}
    if scales := [replace(each, kind=Kind.NOMINAL, pooled=True) for each in predictors.values() if each.custom_order]:
        tabulator = Tabulator(workspace, population, tuple(bind(each, opened.columns) for each in scales))
        by_code = tabulator.scan(Scan(0, (population.mean,)))[CASES].sum(axis=(0, 1))
        for scale, end in zip(scales, accumulate(tabulator.sizes), strict=True):
            if by_code[end - 2]:
                del predictors[scale.name]
    return predictors


def _by_thresholds(variable: Variable) -> Variable:
    """Keep an ordinal number's codes, but find them by comparison, so that a new value goes by its order."""
    if variable.has_thresholds and variable.kind is Kind.ORDINAL:
        return replace(variable, kind=Kind.CONTINUOUS, values=variable.values[:-1])
    return variable
