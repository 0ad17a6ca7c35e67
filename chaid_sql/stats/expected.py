"""Expected counts for a batch of tables of shape ``(class, group, table)``. Empty rows and columns stay empty."""

import numpy as np

from chaid_sql.model.cells import CASES, WEIGHT, Cells
from chaid_sql.stats.tails import Floats


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Divide, where 0 / 0 is 0."""
    return top / np.where(bottom > 0, bottom, 1.0)


def independence(cells: Cells) -> Floats:
    """Fit the model of no association. With case weights it is a_i b_j / w_ij, scaled to the margins of the counts."""
    counts = cells[CASES]
    groups, classes = counts.sum(axis=0, keepdims=True), counts.sum(axis=1, keepdims=True)
    cases = groups.sum(axis=1, keepdims=True)
    if len(cells) == 1:
        return ratio(groups * classes, cases)
    overall_weight = ratio(cells[WEIGHT].sum(axis=(0, 1), keepdims=True), cases)
    fitted: Floats = np.where(counts > 0, ratio(counts * overall_weight, cells[WEIGHT]), 1.0) * (groups > 0)
    for _ in range(2000):
        fitted *= ratio(classes, fitted.sum(axis=1, keepdims=True))
        scale = ratio(groups, fitted.sum(axis=0, keepdims=True))
        fitted *= scale
        if np.abs(np.where(groups > 0, scale - 1, 0)).max(initial=0) < 1e-13:
            break
    return fitted


def row_effects_gain(counts: Floats, start: Floats) -> Floats:
    """Return the log-likelihood that Goodman's row-effects model gains over the fit ``start``, for each table.

    Given the group sizes, the model multiplies each class's odds by exp(b_j + g_i z_j), with the ranks as scores z.
    Newton's method finds it in a few steps, where iterative scaling needs thousands for well separated groups.
    """
    scores = np.linspace(-1, 1, len(counts))[:, None, None]
    shares = ratio(start, start.sum(axis=0))
    gain = np.zeros(counts.shape[2])
    moving = np.arange(len(gain))
    for _ in range(200):
        if not len(moving):
            break
        observed, current = counts[:, :, moving], shares[:, :, moving]
        step = _newton_step(observed, current, scores)
        step *= np.minimum(1, 10 / np.maximum(np.abs(step).max(axis=(0, 1)), 1e-300))
        for _ in range(30):
            trial = current * np.exp(step)
            norm = np.where(observed.any(axis=0), trial.sum(axis=0), 1.0)
            improvement = (observed * (step - np.log(norm))).sum(axis=(0, 1))
            overshot = improvement < -1e-13 * observed.sum(axis=(0, 1))
            if not overshot.any():
                break
            step[:, :, overshot] /= 2
        shares[:, :, moving] = trial / norm
        gain[moving] += improvement
        moving = moving[improvement > 1e-11 + 1e-13 * gain[moving]]
    return gain


def _newton_step(counts: Floats, shares: Floats, scores: Floats) -> Floats:
    """Return the change in each cell's log odds. The slopes' block is diagonal, so only the classes need solving."""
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
