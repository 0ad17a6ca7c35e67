"""A target that is a number."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from sqlglot import Expr, exp

from chaid_sql.model.cells import CASES, SUM, WEIGHT, Cells, Moments, Totals, add_totals, totals_of
from chaid_sql.model.settings import Method
from chaid_sql.sql.expressions import binary, internal_column, number
from chaid_sql.targets import intervals, significance
from chaid_sql.targets.base import Encoder, Labeller, Namer, Target, Words
from chaid_sql.targets.columns import TARGET, TargetColumns
from chaid_sql.targets.expected import ratio
from chaid_sql.targets.significance import Outcome
from chaid_sql.targets.tails import Floats

# A node whose own variance is under this share of its squares about the centre is summed again, about its own mean.
_LEAST_VARIANCE_SHARE = 1e-5


class ContinuousTarget(Target[Moments]):
    """A number, tested by F. The measures are weighted sums of powers of its distance from a centre."""

    FIT_NAMES: ClassVar = {"r_squared": "R²", "rmse": "RMSE"}

    @property
    def slices(self) -> int:
        return 1

    @property
    def is_centred(self) -> bool:
        return True

    def row_values(self, columns: TargetColumns, encode: Encoder) -> dict[str, Expr]:
        return columns.weights() | {TARGET: columns.as_double(columns.target)}

    def slice_index(self) -> Expr:
        return number(0)

    def sums(self, centre: Expr) -> list[Expr]:
        distance = binary(exp.Sub, internal_column(TARGET), centre)
        powers = range(0 if self.design.has_weight else 1, 5)
        return [self.design.weighted_sum(*[distance] * power) for power in powers]

    def cells(self, fetched: Floats) -> Cells:
        return fetched if self.design.has_weight else np.insert(fetched, WEIGHT, fetched[CASES], axis=0)

    def totals(self, cells: Cells, centre: float = 0.0) -> Moments:
        totals = totals_of(cells, centre)
        assert isinstance(totals, Moments)
        return totals

    def pooled_totals(self, cells: Cells, centres: Sequence[float]) -> Moments:
        totals = add_totals([self.totals(cells[:, :, part], centre) for part, centre in enumerate(centres)])
        assert isinstance(totals, Moments)
        return totals

    def centre(self, totals: Moments) -> float:
        return totals.mean

    def is_blurred(self, totals: Moments, centre: float) -> bool:
        return totals.squares < _LEAST_VARIANCE_SHARE * totals.sums_about(centre)[2]

    def test(self, cells: Cells) -> Outcome:
        return significance.one_way_f(cells)

    def effect(self, cells: Cells) -> Floats:
        return significance.effect_size(cells)

    def impurity_decrease(self, cells: Cells, method: Method) -> Floats:
        return ratio(significance.sums_of_squares(cells)[0], cells[WEIGHT].sum(axis=(0, 1)))

    def positions(self, cells: Cells) -> Floats:
        return ratio(cells[SUM].sum(axis=0), cells[WEIGHT].sum(axis=0))

    def resample(self, totals: Moments, generator: np.random.Generator, draws: int) -> Cells:
        cases, variance = totals.n, totals.squares / (totals.weight or 1)
        distance = generator.normal(totals.mean - self.overall.mean, math.sqrt(variance / (cases or 1)), draws)
        cells = np.zeros((6, 1, draws))
        cells[:4, 0] = cases * np.array([np.ones(draws), np.ones(draws), distance, variance + distance**2])
        return cells

    def response(self, totals: Moments) -> float:
        return totals.mean if totals.n else math.nan

    def interval(self, totals: Moments) -> tuple[float, float]:
        if totals.n < 2:
            return intervals.UNKNOWN
        return intervals.symmetric(totals.mean, totals.sd**2 / self.effective_base(totals), totals.n - 1)

    def figures(self, totals: Moments) -> dict[str, float]:
        return {"sd": totals.sd}

    def impurity(self, totals: Moments) -> float:
        return totals.squares

    def loss_sums(self, trained: Moments, actual: Moments) -> tuple[float, float]:
        sums = actual.sums_about(trained.mean)
        return sums[2], sums[4]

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
