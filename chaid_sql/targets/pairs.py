"""Quick upper bounds on the p of pairs of groups, so that merging a wide table tests only the likeliest pairs."""

from abc import ABC, abstractmethod
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chaid_sql.model.cells import CASES, SQUARES, SUM, WEIGHT, Cells, rounding_noise
from chaid_sql.targets.expected import ratio, reciprocal
from chaid_sql.targets.tails import Floats, log_chi2_tail, log_f_tail

Indices = NDArray[np.intp]
# -log p, rounded down to 16 bits that keep its order.
Distances = NDArray[np.uint16]

# A tail is looked up at the grid point under a statistic. The leading bits of a float32 number the points: 64 for
# each power of two, from 2**-30 to 2**32.
_DROPPED_BITS = 17
_FIRST_POINT, _POINTS = (127 - 30) * 64, 62 * 64
# Up to this many cases in a table, float32 keeps enough of a chi-square's digits.
_MOST_SINGLE_CASES = 200_000
# Numbers in one step of the arithmetic, so that it stays in the processor's cache.
_STEP = 60_000
# The F test's second df is rounded down to one of these, which can only raise p.
_DF_WITHIN = np.unique(np.round(1.25 ** np.arange(40)))


def distance_of(log_p: Floats) -> Distances:
    """Return the leading bits of -log p as a float32, which rise as p falls."""
    bits = np.abs(np.clip(log_p, -1e30, 0)).astype(np.float32).view(np.uint32)
    return (bits >> 15).astype(np.uint16)


class PairBounds(ABC):
    """What is known of each group of cells ``(measure, slice, table, group)``, which must be told of every change."""

    @abstractmethod
    def update(self, tables: Indices, groups: Indices, cells: Cells) -> None:
        """Take the new cells, ``(measure, slice, table)``, of one group in each of some tables."""

    @abstractmethod
    def bounds(self, tables: Indices, groups: Indices, width: int) -> Distances:
        """Bound from below the distance of one group in each of some tables to each of its first ``width`` groups."""


