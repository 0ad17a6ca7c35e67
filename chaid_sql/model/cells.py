"""Additive statistics of the target, and the totals that a node keeps of them.

A cells array has the shape ``(measure, slice, ...)``, and merging two groups of cases is adding their cells. Each kind
of target decides its own measures and slices, but the first measure always counts cases.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chaid_sql.model.limits import MAX_MAGNITUDE

Cells = NDArray[np.float64]

CASES, WEIGHT, SUM, SQUARES = range(4)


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
    """The cases of each class at a node, and their summed weights.

    With case weights, ``weight_squares`` holds the sums of their squares. With clusters or strata, ``covariance`` is
    that of the classes' shares, on ``df`` degrees of freedom.
    """

    counts: tuple[int, ...]
    weights: tuple[float, ...]
    weight_squares: tuple[float, ...] = ()
    covariance: tuple[tuple[float, ...], ...] = ()
    df: int | None = None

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
    def has_estimate(self) -> bool:
        return self.n > 0

    @property
    def is_pure(self) -> bool:
        return sum(count > 0 for count in self.counts) < 2

    @property
    def is_sound(self) -> bool:
        """Whether cases could have given these totals."""
        rows = [row for row in (self.weight_squares, self.covariance) if row]
        has_shape = all(len(row) == len(self.counts) for row in (self.weights, *rows, *self.covariance))
        return has_shape and all(map(_is_sound_size, self.counts, self.weights)) and _are_spreads(*self.weight_squares)


@dataclass(frozen=True)
class Moments:
    """A continuous target at a node: its mean, and weighted sums of powers of the distance from that mean.

    With weights, clusters or strata, ``variance`` is that of the mean, on ``df`` degrees of freedom.
    """

    n: int
    weight: float
    mean: float
    squares: float
    cubes: float
    fourths: float
    weight_squares: float | None = None
    variance: float | None = None
    df: int | None = None

    @property
    def counts(self) -> tuple[int, ...]:
        return (self.n,)

    @property
    def sd(self) -> float:
        """The sample standard deviation; weights change the estimate, never the number of cases."""
        return math.sqrt(self.squares / self.weight * self.n / (self.n - 1)) if self.n > 1 else math.nan

    @property
    def has_estimate(self) -> bool:
        return self.n > 0

    @property
    def is_pure(self) -> bool:
        return self.squares == 0

    @property
    def is_sound(self) -> bool:
        """Whether cases could have given these totals."""
        span = 10 * MAX_MAGNITUDE
        sums = {2: self.squares, 3: abs(self.cubes), 4: self.fourths}
        is_bounded = all(each <= self.weight * span**power for power, each in sums.items()) and abs(self.mean) <= span
        are_spreads = _are_spreads(*sums.values(), self.weight_squares, self.variance)
        return is_bounded and are_spreads and _is_sound_size(self.n, self.weight)

    def sums_about(self, centre: float) -> list[float]:
        """Return the weighted sums of the powers 0 to 4 of the distance from ``centre``."""
        return shifted([self.weight, 0.0, self.squares, self.cubes, self.fourths], self.mean - centre)


@dataclass(frozen=True)
class RatioTotals:
    """A ratio at a node: the weighted sums of its numerator y and its denominator x.

    With r the ratio, ``products`` are the weighted sums of x², x(y - rx) and (y - rx)². ``variance`` is that of r, on
    ``df`` degrees of freedom.
    """

    n: int
    weight: float
    numerator: float
    denominator: float
    products: tuple[float, ...]
    variance: float
    df: int
    weight_squares: float | None = None

    @property
    def counts(self) -> tuple[int, ...]:
        return (self.n,)

    @property
    def ratio(self) -> float:
        return self.numerator / self.denominator if self.has_estimate else math.nan

    @property
    def has_estimate(self) -> bool:
        return self.denominator > 0

    @property
    def is_pure(self) -> bool:
        return self.products[2] == 0 or not self.has_estimate

    @property
    def is_sound(self) -> bool:
        """Whether cases could have given these totals."""
        are_finite = len(self.products) == 3 and all(map(math.isfinite, (self.numerator, *self.products)))
        are_spreads = _are_spreads(self.denominator, self.variance, self.weight_squares)
        return are_finite and are_spreads and _is_sound_size(self.n, self.weight)

    def squared_error(self, ratio: float) -> float:
        """Return the weighted sum of (y - ratio * x)²."""
        gap = (self.ratio if self.has_estimate else 0.0) - ratio
        return max(self.products[2] + gap * (2 * self.products[1] + gap * self.products[0]), 0.0)


@dataclass(frozen=True)
class ComparedTotals:
    """The totals of two compared groups at a node. Their responses are correlated if a cluster holds both."""

    baseline: ClassTotals | Moments | RatioTotals
    other: ClassTotals | Moments | RatioTotals
    correlation: float = 0.0

    @property
    def counts(self) -> tuple[int, ...]:
        return self.baseline.counts + self.other.counts

    @property
    def n(self) -> int:
        return self.baseline.n + self.other.n

    @property
    def weight(self) -> float:
        return self.baseline.weight + self.other.weight

    @property
    def has_estimate(self) -> bool:
        return self.baseline.has_estimate and self.other.has_estimate

    @property
    def is_pure(self) -> bool:
        return self.baseline.is_pure and self.other.is_pure


Totals = ClassTotals | Moments | RatioTotals | ComparedTotals


def shifted(sums: list[Any], shift: float | Cells) -> list[Any]:
    """From sums of powers of d, give those of d + shift."""
    moved = list(sums)
    # Each pass turns one more factor d into d + shift.
    for lowest in range(len(moved) - 1):
        for power in range(len(moved) - 1, lowest, -1):
            moved[power] = moved[power] + shift * moved[power - 1]
    return moved


def _is_sound_size(count: int, weight: float) -> bool:
    # The bounds are far above any real size, and small enough that no figure derived from one overflows.
    return 0 <= count <= 1e30 and 0 <= weight <= 1e90 and bool(count) == bool(weight)


def _are_spreads(*figures: float | None) -> bool:
    return all(figure is None or 0 <= figure < math.inf for figure in figures)
