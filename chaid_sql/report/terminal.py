"""Tables, columns and paragraphs of plain text."""

import textwrap
from collections.abc import Iterable, Sequence

from chaid_sql.analysis.gains import Record
from chaid_sql.analysis.wording import printable

_WIDTH = 110
# A table's columns that are wider than this go last, where they do not push the figures aside.
_LONG_COLUMN = 30


def table_text(columns: Sequence[str], records: Sequence[Record]) -> str:
    """Lay out records, without the columns that are empty and with any long one last."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
        if isinstance(value, list):
            return printable(", ".join(map(str, value)))
        return "" if value is None else printable(str(value))

    cells = [[name, *(cell(record[name]) for record in records)] for name in columns]
    shown = [column for column in cells if any(column[1:]) or not records]
    shown.sort(key=lambda column: max(_LONG_COLUMN, *map(len, column)))
    return "\n".join(aligned(list(zip(*shown, strict=True))))


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Right-align every column but the last."""
    widths = [max(len(row[at]) for row in rows) for at in range(len(rows[0]) - 1)]
    lines = []
    for *cells, last in rows:
        padded = [cell.rjust(width) for cell, width in zip(cells, widths, strict=True)]
        lines.append("  ".join([*padded, last]).rstrip())
    return lines


def paragraph(text: str) -> str:
    """Wrap a long line, and indent its later parts."""
    return textwrap.fill(text, _WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


def listing(heading: str, items: Sequence[str]) -> str:
    """Put items on one line after a heading or, if they do not fit, on a line each."""
    line = f"{heading}: {'; '.join(items)}"
    return line if len(line) <= _WIDTH else "\n  ".join([f"{heading}:", *items])


def joined(*blocks: Iterable[str]) -> str:
    """Join blocks of lines, with a blank line between those that have any."""
    texts = ("\n".join(block) for block in blocks)
    return "\n\n".join(text for text in texts if text)
