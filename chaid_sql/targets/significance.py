"""Tests of association, each over a batch of cells of shape ``(measure, class, group, table)``.

Empty groups and classes do not count toward df. A table with fewer than two of either has p = 1.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from chaid_sql.model.cells import CASES, SQUARES, SUM, WEIGHT, Cells, rounding_noise
from chaid_sql.targets.expected import independence, ratio, row_effects_gain
from chaid_sql.targets.tails import Floats, log_chi2_tail, log_f_tail


class Outcome(NamedTuple):
    """A test of each table. Only an F test has ``df_within``."""

    statistic: Floats
    df: Floats
    log_p: Floats
    df_within: Floats | None = None


def pearson(cells: Cells) -> Outcome:
    groups, classes = _occupied(cells)
    return chi_square(_pearson_statistic(cells), (groups - 1) * (classes - 1))


def pearson_of_pairs(counts: Floats) -> Outcome:
    """Return what ``pearson`` would for plain counts ``(class, 2, table)``, in a third of the steps."""
    one, other = counts[:, 0], counts[:, 1]
    size, other_size = counts.sum(axis=0)
    by_class, gaps = one + other, one * other_size - other * size
    statistic = ratio((gaps * gaps / np.maximum(by_class, 1)).sum(axis=0), size * other_size)
    return chi_square(statistic, ((by_class > 0).sum(axis=0) - 1.0) * (size * other_size > 0))


def likelihood_ratio(cells: Cells) -> Outcome:
    groups, classes = _occupied(cells)
    # kl_div adds m - n, which sums to zero and cancels the first-order rounding error.
    statistic = 2 * special.kl_div(cells[CASES], independence(cells)).sum(axis=(0, 1))
    return chi_square(statistic, (groups - 1) * (classes - 1))


def row_effects(cells: Cells) -> Outcome:
    groups, classes = _occupied(cells)
    return chi_square(2 * row_effects_gain(cells[CASES], independence(cells)), (groups - 1) * (classes > 1))


def one_way_f(cells: Cells) -> Outcome:
    groups, _ = _occupied(cells)
    between, within = sums_of_squares(cells)
    df, df_within = groups - 1, cells[CASES].sum(axis=(0, 1)) - groups
    statistic = np.where((within == 0) & (between > 0), np.inf, ratio(between * df_within, within * df))
    return Outcome(statistic, df, log_f_tail(statistic, df, df_within), df_within)


def sums_of_squares(cells: Cells) -> tuple[Floats, Floats]:
    """Return the sums of squares between and within groups, with mere rounding error set to zero."""
    weights, sums, squares = cells[WEIGHT, 0], cells[SUM, 0], cells[SQUARES, 0].sum(axis=0)
    means = ratio(sums, weights)
    between = (weights * (means - ratio(sums.sum(axis=0), weights.sum(axis=0))) ** 2).sum(axis=0)
    within = squares - (sums * means).sum(axis=0)
    cases = cells[CASES, 0].sum(axis=0)
    noise = rounding_noise(cases, squares)
    flat = (within <= noise) | (cases == (weights > 0).sum(axis=0))
    negligible = np.where(flat, noise, 1e-24 * squares)
    return np.where(between <= negligible, 0.0, between), np.where(flat, 0.0, within)


def eta(cells: Cells) -> Floats:
    """Return the root of the share of a continuous target's variance that lies between the groups."""
    between, within = sums_of_squares(cells)
    return np.sqrt(ratio(between, between + within))


def cramers_v(weights: Floats) -> Floats:
    """Return Cramér's V of weights ``(class, group, table)``."""
    most = weights.sum(axis=(0, 1)) * (np.minimum(*_occupied(weights[None])) - 1)
    return np.sqrt(ratio(_pearson_statistic(weights[None]), most))


def _pearson_statistic(cells: Cells) -> Floats:
    expected = independence(cells)
    statistic: Floats = ratio((cells[CASES] - expected) ** 2, expected).sum(axis=(0, 1))
    return statistic


def _occupied(cells: Cells) -> tuple[Floats, Floats]:
    present = cells[CASES] > 0
    return present.any(axis=0).sum(axis=0, dtype=float), present.any(axis=1).sum(axis=0, dtype=float)


def chi_square(statistic: Floats, df: Floats) -> Outcome:
    """Return the outcome of a statistic that follows chi-square."""
    # Near zero, p moves with the square root of the statistic, which would let rounding error break a tie.
    statistic = np.where((df < 1) | (statistic < 1e-11), 0.0, statistic)
    return Outcome(statistic, df, log_chi2_tail(statistic, df))
