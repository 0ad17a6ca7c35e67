"""A target that is one sum over another, such as claims per year of exposure."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from sqlglot import Expr

from chaid_sql.model.cells import CASES, WEIGHT, Cells, RatioTotals, Totals
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Method
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.sql.expressions import internal_column
from chaid_sql.targets import intervals, rao_scott
from chaid_sql.targets.base import Encoder, Labeller, Namer, Target, Words
from chaid_sql.targets.columns import TARGET, TargetColumns
from chaid_sql.targets.estimates import RatioSums, between_groups, estimate, estimate_for_test
from chaid_sql.targets.expected import ratio
from chaid_sql.targets.rounding import steady
from chaid_sql.targets.significance import Outcome
from chaid_sql.targets.tails import Floats

_PER = "chaid_per"

# After the cases and the weight come the weighted sums of the denominator x and the numerator y, and of their three
# products. With case weights, the products follow again weighted twice, and then the squared weights.
_X, _Y, _XX, _XY, _YY = range(2, 7)
_PRODUCTS, _TWICE_WEIGHTED, _WEIGHT_SQUARES = slice(4, 7), slice(7, 10), 10


class RatioTarget(Target[RatioTotals]):
    """A ratio of sums. Its test takes the variance from the rows themselves, so overdispersion does not mislead it."""

    FIT_NAMES: ClassVar = {"r_squared": "R²", "rmse": "RMSE"}
    COLUMN_KIND = Kind.CONTINUOUS

    def check(self) -> None:
        if self.variable.kind is not Kind.CONTINUOUS:
            raise InputError(f"per needs a target of numbers to add up, and {self.variable.name!r} has classes.")
        super().check()

    def row_values(self, columns: TargetColumns, encode: Encoder) -> dict[str, Expr]:
        assert columns.per
        values = {TARGET: columns.as_double(columns.target), _PER: columns.as_double(columns.per)}
        return self.design.row_values(columns) | values

    def sums(self, centre: Expr) -> list[Expr]:
        design, x, y = self.design, internal_column(_PER), internal_column(TARGET)
        products = [(x, x), (x, y), (y, y)]
        sums = [design.weighted_sum(*factors) for factors in [(x,), (y,), *products]]
        if not design.has_weight:
            return sums
        return [design.weighted_sum(), *sums, *(design.twice_weighted_sum(*factors) for factors in [*products, ()])]

    def cells(self, fetched: Floats) -> Cells:
        return fetched if self.design.has_weight else np.insert(fetched, WEIGHT, fetched[CASES], axis=0)

    def totals(self, cells: Cells, centre: float = 0.0) -> RatioTotals:
        sums, whole = self.ratio_sums(cells), cells.sum(axis=1)
        found = estimate(sums, self.design)
        xx, xy, yy = whole[_PRODUCTS].tolist()
        errors = float(self._squared_errors(whole, found.values))
        cross = steady(xy - float(found.values) * xx, math.sqrt(xx) * math.sqrt(yy)) if errors else 0.0
        return RatioTotals(
            n=round(whole[CASES]),
            weight=steady(float(whole[WEIGHT])),
            # Gains and losses may cancel, and leave only rounding error.
            numerator=steady(float(whole[_Y]), max(abs(whole[_Y]), math.sqrt(yy) * math.sqrt(whole[WEIGHT]) / 1000)),
            denominator=steady(float(whole[_X])),
            products=(steady(xx), cross, steady(errors)),
            variance=steady(float(found.covariance.variances)),
            df=round(float(self.design.df(cells[CASES]))),
            weight_squares=steady(float(whole[_WEIGHT_SQUARES])) if self.design.has_weight else None,
        )

    def test(self, cells: Cells) -> Outcome:
        return rao_scott.compare_means(estimate_for_test(self.ratio_sums(cells), self.design), self.design)

    def effect(self, cells: Cells) -> Floats:
        groups = cells.sum(axis=1)
        table = groups.sum(axis=1)
        within = self._squared_errors(groups, ratio(groups[_Y], groups[_X])).sum(axis=0)
        whole = self._squared_errors(table, ratio(table[_Y], table[_X]))
        return np.sqrt(ratio(np.maximum(whole - within, 0), whole))

    def impurity_decrease(self, cells: Cells, method: Method) -> Floats:
        return ratio(between_groups(self.positions(cells), cells[_X].sum(axis=0)), cells[WEIGHT].sum(axis=(0, 1)))

    def positions(self, cells: Cells) -> Floats:
        return ratio(cells[_Y].sum(axis=0), cells[_X].sum(axis=0))

    def ratio_sums(self, cells: Cells) -> RatioSums:
        xx, xy, yy = cells[_TWICE_WEIGHTED if self.design.has_weight else _PRODUCTS]
        # This is about the number of rows with a claim. A numerator of either sign has no such events.
        events = ratio(cells[_Y].sum(axis=0) ** 2, cells[_YY].sum(axis=0))
        support = np.where(yy.any(axis=0) & (events < 1 - 1e-9), np.inf, events)
        return RatioSums(cells[CASES], cells[_X], cells[_Y], xx, xy, yy, support)

    def tallies(self, cells: Cells) -> Floats:
        # Cases that have no denominator between them give no ratio.
        tallies: Floats = super().tallies(cells) * cells[_X].any(axis=0)
        return tallies

    def resample(self, totals: RatioTotals, generator: np.random.Generator, draws: int) -> Cells:
        cells = np.zeros((_YY + 1, 1, draws))
        if totals.has_estimate:
            ratios = generator.normal(totals.ratio, math.sqrt(totals.variance), draws)
            base = totals.denominator
            xx = base**2 / totals.n
            cells[: _XX + 1, 0] = np.broadcast_arrays(totals.n, totals.n, base, ratios * base, xx)
            cells[_XY:, 0] = ratios * xx, ratios**2 * xx + totals.variance * base**2
        return cells

    def response(self, totals: RatioTotals) -> float:
        return totals.ratio

    def interval(self, totals: RatioTotals) -> tuple[float, float]:
        return intervals.symmetric(totals.ratio, totals.variance, totals.df)

    def weight_squares(self, totals: RatioTotals) -> float | None:
        return totals.weight_squares

    def figures(self, totals: RatioTotals) -> dict[str, float]:
        return {"numerator": totals.numerator, "denominator": totals.denominator}

    def base(self, totals: RatioTotals) -> float:
        return totals.denominator

    def gain(self, totals: RatioTotals) -> float:
        return totals.numerator

    def impurity(self, totals: RatioTotals) -> float:
        return -totals.denominator * (totals.ratio - self.overall.ratio) ** 2 if totals.has_estimate else 0.0

    def loss_sums(self, trained: RatioTotals, actual: RatioTotals) -> tuple[float, float]:
        return actual.squared_error(trained.ratio), math.nan

    def squared_error(self, totals: RatioTotals, response: float) -> float:
        return totals.squared_error(response)

    def fit(self, leaves: Sequence[tuple[RatioTotals, RatioTotals]]) -> dict[str, float]:
        """Return the share of the squared error of one ratio for all that the leaves' ratios remove."""
        cases = [actual for _, actual in leaves]
        overall = sum(each.numerator for each in cases) / (sum(each.denominator for each in cases) or math.inf)
        error = math.fsum(actual.squared_error(trained.ratio) for trained, actual in leaves)
        spread = math.fsum(each.squared_error(overall) for each in cases)
        weight = sum(each.weight for each in cases)
        return {"r_squared": 1 - error / spread if spread else math.nan, "rmse": math.sqrt(error / weight)}

    def is_sound(self, totals: Totals) -> bool:
        return isinstance(totals, RatioTotals) and totals.is_sound

    @property
    def words(self) -> Words:
        return Words("ratio", "ratio", "mean squared error", "eta", "variance")

    def response_name(self, name: Namer, label: Labeller) -> str:
        return f"{name(self.variable)} per {name(self._per)}"

    def gain_name(self, name: Namer, label: Labeller) -> str:
        return f"the total {name(self.variable)}"

    @property
    def description(self) -> str:
        return "a ratio"

    @property
    def _per(self) -> Variable:
        column = self.settings.per or ""
        return Variable(column, ValueType.FLOAT, label=self.settings.labels.get(column))

    @staticmethod
    def _squared_errors(sums: Floats, ratios: Floats) -> Floats:
        """Return the weighted sums of (y - ratio * x)², for cells whose slices have been added up."""
        xx, xy, yy = sums[_PRODUCTS]
        return RatioSums(sums[CASES], sums[_X], sums[_Y], xx, xy, yy, sums[CASES]).residuals(ratios)[1]
