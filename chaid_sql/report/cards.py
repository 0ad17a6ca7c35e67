"""Draw one node as a card: its branch, its figures, a small chart, and the split that follows."""

import math
from functools import partial
from itertools import product

from chaid_sql.analysis.importance import likely_leaks
from chaid_sql.analysis.wording import printable
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.report import captions
from chaid_sql.report.colours import (
    DISTINCT,
    HIGH,
    INK,
    LOW,
    MUTED,
    TRACK,
    WARNING,
    WARNING_WASH,
    WASH,
    class_colours,
    lift_tone,
)
from chaid_sql.report.shapes import Sketch
from chaid_sql.report.typeset import shortened, width_of, wrapped

WIDTH = 212
_LEFT = 11
_INNER = WIDTH - 2 * _LEFT
_TITLE, _SMALL = 12, 11
_TITLE_LINES = 3
_PILL = 58
_COLUMNS_HEIGHT = 22


def has_columns(tree: TreeModel) -> bool:
    """Whether there are too many classes to tell by colour, so that each gets a column in a fixed place."""
    return len(tree.target.values) > len(DISTINCT) and not tree.is_regression


class Cards:
    """Draws a tree's nodes, all on one scale."""

    def __init__(self, tree: TreeModel) -> None:
        self.tree = tree
        self._drawn: dict[int, Sketch] = {}
        self.colours = class_colours(tree)
        self.leaks = {leak.column for leak in likely_leaks(tree)}
        responses = [tree.response(node.totals) for node in tree.nodes if node.n]
        self.overall, self.lowest, self.highest = responses[0], min(responses), max(responses)

    def draw(self, node: Node) -> Sketch:
        """Return a node's card, which is drawn only once."""
        if node.id not in self._drawn:
            self._drawn[node.id] = self._card(node)
        return self._drawn[node.id]

    def _card(self, node: Node) -> Sketch:
        tree, card = self.tree, Sketch(height=4)
        if node.name:
            card.write(_LEFT, shortened(printable(node.name), _TITLE, _INNER), _TITLE, HIGH, down=15, bold=True)
        for line in self._title(node):
            card.write(_LEFT, line, _TITLE, down=15, bold=not node.name)
        self._headline(card, node)
        card.height += 6
        (self._mean if tree.is_regression else self._columns if has_columns(tree) else self._stack)(card, node)
        number = f"#{node.id}"
        card.write(_LEFT, captions.size(tree, node), _SMALL, MUTED, down=15, room=_INNER - width_of(number, _SMALL) - 4)
        card.write(WIDTH - _LEFT, number, _SMALL, MUTED, anchor="end")
        for remark in captions.remarks(tree, node):
            card.write(_LEFT, remark, _SMALL, MUTED, down=14, room=_INNER)
        card.height += 8
        if node.split:
            self._footer(card, node, is_leak=node.split.column in self.leaks)
        return card

    def _title(self, node: Node) -> list[str]:
        """List as many of the branch's categories as fit, and shorten them only if not even one does."""
        for trim, most in product((None, partial(shortened, size=_TITLE, width=_INNER - 44)), (12, 8, 6, 4, 3, 2)):
            text = captions.branch(self.tree, node, most, trim)
            if len(lines := wrapped(text, _TITLE, _INNER, _TITLE_LINES + 1)) <= _TITLE_LINES:
                return lines
        return wrapped(text, _TITLE, _INNER, _TITLE_LINES)

    def _headline(self, card: Sketch, node: Node) -> None:
        card.write(_LEFT, captions.response(self.tree, node.totals), 18, down=21, bold=True, room=_INNER - _PILL - 4)
        if not math.isnan(lift := self.tree.lift(node)):
            tone, left = lift_tone(lift), WIDTH - _LEFT - _PILL
            card.box(left, card.height - 15, _PILL, 17, tone.fill, 8.5)
            text = f"lift {captions.lift_text(lift)}"
            card.write(left + _PILL / 2, text, 10.5, tone.ink, down=-3, bold=True, anchor="middle", room=_PILL - 6)
            card.height += 3

    def _stack(self, card: Sketch, node: Node) -> None:
        """Lay the classes' shares end to end."""
        card.box(_LEFT, card.height, _INNER, 7, WASH)
        shares, left = self.tree.probabilities(node), float(_LEFT)
        for code, colour in self.colours.items() if node.n else ():
            if width := shares[code] * _INNER:
                card.box(left, card.height, width, 7, colour)
            left += width
        if len(self.colours) == 2:
            card.box(_LEFT + self.overall * _INNER - 0.6, card.height - 2, 1.2, 11, INK)
        card.height += 7

    def _columns(self, card: Sketch, node: Node) -> None:
        """Stand the classes side by side, with the node's commonest at full height."""
        card.height += _COLUMNS_HEIGHT
        card.box(_LEFT, card.height, _INNER, 1, TRACK)
        shares, step = self.tree.probabilities(node), _INNER / len(self.colours)
        scale = _COLUMNS_HEIGHT / max(shares)
        for code, colour in self.colours.items() if node.n else ():
            if (height := shares[code] * scale) >= 0.1:
                card.box(_LEFT + code * step, card.height - height, step * 0.82, height, colour)

    def _mean(self, card: Sketch, node: Node) -> None:
        """Draw a bar from the overall mean to the node's, on a track from the lowest mean to the highest."""

        def across(mean: float) -> float:
            span = self.highest - self.lowest
            return _LEFT + _INNER * ((mean - self.lowest) / span if span else 0.5)

        overall, own = across(self.overall), across(self.tree.predicted_mean(node))
        card.box(_LEFT, card.height, _INNER, 7, WASH)
        if node.n:
            card.box(min(own, overall), card.height, abs(own - overall), 7, HIGH if own > overall else LOW)
        card.box(overall - 0.6, card.height - 2, 1.2, 11, INK)
        card.height += 7

    def _footer(self, card: Sketch, node: Node, *, is_leak: bool) -> None:
        card.box(4, card.height - 1, WIDTH - 8, 34, WARNING_WASH if is_leak else WASH, 5)
        heading = captions.split_heading(node, self.leaks)
        card.write(_LEFT, heading, _SMALL, WARNING if is_leak else INK, down=13, bold=True, room=_INNER)
        card.write(_LEFT, captions.evidence(self.tree, node.winner), _SMALL, MUTED, down=14, room=_INNER)
        card.height += 10
