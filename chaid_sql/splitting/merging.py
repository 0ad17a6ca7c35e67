"""Kass's merging of categories, for every kind of target and for both CHAID and Exhaustive CHAID."""

import numpy as np

from chaid_sql.model.settings import Method
from chaid_sql.splitting.binary import halves, halvings
from chaid_sql.splitting.floor import Floors
from chaid_sql.splitting.groups import Groups
from chaid_sql.splitting.tables import Flags, Indices, Tables, first_largest, log_alpha, tolerance
from chaid_sql.targets.base import AnyTarget
from chaid_sql.targets.tails import Floats


def merge_categories(tables: Tables, floors: Floors, target: AnyTarget) -> tuple[Indices, Indices]:
    """Return the labels of each table's final groups, and those that it had before its small groups were merged."""
    settings, groups = target.settings, Groups(tables, floors, target)
    if settings.method is Method.EXHAUSTIVE:
        _merge_exhaustively(groups)
    elif settings.method is Method.CHAID:
        _merge_alike(groups, floors.merge_log_p[:, 0], settings.alpha_resplit)
    unlimited = groups.labels.copy()
    rows, floating = np.arange(len(unlimited)), np.flatnonzero(tables.floating)
    if settings.method.is_chaid:
        _merge_small(groups, rows)
        _place_missing(groups, floating)
    else:
        groups.admit_floating(floating)
        _merge_small(groups, rows)
    if settings.max_children:
        while len(rows := rows[groups.count(rows) > settings.max_children]):
            groups.merge(rows, *groups.most_alike(rows))
    return groups.labels, unlimited


def _merge_alike(groups: Groups, least_log_p: Floats, alpha_resplit: float | None) -> None:
    rows = np.arange(len(groups.labels))
    resplitter = _Resplitter(groups, alpha_resplit) if alpha_resplit else None
    while len(rows := rows[(groups.count(rows) > 2) & (groups.nearest[rows].max(axis=1) > least_log_p[rows])]):
        one, other = groups.most_alike(rows)
        groups.merge(rows, one, other)
        if resplitter:
            for row, group in zip(rows.tolist(), np.minimum(one, other).tolist(), strict=True):
                resplitter.reconsider(row, group)


def _merge_exhaustively(groups: Groups) -> None:
    rows = everything = np.arange(len(groups.labels))
    best_log_p, best_labels = groups.whole_log_p(rows), groups.labels.copy()
    while len(rows := rows[groups.count(rows) > 2]):
        groups.merge(rows, *groups.most_alike(rows))
        log_p = groups.whole_log_p(rows)
        better = log_p <= best_log_p[rows] + tolerance(log_p)
        best_log_p[rows[better]] = log_p[better]
        best_labels[rows[better]] = groups.labels[rows[better]]
    groups.regroup(everything, best_labels)


def _merge_small(groups: Groups, rows: Indices) -> None:
    """Join each group under the floor to its most similar one. The group that is most like another goes first."""
    while len(rows):
        is_small = groups.small(rows)
        is_unsettled: Flags = is_small.any(axis=1) & (groups.count(rows) > 1)
        if len(rows := rows[is_unsettled]):
            group = first_largest(np.where(is_small[is_unsettled], groups.nearest[rows], -np.inf))
            groups.merge(rows, group, groups.partner(rows, group))


def _place_missing(groups: Groups, floating: Indices) -> None:
    """Join a floating category to its most similar group if that lowers p, or else to the last if small."""
    if not len(floating):
        return
    groups.admit_floating(floating)
    last = groups.labels.shape[1] - 1
    if len(rows := floating[groups.count(floating) > 2]):
        missing = np.full(len(rows), last)
        nearest = groups.partner(rows, missing)
        joined = groups.cells[:, :, rows]
        joined[:, :, np.arange(len(rows)), nearest] += joined[:, :, :, last]
        joined[:, :, :, last] = 0
        alone = groups.whole_log_p(rows)
        joins = groups.target.test(joined.transpose(0, 1, 3, 2)).log_p <= alone + tolerance(alone)
        groups.merge(rows[joins], missing[joins], nearest[joins])
    # The small group is the missing one, unless all the others together are small.
    if len(rows := floating[groups.small(floating).any(axis=1) & groups.alive[floating, last]]):
        groups.merge(rows, np.full(len(rows), last), (groups.alive[rows, :last] * np.arange(last)).max(axis=1))


class _Resplitter:
    """Kass's third step. It ends because it never returns to a grouping, and splits at most once a category."""

    def __init__(self, groups: Groups, alpha: float) -> None:
        self.groups = groups
        self.log_alpha = log_alpha(alpha)
        self.present = groups.tables.present
        self.allowance = self.present.sum(axis=1)
        self.visited: set[tuple[int, bytes]] = set()

    def reconsider(self, row: int, group: int) -> None:
        labels = self.groups.labels[row].copy()
        self.visited.add((row, labels.tobytes()))
        members = np.flatnonzero((labels == group) & self.present[row])
        if len(members) < 3 or not self.allowance[row]:
            return
        cells = self.groups.tables.cells[:, :, row, members]
        cuts = halvings(cells, self.groups.target, ordered=self.groups.tables.ordered[row])
        log_p = self.groups.target.test(halves(cells, cuts)).log_p
        best = first_largest(-log_p)
        leaving = members[cuts[best]]
        labels[leaving] = leaving[0]
        if log_p[best] <= self.log_alpha and (row, labels.tobytes()) not in self.visited:
            self.visited.add((row, labels.tobytes()))
            self.allowance[row] -= 1
            self.groups.regroup(np.array([row]), labels[None])
