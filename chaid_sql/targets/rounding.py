"""Drop the last digits of sums, which depend on the order of the rows, so that a tree's figures do not."""

import math

import numpy as np

from chaid_sql.targets.tails import Floats

_DIGITS = 10
_BITS = 37


def steady(value: float, scale: float | None = None, digits: int = _DIGITS) -> float:
    """Round to ``digits`` places below the leading digit of ``scale``, which is the value's own unless given."""
    scale = abs(value) if scale is None else scale
    if not 0 < scale < math.inf:
        return value
    # A scale that is a power of ten, give or take its own last digits, must not fall on either side.
    return round(value, digits - math.floor(math.log10(scale) + 1e-6)) + 0.0


def steady_array(values: Floats) -> Floats:
    """Round each value to about eleven digits."""
    fractions, exponents = np.frexp(values)
    rounded: Floats = np.ldexp(np.rint(np.ldexp(fractions, _BITS)), exponents - _BITS)
    return rounded


def short_centre(mean: float, spread: float) -> float:
    """Return a number near a mean that has few binary digits. Whole numbers sum exactly about it, in any order."""
    if not 0 < spread < math.inf:
        return mean
    return mean - math.remainder(mean, math.ldexp(1, math.frexp(spread)[1] - 3))
