"""Write one sheet of a workbook. Numbers go in as numbers, at full precision, and text only ever as text."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from chaid_sql.office.number_formats import number_format
from chaid_sql.report.colours import HIGH, INK, PAPER, TRACK, lift_tone
from chaid_sql.report.table import Cell, Column, Holds, Table, text_cell
from chaid_sql.report.typeset import width_of, wrapped

# report.typeset knows this font's widths.
FONT = {"font_name": "Arial", "font_size": 10}

# Lengths are in pixels.
_TEXT_SIZE, _LINE_HEIGHT, _ROW_PADDING = 13.4, 17, 7
_LEAST_WIDTH, _MOST_WIDTH = 60, 460
_CELL_PADDING, _FILTER_BUTTON = 22, 18
# These two are Excel's own limits.
_MOST_ROW_HEIGHT, _MOST_CHARACTERS = 545, 32_767
_TOO_LONG = "This is too long for a cell. The HTML report has it whole."


class Styles:
    """A workbook's cell formats, each of which is made once."""

    def __init__(self, book: Any) -> None:
        self._book = book
        self._formats: dict[tuple[tuple[str, Any], ...], Any] = {}

    def get(self, **style: Any) -> Any:
        key = tuple(style.items())
        if key not in self._formats:
            usual = {"align": "left", "indent": 1, "valign": "vcenter", "font_color": INK}
            self._formats[key] = self._book.add_format(usual | style)
        return self._formats[key]


class Worksheet:
    """A sheet whose rows are made as tall as their text, since not every program does that on opening a file."""

    def __init__(self, sheet: Any, styles: Styles) -> None:
        self._sheet, self._styles = sheet, styles
        self._widths: Sequence[int] = ()
        self._lines_by_row: dict[int, int] = {}
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)

    def set_widths(self, widths: Sequence[int]) -> None:
        self._widths = widths
        for column, width in enumerate(widths):
            self._sheet.set_column_pixels(column, column, width)

    def write_title(self, title: str) -> None:
        self._write_string(0, 0, title, bold=True, font_size=18)
        self._make_room(0, lines=2)

    def write_link(self, row: int, sheet_name: str) -> None:
        style = self._styles.get(font_color=HIGH, underline=1)
        self._sheet.write_url(row, 0, f"internal:'{sheet_name}'!A1", style, sheet_name)

    def write_text(self, row: int, column: int, text: str, *, reserved: int = 0, **style: Any) -> None:
        """Write text that wraps. ``reserved`` is how much of the column's width it cannot use."""
        self._write_string(row, column, text, text_wrap=True, **style)
        room = self._widths[column] - _CELL_PADDING - reserved
        self._make_room(row, len(wrapped(text, _TEXT_SIZE, room)) if len(text) <= _MOST_CHARACTERS else 1)

    def write_table(self, table: Table) -> None:
        columns = _columns_of(table)
        self.set_widths([_width(column, cells) for column, cells in columns])
        for at, (column, cells) in enumerate(columns):
            # The filter's button takes the right end of a heading's cell.
            place = {"align": "right", "indent": 2} if column.holds.is_number else {}
            colours = {"font_color": PAPER, "bg_color": INK}
            self.write_text(0, at, column.heading, reserved=_FILTER_BUTTON, bold=True, **colours, **place)
            self._write_column(at, column, cells)
        self._sheet.freeze_panes(1, 1)
        self._sheet.repeat_rows(0)
        self._sheet.autofilter(0, 0, len(table.rows), len(columns) - 1)

    def _write_column(self, at: int, column: Column, cells: list[Cell]) -> None:
        style: dict[str, Any] = {"bottom": 1, "bottom_color": TRACK, "bold": column.is_main}
        pattern = number_format([cell.text for cell in cells], is_share=column.holds is Holds.SHARE)
        for row, cell in enumerate(cells, 1):
            if column.holds is Holds.CODE:
                self._write_string(row, at, cell.text, **style)
            elif isinstance(cell.value, str):
                self.write_text(row, at, cell.value, **style)
            else:
                own = _lift_colours(cell.value) if column.holds is Holds.LIFT else {}
                self._write_number(row, at, cell.value, num_format=pattern, **style, **own)
        if any(cell.bar is not None for cell in cells):
            bars = {"type": "data_bar", "bar_color": "#9ecae8", "min_type": "num", "min_value": 0}
            self._sheet.conditional_format(1, at, len(cells), at, bars)

    def _write_number(self, row: int, column: int, number: float, **style: Any) -> None:
        cell_format = self._styles.get(align="right", indent=2, **style)
        if math.isfinite(number):
            self._sheet.write_number(row, column, number, cell_format)
        else:
            self._sheet.write_blank(row, column, None, cell_format)
        self._make_room(row, lines=1)

    def _write_string(self, row: int, column: int, text: str, **style: Any) -> None:
        # With the quote prefix, "=1+1" or "1-2" stays text even after someone edits the cell.
        cell_format = self._styles.get(quote_prefix=True, **style)
        if len(text) > _MOST_CHARACTERS:
            text = _TOO_LONG
        if text.startswith("<r>"):
            # XlsxWriter would take this for its own markup, unless it comes in pieces.
            self._sheet.write_rich_string(row, column, text[0], text[1], text[2:], cell_format)
        elif text:
            self._sheet.write_string(row, column, text, cell_format)
        else:
            self._sheet.write_blank(row, column, None, cell_format)

    def _make_room(self, row: int, lines: int) -> None:
        if lines > self._lines_by_row.get(row, 0):
            self._lines_by_row[row] = lines
            self._sheet.set_row_pixels(row, min(lines * _LINE_HEIGHT + _ROW_PADDING, _MOST_ROW_HEIGHT))


def _columns_of(table: Table) -> list[tuple[Column, list[Cell]]]:
    """Return each column with its cells. The small print of cells gets a column of its own."""
    columns = []
    for at, column in enumerate(table.columns):
        cells = [row[at] for row in table.rows]
        heading = f"{column.heading} ({column.detail})" if column.detail else column.heading
        columns.append((replace(column, heading=heading), cells))
        if any(cell.detail for cell in cells):
            heading = "Name" if column.holds is Holds.RULE else f"{column.heading} (details)"
            columns.append((Column(heading, Holds.TEXT), [text_cell(cell.detail) for cell in cells]))
    return columns


def _width(column: Column, cells: list[Cell]) -> int:
    """Fit the cells on one line if that is not too wide, and the heading on about two."""
    words = (width_of(word, _TEXT_SIZE) for word in column.heading.split())
    heading = max(width_of(column.heading, _TEXT_SIZE) * 0.6, *words) + _FILTER_BUTTON
    widest = max(width_of(cell.text[:_MOST_WIDTH], _TEXT_SIZE) for cell in cells)
    indent = _FILTER_BUTTON if column.holds.is_number else 0
    return min(max(_LEAST_WIDTH, math.ceil(max(heading, widest + indent)) + _CELL_PADDING), _MOST_WIDTH)


def _lift_colours(lift: float) -> dict[str, str]:
    tone = lift_tone(lift)
    return {"bg_color": tone.fill, "font_color": tone.ink}
