"""Draw one node as a card: its branch, its figures, a small chart, and the split that follows."""

import math
from functools import partial
from itertools import product

import numpy as np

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
    node_tone,
)
from chaid_sql.report.figures import counted, figures_of, lift_text
from chaid_sql.report.shapes import Sketch
from chaid_sql.report.typeset import shortened, width_of, wrapped
from chaid_sql.targets.registry import target_of

WIDTH = 212
_LEFT = 11
_INNER = WIDTH - 2 * _LEFT
_TITLE, _SMALL = 12, 11
_TITLE_LINES = 3
# How many categories a title lists, in the order in which they are tried.
_MOST_CATEGORIES = (12, 8, 6, 4, 3, 2)
_PILL = 58
_COLUMNS_HEIGHT = 22


def has_columns(tree: TreeModel) -> bool:
    """Whether there are too many classes to tell by colour, so that each gets a column in a fixed place."""
    return len(target_of(tree).classes) > len(DISTINCT)


def is_shortened(tree: TreeModel, node: Node) -> bool:
    """Whether a node's card has no room for all the words of its branch."""
    whole = captions.branch(tree, node)
    is_listed_whole = node.parent is None or len(tree.branches[node.id].seen or ()) <= _MOST_CATEGORIES[0]
    return not is_listed_whole or len(wrapped(whole, _TITLE, _INNER, _TITLE_LINES + 1)) > _TITLE_LINES


