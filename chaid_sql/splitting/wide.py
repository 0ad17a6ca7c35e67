"""A head start for nominal predictors of many categories: the merges that Kass's rule would make first, made quickly.

Merging C categories compares about C² pairs. Here each pair gets only a cheap upper bound on its p, and the real test
is kept for the few that could be the most alike. The merges are exactly those of ``merging``, which finishes the job.
"""

from collections.abc import Sequence

import numpy as np

from chaid_sql.model.cells import CASES, Cells
from chaid_sql.model.variables import Variable
from chaid_sql.splitting.tables import Flags, Indices, Tables, tolerance
from chaid_sql.targets.base import AnyTarget
from chaid_sql.targets.pairs import Distances, distance_of
from chaid_sql.targets.tails import Floats

# Narrower tables gain nothing from a head start.
WIDE = 16
_GONE = np.iinfo(np.int16).max
_FAR = np.iinfo(np.uint16).max


def twins(cells: Cells, predictors: Sequence[Variable]) -> Indices | None:
    """Label, at each node, a wide nominal predictor's categories by the first that has the same class shares.

    Such pairs have p = 1, so merging would join them before any other, one at a time. Sparse tables are full of them.
    """
    counts, sizes = cells[CASES], [variable.size for variable in predictors]
    is_wide = np.repeat([not variable.is_ordered and variable.size >= WIDE for variable in predictors], sizes)
    cases = counts.sum(axis=0)
    nodes, codes = np.nonzero((cases > 0) & is_wide)
    if not len(nodes):
        return None
    tables = nodes * len(predictors) + np.repeat(np.arange(len(predictors)), sizes)[codes]
    # Equal shares give equal fingerprints. Unequal ones all but never do.
    fingerprints = np.zeros(cases.shape)
    for by_class, factor in zip(counts, np.random.default_rng(0).random(len(counts)), strict=True):
        fingerprints += by_class / np.maximum(cases, 1) * factor
    order = np.lexsort((fingerprints[nodes, codes], tables))
    nodes, codes, tables = nodes[order], codes[order], tables[order]
    is_head = (np.diff(tables, prepend=-1) != 0) | (np.diff(fingerprints[nodes, codes], prepend=-1) != 0)
    heads = codes[is_head][is_head.cumsum() - 1]
    # Merging stops at two groups, so a table of nothing but twins is left to it.
    has_others = np.bincount(tables, is_head)[tables] > 1
    labels = np.tile(np.arange(cases.shape[1]), (len(cases), 1))
    labels[nodes[has_others], codes[has_others]] = heads[has_others]
    return labels


