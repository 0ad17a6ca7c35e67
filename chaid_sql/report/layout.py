"""Place a tree's cards, from left to right or from the top down. Lengths are in pixels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from chaid_sql.model.checks import choice
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.report.cards import WIDTH, Cards
from chaid_sql.report.colours import HIGH
from chaid_sql.report.shapes import Sketch, Text

# The space between a parent and its children, and between neighbours.
GUTTER, GAP = 36, 10
# How far before the children the line that joins them runs.
TWIG = 14
# How far below its first child a parent may sit. Centred on a long branch, it would be screens away from the top.
REACH = 210
_NOTE_HEIGHT, _NOTE_SIZE = 17, 11

Point = tuple[float, float]
# The children that are drawn under each node, by id. A node that is not a key is drawn as a leaf.
Shown = Mapping[int, Sequence[int]]


class Direction(StrEnum):
    """The way in which a tree grows from its root."""

    RIGHT = "right"
    DOWN = "down"


@dataclass
class Placed:
    """A card, with its top left corner at ``x`` and ``y``. ``note`` is a line of text under it."""

    node: Node
    card: Sketch
    note: str = ""
    x: float = 0
    y: float = 0

    @property
    def height(self) -> int:
        """The height of the card with its note."""
        return self.card.height + (_NOTE_HEIGHT if self.note else 0)


class Link(NamedTuple):
    """The elbowed line from a parent's card to a child's."""

    parent: int
    child: int
    points: list[Point]


@dataclass(frozen=True)
class Layout:
    """A tree or a part of one, ready to draw. ``cards`` holds each node's by id, in reading order: depth first."""

    cards: dict[int, Placed]
    direction: Direction

    @property
    def width(self) -> int:
        return round(max(each.x for each in self.cards.values())) + WIDTH

    @property
    def height(self) -> int:
        return round(max(each.y + each.height for each in self.cards.values()))

    @property
    def links(self) -> list[Link]:
        return [
            Link(child.node.parent, child.node.id, self._elbow(self.cards[child.node.parent], child))
            for child in self.cards.values()
            if child.node.parent in self.cards
        ]

    @property
    def notes(self) -> Sketch:
        """The lines under the cards, in the layout's own coordinates."""
        return Sketch(texts=[self._note(each) for each in self.cards.values() if each.note])

    def _note(self, placed: Placed) -> Text:
        """End a note at its card's edge or, if a line leaves the card downwards, start it beside that line."""
        has_line = self.direction is Direction.DOWN and any(child in self.cards for child in placed.node.children)
        across, anchor = (WIDTH / 2 + 8, "") if has_line else (WIDTH - 4, "end")
        baseline = placed.y + placed.height - 4
        return Text(placed.x + across, baseline, placed.note, _NOTE_SIZE, HIGH, bold=True, anchor=anchor)

    def _elbow(self, parent: Placed, child: Placed) -> list[Point]:
        if self.direction is Direction.DOWN:
            start, end, turn = parent.x + WIDTH / 2, child.x + WIDTH / 2, child.y - TWIG
            return [(start, parent.y + parent.height), (start, turn), (end, turn), (end, child.y)]
        start, end, turn = parent.y + parent.card.height / 2, child.y + child.card.height / 2, child.x - TWIG
        return [(parent.x + WIDTH, start), (turn, start), (turn, end), (child.x, end)]


def laid_out(tree: TreeModel, direction: str = Direction.RIGHT) -> Layout:
    """Lay out a whole tree."""
    shown = {node.id: node.children for node in tree.nodes}
    return arranged(Cards(tree), tree.root, shown, choice(Direction, direction), notes={})


def arranged(cards: Cards, top: Node, shown: Shown, direction: Direction, notes: Mapping[int, str]) -> Layout:
    """Lay out the nodes that are shown under ``top``, with a note under some of them."""
    placed: dict[int, Placed] = {}
    waiting = [top]
    while waiting:
        node = waiting.pop()
        placed[node.id] = Placed(node, cards.draw(node), notes.get(node.id, ""))
        waiting += [cards.tree.nodes[child] for child in reversed(shown.get(node.id, ()))]
    if direction is Direction.DOWN:
        _place_downwards(placed, top, shown)
    else:
        _place_rightwards(placed, top, shown)
    return Layout(placed, direction)


def _place_rightwards(placed: dict[int, Placed], top: Node, shown: Shown) -> None:
    """Stack the leaves, and set each parent between its first and last child."""

    def place(own: Placed, free: float) -> float:
        own.x = (own.node.depth - top.depth) * (WIDTH + GUTTER)
        children = [placed[child] for child in shown.get(own.node.id, ())]
        own.y = free
        if not children:
            return free + own.height + GAP
        for child in children:
            free = place(child, free)
        first, last = (child.y + child.card.height / 2 for child in (children[0], children[-1]))
        middle = min((first + last) / 2, first + REACH)
        own.y = max(own.y, middle - own.card.height / 2)
        return max(free, own.y + own.height + GAP)

    place(placed[top.id], 0)


def _place_downwards(placed: dict[int, Placed], top: Node, shown: Shown) -> None:
    """Line the leaves up, centre each parent over its children, and give each depth a row."""

    def place(own: Placed, free: float) -> float:
        children = [placed[child] for child in shown.get(own.node.id, ())]
        if not children:
            own.x = free
            return free + WIDTH + GAP
        for child in children:
            free = place(child, free)
        own.x = (children[0].x + children[-1].x) / 2
        return free

    place(placed[top.id], 0)
    row_top = 0
    for depth in sorted({each.node.depth for each in placed.values()}):
        row = [each for each in placed.values() if each.node.depth == depth]
        for each in row:
            each.y = row_top
        row_top += max(each.height for each in row) + GUTTER
