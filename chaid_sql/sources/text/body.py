"""Tell a text file's cases from the empty rows, repeated headers, totals and footnotes among them."""

import re
from collections.abc import Iterable, Iterator

from chaid_sql.model.errors import InputError
from chaid_sql.sources.text.header import SEPARATORS, Header
from chaid_sql.sources.text.records import Record

_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|summe|gesamt|insgesamt|totaal|totale", re.IGNORECASE)
_CAPTION = re.compile(r"(sources?|notes?|quelle)\s*:", re.IGNORECASE)
# The line that a database's console draws under the header.
_RULE = re.compile(r"[-=]{4}[-=+]*")
_ODD_START = re.compile(rf"(?i:{_TOTAL.pattern})$|(?i:{_CAPTION.pattern})|--|==")
_FOOTNOTE = re.compile(r"(?i)[#*©†(\[\x1a`]|--|__|end\b|\d+ (rows|records)|.*[a-z] \w+ \w")
QUOTED_ROWS = "A spreadsheet may have put a whole row in one cell. Split it with Text to Columns, and save it again."


def holds_a_row(cell: str, size: int = 2) -> bool:
    """Say whether a cell has the separators of a row of at least that size."""
    return any(cell.count(separator) >= size - 1 for separator in SEPARATORS)


class Body:
    """One pass over the records below a header, and what it met.

    ``first_untidy_line`` is the first that DuckDB would not read as it was read here. ``asides`` are the records that
    were left out, other than blank lines, and ``totals`` the lines that look like totals but were kept.
    """

    def __init__(self, header: Header, *, pads_short_rows: bool) -> None:
        self._header, self._pads_short_rows = header, pads_short_rows
        self._size = len(header.names)
        self.first_untidy_line: int | None = None
        self.last_case_line = 0
        self.asides: list[Record] = []
        self.totals: list[int] = []

    def cases(self, records: Iterable[Record]) -> Iterator[list[str]]:
        """Yield a field for every column of every case. Whether an odd row is a footnote shows only at the end."""
        waiting: list[Record] = []
        for record in records:
            if not record.is_regular:
                self._mark_untidy(record)
            if self._is_odd(record.fields):
                waiting.append(record)
                continue
            if waiting:
                yield from self._settled(waiting, is_end=False)
                waiting = []
            yield self._fitted(record)
        yield from self._settled(waiting, is_end=True)

    def _is_odd(self, fields: list[str]) -> bool:
        if len(fields) < self._size or fields.count("") >= len(fields) - 1:
            return True
        first = (fields[0] or fields[1]).strip()
        return not first or self._is_header(fields) or bool(_ODD_START.match(first))

    def _is_header(self, fields: list[str]) -> bool:
        cells = self._header.cells
        if not cells or fields[-1].strip() != cells[-1]:
            return False
        return tuple(field.strip("\ufeff ") for field in fields) == cells

    def _settled(self, waiting: list[Record], *, is_end: bool) -> Iterator[list[str]]:
        """Sort out a run of odd records. A row of empty fields is a case, unless it sets off footnotes."""
        asides = set()
        is_below_table = False
        for record in waiting:
            filled = _filled(record)
            if filled and self._size > 1 and self._is_aside(record, is_end=is_end, is_below_table=is_below_table):
                asides.add(record.line)
            elif filled and _TOTAL.fullmatch(filled[0]):
                self.totals.append(record.line)
            is_below_table = is_below_table or not filled or record.line in asides
        for record in waiting:
            is_blank = not _filled(record)
            if record.line in asides or (is_blank and asides and len(record.fields) >= self._size):
                self.asides.append(record)
                self._mark_untidy(record)
            elif is_blank and len(record.fields) < self._size:
                if record.fields or self._size == 1:
                    self._mark_untidy(record)
            else:
                yield self._fitted(record)

    def _is_aside(self, record: Record, *, is_end: bool, is_below_table: bool) -> bool:
        filled, is_short = _filled(record), len(record.fields) < self._size
        first = filled[0]
        is_comment = is_short and first.startswith("# " if len(filled) > 1 else "#")
        if is_comment or self._is_header(record.fields) or _RULE.fullmatch("".join(filled)):
            return True
        if not is_end:
            return False
        if _TOTAL.fullmatch(first):
            return not self.totals or first.lower().startswith("grand")
        if is_below_table and (is_short or len(filled) == 1) and any(map(str.isalpha, first)):
            return True
        is_sparse = len(filled) == 1 or (is_short and 2 * len(filled) <= self._size)
        return bool(_CAPTION.match(first) or (is_sparse and _FOOTNOTE.match(first)))

    def _fitted(self, record: Record) -> list[str]:
        fields, size = record.fields, self._size
        self.last_case_line = record.line
        if len(fields) == size:
            return fields
        counts = (
            f"Line {record.line:,} has {len(fields)} field{'' if len(fields) == 1 else 's'}, but the table has {size}."
        )
        if len(fields) > self._header.width or "".join(fields[size:]).strip():
            advice = "Quote any value that holds the separator, name the new column, or export the file again."
            if size == 1:
                advice += " If the file has another separator, pass it as the reader option delim=."
            raise InputError(f"{counts} {advice}")
        if len(fields) < size and not self._pads_short_rows:
            if len(fields) == 1 and size > 2 and holds_a_row(fields[0], size):
                raise InputError(f"{counts} {QUOTED_ROWS}")
            raise InputError(f"{counts} If its last values are missing, pass the reader option null_padding=true.")
        self._mark_untidy(record)
        return fields[:size] + [""] * (size - len(fields))

    def _mark_untidy(self, record: Record) -> None:
        self.first_untidy_line = min(record.line, self.first_untidy_line or record.line)


def _filled(record: Record) -> list[str]:
    return [field.strip() for field in record.fields if field.strip()]
