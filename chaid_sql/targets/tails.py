"""Natural logarithms of upper tail probabilities, accurate far past the point where p underflows."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import special

Floats = NDArray[np.float64]

_UNDERFLOW = 1e-250


def log_chi2_tail(statistic: Floats, df: Floats) -> Floats:
    """Return log P(chi-square > statistic), elementwise; 0 where df is under 1."""
    several = df > 1
    if several.all():
        return _log_upper_gamma(df / 2, statistic / 2)
    # One df has a closed form that is many times faster, and it serves every pair test of a binary target.
    log_p: Floats = np.log(2) + special.log_ndtr(-np.sqrt(statistic))
    if several.any():
        log_p[several] = _log_upper_gamma(df[several] / 2, statistic[several] / 2)
    log_p[df < 1] = 0.0
    return log_p


def _log_upper_gamma(a: Floats, x: Floats) -> Floats:
    p = special.gammaincc(a, x)
    far = p < _UNDERFLOW
    log_p: Floats = np.log(np.maximum(p, _UNDERFLOW))
    if far.any():
        a, x = a[far], x[far]
        fraction = _continued_fraction(x + 1 - a, lambda i: (i * (a - i), x + 2 * i + 1 - a))
        log_p[far] = a * np.log(x) - x - special.gammaln(a) - np.log(fraction)
    return log_p


def log_f_tail(statistic: Floats, df: Floats, df_within: Floats) -> Floats:
    """Return log P(F > statistic), elementwise; 0 where the statistic is 0, and -inf where it is infinite."""
    log_p = np.where(np.isinf(statistic), -np.inf, 0.0)
    regular = np.isfinite(statistic) & (statistic > 0)
    a, b = df_within[regular] / 2, df[regular] / 2
    odds = statistic[regular] * b / a
    # Each form keeps its argument away from 1, where a double has too few digits left.
    p = np.empty_like(odds)
    small = odds < 1
    p[small] = _upper_beta(b[small], a[small], (odds / (1 + odds))[small])
    p[~small] = special.betainc(a[~small], b[~small], 1 / (1 + odds[~small]))
    values = np.log(np.maximum(p, _UNDERFLOW))
    far = p < _UNDERFLOW
    if far.any():
        values[far] = _log_far_beta(a[far], b[far], odds[far])
    log_p[regular] = values
    return log_p


def _upper_beta(a: Floats, b: Floats, x: Floats) -> Floats:
    """Return 1 - I_x(a, b). scipy's own complement is far slower, so it serves only where subtraction loses digits."""
    p: Floats = 1 - special.betainc(a, b, x)
    is_rough = p < 0.01
    p[is_rough] = special.betaincc(a[is_rough], b[is_rough], x[is_rough])
    return p


def _log_far_beta(a: Floats, b: Floats, odds: Floats) -> Floats:
    """Return log I_x(a, b) at x = 1 / (1 + odds), for x well below the mean."""
    x = 1 / (1 + odds)

    def term(i: int) -> tuple[Floats, float]:
        m = i // 2
        top = -(a + m) * (a + b + m) if i % 2 else m * (b - m)
        return top * x / ((a + i - 1) * (a + i)), 1.0

    front = b * np.log(odds) - (a + b) * np.log1p(odds) - np.log(a) - special.betaln(a, b)
    log_p: Floats = front - np.log(_continued_fraction(np.ones_like(x), term))
    return log_p


def _continued_fraction(start: Floats, term: Callable[[int], tuple[Floats, Floats | float]]) -> Floats:
    """Evaluate start + a1 / (b1 + a2 / (b2 + ...)) by Lentz's method, where ``term(i)`` gives (ai, bi)."""
    value, upper, lower = start, start, np.zeros_like(start)
    calm_steps = 0
    for i in range(1, 1000):
        top, bottom = term(i)
        lower = 1 / (bottom + top * lower)
        upper = bottom + top / upper
        value = value * upper * lower
        # The beta fraction's even terms can be tiny while its odd ones still matter.
        calm_steps = calm_steps + 1 if np.abs(upper * lower - 1).max() < 1e-13 else 0
        if calm_steps == 2:
            break
    return value
