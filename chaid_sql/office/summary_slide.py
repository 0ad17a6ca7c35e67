"""A deck's first slide: what the tree found, its highest and lowest segments, and the predictors that matter."""

from typing import Any

from chaid_sql.analysis.wording import printable
from chaid_sql.model.tree import TreeModel
from chaid_sql.office.slides import BODY, Area, Paragraph, Slides, add_box, add_text, height_of
from chaid_sql.report import notes, summary
from chaid_sql.report.appendix import importance_table
from chaid_sql.report.colours import HIGH, MUTED, WARNING, WASH
from chaid_sql.report.typeset import width_of

_GAP = 16
_FIGURE_SIZE, _TILE_TEXT_SIZE = 36, 13
_ROW_HEIGHT, _MOST_PREDICTORS = 22, 5


def add_summary_slide(slides: Slides, tree: TreeModel, title: str) -> None:
    """A likely leak is said here, as it undoes all the rest. Lesser doubts wait for the last slide."""
    shapes = slides.add(title)
    paragraphs = [Paragraph(summary.headline(tree), 20, space_after=10, most_lines=4)]
    if verdict := summary.verdict(tree):
        paragraphs.append(Paragraph(verdict, 14, MUTED, space_after=10, most_lines=4))
    if leaks := notes.leak_notes(tree):
        paragraphs.append(Paragraph(leaks[0], 14, WARNING, bold=True, space_after=10, most_lines=3))
    add_text(shapes, BODY, paragraphs)
    area = BODY.below(height_of(paragraphs, BODY.width))
    if tiles := summary.tiles(tree):
        height = _add_tiles(shapes, area, tree, tiles)
        _add_importance(shapes, area.below(height + _GAP), tree)


def _add_tiles(shapes: Any, area: Area, tree: TreeModel, tiles: list[summary.Tile]) -> float:
    """Set the tiles side by side, and return their height."""
    places = area.columns(len(tiles), _GAP)
    inner = places[0].inset(_GAP)
    texts = [_tile_text(tree, tile, inner) for tile in tiles]
    height = max(height_of(text, inner.width) for text in texts) + 2 * _GAP
    for tile, place, text in zip(tiles, places, texts, strict=True):
        box = add_box(shapes, place._replace(height=height), WASH, radius=8)
        shapes.add_group_shape([box, add_text(shapes, place.inset(_GAP), text)]).name = tile.title
    return height


def _tile_text(tree: TreeModel, tile: summary.Tile, area: Area) -> list[Paragraph]:
    """Give the tile's text the room that its other lines leave. The table of segments has every rule whole."""
    figure_size = min(_FIGURE_SIZE, int(area.width / width_of(tile.figure, 1)))
    above = [Paragraph(tile.title, 13, MUTED, bold=True), Paragraph(tile.figure, figure_size, HIGH, bold=True)]
    remarks = tile.notes
    if tile.node:
        remarks = [f"Node {tile.node.id} · {remarks[0]}", *remarks[1:2]]
        if name := tree.segment_name(tile.node):
            above.append(Paragraph(printable(name), _TILE_TEXT_SIZE, bold=True, most_lines=1))
    below = [Paragraph(remark, 11, MUTED, most_lines=2) for remark in remarks]
    text = Paragraph(tile.text, _TILE_TEXT_SIZE, space_after=8, most_lines=1)
    room = area.height - height_of([*above, *below], area.width) - text.space_after
    return [*above, text._replace(most_lines=max(1, int(room / text.line_height))), *below]


def _add_importance(shapes: Any, area: Area, tree: TreeModel) -> None:
    """Chart as many of the most important predictors as there is room for."""
    room = max(int(area.height / _ROW_HEIGHT) - 1, 0)
    rows = [(row[0], row[-1]) for row in importance_table(tree).rows if row[-1].bar][: min(room, _MOST_PREDICTORS)]
    if not rows:
        return
    add_text(shapes, area, [Paragraph("Each predictor's share of what the tree explains", 13, MUTED, bold=True)])
    names_width = min(max(width_of(name.text, 13) for name, _ in rows) + 2, area.width / 2)
    longest_bar = area.width / 2 - 80
    for number, (name, share) in enumerate(rows, 1):
        top, length = area.top + number * _ROW_HEIGHT, longest_bar * (share.bar or 0)
        bar = Area(area.left + names_width + 12, top + 2, length, 12)
        add_text(shapes, Area(area.left, top, names_width, _ROW_HEIGHT), [Paragraph(name.text, 13, most_lines=1)])
        add_box(shapes, bar, HIGH)
        add_text(shapes, Area(bar.left + length + 8, top, 60, _ROW_HEIGHT), [Paragraph(share.text, 13, bold=True)])
