"""Colours that stay apart for colour-blind readers. None carries a meaning that text or position does not."""

from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from chaid_sql.model.tree import TreeModel
from chaid_sql.model.variables import Kind

INK, MUTED, LINE, TRACK, WASH, PAPER = "#1b2733", "#566575", "#aab6c2", "#dde3e9", "#f1f4f7", "#ffffff"
HIGH, LOW, WARNING, WARNING_WASH = "#0072b2", "#e69f00", "#9a3d00", "#fdeede"

# Okabe and Ito's palette, without its black.
DISTINCT = (HIGH, LOW, "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
# Ordered classes run from light to dark.
_RAMP = ((240, 205, 90), (110, 185, 150), (30, 125, 175), (25, 45, 100))


class Tone(NamedTuple):
    fill: str
    ink: str


# By the least lift that earns each.
_TONES = {1.5: Tone(HIGH, PAPER), 1.1: Tone("#d6eaf7", "#004a75"), 0.9: Tone(WASH, INK)}
_LOW_TONE = Tone("#fcebc8", "#6e4500")


def lift_tone(lift: float) -> Tone:
    return _LOW_TONE if lift < 0.9 else next((tone for least, tone in _TONES.items() if lift >= least), _TONES[0.9])


def class_colours(tree: TreeModel) -> dict[int, str]:
    """Colour each class, in the order in which it is drawn. Of two, the focus comes first and the other recedes."""
    count = len(tree.target.values)
    if count == 2:
        return {tree.focus: HIGH, 1 - tree.focus: TRACK}
    if tree.target.kind is Kind.ORDINAL:
        steps = np.linspace(0, len(_RAMP) - 1, count)
        channels = [np.interp(steps, range(len(_RAMP)), each).round().astype(int) for each in zip(*_RAMP, strict=True)]
        return dict(enumerate(map("#{:02x}{:02x}{:02x}".format, *channels)))
    return dict(enumerate(islice(cycle(DISTINCT), count)))
