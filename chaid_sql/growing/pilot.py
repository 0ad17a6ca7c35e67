"""Guess a tree's predictors from a pilot tree on a sample, so that one scan can serve several levels."""

import math
from dataclasses import replace

from chaid_sql.counting.tabulating import Tabulator
from chaid_sql.growing.grower import PilotTree, grow_trees
from chaid_sql.growing.growing_tree import GrowingTree
from chaid_sql.growing.spec import TreeSpec, Use
from chaid_sql.model.cells import CASES
from chaid_sql.model.errors import InputError, SourceChangedError
from chaid_sql.model.tree import Node, StopReason

# Every part is a set of tables to fetch, and slows the scan a little.
_MOST_PARTS = 256
_MOST_CELLS = 400_000
_DEEPEST = 3
# The lead over the runner-up, in standard errors, at which the whole source will likely agree with the sample.
_CLEAR_LEAD = 2.0


def pilot_for(tabulator: Tabulator, spec: TreeSpec) -> PilotTree | None:
    """Grow a pilot for the tree that ``spec`` describes, if the plan finds one worth its time."""
    plan, depth = tabulator.plan, min(spec.levels - 1, _DEEPEST)
    if depth <= (spec.by is not None) or not plan.wants_pilot(tabulator.sizes):
        return None
    if (slots := spec.target.design.units) and slots.hold_several_clusters:
        # Variances from a few slots vary too much between a sample and the whole for a guess to pay.
        return None
    plan.workspace.report("Planning from a sample")
    tabulator.expect(spec.levels, likely=1)
    # A sure guess from the source's first rows saves storing the codes at all.
    pilot = None if tabulator.is_stored else _grown_on(tabulator.of_first_rows(), tabulator, spec, depth)
    if pilot is None or not _has_typical_rows(pilot):
        tabulator.expect(spec.levels)
        pilot = _grown_on(tabulator.of_spread_sample(), tabulator, spec, depth) or pilot
    if pilot is None:
        return None
    guess = guess_from_tree(pilot, tabulator, depth)
    is_clear = all(_is_clear(node, pilot.spec) for node in pilot.nodes.values() if node.depth < depth)
    return replace(guess, is_sure=guess.depth == spec.levels - 1 and is_clear and _has_typical_rows(pilot))


def guess_from_tree(tree: GrowingTree, tabulator: Tabulator, deepest: int) -> PilotTree:
    """Follow a tree as far down as the number of parts allows."""
    most = min(_MOST_PARTS, _MOST_CELLS / (tabulator.target.slices * sum(tabulator.sizes)))
    guess = PilotTree(tree, 0)
    while guess.depth < deepest and (deeper := PilotTree(tree, guess.depth + 1)).parts() <= most:
        guess = deeper
    return guess


def _grown_on(sample: Tabulator | None, whole: Tabulator, spec: TreeSpec, depth: int) -> GrowingTree | None:
    """Grow ``depth`` levels on a sample. One that is empty, or differs between two statements, costs only the guess."""
    if sample is None or not sample.plan.population.n:
        return None
    share, max_depth = sample.plan.population.n / whole.plan.population.n, spec.max_depth - (spec.levels - depth)
    pilot = GrowingTree(replace(spec, max_depth=max_depth, share=share, uses=(Use.TRAINING,), keeps_groups=False))
    try:
        grow_trees(sample, [pilot])
    except (InputError, SourceChangedError):
        return None
    return pilot


def _has_typical_rows(pilot: GrowingTree) -> bool:
    """The first rows of a sorted source lack most values of the column that it is sorted by."""
    if not pilot.root.parts:
        return False
    seen = pilot.root.parts.table()[CASES].any(axis=0)
    return all(seen[pilot.spec.codes(each)].mean() > 0.5 for each in range(len(pilot.spec.predictors)))


def _is_clear(node: Node, spec: TreeSpec) -> bool:
    if node.winner is None:
        return node.stop_reason in (StopReason.PURE, StopReason.MIN_PARENT, StopReason.MIN_CHILD)
    if node.parent is None and (spec.top_rule or spec.by is not None):
        return True
    scores = {each.column: math.sqrt(-2 * min(each.log_p_adjusted, 0)) for each in node.candidates}
    return scores.pop(node.winner.column) > max(scores.values(), default=0) + _CLEAR_LEAD
