"""The one grower: a level at a time, for one tree or for all the trees of a cross-validation together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from chaid_sql.growth.sapling import Bud, Parts, Sapling
from chaid_sql.growth.tabulate import Tabulator
from chaid_sql.model.cells import Cells
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.tree import StopReason
from chaid_sql.sql.level import Scan
from chaid_sql.sql.routes import BY_COPY, BY_FOLD, Fork, Route
from chaid_sql.stats.contest import Entry, bid, choose
from chaid_sql.stats.significance import Test, choose_test

# Chooses the root's split in place of the usual rule, from the entries and the root's cells.
RootRule = Callable[[list[Entry], Cells], Entry | StopReason]


def split_on(column: str, *, required: bool) -> RootRule:
    """Force a predictor, with its usual grouping, significant or not."""

    def rule(entries: list[Entry], cells: Cells) -> Entry | StopReason:
        for entry in entries:
            if entry.candidate.column == column and entry.candidate.groups > 1:
                return entry
        if required:
            raise InputError(f"Cannot split on {column!r}: its categories do not make two groups of min_child cases.")
        return StopReason.MIN_CHILD

    return rule


@dataclass(frozen=True)
class Guess:
    """A tree that is expected to split on the same predictors as those being grown, down to ``depth``.

    A first scan keyed by those predictors' own codes holds the tables of every level that was guessed right. A wrong
    guess costs a scan and never changes a tree. ``is_sure`` says that the one scan will probably be all.
    """

    tree: Sapling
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

    def grow(self, saplings: Sequence[Sapling], guess: Guess | None = None) -> None:
        """Grow one tree, or one for each fold in order."""
        max_depth = saplings[0].bounds.max_depth
        for depth in count():
            if not any(sapling.buds for sapling in saplings):
                return
            if waiting := [sapling for sapling in saplings if any(bud.parts is None for bud in sapling.buds)]:
                # A continuous target's leaves may need one more scan, to be summed about their own means.
                levels = max(max_depth - depth, 1)
                likely = 1 if depth == 0 and guess and guess.is_sure else levels
                self.tabulator.expect(levels + (self.tabulator.is_continuous and depth < max_depth), likely=likely)
                self.tabulator.workspace.report(f"Tabulating level {min(depth + 1, max_depth)} of {max_depth}")
                if depth == 0:
                    self._scan_roots(saplings, guess or Guess(saplings[0], 0))
                else:
                    self._scan_buds(waiting)
            self._advance(saplings)

    def _scan_roots(self, saplings: Sequence[Sapling], guess: Guess) -> None:
        numbers, centre = count(), saplings[0].buds[0].centre
        routes = tuple(guess.route(numbers) for _ in saplings)
        parts = next(numbers)
        route = routes[0] if saplings[0].fold is None else Fork(BY_FOLD, routes)
        cells = self.tabulator.scan(Scan(route, (centre,) * parts))
        fold_of_part = np.arange(parts) // (parts // len(saplings))
        for sapling in saplings:
            sapling.buds[0].parts = Parts(cells, fold_of_part == sapling.fold, centre)

    def _scan_buds(self, saplings: Sequence[Sapling]) -> None:
        """Tabulate the buds that lack tables. Part 0 takes the rows of all other nodes."""
        centres, routes, places = [0.0], [], []
        for sapling in saplings:
            ends: dict[int, Route] = {}
            for bud in (bud for bud in sapling.buds if bud.parts is None):
                first, sides = len(centres), 1 if sapling.fold is None else 2
                centres += [bud.centre] * sides
                places.append((bud, first, sides))
                by_fold = tuple(first + (fold == sapling.fold) for fold in range(self.settings.folds or 0))
                ends[bud.id] = first if sapling.fold is None else Fork(BY_FOLD, by_fold)
            routes.append(sapling.route(ends, elsewhere=0))
        route = routes[0] if len(routes) == 1 else Fork(BY_COPY, tuple(routes))
        cells = self.tabulator.scan(Scan(route, tuple(centres), copies=len(routes)))
        for bud, first, sides in places:
            bud.parts = Parts(cells[:, :, first : first + sides], np.arange(sides) == 1, bud.centre)

    def _advance(self, saplings: Sequence[Sapling]) -> None:
        contests: list[tuple[Sapling, Bud, Cells]] = []
        for sapling in saplings:
            buds, sapling.buds = sapling.buds, []
            contests += [
                (sapling, bud, bud.parts.table()) for bud in buds if not sapling.open(bud).stop_reason and bud.parts
            ]
        if not contests:
            return
        cells = np.stack([table for _, _, table in contests], axis=2)
        min_child = np.array([sapling.bounds.min_child for sapling, _, _ in contests])
        bids = bid(cells, self.tabulator.predictors, min_child, self.test, self.settings)
        for (sapling, bud, table), entries in zip(contests, bids, strict=True):
            rule = self.root_rule if bud.parent is None else None
            sapling.settle(bud, entries, rule(entries, table) if rule else choose(entries, self.settings))
