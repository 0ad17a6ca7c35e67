"""95% confidence intervals. ``df`` is None where the normal distribution serves."""

import math

from scipy import special

UNKNOWN = math.nan, math.nan


def symmetric(estimate: float, variance: float | None, df: float | None) -> tuple[float, float]:
    """Return Student's interval."""
    if variance is None or (df is not None and df < 1):
        return UNKNOWN
    margin = _quantile(df) * math.sqrt(variance)
    return estimate - margin, estimate + margin


def wilson(share: float, cases: float, df: float | None = None) -> tuple[float, float]:
    """Return Wilson's interval for a share of that many cases. It stays within 0 and 1, and never has no width."""
    if not cases > 0 or (df is not None and df < 1):
        return UNKNOWN
    pull = _quantile(df) ** 2 / cases
    middle = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * (max(share * (1 - share), 0.0) + pull / 4)) / (1 + pull)
    return 0.0 if share <= 0 else middle - margin, 1.0 if share >= 1 else middle + margin


def of_difference(
    estimates: tuple[float, float], own: tuple[tuple[float, float], tuple[float, float]], correlation: float
) -> tuple[float, float]:
    """Return Newcombe's interval for the second estimate less the first, from the interval that each has alone."""
    (first, second), ((first_low, first_high), (second_low, second_high)) = estimates, own

    def margin(one: float, other: float) -> float:
        return math.sqrt(abs(one**2 + other**2 - 2 * correlation * one * other))

    below, above = margin(second - second_low, first_high - first), margin(second_high - second, first - first_low)
    return second - first - below, second - first + above


def _quantile(df: float | None) -> float:
    return float(special.ndtri(0.975) if df is None else special.stdtrit(df, 0.975))
