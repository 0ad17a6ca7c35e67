"""Cut a large tree into parts that each fit a page or a slide at full size, and say where they continue."""

from collections import deque
from dataclasses import dataclass, replace

from chaid_sql.model.checks import choice
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.report.cards import Cards, CompactCards
from chaid_sql.report.layout import Direction, Layout, arranged

# The children that a part shows under each of its nodes, by id.
_Shown = dict[int, tuple[int, ...]]


@dataclass(frozen=True)
class Part:
    """A subtree under ``top``. Every part but the first repeats a node of part ``comes_from`` as its top."""

    number: int
    top: Node
    heading: str
    comes_from: int | None
    layout: Layout

    def redrawn(self, cards: Cards) -> "Part":
        """Return this part with other cards of the same heights, such as those for another class in focus."""
        placed = {node: replace(each, card=cards.draw(each.node)) for node, each in self.layout.cards.items()}
        return replace(self, layout=replace(self.layout, cards=placed))


def cut(
    tree: TreeModel,
    width: float,
    height: float,
    direction: str = Direction.RIGHT,
    *,
    unit: str = "part",
    first_number: int = 1,
    compact: bool = False,
) -> list[Part]:
    """Return parts of at most that size in pixels, in reading order. ``unit`` is what the notes call a part.

    A part holds at least a node and one child, even if they need more room. ``compact`` cards need fewer parts.
    """
    cutter = _Cutter(CompactCards(tree) if compact else Cards(tree), width, height, choice(Direction, direction))
    pieces = list(enumerate(cutter.pieces(tree.root), first_number))
    parts: list[Part] = []
    last_seen: dict[int, int] = {}
    for number, (top, shown) in pieces:
        notes = {}
        for later, (later_top, _) in reversed(pieces[number - first_number + 1 :]):
            verb = "more branches" if later_top.id in shown else "continues"
            notes[later_top.id] = f"{verb}: {unit} {later}"
        layout = arranged(cutter.cards, top, shown, cutter.direction, notes)
        comes_from = last_seen.get(top.id)
        heading = "From the root" if comes_from is None else f"Node {top.id}, continued from {unit} {comes_from}"
        parts.append(Part(number, top, heading, comes_from, layout))
        last_seen |= dict.fromkeys(layout.cards, number)
    return parts


@dataclass(frozen=True)
class _Cutter:
    """Decides which nodes share a part."""

    cards: Cards
    width: float
    height: float
    direction: Direction

    def pieces(self, top: Node) -> list[tuple[Node, _Shown]]:
        """Return the top and the shown nodes of each part that the subtree under a node needs."""
        pieces = []
        for run in self._runs(top, {child: {} for child in top.children}):
            shown = self._filled(top, run[top.id])
            pieces.append((top, shown))
            for placed in arranged(self.cards, top, shown, self.direction, {}).cards.values():
                if placed.node.children and placed.node.id not in shown:
                    pieces += self.pieces(placed.node)
        if len(pieces) > 2:
            # Small subtrees may need fewer parts if several share one, under their parent.
            runs = self._runs(top, {child: self._subtree(self.cards.tree.nodes[child]) for child in top.children})
            if len(runs) < len(pieces) and all(self._fits(top, run) for run in runs):
                return [(top, run) for run in runs]
        return pieces

    def _runs(self, top: Node, under: dict[int, _Shown]) -> list[_Shown]:
        """Divide a node's children into runs that each fit a part, with what is to be shown ``under`` each child."""
        runs: list[_Shown] = [{top.id: ()}]
        for child in top.children:
            siblings = runs[-1][top.id]
            longer = runs[-1] | under[child] | {top.id: (*siblings, child)}
            if not siblings or self._fits(top, longer):
                runs[-1] = longer
            else:
                runs.append(under[child] | {top.id: (child,)})
        return runs

    def _filled(self, top: Node, children: tuple[int, ...]) -> _Shown:
        """Open as many nodes as there is room for, but never cut a subtree that would fit a part of its own."""
        shown = {top.id: children}
        waiting = deque(children)
        while waiting:
            node = self.cards.tree.nodes[waiting.popleft()]
            whole, one_level = self._subtree(node), {node.id: node.children}
            if self._fits(top, shown | whole):
                shown |= whole
            elif not self._fits(node, whole) and self._fits(top, shown | one_level):
                shown |= one_level
                waiting += node.children
        return shown

    def _subtree(self, node: Node) -> _Shown:
        shown = {node.id: node.children}
        for child in node.children:
            shown |= self._subtree(self.cards.tree.nodes[child])
        return shown

    def _fits(self, top: Node, shown: _Shown) -> bool:
        nodes = self.cards.tree.nodes
        drawn = [top.id, *(child for children in shown.values() for child in children)]
        unfinished = {each: "continues" for each in drawn if shown.get(each, ()) != nodes[each].children}
        layout = arranged(self.cards, top, shown, self.direction, unfinished)
        return layout.width <= self.width and layout.height <= self.height
