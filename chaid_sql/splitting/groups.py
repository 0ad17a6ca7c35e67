"""The state of merging: which categories are together, and how alike each allowed pair of groups is."""

import numpy as np

from chaid_sql.model.cells import CASES
from chaid_sql.splitting.floor import Floors
from chaid_sql.splitting.tables import Flags, Indices, Tables, add_up, first_largest
from chaid_sql.targets.base import AnyTarget
from chaid_sql.targets.tails import Floats

# Stands for p = 0, so that -inf can mean that a pair may not merge.
_LEAST_LOG_P = -1e300


class Groups:
    """Groups in every table of a batch. Methods take ``rows``, the tables to work on.

    A group lives at the place of its first category. ``likeness[table, a, b]`` is the log p of that pair alone, and
    ``nearest[table, a]`` its maximum over ``b``. A merge tests only the pairs that it changes.
    """

    def __init__(self, tables: Tables, floors: Floors, target: AnyTarget) -> None:
        self.tables = tables
        self.floors = floors
        self.target = target
        self.labels = tables.ungrouped()
        count, width = self.labels.shape
        self.cells = tables.cells.copy()
        self.tallies = floors.tallies(tables.cells, target)
        self.alive = tables.present
        self.floats = tables.floating[:, None] & (np.arange(width) == width - 1)
        # A floating category sits out until the others have merged.
        self.waiting = self.floats.copy()
        self.likeness = np.full((count, width, width), -np.inf)
        self.nearest = np.full((count, width), -np.inf)
        self._test_all_pairs(np.arange(count))

    def playing(self, rows: Indices) -> Flags:
        playing: Flags = self.alive[rows] & ~self.waiting[rows]
        return playing

    def count(self, rows: Indices) -> Indices:
        count: Indices = self.playing(rows).sum(axis=1)
        return count

    def small(self, rows: Indices) -> Flags:
        """Say which of the groups that are playing lie under the size floor."""
        is_small: Flags = self.playing(rows) & ~self.floors.take(rows).admit(self.tallies[:, rows])
        return is_small

    def whole_log_p(self, rows: Indices) -> Floats:
        cells = self.cells[:, :, rows] * ~self.waiting[rows]
        return np.maximum(self.target.test(cells.transpose(0, 1, 3, 2)).log_p, _LEAST_LOG_P)

    def most_alike(self, rows: Indices) -> tuple[Indices, Indices]:
        """Return the allowed pair with the largest p; the first on a tie."""
        group = first_largest(self.nearest[rows])
        return group, self.partner(rows, group)

    def partner(self, rows: Indices, group: Indices) -> Indices:
        return first_largest(self.likeness[rows, group])

    def merge(self, rows: Indices, one: Indices, other: Indices) -> None:
        kept, gone = np.minimum(one, other), np.maximum(one, other)
        self.cells[:, :, rows, kept] += self.cells[:, :, rows, gone]
        self.cells[:, :, rows, gone] = 0
        self.tallies[:, rows, kept] += self.tallies[:, rows, gone]
        self.tallies[:, rows, gone] = 0
        self.alive[rows, gone] = False
        labels = self.labels[rows]
        self.labels[rows] = np.where(labels == gone[:, None], kept[:, None], labels)
        stale = np.maximum(self.likeness[rows, kept], self.likeness[rows, gone]) >= self.nearest[rows]
        self.likeness[rows, gone] = self.likeness[rows, :, gone] = self.nearest[rows, gone] = -np.inf
        self._test_group(rows, kept)
        at, group = np.nonzero(stale & self.alive[rows])
        self.nearest[rows[at], group] = self.likeness[rows[at], group].max(axis=1)

    def regroup(self, rows: Indices, labels: Indices) -> None:
        self.labels[rows] = labels
        self.cells[:, :, rows] = add_up(self.tables.cells[:, :, rows], labels)
        self.tallies[:, rows] = self.floors.take(rows).tallies(self.cells[:, :, rows], self.target)
        self.alive[rows] = self.cells[CASES][:, rows].any(axis=0)
        self._test_all_pairs(rows)

    def admit_floating(self, rows: Indices) -> None:
        """Let the missing category pair with any group."""
        self.waiting[rows] = False
        self._test_group(rows, np.full(len(rows), self.labels.shape[1] - 1))

    def _allowed(self, rows: Indices, groups: Indices) -> Flags:
        """Say which groups may pair with each of ``groups[row]``, as ``(row, given group, other group)``."""
        playing, floats = self.playing(rows), self.floats[rows]
        ranks = playing.cumsum(axis=1)
        given = np.arange(len(rows))[:, None], groups
        apart = np.abs(ranks[given][:, :, None] - ranks[:, None, :])
        free = ~self.tables.ordered[rows, None, None] | floats[given][:, :, None] | floats[:, None, :]
        allowed: Flags = playing[given][:, :, None] & playing[:, None, :] & np.where(free, apart > 0, apart == 1)
        return allowed

    def _test_all_pairs(self, rows: Indices) -> None:
        places = np.arange(self.labels.shape[1])
        at, one, other = np.nonzero(self._allowed(rows, places[None, :]) & (places[:, None] < places))
        self.likeness[rows] = -np.inf
        self._test_pairs(rows[at], one, other)
        self.nearest[rows] = self.likeness[rows].max(axis=2)

    def _test_group(self, rows: Indices, group: Indices) -> None:
        at, other = np.nonzero(self._allowed(rows, group[:, None])[:, 0])
        self._test_pairs(rows[at], group[at], other)
        fresh = self.likeness[rows, group]
        self.nearest[rows] = np.maximum(self.nearest[rows], fresh)
        self.nearest[rows, group] = fresh.max(axis=1)

    def _test_pairs(self, rows: Indices, one: Indices, other: Indices) -> None:
        measures, slices, _, width = self.cells.shape
        by_place = self.cells.reshape(measures, slices, -1)
        # Slices that stay in the processor's cache are several times faster than one large array.
        step = max(256, 32768 // (measures * slices))
        for start in range(0, len(rows), step):
            table, a, b = (each[start : start + step] for each in (rows, one, other))
            pairs = by_place.take(np.array([a, b]) + table * width, axis=2)
            self.likeness[table, a, b] = self.likeness[table, b, a] = np.maximum(
                self.target.likeness(pairs), _LEAST_LOG_P
            )
