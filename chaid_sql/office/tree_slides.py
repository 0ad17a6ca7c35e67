"""The tree on slides: each of the report's cards as a group of shapes, joined by connectors that follow it."""

from dataclasses import dataclass
from typing import Any

from pptx.enum.shapes import MSO_CONNECTOR
from pptx.enum.text import PP_ALIGN

from chaid_sql.analysis.wording import printable
from chaid_sql.model.tree import TreeModel
from chaid_sql.office.slides import (
    BODY,
    FOOTER,
    Area,
    Paragraph,
    Slides,
    add_box,
    add_text,
    emu,
    remove_theme_effects,
    rgb,
)
from chaid_sql.report import captions, picture
from chaid_sql.report.cards import WIDTH
from chaid_sql.report.colours import LINE, MUTED, PAPER
from chaid_sql.report.layout import Direction, Layout
from chaid_sql.report.parts import Part, cut
from chaid_sql.report.shapes import Sketch, Text
from chaid_sql.report.typeset import shortened, width_of

# Points to a pixel. At the least scale, a card's small text is set in 9 points.
_LEAST_SCALE, _MOST_SCALE = 0.82, 1.25
# How far a line of text reaches above its baseline, as a multiple of its size.
_ASCENT = 0.95
_CARD_RADIUS = 8
_MOST_FULL_CARDS = 40
_MOST_TITLE_EMS = 38
# PowerPoint's numbers for the middles of a box's sides.
_TOP, _LEFT, _BOTTOM, _RIGHT = range(4)


def add_tree_slides(slides: Slides, tree: TreeModel) -> None:
    """Draw the tree over as few slides as keep it legible.

    A large tree gets compact cards. A middling one gets both: compact cards on one slide, and then full ones.
    """
    key, note = picture.legend(tree, BODY.width / _LEAST_SCALE), picture.compact_explanation(tree)
    full_area, compact_area = BODY.below(key.height * _LEAST_SCALE), Slides.area_under(note)
    compact = _fewest_parts(tree, compact_area, len(slides) + 1, compact=True)
    if len(tree.nodes) > _MOST_FULL_CARDS or full_area.height < BODY.height * 2 / 3:
        _add_parts(slides, tree, compact, compact_area, note=note)
        return
    full = _fewest_parts(tree, full_area, len(slides) + 1, compact=False)
    if len(compact) == 1 < len(full):
        _add_parts(slides, tree, compact, compact_area, title="The tree at a glance", note=note)
        full = _fewest_parts(tree, full_area, len(slides) + 1, compact=False)
    _add_parts(slides, tree, full, full_area, key=key)


def _add_parts(
    slides: Slides,
    tree: TreeModel,
    parts: list[Part],
    area: Area,
    *,
    title: str = "The tree",
    note: str = "",
    key: Sketch | None = None,
) -> None:
    """Give each part a slide."""
    for part in parts:
        shapes = slides.add(_continued(tree, part) if part.comes_from else title, note)
        if key:
            shapes.add_group_shape(_Canvas(shapes, BODY.left, BODY.top, _LEAST_SCALE).draw(key)).name = "Key"
        if part.top.parent is not None:
            rule = f"Node {part.top.id}: {' and '.join(captions.rule(tree, part.top, most=4))}"
            add_text(shapes, FOOTER, [Paragraph(rule, 10, MUTED, most_lines=1)])
        _draw_layout(shapes, part.layout, area)


def _continued(tree: TreeModel, part: Part) -> str:
    """Title a slide by the name or the branch of its first node."""
    subject = printable(part.top.name) if part.top.name else captions.branch(tree, part.top, most=4)
    return f"{shortened(subject, 1, _MOST_TITLE_EMS)}, continued from slide {part.comes_from}"


