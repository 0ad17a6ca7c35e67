"""A sheet of an Excel or OpenDocument workbook. Its cells are saved as text, and then read as a text file is."""

import csv
import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import InputError, needing_extra, unknown_name
from chaid_sql.sources.base import OpenSource, SourceKind, SourceRequest
from chaid_sql.sources.duckdb_readers import plain_options
from chaid_sql.sources.locations import Location
from chaid_sql.sources.text.files import TextFiles

_TEXT_OPTIONS = (
    *("skip", "header", "names", "nullstr", "keep", "types", "all_varchar"),
    *("decimal_separator", "thousands", "dateformat", "timestampformat"),
)
# How far down a sheet its header is looked for.
_TOP_ROWS = 100


class ExcelFiles(SourceKind):
    name = "Excel"
    endings = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

    def recognises(self, source: object) -> bool:
        return isinstance(source, Location) and source.ends_in(self.endings) and not _is_plain_text(source)

    def open(self, workspace: Workspace, request: SourceRequest) -> OpenSource:
        with needing_extra("files", "Reading an Excel file"):
            from python_calamine import CalamineError, CalamineWorkbook

        request.allow_options("sheet", *_TEXT_OPTIONS)
        path = request.source.only_file("A workbook")
        copy = workspace.scratch_folder() / f"{uuid4().hex}.csv"
        with request.source.reaching(CalamineError), Path(path).open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
            name = _choose_sheet(book, request)
            rows = _rows(book, name)
        with copy.open("w", encoding="utf-8", newline="") as text:
            csv.writer(text).writerows(map(_as_text, row) for row in rows)

        options = {key: value for key, value in request.options.items() if key != "sheet"}
        as_text = replace(request, source=Location(copy), options={**options, "delim": ",", "encoding": "utf-8"})
        try:
            opened = TextFiles().open(workspace, as_text)
        except InputError as error:
            raise InputError(f"Sheet {name!r}: {str(error).replace(str(copy), path)}") from None
        assert opened.reading
        notes = opened.notes
        if len(book.sheet_names) > 1 and "sheet" not in request.options:
            notes = (f"Read the sheet {name!r}, one of {len(book.sheet_names)}. Pass sheet= for another.", *notes)
        reading = replace(opened.reading, kind=self.name, given=plain_options(request.options))
        return replace(opened, notes=notes, reading=reading)


def _is_plain_text(location: Location) -> bool:
    """Many systems export delimited text under the ending .xls, because Excel opens it all the same."""
    if not (location.is_local and location.path.lower().endswith(".xls") and location.entries == [location.path]):
        return False
    with location.reaching(), Path(location.path).open("rb") as stream:
        return not stream.read(2).startswith((b"\xd0\xcf", b"PK", b"\x09"))


def _choose_sheet(book: Any, request: SourceRequest) -> str:
    """Return the sheet that the user named or numbered from 1, or else the first with the columns that are wanted."""
    names: list[str] = book.sheet_names
    if "sheet" in request.options:
        asked = str(request.options["sheet"])
        known = {str(number): name for number, name in enumerate(names, 1)} | {name.casefold(): name for name in names}
        if asked.casefold() not in known:
            raise unknown_name("sheet", asked, names)
        return known[asked.casefold()]
    wanted = request.expected_names()

    def likeness(name: str) -> tuple[int, int]:
        # A sheet of notes may name the columns too, but it has fewer cells.
        top = _rows(book, name, _TOP_ROWS)
        headers = [row for row in top if wanted & {_as_text(cell).strip().casefold() for cell in row}]
        return any(sum(cell != "" for cell in row) > 1 for row in headers), sum(map(len, top))

    return max(names, key=likeness) if len(names) > 1 else names[0]


def _rows(book: Any, sheet: str, most: int | None = None) -> Any:
    return book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(skip_empty_area=False, nrows=most)


def _as_text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    if cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    # Written as 1.2340, a cell's 1.234 cannot be taken for a thousand and more.
    return re.sub(r"\.\d{3}$", r"\g<0>0", repr(cell))