class PearsonBounds(PairBounds):
    """Bounds for Pearson's test. Counts a and b give N (1 - (1/sum(a) + 1/sum(b)) sum(1 / (1/a + 1/b)))."""

    def __init__(self, cells: Cells) -> None:
        counts = cells[CASES]
        # With few classes many pairs lie near zero, and only doubles tell them apart.
        is_single = len(counts) > 4 and counts.sum(axis=(0, 2)).max() <= _MOST_SINGLE_CASES
        by_table = counts.transpose(1, 0, 2).astype(np.float32 if is_single else float, order="C")
        self.sizes = np.maximum(by_table.sum(axis=1), 1)
        self.inverses = _inverted(by_table)
        self.occupied = _packed(counts > 0)
        self.slack = float(np.finfo(by_table.dtype).eps) * (5 + len(counts) / 2)

    def update(self, tables: Indices, groups: Indices, cells: Cells) -> None:
        self.inverses[tables, :, groups] = _inverted(cells[CASES].T)
        self.sizes[tables, groups] = cells[CASES].sum(axis=0)
        self.occupied[:, tables, groups] = _packed(cells[CASES] > 0)

    def bounds(self, tables: Indices, groups: Indices, width: int) -> Distances:
        sizes, own_size = self.sizes[tables, :width], self.sizes[tables, groups, None]
        overlap = self._overlap(tables, groups, width)
        statistic = (sizes + own_size) * (1 - self.slack - overlap * (1 / sizes + 1 / own_size))
        either = self.occupied[:, tables, :width] | self.occupied[:, tables, groups, None]
        classes = np.bitwise_count(either).sum(axis=0, dtype=np.int32)
        return _looked_up(_chi_square_tails(self.inverses.shape[1]), classes, statistic)

    def _overlap(self, tables: Indices, groups: Indices, width: int) -> NDArray[np.floating]:
        """Return the sums of 1 / (1/a + 1/b), to which only the classes that the group holds add anything."""
        _, classes, places = self.inverses.shape
        lines = self.inverses.reshape(-1, places)
        is_empty = np.isinf(self.inverses[tables, :, groups])
        held_counts = np.maximum(classes - is_empty.sum(axis=1), 1)
        # Groups that hold as many classes go into the same step, with the lines of those classes first.
        order = np.argsort(-held_counts)
        held = np.argsort(is_empty[order], axis=1, kind="stable") + classes * tables[order, None]
        own, ones = lines[held, groups[order, None]], np.ones(classes, lines.dtype)
        overlap, start = np.empty((len(tables), width), lines.dtype), 0
        while start < len(tables):
            most_held = held_counts[order[start]]
            some = slice(start, start + max(_STEP // (most_held * width), 1))
            terms = lines[held[some, :most_held], :width]
            terms += own[some, :most_held, None]
            overlap[order[some]] = ones[:most_held] @ np.divide(1, terms, out=terms)
            start = some.stop
        return overlap


class FBounds(PairBounds):
    """Bounds for the F test of two groups' means."""

    def __init__(self, cells: Cells) -> None:
        self.figures = self._figures(cells)

    def update(self, tables: Indices, groups: Indices, cells: Cells) -> None:
        self.figures[:, tables, groups] = self._figures(cells)

    def bounds(self, tables: Indices, groups: Indices, width: int) -> Distances:
        own, others = self.figures[:, tables, groups, None], self.figures[:, tables, :width]
        cases, inverse_weight, within, squares = own[1:] + others[1:]
        between = (own[0] - others[0]) ** 2 / inverse_weight
        noise = 2 * rounding_noise(cases, squares)
        between -= np.where(within <= noise, noise, 1e-20 * squares)
        with np.errstate(over="ignore"):
            statistic = between * np.maximum(cases - 2, 1) / (np.abs(within) + noise + 1e-300)
        df_rank = _df_ranks()[np.minimum(cases, _DF_WITHIN[-1]).astype(np.intp)]
        return _looked_up(_f_tails(), df_rank, np.clip(statistic, 0, 1e30) * (1 - 1e-6))

    @staticmethod
    def _figures(cells: Cells) -> Floats:
        cases, weights, sums, squares = cells[[CASES, WEIGHT, SUM, SQUARES], 0]
        means = ratio(sums, weights)
        return np.array([means, cases, reciprocal(weights), squares - sums * means, squares])


def _inverted(counts: NDArray[Any]) -> NDArray[Any]:
    """Invert counts. An empty cell becomes infinite."""
    with np.errstate(divide="ignore"):
        inverses: NDArray[Any] = 1 / counts
    return inverses


def _packed(flags: NDArray[np.bool_]) -> NDArray[np.uint32]:
    """Pack the first axis into words of 32 bits."""
    padded = np.zeros((*flags.shape[1:], 32 * -(-len(flags) // 32)), bool)
    padded[..., : len(flags)] = np.moveaxis(flags, 0, -1)
    return np.ascontiguousarray(np.moveaxis(np.packbits(padded, axis=-1).view(np.uint32), -1, 0))


def _looked_up(tails: Distances, rows: NDArray[np.int32], statistic: NDArray[np.floating]) -> Distances:
    points = (statistic.astype(np.float32, copy=False).view(np.int32) >> _DROPPED_BITS) - _FIRST_POINT
    np.clip(points, 0, _POINTS - 1, out=points)
    points += rows * _POINTS
    return tails.take(points)


def _grid() -> Floats:
    points = np.arange(_FIRST_POINT, _FIRST_POINT + _POINTS, dtype=np.int32) << _DROPPED_BITS
    # The margin covers the rounding of a statistic, and of its tail, to float32.
    grid: Floats = points.view(np.float32).astype(float) * (1 - 1e-5)
    grid[0] = 0
    return grid


@cache
def _chi_square_tails(most_classes: int) -> Distances:
    """Tabulate the distances for each number of classes from 0."""
    statistic, df = np.meshgrid(_grid(), np.arange(-1.0, most_classes))
    return distance_of(log_chi2_tail(statistic, df))


@cache
def _f_tails() -> Distances:
    statistic, df_within = np.meshgrid(_grid(), _DF_WITHIN)
    return distance_of(log_f_tail(statistic, np.ones_like(statistic), df_within))


@cache
def _df_ranks() -> NDArray[np.int32]:
    """Return the row of the F table for each number of cases."""
    ranks = np.searchsorted(_DF_WITHIN, np.arange(_DF_WITHIN[-1] + 1) - 2, side="right") - 1
    return np.maximum(ranks, 0).astype(np.int32)
