"""A tree as an Excel workbook: a summary, and a sheet for each table, with its headings in the first row."""

from io import BytesIO

from xlsxwriter import Workbook

from chaid_sql.analysis.risk import ByNode
from chaid_sql.analysis.wording import printable
from chaid_sql.model.tree import TreeModel
from chaid_sql.office.sheets import sheets
from chaid_sql.office.worksheet import FONT, Styles, Worksheet
from chaid_sql.report import captions, notes, summary
from chaid_sql.report.colours import INK, MUTED, WARNING
from chaid_sql.report.samples import with_test
from chaid_sql.report.table import Table

# In pixels.
_SUMMARY_WIDTHS = [200, 800]


def workbook(
    tree: TreeModel, *, title: str | None = None, test: ByNode | None = None, dialect: str = "duckdb"
) -> bytes:
    """Return an .xlsx file. ``test`` holds each node's totals on other cases, and takes the place of any holdout's."""
    tree = with_test(tree, test)
    heading = printable(str(title)) if title else captions.heading(tree)
    tables, file = sheets(tree, dialect), BytesIO()
    with Workbook(file, {"in_memory": True, "default_format_properties": FONT}) as book:
        book.set_properties({"title": heading})
        styles = Styles(book)
        _write_summary(Worksheet(book.add_worksheet("Summary"), styles), tree, heading, tables)
        for name, table in tables.items():
            Worksheet(book.add_worksheet(name), styles).write_table(table)
    return file.getvalue()


def _write_summary(sheet: Worksheet, tree: TreeModel, heading: str, tables: dict[str, Table]) -> None:
    """Write the findings, and then a link to each sheet with a note on how to read it."""
    sheet.set_widths(_SUMMARY_WIDTHS)
    sheet.write_title(heading)
    findings = _findings(tree)
    for row, (name, text) in enumerate(findings, 2):
        colour = WARNING if name == "Warning" else INK
        sheet.write_text(row, 0, name, bold=True, font_color=colour)
        sheet.write_text(row, 1, text, font_color=colour)
    for row, (name, table) in enumerate(tables.items(), len(findings) + 3):
        sheet.write_link(row, name)
        sheet.write_text(row, 1, table.note, font_color=MUTED)


def _findings(tree: TreeModel) -> list[tuple[str, str]]:
    findings = [("Overall", summary.headline(tree)), ("How good it is", summary.verdict(tree))]
    findings += [("Warning", each) for each in notes.warnings(tree)]
    for tile in summary.tiles(tree):
        subject = f"in node {tile.node.id}: {tile.text}" if tile.node else tile.text
        findings.append((tile.title, f"{tile.figure} {subject} ({'; '.join(tile.notes)})"))
    findings += [("Note", each) for each in notes.tree_notes(tree)]
    return [(name, text) for name, text in findings if text]
