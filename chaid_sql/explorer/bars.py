"""The small charts that set groups of a node's cases against the node as a whole."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from chaid_sql.model.cells import Totals
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.report.colours import HIGH, LOW
from chaid_sql.targets.registry import target_of

# The share of a chart's width that is dealt out equally, so that a small group still shows.
_EQUAL_SHARE = 0.2


class Bar(NamedTuple):
    """A bar from the node's response to a group's. ``start`` and ``length`` are shares of the whole axis."""

    start: float
    length: float
    colour: str


class Column(NamedTuple):
    """An upright bar that is as wide as its group is large. ``left`` and ``width`` are shares of the chart."""

    left: float
    width: float
    bar: Bar


class Axis:
    """One axis for many charts at a node, so that a longer bar is always a larger difference."""

    def __init__(self, tree: TreeModel, node: Node, groups: Iterable[Totals]) -> None:
        self._target = target_of(tree)
        self._own = self._target.response(node.totals)
        known = [value for value in (self._own, *map(self._target.response, groups)) if math.isfinite(value)]
        self._lowest, self._highest = min(known, default=0.0), max(known, default=0.0)

    @property
    def origin(self) -> float:
        """Where the node's own response lies."""
        return self._position(self._own)

    def bar(self, totals: Totals) -> Bar:
        response = self._target.response(totals)
        end = self._position(response) if math.isfinite(response) else self.origin
        return Bar(min(end, self.origin), abs(end - self.origin), HIGH if response > self._own else LOW)

    def columns(self, groups: Sequence[Totals]) -> list[Column]:
        whole = sum(totals.weight for totals in groups) or 1.0
        columns, left = [], 0.0
        for totals in groups:
            width = _EQUAL_SHARE / len(groups) + (1 - _EQUAL_SHARE) * totals.weight / whole
            columns.append(Column(left, width, self.bar(totals)))
            left += width
        return columns

    def _position(self, response: float) -> float:
        span = self._highest - self._lowest
        return (response - self._lowest) / span if span and math.isfinite(response) else 0.5
