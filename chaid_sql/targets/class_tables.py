"""Figures of tables of class weights, whose first axis is the class."""

import math

import numpy as np
from scipy import special

from chaid_sql.model.settings import Method
from chaid_sql.targets.design import Design
from chaid_sql.targets.expected import ratio
from chaid_sql.targets.rounding import steady
from chaid_sql.targets.tails import Floats


def impurity_decrease(weights: Floats, method: Method) -> Floats:
    """Return the fall in the Gini index, or in entropy in bits, for weights ``(class, group, table)``."""
    sizes = weights.sum(axis=0)
    impurity = _gini if method is Method.CART else entropy
    decrease = impurity(weights.sum(axis=1)) - (ratio(sizes, sizes.sum(axis=0)) * impurity(weights)).sum(axis=0)
    return np.where(decrease > 1e-14, decrease, 0.0)


def entropy(weights: Floats) -> Floats:
    """Return the entropy, in bits, of the shares along the first axis."""
    bits: Floats = special.entr(ratio(weights, weights.sum(axis=0))).sum(axis=0) / np.log(2)
    return bits


def _gini(weights: Floats) -> Floats:
    gini: Floats = 1 - (ratio(weights, weights.sum(axis=0)) ** 2).sum(axis=0)
    return gini


def positions(weights: Floats) -> Floats:
    """Place the categories of weights ``(class, category)`` along the main axis of their class shares.

    With two classes, the best cut by Gini or by chi-square lies on that line.
    """
    sizes = weights.sum(axis=0)
    spread = weights / sizes - weights.sum(axis=1, keepdims=True) / sizes.sum()
    axis = np.linalg.eigh((spread * sizes) @ spread.T)[1][:, -1]
    axis *= np.sign(axis[np.round(np.abs(axis), 9).argmax()])
    along: Floats = np.round(axis @ spread, 12)
    return along


def share_covariance(weights: Floats, squares: Floats, design: Design) -> tuple[tuple[float, ...], ...]:
    """Return the covariance of the classes' shares, from weights and squared weights of shape ``(slot, class)``."""
    whole, bases = weights.sum(), weights.sum(axis=1, keepdims=True)
    totals = weights * design.leverage_factors(bases)
    own, shared, sign = design.covariance(totals / whole, squares / whole**2)
    # A share is a ratio, so it moves with its own total less its part of the sum of all.
    linear = np.eye(len(own)) - weights.sum(axis=0)[:, None] / whole
    moved = shared @ linear.T
    covariance = (linear * own) @ linear.T + sign * moved.T @ moved
    scale = max(float(covariance.max()), 1e-16)
    return tuple(tuple(steady(each, scale, digits=8) for each in row) for row in covariance.tolist())


def roc_figures(scores: Floats, weights: Floats, sizes: Floats) -> tuple[float, float]:
    """Return the area under the ROC curve and the Kolmogorov-Smirnov distance, each a mean over the classes.

    ``scores`` and ``weights`` have the shape ``(leaf, class)``, and ``sizes`` are the leaves' whole weights.
    """
    areas, distances = [], []
    for score, hits in zip(scores.T, weights.T, strict=True):
        rank = np.unique(score, return_inverse=True)[1]
        positives, negatives = np.bincount(rank, hits), np.bincount(rank, sizes - hits)
        if positives.sum() > 0 and negatives.sum() > 0:
            positives, negatives = positives / positives.sum(), negatives / negatives.sum()
            areas.append(positives @ (negatives.cumsum() - negatives / 2))
            distances.append(np.abs((negatives - positives).cumsum()).max())
    return (float(np.mean(areas)), float(np.mean(distances))) if areas else (math.nan, math.nan)
