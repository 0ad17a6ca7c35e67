"""A tree as a PowerPoint deck: a summary, the tree, its segments and its gains."""

from typing import Any

from chaid_sql.analysis.risk import ByNode
from chaid_sql.analysis.wording import printable
from chaid_sql.model.tree import TreeModel
from chaid_sql.office.chart_slides import add_chart_slide
from chaid_sql.office.slides import BODY, Area, Paragraph, Slides, add_box, add_text, height_of
from chaid_sql.office.table_slides import add_table_slides
from chaid_sql.office.tree_slides import add_tree_slides
from chaid_sql.report import appendix, captions, notes, summary
from chaid_sql.report.charts import charts
from chaid_sql.report.colours import HIGH, MUTED, WARNING, WASH
from chaid_sql.report.markets import market_table
from chaid_sql.report.samples import with_test
from chaid_sql.report.segments import decile_tables, segment_table
from chaid_sql.report.table import Column, Holds, Table, text_cell
from chaid_sql.report.typeset import width_of

_GAP = 16
_FIGURE_SIZE, _TILE_TEXT_SIZE = 36, 13


def deck(tree: TreeModel, *, title: str | None = None, test: ByNode | None = None) -> bytes:
    """Return a .pptx file. ``test`` holds each node's totals on other cases, and takes the place of any holdout's."""
    tree = with_test(tree, test)
    heading = printable(str(title)) if title else captions.heading(tree)
    slides = Slides(heading)
    _add_summary(slides.add(heading), tree)
    add_tree_slides(slides, tree)
    for table in filter(None, (market_table(tree), segment_table(tree))):
        add_table_slides(slides, table)
    if tree.root.split:
        add_chart_slide(slides, charts(tree))
        # The last sample flatters the tree least.
        add_table_slides(slides, decile_tables(tree)[-1])
    for table in (appendix.quality_table(tree), _notes_table(tree)):
        if table.rows:
            add_table_slides(slides, table)
    return slides.to_bytes()


def _add_summary(shapes: Any, tree: TreeModel) -> None:
    """A likely leak is said here, as it undoes all the rest. Lesser doubts wait for the last slide."""
    paragraphs = [Paragraph(summary.headline(tree), 20, space_after=10, most_lines=4)]
    if verdict := summary.verdict(tree):
        paragraphs.append(Paragraph(verdict, 14, MUTED, space_after=10, most_lines=4))
    if leaks := notes.leak_notes(tree):
        paragraphs.append(Paragraph(leaks[0], 14, WARNING, bold=True, space_after=10, most_lines=3))
    add_text(shapes, BODY, paragraphs)
    if tiles := summary.tiles(tree):
        areas = BODY.below(height_of(paragraphs, BODY.width) + _GAP).columns(len(tiles), _GAP)
        inner = areas[0].inset(_GAP)
        texts = [_tile_text(tree, tile, inner) for tile in tiles]
        height = max(height_of(text, inner.width) for text in texts) + 2 * _GAP
        for tile, area, text in zip(tiles, areas, texts, strict=True):
            box = add_box(shapes, area._replace(height=height), WASH, radius=8)
            shapes.add_group_shape([box, add_text(shapes, area.inset(_GAP), text)]).name = tile.title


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


def _notes_table(tree: TreeModel) -> Table:
    sentences = [*notes.warnings(tree), *notes.tree_notes(tree)]
    return Table("Notes", "", [Column("Worth knowing", Holds.TEXT)], [[text_cell(each)] for each in sentences])
