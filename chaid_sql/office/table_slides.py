"""One of the report's tables as PowerPoint tables, over as many slides as it needs. No text is left out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pptx.enum.text import MSO_ANCHOR, PP_ALIGN

from chaid_sql.office.slides import LEADING, Area, Paragraph, Slides, add_text, emu, fill_frame, height_of, rgb
from chaid_sql.report.colours import HIGH, INK, MUTED, PAPER, WASH, lift_tone
from chaid_sql.report.table import Cell, Column, Holds, Table, text_cell
from chaid_sql.report.typeset import width_of

_SIZES = (16, 14, 12, 11, 10)
_PAD_ACROSS, _PAD_DOWN = 6, 4
# The widths, in ems, under which a column does not wrap: for a label, and for a rule or anything else.
_LEAST_LABEL_EMS, _LEAST_EMS = 10, 20
_MOST_HEADING_EMS = 7
_MOST_HEADING_LINES = 4
_REMARKS, _GAP = "Worth knowing", 28
# The colours are set cell by cell. This is PowerPoint's style with no grid.
_PLAIN_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"


class _Box(NamedTuple):
    """What one cell shows."""

    paragraphs: list[Paragraph]
    fill: str


_Row = list[_Box]


def add_table_slides(slides: Slides, table: Table, remarks: Sequence[str] = ()) -> None:
    """Use the largest type that fits one slide, or else a small type that still leaves room for every column.

    ``remarks`` go under the table or, if they do not fit there, on slides of their own.
    """
    area = Slides.area_under(table.note)
    sizes = [size for size in _SIZES if sum(_least_widths(table, size)) <= area.width] or [_SIZES[-1]]
    on_one_slide = (size for size in sizes if len(_Grid(table, size, area).pages()) == 1)
    size = next(on_one_slide, sizes[-2:][0])
    grids = [_Grid(part, size, area) for part in _narrow_enough(table, size, area.width)]
    pages = [(grid, rows) for grid in grids for rows in grid.pages()]
    for number, (grid, rows) in enumerate(pages, 1):
        title = table.title if len(pages) == 1 else f"{table.title} ({number} of {len(pages)})"
        shapes = slides.add(title, table.note)
        rest = area.below(grid.draw(shapes, rows) + _GAP)
    if remarks:
        _add_remarks(slides, shapes, rest, remarks)


def _add_remarks(slides: Slides, shapes: Any, area: Area, remarks: Sequence[str]) -> None:
    paragraphs = [Paragraph(_REMARKS, 16, bold=True, space_after=6)]
    paragraphs += [Paragraph(remark, 14, space_after=8) for remark in remarks]
    if height_of(paragraphs, area.width) <= area.height:
        add_text(shapes, area, paragraphs)
    else:
        rows = [[text_cell(remark)] for remark in remarks]
        add_table_slides(slides, Table("Notes", "", [Column(_REMARKS, Holds.TEXT)], rows))


def _least_widths(table: Table, size: float) -> list[float]:
    ems = [_LEAST_LABEL_EMS if column.holds is Holds.TEXT else _LEAST_EMS for column in table.columns]
    return [min(width, least * size) for width, least in zip(_natural_widths(table, size), ems, strict=True)]


def _natural_widths(table: Table, size: float) -> list[float]:
    """Return the widths at which no cell wraps, and a heading wraps only between short words."""
    widths = []
    for at, column in enumerate(table.columns):
        longest_word = max((width_of(word, size) for word in column.heading.split()), default=0)
        heading = min(max(longest_word, width_of(column.heading, size) / 2), _MOST_HEADING_EMS * size)
        cells = [width_of(text, size) for row in table.rows for text in (row[at].text, row[at].detail)]
        widths.append(max(heading, *cells) + 2 * _PAD_ACROSS + 2)
    return widths


def _narrow_enough(table: Table, size: float, width: float) -> list[Table]:
    """Divide a table that is too wide. Each part repeats the columns that say what a row is."""
    widths = _least_widths(table, size)
    repeated = [0, 1] if table.columns[0].holds is Holds.NODE else [0]
    parts = [list(repeated)]
    for at in range(len(repeated), len(widths)):
        if sum(widths[each] for each in parts[-1]) + widths[at] > width:
            parts.append(list(repeated))
        parts[-1].append(at)
    return [
        replace(
            table, columns=[table.columns[at] for at in part], rows=[[row[at] for at in part] for row in table.rows]
        )
        for part in parts
    ]


class _Grid:
    """A table whose columns fit an area, measured at one size of type."""

    def __init__(self, table: Table, size: float, area: Area) -> None:
        self.table, self.size, self.area = table, size, area
        self.widths = self._shared_widths()
        self.header = [
            _Box([Paragraph(column.heading, size, PAPER, bold=True, most_lines=_MOST_HEADING_LINES)], INK)
            for column in table.columns
        ]

    def pages(self) -> list[list[_Row]]:
        """Deal the rows out to slides."""
        room = self.area.height - self._height(self.header)
        pages: list[list[_Row]] = [[]]
        used = 0.0
        for number, cells in enumerate(self.table.rows):
            fill = WASH if number % 2 else PAPER
            row = [self._box(column, cell, fill) for column, cell in zip(self.table.columns, cells, strict=True)]
            for piece in self._short_enough(row, room):
                if used + self._height(piece) > room:
                    pages.append([])
                    used = 0
                pages[-1].append(piece)
                used += self._height(piece)
        return pages

    def draw(self, shapes: Any, body: Sequence[_Row]) -> float:
        """Draw the header and some rows, and return their height."""
        rows = [self.header, *body]
        frame = shapes.add_table(len(rows), len(self.widths), *self.area.in_emu())
        frame.name = self.table.title
        frame.element.xpath(".//a:tableStyleId")[0].text = _PLAIN_STYLE
        for column, width in zip(frame.table.columns, self.widths, strict=True):
            column.width = emu(width)
        for drawn, row in zip(frame.table.rows, rows, strict=True):
            drawn.height = emu(self._height(row))
            for at, cell in enumerate(drawn.cells):
                self._fill(cell, row[at], at)
        return sum(map(self._height, rows))

    def _shared_widths(self) -> list[float]:
        """Give the spare room first to the columns that would wrap, and then to all alike."""
        least, natural = _least_widths(self.table, self.size), _natural_widths(self.table, self.size)
        wanted = [own - floor for own, floor in zip(natural, least, strict=True)]
        spare = self.area.width - sum(least)
        if sum(wanted) > spare:
            return [floor + spare * want / sum(wanted) for floor, want in zip(least, wanted, strict=True)]
        return [own + (spare - sum(wanted)) / len(natural) for own in natural]

    def _box(self, column: Column, cell: Cell, fill: str) -> _Box:
        colour = INK
        if column.holds is Holds.LIFT:
            fill, colour = lift_tone(float(cell.value))
        paragraphs = [Paragraph(cell.text, self.size, colour, bold=column.is_main)]
        if cell.detail and column.holds is Holds.RULE:
            paragraphs.insert(0, Paragraph(cell.detail, self.size, HIGH, bold=True))
        elif cell.detail:
            paragraphs.append(Paragraph(cell.detail, max(self.size - 2, 9), MUTED))
        return _Box(paragraphs, fill)

    def _short_enough(self, row: _Row, room: float) -> Iterator[_Row]:
        """Continue a row that is taller than a slide in further rows."""
        if self._height(row) <= room:
            yield row
            return
        most = int((room - 2 * _PAD_DOWN) / (self.size * LEADING))
        lines = [
            [each._replace(text=line) for each in box.paragraphs for line in each.lines(self._inner_width(at))]
            for at, box in enumerate(row)
        ]
        for first in range(0, max(map(len, lines)), most):
            yield [_Box(own[first : first + most], box.fill) for own, box in zip(lines, row, strict=True)]

    def _inner_width(self, column: int) -> float:
        return self.widths[column] - 2 * _PAD_ACROSS

    def _height(self, row: _Row) -> float:
        return max(height_of(box.paragraphs, self._inner_width(at)) for at, box in enumerate(row)) + 2 * _PAD_DOWN

    def _fill(self, cell: Any, box: _Box, column: int) -> None:
        holds = self.table.columns[column].holds
        align = PP_ALIGN.LEFT if holds in (Holds.TEXT, Holds.RULE, Holds.NODE) else PP_ALIGN.RIGHT
        fill_frame(cell.text_frame, box.paragraphs or [Paragraph("", self.size)], self._inner_width(column), align)
        cell.margin_left = cell.margin_right = emu(_PAD_ACROSS)
        cell.margin_top = cell.margin_bottom = emu(_PAD_DOWN)
        cell.vertical_anchor = MSO_ANCHOR.MIDDLE
        cell.fill.solid()
        cell.fill.fore_color.rgb = rgb(box.fill)
