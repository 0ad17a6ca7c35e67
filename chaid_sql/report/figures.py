"""Numbers as people read them. A figure that is not known is a dash."""

import math
from functools import cached_property

from chaid_sql.model.cells import Totals
from chaid_sql.model.tree import TreeModel
from chaid_sql.report.scale import UNKNOWN, Scale
from chaid_sql.targets.base import Comparison
from chaid_sql.targets.registry import target_of


def figure(value: float | None, pattern: str) -> str:
    """Format a number by a pattern such as ``"{:.3f}"``."""
    return UNKNOWN if value is None or math.isnan(value) else pattern.format(value)


def amount(value: float | None, digits: int = 4) -> str:
    """Show that many digits of a number, and every digit of a large one."""
    is_large = 10 ** (digits - 1) <= abs(value or 0) < 1e15
    return figure(value, "{:,.0f}" if is_large else f"{{:.{digits}g}}")


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else figure(share, "{:.1%}")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def lift_text(lift: float) -> str:
    if 0.0005 <= lift < 0.0095:
        return f"{lift:.3f}"
    if abs(lift) < 100:
        return f"{lift:.2f}"
    return figure(lift, "{:,.0f}" if abs(lift) < 1e5 else "{:.0e}")


def fit_text(name: str, value: float | None) -> str:
    """Show a figure of fit. Most run up to 1, but an error is in the target's own units."""
    return amount(value) if name == "rmse" else figure(value, "{:.3f}")


def p_text(log_p: float) -> str:
    """Show a p-value from its natural logarithm, however small it is."""
    if log_p > math.log(1e-3):
        return f"{math.exp(min(log_p, 0)):.2g}"
    if math.isinf(log_p):
        return "0"
    exponent, fraction = divmod(log_p / math.log(10), 1)
    mantissa = round(10**fraction, 1)
    return f"1.0e{exponent + 1:.0f}" if mantissa == 10 else f"{mantissa}e{exponent:.0f}"


class Figures:
    """The figures of one tree's nodes, as text."""

    def __init__(self, tree: TreeModel) -> None:
        self.tree, self.target = tree, target_of(tree)
        self.is_comparison = self.target.comparison(tree.root.totals) is not None
        responses = [self.target.response(node.totals) for node in tree.nodes]
        siblings = [[responses[child] for child in node.children] for node in tree.nodes]
        self.scale = Scale(responses, siblings, is_share=self.target.words.is_share, is_change=self.is_comparison)

    def response(self, totals: Totals) -> str:
        return self.scale.text(self.target.response(totals))

    def brief(self, response: float) -> str:
        """Show a response for a narrow column, whose heading says if it is in points."""
        return self.scale.number(response) if self.is_comparison else self.scale.text(response)

    def interval(self, totals: Totals) -> str:
        return self.scale.span(*self.target.interval(totals))

    def lift(self, totals: Totals) -> str:
        return lift_text(self.target.lift(totals))

    def comparison(self, totals: Totals) -> Comparison:
        """Return the two groups of a tree that compares them."""
        comparison = self.target.comparison(totals)
        assert comparison
        return comparison

    @cached_property
    def group_scale(self) -> Scale:
        """The scale of the two groups that a tree compares."""
        return self.scale.of_levels()

    @cached_property
    def has_clear_change(self) -> bool:
        """Whether a comparison's overall difference is far enough from zero for a share of it to mean anything."""
        low, high = self.target.interval(self.tree.root.totals)
        return low > 0 or high < 0

    def part_of_change(self, part: float) -> str:
        """Show a part of the overall difference: as a share of it, if that means anything, or else in its own units."""
        if not self.has_clear_change:
            return self.scale.text(part)
        return figure(round(part / self.target.response(self.tree.root.totals), 2) + 0.0, "{:.0%}")


def figures_of(tree: TreeModel) -> Figures:
    """Return a tree's figures, which are worked out once and kept beside its own cached properties."""
    cache = vars(tree)
    if "_figures" not in cache:
        cache["_figures"] = Figures(tree)
    figures: Figures = cache["_figures"]
    return figures