def _fewest_parts(tree: TreeModel, area: Area, first_number: int, *, compact: bool) -> list[Part]:
    """Grow the tree downwards, as readers expect, unless it takes fewer slides from left to right."""
    width, height = area.width / _LEAST_SCALE, area.height / _LEAST_SCALE
    downwards, rightwards = (
        cut(tree, width, height, direction, unit="slide", first_number=first_number, compact=compact)
        for direction in (Direction.DOWN, Direction.RIGHT)
    )
    return min(downwards, rightwards, key=len)


def _draw_layout(shapes: Any, layout: Layout, area: Area) -> None:
    scale = min(area.width / layout.width, area.height / layout.height, _MOST_SCALE)
    left = area.left + (area.width - layout.width * scale) / 2
    top = area.top + (area.height - layout.height * scale) / 2
    canvas = _Canvas(shapes, left, top, scale)
    outlines = {}
    for node_id, placed in layout.cards.items():
        card = canvas.moved(placed.x, placed.y)
        outline = add_box(shapes, card.area(0, 0, WIDTH, placed.card.height), PAPER, _CARD_RADIUS * scale, LINE)
        shapes.add_group_shape([outline, *card.draw(placed.card)]).name = f"Node {node_id}"
        outlines[node_id] = outline
    for link in layout.links:
        _connect(shapes, outlines[link.parent], outlines[link.child], layout.direction)
    canvas.draw(layout.notes)


def _connect(shapes: Any, parent: Any, child: Any, direction: Direction) -> None:
    connector = shapes.add_connector(MSO_CONNECTOR.ELBOW, 0, 0, 0, 0)
    remove_theme_effects(connector)
    connector.line.color.rgb, connector.line.width = rgb(LINE), emu(1.25)
    connector.begin_connect(parent, _BOTTOM if direction is Direction.DOWN else _RIGHT)
    connector.end_connect(child, _TOP if direction is Direction.DOWN else _LEFT)
    if direction is Direction.DOWN:
        _turn_downwards(connector)


def _turn_downwards(connector: Any) -> None:
    """An elbow always starts sideways. One that starts downwards is stored turned by a quarter about its middle."""
    across, down = connector.end_x - connector.begin_x, connector.end_y - connector.begin_y
    middle_x, middle_y = connector.begin_x + across // 2, connector.begin_y + down // 2
    position = connector.element.spPr.xfrm
    position.cx, position.cy = down, abs(across)
    position.x, position.y = middle_x - down // 2, middle_y - abs(across) // 2
    position.rot = 270 if across > 0 else 90
    position.flipH, position.flipV = across > 0, False


@dataclass(frozen=True)
class _Canvas:
    """Draws sketches, which are in pixels, on a slide. ``left`` and ``top`` are where their origin falls."""

    shapes: Any
    left: float
    top: float
    scale: float

    def moved(self, x: float, y: float) -> "_Canvas":
        return _Canvas(self.shapes, self.left + x * self.scale, self.top + y * self.scale, self.scale)

    def area(self, x: float, y: float, width: float, height: float) -> Area:
        return Area(self.left + x * self.scale, self.top + y * self.scale, width * self.scale, height * self.scale)

    def draw(self, sketch: Sketch) -> list[Any]:
        """Return the shapes that were added."""
        boxes = [
            add_box(self.shapes, self.area(box.x, box.y, box.width, box.height), box.colour, box.radius * self.scale)
            for box in sketch.boxes
            if box.width and box.height
        ]
        return boxes + [self._write(text) for text in sketch.texts]

    def _write(self, text: Text) -> Any:
        # A little spare room keeps a program's rounding from wrapping the line.
        width = width_of(text.text, text.size) * 1.02 + 2
        left, align = text.x, PP_ALIGN.LEFT
        if text.anchor == "middle":
            left, align = text.x - width / 2, PP_ALIGN.CENTER
        elif text.anchor == "end":
            left, align = text.x - width, PP_ALIGN.RIGHT
        area = self.area(left, text.y - text.size * _ASCENT, width, text.size)
        return add_text(
            self.shapes, area, [Paragraph(text.text, text.size * self.scale, text.colour, text.bold)], align
        )
