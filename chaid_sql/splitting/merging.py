"""Kass's merging of categories, for every target kind and for both CHAID and Exhaustive CHAID."""

import numpy as np

from chaid_sql.model.settings import Method, Settings
from chaid_sql.splitting.binary import halves, halvings
from chaid_sql.splitting.groups import Groups
from chaid_sql.splitting.tables import Indices, Tables, first_largest, tolerance
from chaid_sql.targets.significance import Test


def log_alpha(alpha: float) -> float:
    return float(np.log(alpha)) if alpha > 0 else -np.inf


def merge_categories(tables: Tables, test: Test, settings: Settings) -> Indices:
    """Return the labels of each table's final groups."""
    groups = Groups(tables, test)
    if settings.method is Method.EXHAUSTIVE:
        _merge_exhaustively(groups)
    elif settings.method is Method.CHAID:
        _merge_alike(groups, settings)
    _place_missing(groups, may_join=settings.method.is_chaid)
    _merge_small(groups)
    if settings.max_children:
        rows = np.arange(len(groups.labels))
        while len(rows := rows[groups.count(rows) > settings.max_children]):
            groups.merge(rows, *groups.most_alike(rows))
    return groups.labels


def _merge_alike(groups: Groups, settings: Settings) -> None:
    rows = np.arange(len(groups.labels))
    resplitter = _Resplitter(groups, settings.alpha_resplit) if settings.alpha_resplit else None
    least = log_alpha(settings.alpha_merge)
    while len(rows := rows[(groups.count(rows) > 2) & (groups.nearest[rows].max(axis=1) > least)]):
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


def _place_missing(groups: Groups, *, may_join: bool) -> None:
    """Join a floating category to its most similar group, if that makes the whole table's p smaller."""
    rows = np.flatnonzero(groups.tables.floating)
    groups.admit_floating(rows)
    rows = rows[groups.count(rows) > 2]
    if not (may_join and len(rows)):
        return
    missing = np.full(len(rows), groups.labels.shape[1] - 1)
    nearest = groups.partner(rows, missing)
    joined = groups.cells[:, :, rows]
    joined[:, :, np.arange(len(rows)), nearest] += joined[:, :, :, -1]
    joined[:, :, :, -1] = 0
    alone = groups.whole_log_p(rows)
    join = groups.test(joined.transpose(0, 1, 3, 2)).log_p <= alone + tolerance(alone)
    groups.merge(rows[join], missing[join], nearest[join])


def _merge_small(groups: Groups) -> None:
    """Join each group under the least size to its most similar one, the smallest first."""
    rows = np.arange(len(groups.labels))
    while True:
        sizes = np.where(groups.alive[rows], groups.sizes(rows), np.inf)
        unsettled = (sizes.min(axis=1) < groups.tables.min_child[rows]) & (groups.count(rows) > 1)
        if not unsettled.any():
            return
        rows, smallest = rows[unsettled], sizes[unsettled].argmin(axis=1)
        groups.merge(rows, smallest, groups.partner(rows, smallest))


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
        cuts = halvings(cells, ordered=self.groups.tables.ordered[row])
        log_p = self.groups.test(halves(cells, cuts)).log_p
        best = first_largest(-log_p)
        leaving = members[cuts[best]]
        labels[leaving] = leaving[0]
        if log_p[best] <= self.log_alpha and (row, labels.tobytes()) not in self.visited:
            self.visited.add((row, labels.tobytes()))
            self.allowance[row] -= 1
            self.groups.regroup(np.array([row]), labels[None])