def head_start(tables: Tables, target: AnyTarget, least_log_p: Floats) -> Indices:
    """Return the labels of nominal tables once they are narrow, or have no pair whose log p is above the least."""
    merger = _Merger(tables.cells, target)
    rows = np.arange(len(merger.labels))
    while len(rows := rows[merger.counts[rows] > WIDE // 2]):
        if merger.counts[rows].max() < merger.width / 2:
            merger.narrow(rows)
            rows = np.arange(len(rows))
        rows, one, other = merger.most_alike(rows, least_log_p[merger.tables[rows]])
        if len(rows):
            merger.merge(rows, one, other)
    return merger.final_labels()


class _Merger:
    """The groups of some tables, each at the place of its first category. Methods take ``rows``, the tables to work on.

    The bound of a pair is kept only in the row of the group that was formed later, at ``distances[table, later,
    earlier]``, so a merge writes just one row. ``born`` is the step at which each group was formed. ``nearest`` and
    ``partner`` are the least bound in each row that still holds, and its place.
    """

    def __init__(self, cells: Cells, target: AnyTarget) -> None:
        _, _, count, self.width = cells.shape
        self.target = target
        self.step = 0
        # A group's cells lie side by side in memory, as (table, group, measure, slice), since groups are fetched whole.
        self.cells = cells.transpose(2, 3, 0, 1).copy()
        self.bounds = target.pair_bounds(cells)
        # These say which table and category each row and place stands for, since narrowing moves them.
        self.tables = np.arange(count)
        self.categories = np.tile(np.arange(self.width), (count, 1))
        self.labels = self.categories.copy()
        is_alive = cells[CASES].any(axis=0)
        self.counts = is_alive.sum(axis=1)
        self.born = np.where(is_alive, 0, _GONE).astype(np.int16)
        self.distances = np.full((count, self.width, self.width), _FAR, np.uint16)
        for group in range(1, self.width):
            rows = np.flatnonzero(is_alive[:, group])
            if len(rows):
                self.distances[rows, group, :group] = self.bounds.bounds(rows, np.full(len(rows), group), group)
        self._find_partners()

    def most_alike(self, rows: Indices, least_log_p: Floats) -> tuple[Indices, Indices, Indices]:
        """Return the tables that have a pair to merge, and that pair: the first of those with the largest p."""
        nearest = self.nearest[rows]
        favourite = nearest.argmin(axis=1)
        to_beat = self._log_p(rows, favourite, self.partner[rows, favourite])
        reach = distance_of(np.maximum(to_beat - 2 * tolerance(to_beat), least_log_p))
        at, one = _places(nearest <= reach[:, None])
        found, other = _places(self._row(rows[at], one) <= reach[at, None])
        at, one = at[found], one[found]
        # Where hundreds of pairs tie, bounds save nothing.
        is_tested = np.bincount(at)[at] <= 2 * self.width
        at, one, other = at[is_tested], np.minimum(one, other)[is_tested], np.maximum(one, other)[is_tested]

        log_p = self._log_p(rows[at], one, other)
        best = np.full(len(rows), -np.inf)
        np.maximum.at(best, at, log_p)
        is_best = (log_p >= (best - tolerance(best))[at]) & (best > least_log_p)[at]
        first = np.full(len(rows), self.width**2)
        np.minimum.at(first, at[is_best], (one * self.width + other)[is_best])
        has_pair = first < self.width**2
        return rows[has_pair], *np.divmod(first[has_pair], self.width)

    def merge(self, rows: Indices, kept: Indices, gone: Indices) -> None:
        self.step += 1
        self.counts[rows] -= 1
        self.labels[self.tables[rows], self.categories[rows, gone]] = self.categories[rows, kept]
        self.cells[rows, kept] = merged = self.cells[rows, kept] + self.cells[rows, gone]
        self.bounds.update(rows, kept, merged.transpose(1, 2, 0))
        self.born[rows, kept], self.born[rows, gone] = self.step, _GONE
        self.distances[rows, kept] = self.bounds.bounds(rows, kept, self.width)
        self.distances[rows, kept, kept] = self.nearest[rows, gone] = _FAR
        self.partner[rows, kept], self.partner[rows, gone] = kept, -1
        partners = self.partner[rows]
        at, stale = _places((partners == np.int16(kept[:, None])) | (partners == np.int16(gone[:, None])))
        self._renew(rows[at], stale)

    def narrow(self, rows: Indices) -> None:
        """Keep only those tables, and close up the places of the groups that are gone."""
        self.width = int(self.counts[rows].max())
        places = np.argsort(self.born[rows] == _GONE, axis=1, kind="stable")[:, : self.width]
        self.distances = np.array([self.distances[row][own][:, own] for row, own in zip(rows, places, strict=True)])
        self.cells = self.cells[rows[:, None], places]
        self.born, self.categories = self.born[rows[:, None], places], self.categories[rows[:, None], places]
        self.tables, self.counts = self.tables[rows], self.counts[rows]
        self.bounds = self.target.pair_bounds(self.cells.transpose(2, 3, 0, 1))
        self._find_partners()

    def final_labels(self) -> Indices:
        """Follow each category through its merges to the first category of its group."""
        labels = self.labels
        while ((further := np.take_along_axis(labels, labels, axis=1)) != labels).any():
            labels = further
        return labels

    def _find_partners(self) -> None:
        self.nearest = np.full(self.born.shape, _FAR, np.uint16)
        self.partner = np.full(self.born.shape, -1, np.int16)
        rows, groups = _places(self.born != _GONE)
        for start in range(0, len(rows), 1000):
            self._renew(rows[start : start + 1000], groups[start : start + 1000])

    def _renew(self, rows: Indices, groups: Indices) -> None:
        distances = self._row(rows, groups)
        self.partner[rows, groups] = partner = distances.argmin(axis=1)
        self.nearest[rows, groups] = distances[np.arange(len(rows)), partner]

    def _row(self, rows: Indices, groups: Indices) -> Distances:
        """Return the bounds in those groups' rows, with the groups that have changed since put far away."""
        distances: Distances = self.distances[rows, groups]
        # The sign bit, spread over all sixteen, is many times quicker than a mask.
        distances |= ((self.born[rows, groups, None] - self.born[rows]) >> 15).view(np.uint16)
        return distances

    def _log_p(self, rows: Indices, one: Indices, other: Indices) -> Floats:
        pairs = self.cells[rows, np.array([one, other])].transpose(2, 3, 0, 1)
        return np.maximum(self.target.likeness(pairs), -1e30)


def _places(flags: Flags) -> tuple[Indices, Indices]:
    """Return the rows and columns of the true flags, faster than ``nonzero`` does."""
    return np.divmod(np.flatnonzero(flags), flags.shape[1])
