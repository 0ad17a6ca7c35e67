"""A head start for nominal predictors where a group's response is one number, so that the groups lie on a line.

For two classes and a plain chi-square, the most alike pair are always neighbours in order of rate, and a merge only
moves a group further from its neighbours. So every pair that is closer than the pairs beside it can merge at once, and
a dozen rounds give the very groups that Kass's rule reaches one merge at a time.

For design-based tests, ratios and differences that is only nearly so, and the line serves wide predictors alone.
"""

import numpy as np

from chaid_sql.model.cells import Cells
from chaid_sql.splitting.tables import Indices, tolerance
from chaid_sql.targets.base import AnyTarget
from chaid_sql.targets.tails import Floats


def merge_neighbours(cells: Cells, tables: Indices, target: AnyTarget, least_log_p: Floats) -> Indices:
    """Label each category of cells ``(measure, slice, category)`` by the first of its group.

    ``tables`` says which table each category belongs to, and rises. A pair merges if its log p is above its table's
    ``least_log_p``, but no table is left with under two groups.
    """
    positions = target.line(cells)
    order = np.lexsort((positions, tables))
    cells, tables, positions, firsts = cells.take(order, axis=2), tables[order], positions[order], order
    group_of = np.argsort(order)
    # Equal responses have p = 1. They merge first, unless they are all that a table has.
    is_new = np.diff(tables, prepend=-1) != 0
    starts = is_new | (np.diff(positions, prepend=np.nan) != 0)
    starts |= np.bincount(tables, starts)[tables] < 2
    while True:
        places = np.flatnonzero(starts)
        group_of = (starts.cumsum() - 1)[group_of]
        cells, tables, firsts = (
            np.add.reduceat(cells, places, axis=2),
            tables[places],
            np.minimum.reduceat(firsts, places),
        )
        joining = _closest_pairs(cells, tables, firsts, target, least_log_p)
        if not len(joining):
            labels: Indices = firsts[group_of]
            return labels
        starts = np.ones(len(tables), bool)
        starts[joining + 1] = False


def _closest_pairs(cells: Cells, tables: Indices, firsts: Indices, target: AnyTarget, least_log_p: Floats) -> Indices:
    """Return the groups that are more like the next one than either is like its other neighbour."""
    left = np.flatnonzero((tables[:-1] == tables[1:]) & (np.bincount(tables)[tables[1:]] > 2))
    if not len(left):
        return left
    log_p = np.maximum(target.likeness(cells.take(np.array([left, left + 1]), axis=2)), -1e300)
    # Of two tied pairs, the first in category order goes first.
    one, other = firsts[left], firsts[left + 1]
    rank = np.minimum(one, other) * (firsts.max() + 1) + np.maximum(one, other)
    lead = log_p[:-1] - log_p[1:]
    beats_next = np.where(np.abs(lead) <= tolerance(log_p[1:]), rank[:-1] < rank[1:], lead > 0)
    shares_a_group = np.diff(left) == 1
    merges = log_p > least_log_p[tables[left]]
    merges[:-1] &= beats_next | ~shares_a_group
    merges[1:] &= ~beats_next | ~shares_a_group
    joining: Indices = left[merges]
    return joining
