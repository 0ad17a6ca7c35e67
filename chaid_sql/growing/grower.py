"""The one grower: a level at a time, for one tree or for all the trees of a cross-validation together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from chaid_sql.counting.level import Scan
from chaid_sql.counting.routes import BY_COPY, BY_FOLD, Fork, Route
from chaid_sql.counting.tabulator import Tabulator
from chaid_sql.growing.growing_tree import GrowingTree, OpenNode, Parts
from chaid_sql.model.cells import Cells
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.tree import StopReason
from chaid_sql.splitting.splitter import SplitCandidate, choose, evaluate_predictors
from chaid_sql.targets.significance import Test, choose_test

# Chooses the root's split in place of the usual rule, from the entries and the root's cells.
RootRule = Callable[[list[SplitCandidate], Cells], SplitCandidate | StopReason]


def split_on(column: str, *, required: bool) -> RootRule:
    """Force a predictor, with its usual grouping, significant or not."""

    def rule(entries: list[SplitCandidate], cells: Cells) -> SplitCandidate | StopReason:
        for entry in entries:
            if entry.candidate.column == column and entry.candidate.groups > 1:
                return entry
        if required:
            raise InputError(f"Cannot split on {column!r}: its categories do not make two groups of min_child cases.")
        return StopReason.MIN_CHILD

    return rule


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
        if depth == self.depth or node not in self.tree.forks:
            return next(numbers)
        predictor, targets = self.tree.forks[node]
        return Fork(predictor, tuple(self.route(numbers, target, depth + 1) for target in targets))

    def parts(self) -> int:
        numbers = count()
        self.route(numbers)
        return next(numbers)


@dataclass(frozen=True)
class Grower:
    tabulator: Tabulator
    settings: Settings
    root_rule: RootRule | None = None

    @property
    def test(self) -> Test:
        return choose_test(self.tabulator.population.cases.target.kind, self.settings.statistic)

    def grow(self, growing_trees: Sequence[GrowingTree], guess: PilotTree | None = None) -> None:
        """Grow one tree, or one for each fold in order."""
        max_depth = growing_trees[0].bounds.max_depth
        for depth in count():
            if not any(growing.open_nodes for growing in growing_trees):
                return
            if waiting := [
                growing for growing in growing_trees if any(open_node.parts is None for open_node in growing.open_nodes)
            ]:
                # A continuous target's leaves may need one more scan, to be summed about their own means.
                levels = max(max_depth - depth, 1)
                likely = 1 if depth == 0 and guess and guess.is_sure else levels
                self.tabulator.expect(levels + (self.tabulator.is_continuous and depth < max_depth), likely=likely)
                self.tabulator.workspace.report(f"Tabulating level {min(depth + 1, max_depth)} of {max_depth}")
                if depth == 0:
                    self._scan_roots(growing_trees, guess or PilotTree(growing_trees[0], 0))
                else:
                    self._scan_open_nodes(waiting)
            self._advance(growing_trees)

    def _scan_roots(self, growing_trees: Sequence[GrowingTree], guess: PilotTree) -> None:
        numbers, centre = count(), growing_trees[0].open_nodes[0].centre
        routes = tuple(guess.route(numbers) for _ in growing_trees)
        parts = next(numbers)
        route = routes[0] if growing_trees[0].fold is None else Fork(BY_FOLD, routes)
        cells = self.tabulator.scan(Scan(route, (centre,) * parts))
        fold_of_part = np.arange(parts) // (parts // len(growing_trees))
        for growing in growing_trees:
            growing.open_nodes[0].parts = Parts(cells, fold_of_part == growing.fold, centre)

    def _scan_open_nodes(self, growing_trees: Sequence[GrowingTree]) -> None:
        """Tabulate the buds that lack tables. Part 0 takes the rows of all other nodes."""
        centres, routes, places = [0.0], [], []
        for growing in growing_trees:
            ends: dict[int, Route] = {}
            for open_node in (open_node for open_node in growing.open_nodes if open_node.parts is None):
                first, sides = len(centres), 1 if growing.fold is None else 2
                centres += [open_node.centre] * sides
                places.append((open_node, first, sides))
                by_fold = tuple(first + (fold == growing.fold) for fold in range(self.settings.folds or 0))
                ends[open_node.id] = first if growing.fold is None else Fork(BY_FOLD, by_fold)
            routes.append(growing.route(ends, elsewhere=0))
        route = routes[0] if len(routes) == 1 else Fork(BY_COPY, tuple(routes))
        cells = self.tabulator.scan(Scan(route, tuple(centres), copies=len(routes)))
        for open_node, first, sides in places:
            open_node.parts = Parts(cells[:, :, first : first + sides], np.arange(sides) == 1, open_node.centre)

    def _advance(self, growing_trees: Sequence[GrowingTree]) -> None:
        contests: list[tuple[GrowingTree, OpenNode, Cells]] = []
        for growing in growing_trees:
            open_nodes, growing.open_nodes = growing.open_nodes, []
            contests += [
                (growing, open_node, open_node.parts.table())
                for open_node in open_nodes
                if not growing.open(open_node).stop_reason and open_node.parts
            ]
        if not contests:
            return
        cells = np.stack([table for _, _, table in contests], axis=2)
        min_child = np.array([growing.bounds.min_child for growing, _, _ in contests])
        bids = evaluate_predictors(cells, self.tabulator.predictors, min_child, self.test, self.settings)
        for (growing, open_node, table), entries in zip(contests, bids, strict=True):
            rule = self.root_rule if open_node.parent is None else None
            growing.settle(open_node, entries, rule(entries, table) if rule else choose(entries, self.settings))
