"""Guess a tree's predictors from a pilot tree, so that one scan can serve several levels."""

import math
from copy import copy
from dataclasses import replace

from chaid_sql.counting.population import count_cases
from chaid_sql.counting.tabulator import Tabulator
from chaid_sql.growing.grower import Grower, PilotTree
from chaid_sql.growing.growing_tree import Bounds, GrowingTree
from chaid_sql.model.cells import CASES
from chaid_sql.model.tree import Node, StopReason
from chaid_sql.sql.relations import Rows

# Every part is a set of tables to fetch, and slows the scan a little.
_MOST_PARTS = 160
_MOST_CELLS = 400_000
_DEEPEST = 3
# The lead over the runner-up, in standard errors, at which the whole source will likely agree with the sample.
_CLEAR_LEAD = 2.0


def guess_from_sample(grower: Grower, sample: Rows, bounds: Bounds) -> PilotTree | None:
    full = grower.tabulator
    depth = min(bounds.max_depth - 1, _DEEPEST)
    if depth < 1:
        return None
    # The pilot's steps would read as the real tree's. The copy shares the session and its scratch tables.
    full.workspace.report("Planning from a sample")
    quiet = copy(full.workspace)
    quiet.report = lambda step: None
    population = count_cases(quiet, sample, full.population.cases)
    share = population.n / full.population.n
    pilot = GrowingTree(
        full.predictors, Bounds(depth, bounds.min_parent * share, bounds.min_child * share), population.mean
    )
    root = pilot.open_nodes[0]
    replace(grower, tabulator=Tabulator(quiet, population, full.predictors)).grow([pilot])
    guess = guess_from_tree(pilot, full, depth)
    if guess.depth < bounds.max_depth - 1 or not root.parts:
        return guess
    # The first rows of a sorted source lack most values of the column that it is sorted by.
    seen = root.parts.table()[CASES].any(axis=0)
    is_typical = all(seen[pilot.codes(each)].mean() > 0.5 for each in range(len(full.predictors)))
    deciding = (node for node in pilot.nodes.values() if node.depth < depth)
    return replace(guess, is_sure=is_typical and all(_is_clear(node, grower) for node in deciding))


def guess_from_tree(tree: GrowingTree, tabulator: Tabulator, deepest: int) -> PilotTree:
    """Follow a tree as far down as the number of parts allows."""
    most = min(_MOST_PARTS, _MOST_CELLS / (tabulator.classes * sum(tabulator.sizes)))
    guess = PilotTree(tree, 0)
    while guess.depth < deepest and (deeper := PilotTree(tree, guess.depth + 1)).parts() <= most:
        guess = deeper
    return guess


def _is_clear(node: Node, grower: Grower) -> bool:
    if node.winner is None:
        return node.stop_reason in (StopReason.PURE, StopReason.MIN_PARENT, StopReason.MIN_CHILD)
    scores = {each.column: math.sqrt(-2 * min(each.log_p_adjusted, 0)) for each in node.candidates}
    is_forced = grower.root_rule is not None and node.parent is None
    return is_forced or scores.pop(node.winner.column) > max(scores.values(), default=0) + _CLEAR_LEAD
