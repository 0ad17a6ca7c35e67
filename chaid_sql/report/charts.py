"""The gains and lift charts, as points on a plot."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from chaid_sql.analysis.gains import gains_by_node, gains_by_percentile
from chaid_sql.analysis.risk import ByNode
from chaid_sql.analysis.wording import printable, response_name, response_text
from chaid_sql.model.tree import TreeModel
from chaid_sql.report.typeset import width_of

PLOT_WIDTH, PLOT_HEIGHT = 440, 240

Curve = list[tuple[float, float]]


@dataclass(frozen=True)
class Chart:
    """``curves`` holds each line's points in pixels, by name. ``margin`` is the room that the ticks' labels need."""

    title: str
    meaning: str
    curves: dict[str, str]
    ticks: list[tuple[float, str]]
    margin: int


def has_gains(tree: TreeModel) -> bool:
    """Whether a share of the total means anything. It does not for a target with means below zero."""
    lowest = min(tree.response(tree.estimate(leaf)) for leaf in tree.leaves)
    return lowest >= 0 and tree.response(tree.root.totals) > 0


def total_name(tree: TreeModel) -> str:
    """Name what gains are a share of."""
    return f"the total {printable(tree.target.name)}" if tree.is_regression else f"the cases with {response_name(tree)}"


def charts(tree: TreeModel, samples: dict[str, ByNode]) -> list[Chart]:
    """Chart each sample against what picking cases at random would give."""
    by_percentile = {name: gains_by_percentile(tree, totals, 1) for name, totals in samples.items()}

    def cumulative(measure: str, level: float) -> dict[str, Curve]:
        curves = {name: [(r["percentile"] / 100, r[measure]) for r in rows] for name, rows in by_percentile.items()}
        return {"random": [(0, level), (1, level)], **curves}

    if not has_gains(tree):
        curves = cumulative("response", tree.response(tree.root.totals))
        meaning = f"{response_name(tree)} among the cases taken"
        return [_chart("Cumulative response", meaning, curves, lambda value: response_text(tree, value))]
    gains: dict[str, Curve] = {"random": [(0, 0), (1, 1)]}
    for name, totals in samples.items():
        rows = gains_by_node(tree, totals)
        gains[name] = [(0, 0), *((row["cumulative_share"], row["cumulative_gain_share"]) for row in rows)]
    return [
        _chart("Gains", f"Share reached of {total_name(tree)}", gains, "{:.0%}".format),
        _chart("Lift", "How many times better than picking at random", cumulative("index", 1), "{:g}×".format),
    ]


def _chart(title: str, meaning: str, curves: dict[str, Curve], tick_text: Callable[[float], str]) -> Chart:
    curves = {name: [(x, y) for x, y in curve if math.isfinite(y)] for name, curve in curves.items()}
    ticks = _round_ticks([y for curve in curves.values() for _, y in curve])

    def down(value: float) -> float:
        return round(PLOT_HEIGHT * (ticks[-1] - value) / (ticks[-1] - ticks[0]), 1)

    points = {name: " ".join(f"{x * PLOT_WIDTH:.1f},{down(y)}" for x, y in curve) for name, curve in curves.items()}
    labels = [(down(tick), tick_text(tick)) for tick in ticks]
    widest = max(width_of(text, 13) for _, text in labels)
    return Chart(title, meaning, points, labels, max(52, 14 + round(widest)))


def _round_ticks(values: list[float]) -> list[float]:
    """Return at most seven round numbers, evenly spaced, that span the values."""
    low, high = min(values), max(values)
    if math.isclose(low, high):
        low, high = low - (abs(low) or 1), high + (abs(high) or 1)
    magnitude = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(each * magnitude for each in (1, 2, 5, 10) if 5.001 * each * magnitude >= high - low)
    return [step * count for count in range(math.floor(low / step + 1e-6), math.ceil(high / step - 1e-6) + 1)]
