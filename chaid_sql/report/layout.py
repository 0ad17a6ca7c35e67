"""Place a tree's cards from left to right, so that a large tree grows down the page and its text keeps its size."""

from dataclasses import dataclass

from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.report.cards import WIDTH, Cards
from chaid_sql.report.shapes import Sketch

GUTTER, GAP = 36, 10
# How far below its first child a parent may sit. Centred on a long branch, it would be screens away from the top.
REACH = 210


@dataclass
class Placed:
    """A card, with its left edge at ``x`` and its middle at ``y``."""

    node: Node
    card: Sketch
    x: int
    y: float = 0


@dataclass(frozen=True)
class Layout:
    """``cards`` holds each node's by id, in reading order: depth first."""

    cards: dict[int, Placed]
    width: int
    height: int


def laid_out(tree: TreeModel) -> Layout:
    """Stack the leaves, and set each parent between its first and last child.

    No card is taller than two others and a gap, so a parent never reaches beyond its children.
    """
    draw, cards = Cards(tree).draw, dict[int, Placed]()

    def place(node: Node, top: int) -> int:
        placed = cards[node.id] = Placed(node, draw(node), node.depth * (WIDTH + GUTTER))
        if not node.children:
            placed.y = top + placed.card.height / 2
            return top + placed.card.height + GAP
        for child in node.children:
            top = place(tree.nodes[child], top)
        first, last = cards[node.children[0]].y, cards[node.children[-1]].y
        placed.y = min((first + last) / 2, first + REACH)
        return top

    height = place(tree.root, 0) - GAP
    return Layout(cards, max(each.x for each in cards.values()) + WIDTH, height)
