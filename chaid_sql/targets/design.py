"""How the cases were sampled and weighted: the sums that a test needs, and the variance that follows from them."""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
from sqlglot import Expr, exp

from chaid_sql.sql.expressions import Type, cast, internal_column, number, plus, times
from chaid_sql.targets.columns import FREQUENCY, WEIGHT, TargetColumns, count_of_cases
from chaid_sql.targets.expected import ratio
from chaid_sql.targets.tails import Floats
from chaid_sql.targets.units import UNIT, Slots, unit_hash

# A cluster that holds more than this share of a group dominates it.
_DOMINANT_SHARE = 0.25
# A group that is all one cluster has no residual to scale.
_MOST_LEVERAGE = 0.99


class Covariance(NamedTuple):
    """The covariance of some totals: ``diag(own) + sign * sum(outer(v, v) for v in shared)``."""

    own: Floats
    shared: Floats
    sign: int

    @property
    def variances(self) -> Floats:
        variances: Floats = np.maximum(self.own + self.sign * (self.shared**2).sum(axis=0), 0)
        return variances


@dataclass(frozen=True)
class Design:
    """The sampling design of some cases. The default is a plain sample, in which each row is one case.

    ``is_complex`` says that tests must allow for the design. ``cases`` is the sample's size, if it has case weights.
    Weights are rounded to multiples of ``weight_step``, so that their sums are exact in any order.
    """

    has_frequency: bool = False
    has_weight: bool = False
    is_complex: bool = False
    cases: int = 0
    weight_step: float | None = None
    units: Slots | None = None

    @property
    def slots(self) -> int:
        """The number of slots that the cells are cut into."""
        return len(self.units.strata) if self.units else 1

    @property
    def has_clusters(self) -> bool:
        return self.units is not None and self.units.are_clusters

    def row_values(self, columns: TargetColumns) -> dict[str, Expr]:
        """Return a source row's frequency, weight and unit, as far as it has them."""
        values = columns.frequencies()
        if columns.weight:
            values[WEIGHT] = weight = columns.as_double(columns.weight)
            if self.weight_step:
                steps = exp.Floor(this=plus(times(weight, 1 / self.weight_step), 0.5))
                values[WEIGHT] = times(cast(steps, Type.DOUBLE), self.weight_step)
        if self.units:
            values[UNIT] = unit_hash(columns)
        return values

    def slot_index(self) -> Expr:
        """Return a row's slot, from its row values."""
        return self.units.index() if self.units else number(0)

    def count(self) -> Expr:
        """Return the aggregate that counts cases."""
        return count_of_cases(has_frequency=self.has_frequency)

    def weighted_sum(self, *factors: Expr) -> Expr:
        """Return the aggregate that sums a product over the cases, each by its weight."""
        names = [name for name, is_there in ((WEIGHT, self.has_weight), (FREQUENCY, self.has_frequency)) if is_there]
        return exp.Sum(this=reduce(times, [*map(internal_column, names), *(factor.copy() for factor in factors)]))

    def twice_weighted_sum(self, *factors: Expr) -> Expr:
        """Return the aggregate that sums a product over the cases, each by the square of its weight."""
        return self.weighted_sum(internal_column(WEIGHT), *factors)

    def covariance(self, totals: Floats, squares: Floats) -> Covariance:
        """Return the covariance of weighted totals of residuals, by linearisation.

        ``totals`` are the residuals' weighted sums, and ``squares`` the sums of their squares, with the slot as the
        first axis. Draws are taken to be with replacement. A stratum with one draw is centred on zero.
        """
        if not self.units:
            correction = self.cases / (self.cases - 1) if self.cases > 1 else 1.0
            return Covariance(squares[0] * correction, totals[:0], 1)
        if self.has_clusters:
            return Covariance(np.zeros(totals.shape[1:]), self._centred(totals), 1)
        sizes = np.reshape(self.units.sizes, (-1,) + (1,) * (totals.ndim - 1))
        spare = np.maximum(sizes - 1, 1)
        return Covariance((squares * sizes / spare).sum(axis=0), totals * (sizes > 1) / np.sqrt(spare), -1)

    def leverage_factors(self, bases: Floats) -> Floats | float:
        """Return the jackknife's factors for a group's residuals, from its bases, whose first axis is the slot.

        A large cluster pulls the group's estimate toward itself, and so hides its own residual. Where each cluster has
        its own slot and none dominates, the factors are 1, as in R's survey package.
        """
        if not (self.units and self.units.are_clusters):
            return 1.0
        shares = np.minimum(ratio(bases, bases.sum(axis=0)), _MOST_LEVERAGE)
        factors: Floats = (1 - 1 / self.slots) / (1 - shares)
        if self.units.hold_several_clusters:
            return factors
        return np.where(shares.max(axis=0) > max(_DOMINANT_SHARE, 2 / self.slots), factors, 1.0)

    def draws(self, cases: Floats) -> Floats:
        """Count the independent draws behind cases whose first axis is the slot."""
        draws: Floats = (cases > 0).sum(axis=0, dtype=float) if self.has_clusters else cases.sum(axis=0)
        return draws

    def df(self, cases: Floats) -> Floats:
        """Return the draws less the strata that hold them, for cases whose first axis is the slot."""
        by_stratum = self._by_stratum(cases) if self.has_clusters else cases
        df: Floats = self.draws(cases) - (by_stratum > 0).sum(axis=0)
        return df

    def _by_stratum(self, by_slot: Floats) -> Floats:
        """Add up the slots of each stratum, which lie side by side."""
        assert self.units
        if len(self.units.sizes) == 1:
            whole: Floats = by_slot.sum(axis=0, keepdims=True)
            return whole
        return np.add.reduceat(by_slot, np.cumsum([0, *self.units.sizes[:-1]]), axis=0)

    def _centred(self, totals: Floats) -> Floats:
        """Centre the slots' totals within their strata, and scale them for the df lost."""
        assert self.units
        sizes = np.reshape(self.units.sizes, (-1,) + (1,) * (totals.ndim - 1))
        means, scales = self._by_stratum(totals) * (sizes > 1) / sizes, np.sqrt(sizes / np.maximum(sizes - 1, 1))
        if len(sizes) > 1:
            means, scales = (np.repeat(each, self.units.sizes, axis=0) for each in (means, scales))
        centred: Floats = (totals - means) * scales
        return centred
