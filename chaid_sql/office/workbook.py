"""A tree as an Excel workbook: a summary, and a sheet for each table, with its headings in the first row."""

import math
from io import BytesIO
from typing import Any

from xlsxwriter import Workbook

from chaid_sql.analysis.risk import ByNode
from chaid_sql.analysis.wording import printable
from chaid_sql.model.tree import TreeModel
from chaid_sql.office.number_formats import number_format
from chaid_sql.office.sheets import sheets
from chaid_sql.report import captions, notes, summary
from chaid_sql.report.colours import HIGH, INK, MUTED, PAPER, TRACK, WARNING, lift_tone
from chaid_sql.report.samples import with_test
from chaid_sql.report.table import Cell, Column, Holds, Table, text_cell

# Widths are in characters.
_LEAST_WIDTH, _MOST_WIDTH = 9, 60
_MOST_CHARACTERS = 32_767
_TOO_LONG = "This is too long for a cell. The HTML report has it whole."


def workbook(
    tree: TreeModel, *, title: str | None = None, test: ByNode | None = None, dialect: str = "duckdb"
) -> bytes:
    """Return an .xlsx file. ``test`` holds each node's totals on other cases, and takes the place of any holdout's."""
    tree = with_test(tree, test)
    heading = printable(str(title)) if title else captions.heading(tree)
    tables, file = sheets(tree, dialect), BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"title": heading})
        writer = _Writer(book)
        writer.add_summary(tree, heading, tables)
        for name, table in tables.items():
            writer.add_table(name, table)
    return file.getvalue()


class _Writer:
    """Adds sheets to a workbook. Numbers go in as numbers, at full precision, and text only ever as text."""

    def __init__(self, book: Any) -> None:
        self._book = book
        self._formats: dict[tuple[tuple[str, Any], ...], Any] = {}

    def add_summary(self, tree: TreeModel, heading: str, tables: dict[str, Table]) -> None:
        sheet = self._add_sheet("Summary")
        sheet.set_column(0, 0, 28)
        sheet.set_column(1, 1, 110)
        self._write_text(sheet, 0, 0, heading, bold=True, font_size=18, text_wrap=False)
        lines = [("Overall", summary.headline(tree)), ("How good it is", summary.verdict(tree))]
        lines += [("Warning", each) for each in notes.warnings(tree)]
        for tile in summary.tiles(tree):
            subject = f"in node {tile.node.id}: {tile.text}" if tile.node else tile.text
            lines.append((tile.title, f"{tile.figure} {subject} ({'; '.join(tile.notes)})"))
        lines += [("Note", each) for each in notes.tree_notes(tree)]
        lines = [(name, text) for name, text in lines if text]
        for row, (name, text) in enumerate(lines, 2):
            colour = WARNING if name == "Warning" else INK
            self._write_text(sheet, row, 0, name, bold=True, font_color=colour)
            self._write_text(sheet, row, 1, text, font_color=colour)
        for row, (name, table) in enumerate(tables.items(), len(lines) + 3):
            sheet.write_url(row, 0, f"internal:'{name}'!A1", self._format(font_color=HIGH, underline=1), name)
            self._write_text(sheet, row, 1, table.note, font_color=MUTED)

    def add_table(self, name: str, table: Table) -> None:
        sheet, columns = self._add_sheet(name), _columns_of(table)
        for at, (column, cells) in enumerate(columns):
            align = "right" if column.holds.is_number else "left"
            self._write_text(sheet, 0, at, column.heading, bold=True, font_color=PAPER, bg_color=INK, align=align)
            self._write_column(sheet, at, column, cells)
        sheet.freeze_panes(1, 1)
        sheet.repeat_rows(0)
        sheet.autofilter(0, 0, len(table.rows), len(columns) - 1)

    def _add_sheet(self, name: str) -> Any:
        sheet = self._book.add_worksheet(name)
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet

    def _write_column(self, sheet: Any, at: int, column: Column, cells: list[Cell]) -> None:
        texts = [cell.text for cell in cells]
        # A heading may take two lines, and shares its cell with the filter's button.
        heading_width = max(len(column.heading) // 2, *map(len, column.heading.split())) + 5
        sheet.set_column(at, at, min(max(_LEAST_WIDTH, heading_width, max(map(len, texts)) + 4), _MOST_WIDTH))
        style: dict[str, Any] = {"bottom": 1, "bottom_color": TRACK, "bold": column.is_main}
        pattern = number_format(texts, is_share=column.holds is Holds.SHARE)
        for row, cell in enumerate(cells, 1):
            if isinstance(cell.value, str):
                self._write_text(sheet, row, at, cell.value, **style)
            elif not math.isfinite(cell.value):
                sheet.write_blank(row, at, None, self._format(**style))
            else:
                own = _lift_colours(cell.value) if column.holds is Holds.LIFT else {}
                sheet.write_number(row, at, cell.value, self._format(num_format=pattern, **style, **own))
        if any(cell.bar is not None for cell in cells):
            bars = {"type": "data_bar", "bar_color": "#9ecae8", "min_type": "num", "min_value": 0}
            sheet.conditional_format(1, at, len(cells), at, bars)

    def _write_text(self, sheet: Any, row: int, column: int, text: str, **style: Any) -> None:
        # With the quote prefix, "=1+1" or "1-2" stays text even after someone edits the cell.
        cell_format = self._format(**{"text_wrap": True, "quote_prefix": True, "indent": 1} | style)
        if len(text) > _MOST_CHARACTERS:
            text = _TOO_LONG
        if text.startswith("<r>"):
            # XlsxWriter would take this for its own markup, unless it comes in pieces.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:], cell_format)
        elif text:
            sheet.write_string(row, column, text, cell_format)
        else:
            sheet.write_blank(row, column, None, cell_format)

    def _format(self, **style: Any) -> Any:
        key = tuple(style.items())
        if key not in self._formats:
            self._formats[key] = self._book.add_format({"valign": "top", "font_color": INK} | style)
        return self._formats[key]


def _columns_of(table: Table) -> list[tuple[Column, list[Cell]]]:
    """Return each column with its cells. Small print gets a column of its own."""
    columns = []
    for at, column in enumerate(table.columns):
        cells = [row[at] for row in table.rows]
        columns.append((column, cells))
        if any(cell.detail for cell in cells):
            heading = "Name" if column.holds is Holds.RULE else f"{column.heading} (details)"
            columns.append((Column(heading, Holds.TEXT), [text_cell(cell.detail) for cell in cells]))
    return columns


def _lift_colours(lift: float) -> dict[str, str]:
    tone = lift_tone(lift)
    return {"bg_color": tone.fill, "font_color": tone.ink}
