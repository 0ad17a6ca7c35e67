"""One tree while it grows: its finished nodes, and its buds, which wait for their tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from chaid_sql.counting.routes import Fork, Route
from chaid_sql.model.cells import CASES, Cells, Moments, Totals, totals_of
from chaid_sql.model.errors import SourceChangedError
from chaid_sql.model.splits import split_from_codes
from chaid_sql.model.tree import Node, StopReason
from chaid_sql.model.variables import Variable
from chaid_sql.splitting.batches import code_starts
from chaid_sql.splitting.splitter import SplitCandidate
from chaid_sql.splitting.tables import Flags

# A node whose own variance is under this share of its squares about the centre is summed again, about its own mean.
_LEAST_VARIANCE_SHARE = 1e-5


@dataclass(frozen=True)
class Parts:
    """The tables of a node's rows, cut into parts: cells of shape ``(measure, class, part, code)``.

    Parts finer than the node let its children's tables be added up without another scan. In cross-validation some
    parts are ``held_out``.
    """

    cells: Cells
    held_out: Flags
    centre: float

    def table(self, codes: slice = slice(None), *, held_out: bool = False) -> Cells:
        table: Cells = self.cells[:, :, self.held_out == held_out, codes].sum(axis=2)
        return table

    def divided(self, codes: slice, child_of_code: Sequence[int], children: int) -> list["Parts"] | None:
        """Deal the parts out to the children of a split, or return None if any part lies across two."""
        occupied = self.cells[CASES, :, :, codes].any(axis=0)
        reaches = occupied @ (np.array(child_of_code)[:, None] == np.arange(children))
        if (reaches.sum(axis=1) > 1).any():
            return None
        return [Parts(self.cells[:, :, mine], self.held_out[mine], self.centre) for mine in reaches.T]


@dataclass
class OpenNode:
    """A node that needs its tables. ``expected`` is what its parent's table said of it."""

    id: int
    parent: int | None
    depth: int
    centre: float
    expected: Totals | None = None
    parts: Parts | None = None


@dataclass(frozen=True)
class Bounds:
    max_depth: int
    min_parent: float
    min_child: float


class GrowingTree:
    """With a ``fold``, the tree grows without that fold's cases and totals them as its test."""

    def __init__(self, predictors: Sequence[Variable], bounds: Bounds, centre: float, fold: int | None = None) -> None:
        self.predictors = predictors
        self.bounds = bounds
        self.fold = fold
        self.nodes: dict[int, Node] = {}
        self.open_nodes = [OpenNode(0, None, 0, centre)]
        # For each node that splits: the predictor's number, and the node that each code goes to.
        self.forks: dict[int, tuple[int, list[int]]] = {}
        self._starts = code_starts(predictors).tolist()
        self._next_id = 1

    def codes(self, predictor: int) -> slice:
        return slice(self._starts[predictor], self._starts[predictor + 1])

    def route(self, ends: Mapping[int, Route], elsewhere: int) -> Route:
        """Route the rows of the nodes in ``ends`` there, and every other row to one part."""
        routes = dict(ends)
        for node, (predictor, targets) in sorted(self.forks.items(), reverse=True):
            if any(target in routes for target in targets):
                routes[node] = Fork(predictor, tuple(routes.get(target, elsewhere) for target in targets))
        return routes.get(0, elsewhere)

    def open(self, open_node: OpenNode) -> Node:
        """Make a leaf of a bud that has its tables. It has a stop reason if it must not split."""
        assert open_node.parts
        node = self._leaf(
            open_node, open_node.parts.table(self.codes(0)), open_node.parts.table(self.codes(0), held_out=True)
        )
        if open_node.expected and _counts(open_node.expected) != _counts(node.totals):
            raise SourceChangedError
        self.nodes[open_node.id] = node
        return node

    def settle(
        self, open_node: OpenNode, entries: Sequence[SplitCandidate], outcome: SplitCandidate | StopReason
    ) -> None:
        # A user's own grouping takes the place of that predictor's automatic one.
        chosen = {} if isinstance(outcome, StopReason) else {outcome.predictor: outcome}
        candidates = tuple(chosen.get(entry.predictor, entry).candidate for entry in entries)
        node = replace(self.nodes[open_node.id], candidates=candidates, stop_reason=None)
        if isinstance(outcome, StopReason):
            self.nodes[open_node.id] = replace(node, stop_reason=outcome)
            return
        assert open_node.parts
        variable, codes = self.predictors[outcome.predictor], self.codes(outcome.predictor)
        training, test = open_node.parts.table(codes), open_node.parts.table(codes, held_out=True)
        split = split_from_codes(variable, outcome.children.tolist(), training[CASES].sum(axis=0).tolist())
        child_of_code = split.children_by_code(variable)
        ids = range(self._next_id, self._next_id + split.size)
        self._next_id = ids.stop
        self.nodes[open_node.id] = replace(node, split=split, children=tuple(ids))
        self.forks[open_node.id] = outcome.predictor, [ids[child] for child in child_of_code]
        divided = open_node.parts.divided(codes, child_of_code, split.size)
        for child, child_id in enumerate(ids):
            mine = np.equal(child_of_code, child)
            shoot = OpenNode(
                child_id,
                open_node.id,
                open_node.depth + 1,
                open_node.parts.centre,
                parts=divided[child] if divided else None,
            )
            leaf = self.nodes[child_id] = self._leaf(shoot, training[:, :, mine], test[:, :, mine])
            is_blurred = False
            if isinstance(leaf.totals, Moments):
                is_blurred = leaf.totals.squares < _LEAST_VARIANCE_SHARE * leaf.totals.sums_about(shoot.centre)[2]
                shoot.centre = leaf.totals.mean
            if is_blurred or leaf.stop_reason is None:
                self.open_nodes.append(replace(shoot, expected=leaf.totals, parts=None if is_blurred else shoot.parts))

    def _leaf(self, open_node: OpenNode, training: Cells, test: Cells) -> Node:
        centre = open_node.parts.centre if open_node.parts else open_node.centre
        totals = totals_of(training.sum(axis=2), centre)
        held_out = None if self.fold is None else totals_of(test.sum(axis=2), centre)
        stops = {
            StopReason.PURE: totals.is_pure,
            StopReason.MAX_DEPTH: open_node.depth >= self.bounds.max_depth,
            StopReason.MIN_PARENT: totals.n < self.bounds.min_parent,
            StopReason.MIN_CHILD: totals.n < 2 * self.bounds.min_child,
        }
        reason = next((reason for reason, applies in stops.items() if applies), None)
        return Node(open_node.id, open_node.parent, open_node.depth, totals, stop_reason=reason, test=held_out)


def _counts(totals: Totals) -> object:
    return totals.n if isinstance(totals, Moments) else totals.counts
