"""How many decimals a tree's rates, means or differences are shown with."""

import math
from copy import copy
from itertools import pairwise

UNKNOWN = "-"
# Figures of a tree that lie further apart than this share of their size never print alike.
_NOTICEABLE = 0.02
# Nor do siblings, unless they are percentages that lie closer than this.
_LEAST_POINTS = 0.02
_MOST_DIGITS = 12


class Scale:
    """Shows the values of one measure, with enough decimals to tell them apart.

    ``values`` are those of a tree's nodes, the root's first. ``siblings`` are the values of each node's children.
    """

    def __init__(self, values: list[float], siblings: list[list[float]], *, is_share: bool, is_change: bool) -> None:
        self.is_share, self.is_change = is_share, is_change
        self.factor = 100 if is_share else 1
        known = [self.factor * value for value in values if math.isfinite(value)]
        self.decimals = self._usual_decimals(known or [0.0])
        self._least_digits = 2
        pairs = [(a, b) for a, b in pairwise(sorted(known)) if b - a > _NOTICEABLE * max(abs(a), abs(b))]
        if is_change:
            # Near zero, any two differences are far apart for their size.
            pairs = []
        least_gap = _LEAST_POINTS if is_share else 0
        for group in siblings:
            ordered = sorted(self.factor * value for value in group if math.isfinite(value))
            pairs += [(a, b) for a, b in pairwise(ordered) if b - a > least_gap]
        for low, high in pairs:
            self._tell_apart(low, high)

    def text(self, value: float) -> str:
        """Show a value with its unit."""
        if not math.isfinite(value):
            return UNKNOWN
        return self.number(value) + self._unit

    def number(self, value: float, *, like: float | None = None) -> str:
        """Show a value without its unit, to the decimals of the value that it is ``like``."""
        if not math.isfinite(value):
            return UNKNOWN
        decimals = self._decimals_for(self.factor * (value if like is None else like))
        rounded = round(self.factor * value, decimals) + 0.0  # adding zero turns -0.0 into 0.0
        sign = "+" if self.is_change and rounded > 0 else ""
        return f"{sign}{rounded:,.{decimals}f}"

    def span(self, low: float, high: float) -> str:
        """Show an interval."""
        if not math.isfinite(high - low):
            return UNKNOWN
        # The end that needs fewer decimals sets them for both.
        like = min(low, high, key=lambda end: self._decimals_for(self.factor * end) if end else math.inf)
        first_unit = "" if self.is_change else self._unit
        return f"{self.number(low, like=like)}{first_unit} to {self.number(high, like=like)}{self._unit}"

    def of_levels(self) -> "Scale":
        """Return the scale of the figures that this one's changes lie between. It has the same decimals."""
        levels = copy(self)
        levels.is_change, levels._least_digits = False, 1
        return levels

    @property
    def _unit(self) -> str:
        if not self.is_share:
            return ""
        return " pts" if self.is_change else "%"

    def _usual_decimals(self, values: list[float]) -> int:
        """Return one decimal for a percentage, and three digits of the spread for anything else."""
        if self.is_share and not self.is_change:
            return 1
        origin = 0.0 if self.is_change else values[0]
        spread = max(abs(value - origin) for value in values) or abs(origin) / 10 or 1.0
        return max(1, _decimals(spread, digits=2)) if self.is_share else _decimals(spread, digits=3)

    def _decimals_for(self, value: float) -> int:
        """Add decimals for a value that would otherwise pass for nothing, or for 100%."""
        nearest_end = min(abs(value), abs(100 - value) * 10) if self.is_share else abs(value)
        if self.is_change or not nearest_end:
            return self.decimals
        return max(self.decimals, min(_decimals(nearest_end, self._least_digits), self.decimals + 4))

    def _tell_apart(self, low: float, high: float) -> None:
        if math.isclose(low, high, rel_tol=10**-_MOST_DIGITS, abs_tol=10.0 ** (-self.decimals - 6)):
            return
        while round(low, self._decimals_for(low)) == round(high, self._decimals_for(high)):
            self.decimals += 1


def _decimals(value: float, digits: int) -> int:
    """Return the decimals that show that many significant digits of a positive number."""
    return max(0, digits - 1 - math.floor(math.log10(value)))
