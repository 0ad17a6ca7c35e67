"""Statistics of the difference between two groups' estimates."""

import math

import numpy as np

from chaid_sql.targets import rao_scott
from chaid_sql.targets.design import Covariance, Design
from chaid_sql.targets.estimates import Estimates, between_groups
from chaid_sql.targets.expected import ratio, reciprocal
from chaid_sql.targets.significance import Outcome, chi_square
from chaid_sql.targets.tails import Floats


def difference(baseline: Estimates, other: Estimates) -> Estimates:
    """Subtract the baseline. A category that lacks either group has no base, and so no say in a test."""
    bases = ratio(baseline.bases * other.bases, baseline.bases + other.bases)
    one, two = baseline.covariance, other.covariance
    covariance = Covariance(one.own + two.own, two.shared - one.shared, one.sign)
    return Estimates(other.values - baseline.values, bases, covariance, baseline.cases + other.cases)


def heterogeneity(differences: Estimates, design: Design) -> Outcome:
    """Test whether the differences ``(group, table)`` vary: by Cochran's Q, or by Rao and Scott for sampling units."""
    if design.units:
        return rao_scott.compare_means(differences, design)
    df = np.maximum((differences.bases > 0).sum(axis=0) - 1.0, 0)
    return chi_square(_cochran(differences), df)


def effect(differences: Estimates) -> Floats:
    """Return the counterpart of eta: the root of the share of all variation that lies between the differences."""
    between = _cochran(differences)
    return np.sqrt(ratio(between, between + differences.cases.sum(axis=(0, 1))))


def _cochran(differences: Estimates) -> Floats:
    values, has_base = differences.values, differences.bases > 0
    # A difference that has no variance is known to its rounding error.
    variances = np.maximum(differences.covariance.variances, 1e-18 * (values**2 * has_base).max(axis=0))
    return between_groups(values, reciprocal(variances) * has_base)


def correlation(baseline: Estimates, other: Estimates) -> float:
    """Return the correlation of two estimates at one node, which comes from the sampling units that they share."""
    one, two = baseline.covariance, other.covariance
    scale = math.sqrt(one.variances) * math.sqrt(two.variances)
    return float(np.clip(one.sign * (one.shared @ two.shared) / scale, -1, 1)) if scale else 0.0


def qini(scores: Floats, weights: Floats, bases: Floats, gains: Floats) -> float:
    """Return the area between the leaves' Qini curve and the diagonal, with the gain taken per compared case."""
    if not bases.sum() > 0:
        return math.nan
    rank = np.unique(-scores, return_inverse=True)[1]
    shares, steps = np.bincount(rank, weights) / weights.sum(), np.bincount(rank, gains) / bases.sum()
    return float(shares @ (steps.cumsum() - steps / 2) - steps.sum() / 2)