class Cards:
    """Draws a tree's nodes, all on one scale."""

    def __init__(self, tree: TreeModel) -> None:
        self.tree, self.target, self.figures = tree, target_of(tree), figures_of(tree)
        self.colours = class_colours(tree)
        self.leaks = {leak.column for leak in likely_leaks(tree)}
        # A bar starts at the overall response, or at zero for a difference.
        self.origin = 0.0 if self.figures.is_comparison else self.target.response(tree.root.totals)
        responses = [self.origin, *(self.target.response(node.totals) for node in tree.nodes)]
        self.lowest, self.highest = float(np.nanmin(responses)), float(np.nanmax(responses))
        self._drawn: dict[int, Sketch] = {}

    def draw(self, node: Node) -> Sketch:
        """Return a node's card, which is drawn only once."""
        if node.id not in self._drawn:
            self._drawn[node.id] = self._card(node)
        return self._drawn[node.id]

    def _title(self, node: Node) -> list[str]:
        """List as many of the branch's categories as fit, and shorten them only if not even one does."""
        for trim, most in product((None, partial(shortened, size=_TITLE, width=_INNER - 44)), _MOST_CATEGORIES):
            text = captions.branch(self.tree, node, most, trim)
            if len(lines := wrapped(text, _TITLE, _INNER, _TITLE_LINES + 1)) <= _TITLE_LINES:
                return lines
        return wrapped(text, _TITLE, _INNER, _TITLE_LINES)

    def _card(self, node: Node) -> Sketch:
        tree, card = self.tree, Sketch(height=4)
        self._heading(card, node)
        self._headline(card, node)
        card.height += 6
        if has_columns(tree):
            self._columns(card, node)
        elif self.target.classes:
            self._stack(card, node)
        else:
            self._bar(card, node)
        self._compared_groups(card, node)
        number = f"#{node.id}"
        card.write(_LEFT, captions.size(tree, node), _SMALL, MUTED, down=15, room=_INNER - width_of(number, _SMALL) - 4)
        card.write(WIDTH - _LEFT, number, _SMALL, MUTED, anchor="end")
        for remark in captions.remarks(tree, node):
            card.write(_LEFT, remark, _SMALL, MUTED, down=14, room=_INNER)
        if captions.is_blocked(node):
            card.write(_LEFT, captions.BLOCKED, _SMALL, WARNING, down=14, room=_INNER)
        card.height += 8
        if node.split:
            self._footer(card, node, is_leak=node.split.column in self.leaks)
        return card

    def _heading(self, card: Sketch, node: Node) -> None:
        if node.name:
            card.write(_LEFT, shortened(printable(node.name), _TITLE, _INNER), _TITLE, HIGH, down=15, bold=True)
        for line in self._title(node):
            card.write(_LEFT, line, _TITLE, down=15, bold=not node.name)

    def _headline(self, card: Sketch, node: Node) -> None:
        card.write(_LEFT, self.figures.response(node.totals), 18, down=21, bold=True, room=_INNER - _PILL - 4)
        if not math.isnan(lift := self.target.lift(node.totals)):
            tone, left = lift_tone(lift), WIDTH - _LEFT - _PILL
            card.box(left, card.height - 15, _PILL, 17, tone.fill, 8.5)
            text = f"lift {lift_text(lift)}"
            card.write(left + _PILL / 2, text, 10.5, tone.ink, down=-3, bold=True, anchor="middle", room=_PILL - 6)
            card.height += 3

    def _stack(self, card: Sketch, node: Node) -> None:
        """Lay the classes' shares end to end."""
        card.box(_LEFT, card.height, _INNER, 7, WASH)
        if node.n:
            shares, left = self.target.probabilities(node.totals), float(_LEFT)
            for code, colour in self.colours.items():
                if width := shares[code] * _INNER:
                    card.box(left, card.height, width, 7, colour)
                left += width
        if len(self.colours) == 2:
            card.box(_LEFT + self.origin * _INNER - 0.6, card.height - 2, 1.2, 11, INK)
        card.height += 7

    def _columns(self, card: Sketch, node: Node) -> None:
        """Stand the classes side by side, with the node's commonest at full height."""
        card.height += _COLUMNS_HEIGHT
        card.box(_LEFT, card.height, _INNER, 1, TRACK)
        if not node.n:
            return
        shares, step = self.target.probabilities(node.totals), _INNER / len(self.colours)
        scale = _COLUMNS_HEIGHT / max(shares)
        for code, colour in self.colours.items():
            if (height := shares[code] * scale) >= 0.1:
                card.box(_LEFT + code * step, card.height - height, step * 0.82, height, colour)

    def _bar(self, card: Sketch, node: Node) -> None:
        """Draw a bar from the origin to the node's response, on a track from the lowest response to the highest."""

        def across(response: float) -> float:
            span = self.highest - self.lowest
            return _LEFT + _INNER * ((response - self.lowest) / span if span else 0.5)

        origin, own = across(self.origin), across(self.target.response(node.totals))
        card.box(_LEFT, card.height, _INNER, 7, WASH)
        if not math.isnan(own):
            card.box(min(own, origin), card.height, abs(own - origin), 7, HIGH if own > origin else LOW)
        card.box(origin - 0.6, card.height - 2, 1.2, 11, INK)
        card.height += 7

    def _compared_groups(self, card: Sketch, node: Node) -> None:
        """Give a difference's interval, and a row for each group: its name, its figure and its cases."""
        groups = captions.group_figures(self.tree, node)
        if not groups:
            return
        card.write(_LEFT, captions.interval_line(self.tree, node), _SMALL, MUTED, down=15, room=_INNER)
        card.height += 2
        cases_width = min(max(width_of(group.cases, _SMALL) for group in groups), 0.42 * _INNER)
        figure_width = min(max(width_of(group.response, _SMALL) for group in groups), 0.3 * _INNER)
        figure_end = WIDTH - _LEFT - cases_width - 7
        for name, response, cases in groups:
            card.write(_LEFT, name, _SMALL, down=14, room=figure_end - figure_width - _LEFT - 3)
            card.write(figure_end, response, _SMALL, bold=True, anchor="end", room=figure_width)
            card.write(WIDTH - _LEFT, cases, _SMALL, MUTED, anchor="end", room=cases_width)
        card.box(_LEFT, card.height + 6, _INNER, 1, TRACK)
        card.height += 5

    def _footer(self, card: Sketch, node: Node, *, is_leak: bool) -> None:
        lines = captions.split_evidence(self.tree, node)
        card.box(4, card.height - 1, WIDTH - 8, 20 + 14 * len(lines), WARNING_WASH if is_leak else WASH, 5)
        heading = captions.split_heading(self.tree, node, is_leak=is_leak)
        card.write(_LEFT, heading, _SMALL, WARNING if is_leak else INK, down=13, bold=True, room=_INNER)
        for line in lines:
            card.write(_LEFT, line, _SMALL, WARNING if line == captions.MAY_BE_CHANCE else MUTED, down=14, room=_INNER)
        card.height += 10


class CompactCards(Cards):
    """Draws cards of half the height, for a tree that would otherwise fill too many pages."""

    def _card(self, node: Node) -> Sketch:
        card = Sketch(height=1)
        self._heading(card, node)
        number, response = f"#{node.id}", self.figures.response(node.totals)
        tone = node_tone(self.tree, node)
        width = min(width_of(response, _TITLE), _INNER / 2)
        card.box(_LEFT - 3, card.height + 4, width + 6, 14, tone.fill, 4)
        card.write(_LEFT + width / 2, response, _TITLE, tone.ink, down=15, bold=True, anchor="middle", room=width + 1)
        room = _INNER - width - 12 - width_of(number, _SMALL)
        card.write(_LEFT + width + 9, counted(node.n, "case"), _SMALL, MUTED, room=room)
        card.write(WIDTH - _LEFT, number, _SMALL, MUTED, anchor="end")
        if self.figures.is_comparison:
            card.write(_LEFT, captions.interval_line(self.tree, node), _SMALL, MUTED, down=15, room=_INNER)
        card.height += 6
        if node.split:
            card.height += 1
            self._footer(card, node, is_leak=node.split.column in self.leaks)
        return card
