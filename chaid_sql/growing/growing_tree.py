"""One tree while it grows: its finished nodes, and its open nodes, which wait for their tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from chaid_sql.growing.groupings import GroupKeeper
from chaid_sql.growing.parts import Parts
from chaid_sql.growing.spec import TreeSpec, Use
from chaid_sql.model.cells import CASES, Cells, Totals
from chaid_sql.model.errors import SourceChangedError
from chaid_sql.model.limits import MAX_DEPTH
from chaid_sql.model.splits import split_from_codes
from chaid_sql.model.tree import Node, StopReason
from chaid_sql.splitting.floor import SizeFloor
from chaid_sql.splitting.splitter import SplitCandidate
from chaid_sql.sql.counting.routes import DROP, Fork, Route


@dataclass
class OpenNode:
    """A node that needs its tables. ``expected`` is what its parent's table said of it.

    ``floor`` is set once the node's top has been counted.
    """

    id: int
    parent: int | None
    depth: int
    centre: float
    floor: SizeFloor | None = None
    expected: Totals | None = None
    parts: Parts | None = None


class GrowingTree:
    """The state of one tree. The grower gives its open nodes their tables, and says how each splits."""

    def __init__(self, spec: TreeSpec) -> None:
        self.spec = spec
        self.nodes: dict[int, Node] = {}
        self.root = OpenNode(0, None, 0, spec.centre)
        self.open_nodes = [self.root]
        # For each node that splits: the predictor's number, and the node that each code goes to.
        self.forks: dict[int, tuple[int, list[int]]] = {}
        self._groups = GroupKeeper(spec)

    def is_top(self, open_node: OpenNode) -> bool:
        """Say whether depth and sizes are measured from this node."""
        return open_node.depth == (0 if self.spec.by is None else 1)

    def is_above_tops(self, open_node: OpenNode) -> bool:
        """Say whether this is the root that ``by`` divides."""
        return self.spec.by is not None and open_node.parent is None

    def route(self, ends: Mapping[int, Route]) -> Route:
        """Route the rows of the nodes in ``ends`` there, and drop every other row."""
        routes = dict(ends)
        for node, (predictor, children) in sorted(self.forks.items(), reverse=True):
            if any(child in routes for child in children):
                routes[node] = Fork(predictor, tuple(routes.get(child, DROP) for child in children))
        route = routes.get(0, DROP)
        for step in reversed(self.spec.path):
            route = Fork(step.predictor, tuple(route if leads_on else DROP for leads_on in step.leads_on))
        return route

    def close(self, open_node: OpenNode) -> Node:
        """Make a leaf of an open node that has its tables. It has a stop reason if it must not split."""
        assert open_node.parts
        # Any one predictor's codes cover all the cases.
        parts, codes = open_node.parts, self.spec.codes(0)
        node = self._add_leaf(open_node, parts.table(codes), parts.table(codes, Use.TEST), parts.centre)
        if open_node.expected and open_node.expected.counts != node.totals.counts:
            raise SourceChangedError
        return node

    def settle(
        self, open_node: OpenNode, table: Cells, found: Sequence[SplitCandidate], outcome: SplitCandidate | StopReason
    ) -> None:
        """Record what the search of a node's table found, and split the node or say why not."""
        assert open_node.parts
        candidates = {each.candidate.column: each.candidate for each in found}
        node = replace(self.nodes[open_node.id], groupings=self._groups.keep(table, found, open_node.parts.centre))
        if isinstance(outcome, StopReason):
            self.nodes[node.id] = replace(node, candidates=tuple(candidates.values()), stop_reason=outcome)
            return
        # A user's own grouping takes the place of that predictor's automatic one.
        candidates[outcome.candidate.column] = outcome.candidate
        self.nodes[node.id] = replace(node, candidates=tuple(candidates.values()), stop_reason=None)
        self._split(open_node, open_node.parts, outcome)

    def _split(self, parent: OpenNode, parts: Parts, chosen: SplitCandidate) -> None:
        target = self.spec.target
        variable, codes = self.spec.predictors[chosen.predictor], self.spec.codes(chosen.predictor)
        training, test = parts.table(codes), parts.table(codes, Use.TEST)
        split = split_from_codes(variable, chosen.children.tolist(), training[CASES].sum(axis=0).tolist())
        if self.spec.rest_branch == split.size - 1:
            split = replace(split, default=split.size - 1)
        child_of_code = split.children_by_code(variable)
        ids = range(len(self.nodes), len(self.nodes) + split.size)
        self.nodes[parent.id] = replace(self.nodes[parent.id], split=split, children=tuple(ids))
        self.forks[parent.id] = chosen.predictor, [ids[child] for child in child_of_code]

        divided = parts.divided(codes, child_of_code, split.size)
        for position, child_id in enumerate(ids):
            own_codes = np.equal(child_of_code, position)
            child = OpenNode(child_id, parent.id, parent.depth + 1, parts.centre, parent.floor)
            leaf = self._add_leaf(child, training[:, :, own_codes], test[:, :, own_codes], parts.centre)
            child.centre, child.expected = target.centre(leaf.totals), leaf.totals
            if target.is_blurred(leaf.totals, parts.centre):
                self.open_nodes.append(child)
            elif leaf.stop_reason is None:
                child.parts = divided[position] if divided else None
                self.open_nodes.append(child)

    def _add_leaf(self, open_node: OpenNode, training: Cells, test: Cells, centre: float) -> Node:
        spec = self.spec
        totals = spec.target.totals(training.sum(axis=2), centre)
        tested = spec.target.totals(test.sum(axis=2), centre) if Use.TEST in spec.uses else None
        if open_node.floor is None or self.is_top(open_node):
            open_node.floor = SizeFloor.of(spec.target, spec.sized_by or totals, spec.share)
        if self.is_above_tops(open_node) and totals.n:
            reason = None
        elif totals.is_pure:
            reason = StopReason.PURE
        elif open_node.depth >= min(spec.levels, MAX_DEPTH):
            reason = StopReason.MAX_DEPTH
        elif spec.splits_small_top and self.is_top(open_node):
            reason = None
        else:
            reason = open_node.floor.stop_reason(totals)
        node = Node(open_node.id, open_node.parent, open_node.depth, totals, stop_reason=reason, test=tested)
        self.nodes[node.id] = node
        return node
