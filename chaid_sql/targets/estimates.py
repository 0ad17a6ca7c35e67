"""Each group's response with its variance. A rate and a mean are both ratios, whose denominator is 1 for each case."""

from typing import NamedTuple

import numpy as np

from chaid_sql.model.cells import rounding_noise
from chaid_sql.targets.design import Covariance, Design
from chaid_sql.targets.expected import ratio, reciprocal
from chaid_sql.targets.tails import Floats

# A thin group has fewer independent draws, or fewer events, than this. It cannot show its own variance at all.
FEWEST_DRAWS = 8
# A small group has fewer events or clusters than the first of these, or is worth fewer cases than the second.
_FEW_EVENTS, _FEW_CASES = 20, 50


class RatioSums(NamedTuple):
    """Sums over the cases of a numerator y and a denominator x, each of shape ``(slot, ...)``.

    ``x`` and ``y`` are weighted, and the products are weighted twice. ``support`` has no slot axis: it says how many
    cases or events the variance rests on.
    """

    cases: Floats
    x: Floats
    y: Floats
    xx: Floats
    xy: Floats
    yy: Floats
    support: Floats

    def residuals(self, about: Floats) -> tuple[Floats, Floats]:
        """Return the sums of y - about * x and of its square, with mere rounding error set to zero."""
        squares = self.yy - about * (2 * self.xy - about * self.xx)
        is_noise = squares <= rounding_noise(self.cases, self.yy)
        return np.where(is_noise, 0.0, self.y - about * self.x), np.where(is_noise, 0.0, squares)


class Estimates(NamedTuple):
    """Ratios, the denominators that they rest on, their covariance, and the cases in each slot."""

    values: Floats
    bases: Floats
    covariance: Covariance
    cases: Floats


def estimate(sums: RatioSums, design: Design) -> Estimates:
    """Estimate each group's ratio, with the variance that its own cases show."""
    bases = sums.x.sum(axis=0)
    inverse = reciprocal(bases)
    values = ratio(sums.y.sum(axis=0), bases) * (bases > 0)
    totals, squares = sums.residuals(values)
    covariance = design.covariance(totals * inverse * design.leverage_factors(sums.x), squares * inverse**2)
    return Estimates(values, bases, covariance, sums.cases)


def estimate_for_test(sums: RatioSums, design: Design) -> Estimates:
    """Estimate the ratios of groups ``(group, table)``, with a floor under the variances that cannot be trusted.

    A group of one cluster, or one without an event, shows no variance, and would differ from any other. So a thin
    group gets the variance that it would have if the groups did not differ, and a small one at least the usual one.
    """
    found = estimate(sums, design)
    variances, inverse = found.covariance.variances, reciprocal(found.bases)
    draws = design.draws(sums.cases)
    is_thin = np.minimum(sums.support, draws) < FEWEST_DRAWS
    # Under a common variance, a total's own grows with its squared denominators, or with its share of the clusters.
    spread = found.bases if design.has_clusters else sums.xx.sum(axis=0)
    is_small = sums.support < _FEW_EVENTS
    if design.has_clusters:
        is_small |= draws < min(_FEW_EVENTS, design.slots / 2)
    else:
        is_small |= found.bases**2 < _FEW_CASES * spread
    if not ((is_small | is_thin) & (found.bases > 0)).any():
        return found
    shares = ratio(spread, spread.sum(axis=0))
    least = np.where(is_small, (variances * found.bases**2).sum(axis=0) * shares, 0.0)
    if is_thin.any():
        pooled = sums.y.sum(axis=(0, 1)) * reciprocal(found.bases.sum(axis=0))
        about_pooled = design.covariance(*sums.residuals(pooled)).variances
        least = np.where(is_thin, np.maximum(about_pooled, about_pooled.sum(axis=0) * shares), least)
    extra = np.maximum(least * inverse**2 - variances, 0)
    return found._replace(covariance=found.covariance._replace(own=found.covariance.own + extra))


def between_groups(values: Floats, weights: Floats) -> Floats:
    """Return the weighted sum of squares of values ``(group, table)`` about their mean; 0 if it is rounding error."""
    mean = ratio((weights * values).sum(axis=0), weights.sum(axis=0))
    between = (weights * (values - mean) ** 2).sum(axis=0)
    return np.where(between <= 1e-22 * (weights * values**2).sum(axis=0), 0.0, between)
