"""A target that is a number."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import ClassVar

import numpy as np
from sqlglot import Expr, exp

from chaid_sql.model.cells import CASES, SUM, WEIGHT, Cells, Moments, Totals, rounding_noise, shifted
from chaid_sql.model.settings import Method
from chaid_sql.sql.expressions import binary, internal_column
from chaid_sql.targets import intervals, rao_scott, significance
from chaid_sql.targets.base import Encoder, Labeller, Namer, Shortcut, Target, Words
from chaid_sql.targets.columns import TARGET, TargetColumns
from chaid_sql.targets.estimates import RatioSums, estimate, estimate_for_test
from chaid_sql.targets.expected import ratio
from chaid_sql.targets.pairs import FBounds, PairBounds
from chaid_sql.targets.rounding import short_centre, steady
from chaid_sql.targets.significance import Outcome
from chaid_sql.targets.tails import Floats

# After the cases come the weighted sums of the powers 0 to 4 of the distance from the centre. With case weights, the
# powers 0 to 2 follow again, weighted twice.
_POWERS, _TWICE_WEIGHTED = slice(1, 6), slice(6, 9)
# A node whose own variance is under this share of its squares about the centre is summed again, about its own mean.
_LEAST_VARIANCE_SHARE = 1e-5


class ContinuousTarget(Target[Moments]):
    """A number, tested by F. It is summed about a centre near each node's mean, which keeps its digits."""

    FIT_NAMES: ClassVar = {"r_squared": "R²", "rmse": "RMSE"}

    @property
    def is_centred(self) -> bool:
        return True

    def row_values(self, columns: TargetColumns, encode: Encoder) -> dict[str, Expr]:
        return self.design.row_values(columns) | {TARGET: columns.as_double(columns.target)}

    def sums(self, centre: Expr) -> list[Expr]:
        design, distance = self.design, binary(exp.Sub, internal_column(TARGET), centre)
        powers = [[distance] * power for power in range(5)]
        if not design.has_weight:
            return [design.weighted_sum(*factors) for factors in powers[1:]]
        once = [design.weighted_sum(*factors) for factors in powers]
        return once + [design.twice_weighted_sum(*factors) for factors in powers[:3]]

    def cells(self, fetched: Floats) -> Cells:
        return fetched if self.design.has_weight else np.insert(fetched, WEIGHT, fetched[CASES], axis=0)

    def totals(self, cells: Cells, centre: float = 0.0) -> Moments:
        whole = cells.sum(axis=1).tolist()
        if not whole[CASES]:
            return Moments(0, 0.0, 0.0, 0.0, 0.0, 0.0)
        totals = _moments(round(whole[CASES]), whole[_POWERS], centre)
        if self.design.has_weight:
            totals = replace(totals, weight_squares=steady(whole[_TWICE_WEIGHTED][0]))
        if self.design.has_weight or self.design.units:
            variance = float(estimate(self.ratio_sums(cells), self.design).covariance.variances)
            totals = replace(totals, variance=steady(variance, digits=8), df=round(float(self.design.df(cells[CASES]))))
        return totals

    def recentred(self, cells: Cells, centres: Sequence[float], centre: float) -> Cells:
        shifts = np.array(centres) - centre
        moved = [shifted(list(cells[measures]), shifts) for measures in (_POWERS, _TWICE_WEIGHTED)]
        return np.array([cells[CASES], *moved[0], *moved[1]])

    def centre(self, totals: Moments) -> float:
        return short_centre(totals.mean, totals.sd)

    def is_blurred(self, totals: Moments, centre: float) -> bool:
        return totals.squares < _LEAST_VARIANCE_SHARE * totals.sums_about(centre)[2]

    def test(self, cells: Cells) -> Outcome:
        if self.design.is_complex:
            return rao_scott.compare_means(estimate_for_test(self.ratio_sums(cells), self.design), self.design)
        return significance.one_way_f(cells)

    def effect(self, cells: Cells) -> Floats:
        return significance.eta(cells.sum(axis=1, keepdims=True))

    def impurity_decrease(self, cells: Cells, method: Method) -> Floats:
        between, _ = significance.sums_of_squares(cells.sum(axis=1, keepdims=True))
        return ratio(between, cells[WEIGHT].sum(axis=(0, 1)))

    def positions(self, cells: Cells) -> Floats:
        return ratio(cells[SUM].sum(axis=0), cells[WEIGHT].sum(axis=0))

    def ratio_sums(self, cells: Cells) -> RatioSums:
        xx, xy, yy = cells[_TWICE_WEIGHTED if self.design.has_weight else _POWERS][:3]
        return RatioSums(cells[CASES], cells[WEIGHT], cells[SUM], xx, xy, yy, cells[CASES].sum(axis=0))

    @property
    def shortcut(self) -> Shortcut:
        return Shortcut.LINE if self.design.is_complex else Shortcut.BOUNDS

    def pair_bounds(self, cells: Cells) -> PairBounds:
        return FBounds(cells)

    def resample(self, totals: Moments, generator: np.random.Generator, draws: int) -> Cells:
        variance = totals.squares / (totals.weight or 1)
        cases = variance / totals.variance if totals.variance else totals.n
        distance = generator.normal(totals.mean - self.overall.mean, math.sqrt(variance / (cases or 1)), draws)
        cells = np.zeros((_POWERS.stop, 1, draws))
        cells[:4, 0] = cases * np.array([np.ones(draws), np.ones(draws), distance, variance + distance**2])
        return cells

    def response(self, totals: Moments) -> float:
        return totals.mean if totals.n else math.nan

    def interval(self, totals: Moments) -> tuple[float, float]:
        if totals.variance is not None:
            return intervals.symmetric(totals.mean, totals.variance, totals.df)
        if totals.n < 2:
            return intervals.UNKNOWN
        return intervals.symmetric(totals.mean, totals.sd**2 / self.effective_base(totals), totals.n - 1)

    def weight_squares(self, totals: Moments) -> float | None:
        return totals.weight_squares

    def figures(self, totals: Moments) -> dict[str, float]:
        return {"sd": totals.sd}

    def impurity(self, totals: Moments) -> float:
        return totals.squares

    def loss_sums(self, trained: Moments, actual: Moments) -> tuple[float, float]:
        sums = actual.sums_about(trained.mean)
        return sums[2], sums[4]

    def squared_error(self, totals: Moments, response: float) -> float:
        return totals.sums_about(response)[2]

    def fit(self, leaves: Sequence[tuple[Moments, Moments]]) -> dict[str, float]:
        weight = math.fsum(actual.weight for _, actual in leaves)
        mean = math.fsum(actual.weight * actual.mean for _, actual in leaves) / weight
        error = math.fsum(actual.sums_about(trained.mean)[2] for trained, actual in leaves)
        spread = math.fsum(actual.sums_about(mean)[2] for _, actual in leaves)
        return {"r_squared": 1 - error / spread if spread else math.nan, "rmse": math.sqrt(error / weight)}

    def is_sound(self, totals: Totals) -> bool:
        return isinstance(totals, Moments) and totals.is_sound

    @property
    def words(self) -> Words:
        return Words("mean", "mean", "mean squared error", "eta", "variance")

    def response_name(self, name: Namer, label: Labeller) -> str:
        return f"mean {name(self.variable)}"

    def gain_name(self, name: Namer, label: Labeller) -> str:
        return f"the total {name(self.variable)}"


def _moments(cases: int, sums: list[float], centre: float) -> Moments:
    """Summarise the weighted sums of the powers 0 to 4 of the distance from ``centre``."""
    weight, offset = sums[0], sums[1] / sums[0]
    squares, cubes, fourths = shifted(sums, -offset)[2:]
    if squares <= rounding_noise(cases, sums[2]):
        return Moments(cases, steady(weight), steady(centre + offset, abs(offset), digits=9), 0.0, 0.0, 0.0)
    sd = math.sqrt(squares / weight)
    # Rounded only once, so that exact sums give the same mean about any centre.
    mean = float(Fraction(centre) + Fraction(sums[1]) / Fraction(weight))
    return Moments(
        n=cases,
        weight=steady(weight),
        mean=steady(mean, sd),
        squares=steady(squares),
        cubes=steady(cubes, max(abs(cubes), squares * sd), digits=8),
        fourths=steady(max(fourths, 0.0), digits=9),
    )
