"""Colours that stay apart for colour-blind readers. None carries a meaning that text or position does not."""

from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.targets.registry import target_of

INK, MUTED, LINE, TRACK, WASH, PAPER = "#1b2733", "#566575", "#aab6c2", "#dde3e9", "#f1f4f7", "#ffffff"
HIGH, LOW, WARNING, WARNING_WASH = "#0072b2", "#e69f00", "#9a3d00", "#fdeede"

# Okabe and Ito's palette, without its black.
DISTINCT = (HIGH, LOW, "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
# Ordered classes run from light to dark.
_RAMP = ((240, 205, 90), (110, 185, 150), (30, 125, 175), (25, 45, 100))


class Tone(NamedTuple):
    fill: str
    ink: str


_RAISED_TONE, _PLAIN_TONE, _LOW_TONE = Tone("#d6eaf7", "#004a75"), Tone(WASH, INK), Tone("#fcebc8", "#6e4500")
# By the least lift that earns each.
_TONES = {1.5: Tone(HIGH, PAPER), 1.1: _RAISED_TONE}


def lift_tone(lift: float) -> Tone:
    return _LOW_TONE if lift < 0.9 else next((tone for least, tone in _TONES.items() if lift >= least), _PLAIN_TONE)


def node_tone(tree: TreeModel, node: Node) -> Tone:
    """Colour a node by its lift or, in a comparison, by the sign of a difference that is clearly not zero."""
    target = target_of(tree)
    if target.comparison(node.totals) is None:
        return lift_tone(target.lift(node.totals))
    low, high = target.interval(node.totals)
    return _RAISED_TONE if low > 0 else _LOW_TONE if high < 0 else _PLAIN_TONE


def class_colours(tree: TreeModel) -> dict[int, str]:
    """Colour each class, in the order in which it is drawn. Of two, the focus comes first and the other recedes."""
    count = len(target_of(tree).classes)
    if count == 2 and isinstance(tree.focus, int):
        return {tree.focus: HIGH, 1 - tree.focus: TRACK}
    if tree.target.is_ordered:
        return {code: _on_ramp(code / max(count - 1, 1)) for code in range(count)}
    return dict(enumerate(islice(cycle(DISTINCT), count)))


def _on_ramp(position: float) -> str:
    """Return the colour at a position from 0, the lightest, to 1."""
    stops = np.linspace(0, 1, len(_RAMP))
    red, green, blue = (round(np.interp(position, stops, channel)) for channel in zip(*_RAMP, strict=True))
    return f"#{red:02x}{green:02x}{blue:02x}"
