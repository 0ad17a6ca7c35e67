"""Each group's response with its variance. A rate and a mean are both ratios, whose denominator is 1 for each case."""

from typing import NamedTuple

import numpy as np

from chaid_sql.model.cells import rounding_noise
from chaid_sql.targets.design import Covariance, Design
from chaid_sql.targets.expected import ratio, reciprocal
from chaid_sql.targets.tails import Floats

# A group with fewer independent draws, or fewer events, than this cannot be trusted to show its own variance.
FEWEST_DRAWS = 8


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
    covariance = design.covariance(totals * inverse, squares * inverse**2)
    return Estimates(values, bases, covariance, sums.cases)


def estimate_for_test(sums: RatioSums, design: Design) -> Estimates:
    """Estimate the ratios of groups ``(group, table)``, giving each thin group the variance that it has under the null.

    A group of one cluster, or one without an event, shows no variance, and would differ from any other.
    """
    found = estimate(sums, design)
    is_thin = (np.minimum(sums.support, design.draws(sums.cases)) < FEWEST_DRAWS) & (found.bases > 0)
    if not is_thin.any():
        return found
    inverse = reciprocal(found.bases.sum(axis=0))
    about_pooled = design.covariance(*sums.residuals(sums.y.sum(axis=(0, 1)) * inverse)).variances
    typical = about_pooled.sum(axis=0) * inverse * found.bases
    wanted = np.maximum(about_pooled, typical) * reciprocal(found.bases) ** 2
    extra = np.where(is_thin, np.maximum(wanted - found.covariance.variances, 0), 0.0)
    return found._replace(covariance=found.covariance._replace(own=found.covariance.own + extra))


def between_groups(values: Floats, weights: Floats) -> Floats:
    """Return the weighted sum of squares of values ``(group, table)`` about their mean; 0 if it is rounding error."""
    mean = ratio((weights * values).sum(axis=0), weights.sum(axis=0))
    between = (weights * (values - mean) ** 2).sum(axis=0)
    return np.where(between <= 1e-22 * (weights * values**2).sum(axis=0), 0.0, between)
