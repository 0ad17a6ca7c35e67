"""The one grower: it tabulates and splits a level at a time, for any number of trees in the same scans."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from chaid_sql.counting.tabulating import Scan, Tabulator
from chaid_sql.growing.forced import branch_for_each_value
from chaid_sql.growing.growing_tree import GrowingTree, OpenNode
from chaid_sql.growing.parts import Parts
from chaid_sql.growing.spec import TreeSpec, Use
from chaid_sql.model.cells import Cells
from chaid_sql.model.tree import StopReason
from chaid_sql.splitting.splitter import SplitCandidate, Splitter
from chaid_sql.sql.counting.routes import BY_COPY, BY_SIDE, DROP, Fork, Route


@dataclass(frozen=True)
class PilotTree:
    """A tree that is expected to split on the same predictors as those being grown, down to ``depth``.

    A first scan keyed by those predictors' own codes holds the tables of every level that was guessed right. A wrong
    guess costs a scan and never changes a tree. ``is_sure`` says that the one scan will probably be all.
    """

    tree: GrowingTree
    depth: int
    is_sure: bool = False

    def route(self, numbers: "count[int]", node: int = 0, depth: int = 0) -> Route:
        """Give each combination of the guessed predictors' codes a part, numbered from ``numbers``."""
        if depth == self.depth or node not in self.tree.forks:
            return next(numbers)
        predictor, children = self.tree.forks[node]
        return Fork(predictor, tuple(self.route(numbers, child, depth + 1) for child in children))

    def parts(self) -> int:
        """Count the parts of ``route``."""
        numbers = count()
        self.route(numbers)
        return next(numbers)


def grow_trees(tabulator: Tabulator, trees: Sequence[GrowingTree], pilot: PilotTree | None = None) -> None:
    """Grow trees that have the same target, predictors and depth, and differ in the rows that they use."""
    spec = trees[0].spec
    for depth in count():
        if not any(tree.open_nodes for tree in trees):
            return
        if waiting := [tree for tree in trees if any(each.parts is None for each in tree.open_nodes)]:
            _announce(tabulator, spec, depth, is_last=depth == 0 and pilot is not None and pilot.is_sure)
            if depth == 0 and not spec.path:
                _scan_roots(tabulator, trees, pilot)
            else:
                scan_open_nodes(tabulator, waiting)
        _split_open_nodes(trees)


def scan_open_nodes(tabulator: Tabulator, trees: Sequence[GrowingTree], only: tuple[int, ...] | None = None) -> None:
    """Give their tables to the open nodes that lack them. Each tree routes its own copy of a row."""
    centres: list[float] = []
    routes: list[Route] = []
    places: list[tuple[OpenNode, int, list[Use]]] = []
    for tree in trees:
        uses = sorted(set(tree.spec.uses) - {Use.NONE})
        ends: dict[int, Route] = {}
        for open_node in tree.open_nodes:
            if open_node.parts is None:
                part_of_use = {use: len(centres) + position for position, use in enumerate(uses)}
                ends[open_node.id] = _by_side([part_of_use.get(use, DROP) for use in tree.spec.uses])
                places.append((open_node, len(centres), uses))
                centres += [open_node.centre] * len(uses)
        routes.append(tree.route(ends))
    route = routes[0] if len(routes) == 1 else Fork(BY_COPY, tuple(routes))
    cells = tabulator.scan(Scan(route, tuple(centres), copies=len(routes), only=only))
    for open_node, first, uses in places:
        open_node.parts = Parts(cells[:, :, first : first + len(uses)], np.array(uses), open_node.centre)


def _announce(tabulator: Tabulator, spec: TreeSpec, depth: int, *, is_last: bool) -> None:
    """Tell the tabulator how many scans may be left, and the user which level this is."""
    levels_left = max(spec.levels - depth, 1)
    # Leaves that lie far from their parent's centre are summed once more, about their own.
    may_sum_again = spec.target.is_centred and depth < spec.levels
    tabulator.expect(levels_left + may_sum_again, likely=1 if is_last else levels_left)
    tabulator.workspace.report(f"Tabulating level {min(depth + 1, spec.levels)} of {spec.levels}")


def _scan_roots(tabulator: Tabulator, trees: Sequence[GrowingTree], pilot: PilotTree | None) -> None:
    """Tabulate all the roots from one copy of the rows. Sides that every tree uses alike share their parts."""
    spec, numbers = trees[0].spec, count()
    uses_by_side = list(zip(*(tree.spec.uses for tree in trees), strict=True))
    routes = {uses: _first_route(spec, pilot, numbers) for uses in dict.fromkeys(uses_by_side)}
    parts = next(numbers)
    cells = tabulator.scan(Scan(_by_side([routes[uses] for uses in uses_by_side]), (spec.centre,) * parts))
    for position, tree in enumerate(trees):
        use_of_part = np.repeat([uses[position] for uses in routes], parts // len(routes))
        tree.root.parts = Parts(cells, use_of_part, spec.centre)


def _first_route(spec: TreeSpec, pilot: PilotTree | None, numbers: "count[int]") -> Route:
    """Route by the splits that are expected. That of ``by`` is known without a pilot."""
    if pilot and pilot.depth:
        return pilot.route(numbers)
    if spec.by is not None:
        return Fork(spec.by, tuple(next(numbers) for _ in range(spec.predictors[spec.by].size)))
    return next(numbers)


def _by_side(routes: Sequence[Route]) -> Route:
    return routes[0] if len(set(routes)) == 1 else Fork(BY_SIDE, tuple(routes))


def _split_open_nodes(trees: Sequence[GrowingTree]) -> None:
    """Close every open node, and search all those that may split in one batch."""
    searched: list[tuple[GrowingTree, OpenNode, Cells]] = []
    for tree in trees:
        open_nodes, tree.open_nodes = tree.open_nodes, []
        for open_node in open_nodes:
            if tree.close(open_node).stop_reason is None and open_node.parts:
                searched.append((tree, open_node, open_node.parts.table()))
    if not searched:
        return
    spec = trees[0].spec
    splitter = Splitter(spec.target, spec.searched)
    cells = np.stack([table[:, :, : spec.starts[len(spec.searched)]] for _, _, table in searched], axis=2)
    floors = [open_node.floor for _, open_node, _ in searched if open_node.floor]
    for (tree, open_node, table), found in zip(searched, splitter.evaluate(cells, floors), strict=True):
        outcome: SplitCandidate | StopReason
        if tree.is_above_tops(open_node):
            outcome = branch_for_each_value(tree.spec, table)
        elif tree.spec.top_rule and tree.is_top(open_node):
            outcome = tree.spec.top_rule(found, table)
        else:
            outcome = splitter.choose(found)
        tree.settle(open_node, table, found, outcome)
