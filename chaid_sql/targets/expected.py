"""Expected counts for a batch of tables of shape ``(class, group, table)``. Empty rows and columns stay empty."""

from collections.abc import Callable

import numpy as np

from chaid_sql.model.cells import CASES, WEIGHT, Cells
from chaid_sql.targets.tails import Floats

# Ordinary survey weights settle within these; Newton's method finishes the tables that do not.
_SCALING_SWEEPS = 20


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Divide, where 0 / 0 is 0."""
    return top / np.where(bottom > 0, bottom, 1.0)


def reciprocal(values: Floats) -> Floats:
    """Invert, where 1 / 0 is 0."""
    return 1 / np.where(values > 0, values, np.inf)


def independence(cells: Cells) -> Floats:
    """Fit the model of no association. With case weights it is a_i b_j / w_ij, scaled to the margins of the counts."""
    counts = cells[CASES]
    groups, classes = counts.sum(axis=0, keepdims=True), counts.sum(axis=1, keepdims=True)
    cases = groups.sum(axis=1, keepdims=True)
    if len(cells) == 1:
        return ratio(groups * classes, cases)
    overall_weight = ratio(cells[WEIGHT].sum(axis=(0, 1), keepdims=True), cases)
    fitted: Floats = np.where(counts > 0, ratio(counts * overall_weight, cells[WEIGHT]), 1.0) * (groups > 0)
    for _ in range(_SCALING_SWEEPS):
        fitted *= ratio(classes, fitted.sum(axis=1, keepdims=True))
        scale = ratio(groups, fitted.sum(axis=0, keepdims=True))
        fitted *= scale
        unsettled = ((groups > 0) & (np.abs(scale - 1) > 1e-13)).any(axis=(0, 1))
        if not unsettled.any():
            return fitted
    shares, _ = _tilted(counts[:, :, unsettled], fitted[:, :, unsettled], np.zeros(len(counts)), _newton_step)
    fitted[:, :, unsettled] = shares * groups[:, :, unsettled]
    return fitted


def row_effects_gain(counts: Floats, start: Floats) -> Floats:
    """Return the log-likelihood that Goodman's row-effects model gains over the fit ``start``, for each table."""
    scores = np.linspace(-1, 1, len(counts))
    if counts.shape[1] == 2:
        # For two groups the model is a logistic regression of the group on the score, with only two unknowns.
        return _tilted(counts.swapaxes(0, 1), start.swapaxes(0, 1), scores, _logistic_step)[1]
    return _tilted(counts, start, scores, _newton_step)[1]


def _tilted(
    counts: Floats, start: Floats, scores: Floats, find_step: Callable[[Floats, Floats, Floats], Floats]
) -> tuple[Floats, Floats]:
    """Multiply each class's odds in ``start`` by the likeliest exp(b_j + g_i z_j), with the scores z.

    Returns each group's class shares, and the log-likelihood gained. Newton's method takes a few steps, where iterative
    scaling needs thousands for well separated groups or very unequal weights.
    """
    shares = ratio(start, start.sum(axis=0))
    gain = np.zeros(counts.shape[2])
    moving = np.arange(len(gain))
    for _ in range(200):
        if not len(moving):
            break
        observed, current = counts[:, :, moving], shares[:, :, moving]
        step = find_step(observed, current, scores)
        # An empty cell may fall as far as it likes: separated groups need that.
        reach = np.where(observed > 0, np.abs(step), step).max(axis=(0, 1))
        step *= 10 / np.maximum(reach, 10)
        for _ in range(30):
            # log1p keeps the digits of a huge group, whose shares barely move.
            log_norm = np.log1p((current * np.expm1(step)).sum(axis=0))
            improvement = (observed * (step - log_norm)).sum(axis=(0, 1))
            overshot = improvement < -1e-11
            if not overshot.any():
                break
            step[:, :, overshot] /= 2
        shares[:, :, moving] = current * np.exp(step - log_norm)
        gain[moving] += improvement
        moving = moving[improvement > 1e-11 + 1e-13 * gain[moving]]
    return shares, gain


def _logistic_step(counts: Floats, shares: Floats, scores: Floats) -> Floats:
    """Return the change in each cell's log odds, for two groups of shape ``(group, class, table)``."""
    residual = counts[1] * shares[0] - counts[0] * shares[1]
    information = counts.sum(axis=0) * shares[0] * shares[1]
    whole = information.sum(axis=0)
    centred = scores[:, None] - ratio(scores @ information, whole)
    # The ridge settles the slope where only one class is left to decide it.
    curvature = (information * centred**2).sum(axis=0) + 1e-14 * whole
    change = ratio(residual.sum(axis=0), whole) + centred * ratio((residual * centred).sum(axis=0), curvature)
    step: Floats = np.array([-change * shares[1], change * shares[0]]) * (shares > 0)
    return step


def _newton_step(counts: Floats, shares: Floats, scores: Floats) -> Floats:
    """Return the change in each cell's log odds. The slopes' block is diagonal, so only the classes need solving."""
    scores = scores[:, None, None]
    fitted = shares * counts.sum(axis=0)
    residual = counts - fitted
    centred = scores - (shares * scores).sum(axis=0)
    coupling = fitted * centred
    # The ridge settles the directions that the likelihood leaves free.
    ridge = 1e-12 * counts.sum(axis=(0, 1)) + 1e-300
    curvature = (coupling * centred).sum(axis=0) + ridge
    slope_gradient = (residual * scores).sum(axis=0)
    hessian = -np.einsum("jit,kit->tjk", fitted, shares) - np.einsum("jit,kit->tjk", coupling / curvature, coupling)
    np.einsum("tjj->jt", hessian)[...] += fitted.sum(axis=1) + ridge
    gradient = (residual - coupling * slope_gradient / curvature).sum(axis=1)
    intercepts = np.linalg.solve(hessian, gradient.T[:, :, None])[:, :, 0].T[:, None, :]
    slopes = (slope_gradient - (coupling * intercepts).sum(axis=0)) / curvature
    change = intercepts + slopes * scores
    step: Floats = (change - (shares * change).sum(axis=0)) * (shares > 0)
    return step
