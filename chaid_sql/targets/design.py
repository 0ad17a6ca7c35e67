"""How the cases were sampled and weighted, which decides the sums that a test needs."""

from dataclasses import dataclass

from sqlglot import Expr, exp

from chaid_sql.sql.expressions import Type, cast, internal_column, times
from chaid_sql.targets.columns import FREQUENCY, WEIGHT


@dataclass(frozen=True)
class Design:
    """The sampling design of some cases. The default is a plain sample, in which each row is one case."""

    has_frequency: bool = False
    has_weight: bool = False

    def count(self) -> Expr:
        """Return the aggregate that counts cases."""
        if self.has_frequency:
            return cast(exp.Sum(this=internal_column(FREQUENCY)), Type.BIGINT)
        return exp.Count(this=exp.Star())

    def weighted_sum(self, *factors: Expr) -> Expr:
        """Return the aggregate that sums a product over the cases, each by its weight."""
        terms = [internal_column(WEIGHT)] if self.has_weight else []
        if self.has_frequency:
            terms.append(internal_column(FREQUENCY))
        product, *others = [*terms, *(factor.copy() for factor in factors)]
        for factor in others:
            product = times(product, factor)
        return exp.Sum(this=product)
