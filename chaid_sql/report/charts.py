"""The gains, lift and Qini charts: their curves in the units of the data, and where each point is drawn."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from chaid_sql.analysis.gains import gains_by_node, gains_by_percentile
from chaid_sql.analysis.wording import label, name_of
from chaid_sql.model.tree import TreeModel
from chaid_sql.report.captions import compared_groups, measured
from chaid_sql.report.figures import amount, figures_of
from chaid_sql.report.samples import samples
from chaid_sql.report.typeset import width_of
from chaid_sql.targets.registry import target_of

PLOT_WIDTH, PLOT_HEIGHT = 440, 240
# The largest font that a chart's labels take, which is in print.
_LABEL_SIZE = 13
_LABEL_GAP = 3

# Points of (share of the cases taken, value).
Curve = list[tuple[float, float]]


class Mark(NamedTuple):
    """A point of a curve whose value is written beside it."""

    share: float
    value: float
    text: str


@dataclass(frozen=True)
class Chart:
    """Curves by name: "random", "training" and any "test". ``marks`` give the values of the last at some deciles."""

    title: str
    meaning: str
    curves: dict[str, Curve]
    ticks: list[tuple[float, str]]
    marks: list[Mark]

    @property
    def margin(self) -> int:
        """The pixels that the ticks' labels need."""
        return max(52, 14 + round(max(width_of(text, _LABEL_SIZE) for _, text in self.ticks)))

    @property
    def is_rising(self) -> bool:
        """Whether the marked curve climbs, so that there is room for its values on the left."""
        return bool(self.marks) and self.marks[0].value < self.marks[-1].value

    def across(self, share: float) -> float:
        """Return a point's pixels from the left of the plot."""
        return round(share * PLOT_WIDTH, 1)

    def down(self, value: float) -> float:
        """Return a point's pixels from the top of the plot."""
        (lowest, _), (highest, _) = self.ticks[0], self.ticks[-1]
        return round(PLOT_HEIGHT * (highest - value) / (highest - lowest), 1)


def has_gains(tree: TreeModel) -> bool:
    """Whether a share of the total means anything. It does not if some segment's response is below zero."""
    target = target_of(tree)
    return target.has_lift and not any(target.response(leaf.totals) < 0 for leaf in tree.leaves)


def charts(tree: TreeModel) -> list[Chart]:
    """Chart each sample against what picking cases at random would give."""
    figures, target = figures_of(tree), target_of(tree)
    if has_gains(tree):
        gains = {"random": [(0.0, 0.0), (1.0, 1.0)], **_by_segment(tree, "gain_share")}
        lifts = {"random": [(0.0, 1.0), (1.0, 1.0)], **_by_percent(tree, "index")}
        return [
            _chart("Gains", f"Share reached of {target.gain_name(name_of, label)}", gains, "{:.0%}".format),
            _chart("Lift", "How many times better than picking at random", lifts, lambda lift: f"{round(lift, 2):g}×"),
        ]
    overall = target.response(tree.root.test or tree.root.totals)
    responses = {"random": [(0.0, overall), (1.0, overall)], **_by_percent(tree, "response")}
    if not figures.is_comparison:
        return [
            _chart("Cumulative response", f"The {measured(tree)} in the cases taken", responses, figures.scale.text)
        ]
    baseline, other = compared_groups(tree)
    added = f"What {other} adds over {baseline} in the cases taken"
    if tree.root.test:
        added += ", with training scaled to the size of the test"
    return [
        _chart("Qini curve", added, _qini_curves(tree), lambda gain: amount(gain, digits=3)),
        _chart("Difference", f"In the cases taken, {other} minus {baseline}", responses, figures.scale.text),
    ]


def _by_segment(tree: TreeModel, measure: str) -> dict[str, Curve]:
    """Return each sample's running total of a measure, which is a straight line within a segment."""
    curves = {}
    for name, totals in samples(tree).items():
        rows = gains_by_node(tree, totals)
        curves[name] = [(0.0, 0.0), *((row["cumulative_share"], row[f"cumulative_{measure}"]) for row in rows)]
    return curves


def _by_percent(tree: TreeModel, measure: str) -> dict[str, Curve]:
    return {
        name: [(row["percentile"] / 100, row[measure]) for row in gains_by_percentile(tree, totals, 1)]
        for name, totals in samples(tree).items()
    }


def _qini_curves(tree: TreeModel) -> dict[str, Curve]:
    """Return each sample's running gain, scaled to the size of the last sample so that they can be compared."""
    weights = {name: totals[0].weight for name, totals in samples(tree).items()}
    last = list(weights)[-1]
    curves = {
        name: [(share, gain * weights[last] / weights[name]) for share, gain in curve]
        for name, curve in _by_segment(tree, "gain").items()
    }
    return {"random": [(0.0, 0.0), curves[last][-1]], **curves}


def _chart(title: str, meaning: str, curves: dict[str, Curve], text: Callable[[float], str]) -> Chart:
    curves = {name: [(x, y) for x, y in curve if math.isfinite(y)] for name, curve in curves.items()}
    ticks = _round_ticks([y for curve in curves.values() for _, y in curve] or [0.0])
    marks = _marks(list(curves.values())[-1], text)
    return Chart(title, meaning, curves, [(tick, text(tick)) for tick in ticks], marks)


def _marks(curve: Curve, text: Callable[[float], str]) -> list[Mark]:
    """Mark every decile, or as many as have room for their values."""
    if not curve:
        return []
    shares, values = zip(*curve, strict=True)
    deciles = [tenth / 10 for tenth in range(1, 10)]
    reached = np.interp(deciles, shares, values).tolist()
    marks = [Mark(share, value, text(value)) for share, value in zip(deciles, reached, strict=True)]
    widest = max(width_of(mark.text, _LABEL_SIZE) for mark in marks)
    step = math.ceil((widest + _LABEL_GAP) / (PLOT_WIDTH / 10))
    # A level stretch needs its value only once.
    return [next(alike) for _, alike in groupby(marks[step - 1 :: step], key=lambda mark: mark.text)]


def _round_ticks(values: list[float]) -> list[float]:
    """Return at most seven round numbers, evenly spaced, that span the values."""
    low, high = min(values), max(values)
    if math.isclose(low, high):
        low, high = low - (abs(low) or 1), high + (abs(high) or 1)
    magnitude = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(each * magnitude for each in (1, 2, 5, 10) if 5.001 * each * magnitude >= high - low)
    return [step * count for count in range(math.floor(low / step + 1e-6), math.ceil(high / step - 1e-6) + 1)]
