"""The files that the page offers, each made by one of ``Tree``'s own methods."""

from collections.abc import Callable
from typing import Any, NamedTuple

from chaid_sql.export.spreadsheet import as_text


class Export(NamedTuple):
    """A kind of file. ``make`` takes a ``Tree``."""

    title: str
    make: Callable[[Any], str | bytes]


def _rules_csv(tree: Any) -> bytes:
    # Without the byte-order mark, Excel would misread any letter outside ASCII.
    text: str = tree.rules().map(as_text).to_csv(index=False)
    return text.encode("utf-8-sig")


# By the file's ending.
EXPORTS = {
    "html": Export("Report", lambda tree: tree.to_html()),
    "pptx": Export("PowerPoint deck", lambda tree: tree.to_pptx()),
    "xlsx": Export("Excel workbook", lambda tree: tree.to_xlsx()),
    "svg": Export("Picture", lambda tree: tree.to_svg()),
    "down.svg": Export("Picture, from the top down", lambda tree: tree.to_svg(direction="down")),
    "csv": Export("Segments and their rules", _rules_csv),
    "sql": Export("SQL that scores a table", lambda tree: tree.to_sql("your_table")),
    "pmml": Export("PMML model", lambda tree: tree.to_pmml()),
    "dot": Export("Graphviz diagram", lambda tree: tree.to_dot()),
    "mmd": Export("Mermaid diagram", lambda tree: tree.to_mermaid()),
    "json": Export("Saved tree, to open again", lambda tree: tree.to_json()),
}
