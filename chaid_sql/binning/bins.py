"""The rule that puts ranks into bins."""

from dataclasses import dataclass

from sqlglot import Expr, exp

from chaid_sql.sql.expressions import binary, case, internal_column, number, times
from chaid_sql.sql.templates import template

# The shares at each end, in thousandths, that become bins of their own when the target is rare.
_TAILS = (1, 5, 20)
_LEAST_TAIL_CASES = 50
# A target is rare if its commonest value holds more than this share of the cases.
_RARE = 0.9


@dataclass(frozen=True)
class BinRule:
    """SPSS's bins of equal counts, perhaps with a bin for each very common value, and with bins for the ``tails``."""

    isolates_common: bool
    tails: tuple[int, ...] = ()

    def with_tails_for(self, commonest: float, cases: int) -> "BinRule":
        """Add the tails that are large enough, if the target's commonest value holds so large a share."""
        if not (self.isolates_common and commonest > _RARE):
            return self
        return BinRule(True, tuple(tail for tail in _TAILS if tail * cases >= 1000 * _LEAST_TAIL_CASES))

    def bin_number(self, twice_the_rank: Expr) -> Expr:
        """Return the bin of a mid-rank, which is given doubled so that it is whole."""
        cuts = [*self.tails, *(1000 - tail for tail in reversed(self.tails))]
        below = [
            binary(exp.LTE, times(twice_the_rank.copy(), 500), times(internal_column("chaid_rest"), cut))
            for cut in cuts
        ]
        tail = case(((test, number(position)) for position, test in enumerate(below)), number(len(cuts)))
        return template("bin_number", twice_the_rank=twice_the_rank, tail=tail)
