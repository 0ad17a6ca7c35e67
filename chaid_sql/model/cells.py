"""Additive statistics of the target. Merging two groups of cases is adding their cells.

A cells array has the shape ``(measure, class, ...)``. A class target has the measures ``CASES`` and, with case
weights, ``WEIGHT``. A continuous target has one class and six measures: those two, then the weighted sums of the first
four powers of the target's distance from a centre.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chaid_sql.model.limits import MAX_MAGNITUDE

Cells = NDArray[np.float64]

CASES, WEIGHT, SUM, SQUARES = range(4)
MOMENT_MEASURES = 6


def weights_of(cells: Cells) -> Cells:
    """Return the weight measure, which is the count where there are no case weights."""
    weights: Cells = cells[min(WEIGHT, len(cells) - 1)]
    return weights


def rounding_noise(cases: Cells | float, squares: Cells | float) -> Cells:
    """Bound the error in a sum of squares over that many cases. A variance under it is no variance."""
    noise: Cells = np.minimum(2e-15 * (np.asarray(cases) + 50), 1e-8) * squares
    return noise


@dataclass(frozen=True)
class ClassTotals:
    """The cases of each class at a node, and their summed weights."""

    counts: tuple[int, ...]
    weights: tuple[float, ...]

    @property
    def n(self) -> int:
        return sum(self.counts)

    @property
    def weight(self) -> float:
        return sum(self.weights)

    @property
    def shares(self) -> tuple[float, ...]:
        total = self.weight
        return tuple(weight / total if total else math.nan for weight in self.weights)

    @property
    def is_pure(self) -> bool:
        return sum(count > 0 for count in self.counts) < 2

    @property
    def is_sound(self) -> bool:
        """Whether cases could have given these totals."""
        return len(self.counts) == len(self.weights) and all(map(_is_sound_size, self.counts, self.weights))


@dataclass(frozen=True)
class Moments:
    """A continuous target at a node: its mean, and weighted sums of powers of the distance from that mean."""

    n: int
    weight: float
    mean: float
    squares: float
    cubes: float
    fourths: float

    @property
    def counts(self) -> tuple[int, ...]:
        return (self.n,)

    @property
    def sd(self) -> float:
        """The sample standard deviation; weights change the estimate, never the number of cases."""
        return math.sqrt(self.squares / self.weight * self.n / (self.n - 1)) if self.n > 1 else math.nan

    @property
    def is_pure(self) -> bool:
        return self.squares == 0

    @property
    def is_sound(self) -> bool:
        """Whether cases could have given these totals."""
        span = 10 * MAX_MAGNITUDE
        sums = {2: self.squares, 3: abs(self.cubes), 4: self.fourths}
        is_bounded = all(0 <= each <= self.weight * span**power and each < math.inf for power, each in sums.items())
        return is_bounded and abs(self.mean) <= span and _is_sound_size(self.n, self.weight)

    def sums_about(self, centre: float) -> list[float]:
        """Return the weighted sums of the powers 0 to 4 of the distance from ``centre``."""
        return _shifted([self.weight, 0.0, self.squares, self.cubes, self.fourths], self.mean - centre)


Totals = ClassTotals | Moments


def totals_of(cells: Cells, centre: float = 0.0) -> Totals:
    """Summarise cells of shape ``(measure, class)``; a continuous target's were summed about ``centre``."""
    if len(cells) < MOMENT_MEASURES:
        counts = tuple(round(count) for count in cells[CASES].tolist())
        if len(cells) == 1:
            return ClassTotals(counts, tuple(map(float, counts)))
        return ClassTotals(counts, tuple(float(f"{weight:.12g}") for weight in cells[WEIGHT].tolist()))
    cases, *sums = cells[:, 0].tolist()
    if not cases:
        return Moments(0, 0.0, 0.0, 0.0, 0.0, 0.0)
    weight, offset = sums[0], sums[1] / sums[0]
    squares, cubes, fourths = _shifted(sums, -offset)[2:]
    if squares <= rounding_noise(cases, sums[2]):
        squares = cubes = fourths = 0.0
    # The last digits of a sum depend on row order. Dropping them keeps exports byte-stable.
    scale = max(math.sqrt(squares / weight), abs(offset) / 100)
    mean = round(centre + offset, 11 - math.floor(math.log10(scale))) if scale else centre
    return Moments(round(cases), weight, mean + 0.0, squares, cubes, max(fourths, 0.0))


def cells_of(totals: Totals, centre: float = 0.0) -> Cells:
    """Undo ``totals_of``."""
    if isinstance(totals, Moments):
        return np.array([totals.n, *totals.sums_about(centre)])[:, None]
    return np.array([totals.counts, totals.weights])


def add_totals(parts: list[Totals]) -> Totals:
    """Return the totals of several groups of cases together."""
    moments = [part for part in parts if isinstance(part, Moments)]
    centre = sum(part.weight * part.mean for part in moments) / (sum(part.weight for part in moments) or 1)
    return totals_of(np.sum([cells_of(part, centre) for part in parts], axis=0), centre)


def _is_sound_size(count: int, weight: float) -> bool:
    # The bounds are far above any real size, and small enough that no figure derived from one overflows.
    return 0 <= count <= 1e30 and 0 <= weight <= 1e90 and bool(count) == bool(weight)


def _shifted(sums: list[float], shift: float) -> list[float]:
    """From sums of powers of d, give those of d + shift."""
    return [sum(math.comb(k, i) * sums[i] * shift ** (k - i) for i in range(k + 1)) for k in range(len(sums))]
