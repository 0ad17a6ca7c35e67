"""Guess a tree's predictors from a pilot tree on a sample, so that one scan can serve several levels."""

import math
from contextlib import suppress
from copy import copy
from dataclasses import replace

from chaid_sql.counting.plan import Plan
from chaid_sql.counting.tabulating import Tabulator
from chaid_sql.growing.grower import PilotTree, grow_trees
from chaid_sql.growing.growing_tree import GrowingTree
from chaid_sql.growing.spec import TreeSpec, Use
from chaid_sql.model.cells import CASES
from chaid_sql.model.errors import InputError, SourceChangedError
from chaid_sql.model.tree import Node, StopReason
from chaid_sql.sql.expressions import number
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import fill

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
    if (sample := plan.sample([each.name for each in tabulator.predictors])) is None:
        return None
    plan.workspace.report("Planning from a sample")
    # A sample may be empty, or differ between two statements. That costs only the guess.
    with suppress(InputError, SourceChangedError):
        pilot = _grown_on(sample, tabulator, replace(spec, max_depth=spec.max_depth - (spec.levels - depth)))
        guess = guess_from_tree(pilot, tabulator, depth)
        return replace(guess, is_sure=guess.depth == spec.levels - 1 and _is_convincing(pilot, depth))
    return None


def guess_from_tree(tree: GrowingTree, tabulator: Tabulator, deepest: int) -> PilotTree:
    """Follow a tree as far down as the number of parts allows."""
    most = min(_MOST_PARTS, _MOST_CELLS / (tabulator.target.slices * sum(tabulator.sizes)))
    guess = PilotTree(tree, 0)
    while guess.depth < deepest and (deeper := PilotTree(tree, guess.depth + 1)).parts() <= most:
        guess = deeper
    return guess


def _grown_on(sample: Rows, tabulator: Tabulator, spec: TreeSpec) -> GrowingTree:
    # The pilot's steps would read as the real tree's. The copy shares the session and its scratch tables.
    quiet = copy(tabulator.workspace)
    quiet.progress = None
    whole = tabulator.plan.population
    counts = sample.select(whole.cases.frequencies() | {"chaid_one": number(1)})
    [(rows, cases)] = quiet.fetch(
        Rows(counts).select({"chaid_rows": fill("COUNT(*)"), "chaid_n": whole.design.count()})
    )
    if not rows:
        raise SourceChangedError
    population = replace(whole, rows=sample, row_count=rows, n=int(cases))
    pilot = GrowingTree(replace(spec, share=population.n / whole.n, uses=(Use.TRAINING,), keeps_groups=False))
    grow_trees(Tabulator(Plan(quiet, population), tabulator.target, tabulator.predictors), [pilot])
    return pilot


def _is_convincing(pilot: GrowingTree, depth: int) -> bool:
    """Say whether the whole source will probably split as the pilot did."""
    if not pilot.root.parts:
        return False
    # The first rows of a sorted source lack most values of the column that it is sorted by.
    seen = pilot.root.parts.table()[CASES].any(axis=0)
    is_typical = all(seen[pilot.spec.codes(each)].mean() > 0.5 for each in range(len(pilot.spec.predictors)))
    return is_typical and all(_is_clear(node, pilot.spec) for node in pilot.nodes.values() if node.depth < depth)


def _is_clear(node: Node, spec: TreeSpec) -> bool:
    if node.winner is None:
        return node.stop_reason in (StopReason.PURE, StopReason.MIN_PARENT, StopReason.MIN_CHILD)
    if node.parent is None and (spec.top_rule or spec.by is not None):
        return True
    scores = {each.column: math.sqrt(-2 * min(each.log_p_adjusted, 0)) for each in node.candidates}
    return scores.pop(node.winner.column) > max(scores.values(), default=0) + _CLEAR_LEAD
