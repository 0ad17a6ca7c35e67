"""The table in one text file: where it is, and how DuckDB can read its cells as text."""

import codecs
import csv
import io
import re
import shutil
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from chaid_sql.model.errors import InputError
from chaid_sql.model.sources import TextLayout
from chaid_sql.sources.text.body import Body
from chaid_sql.sources.text.header import TOP_ROWS, choose_delimiter, find_header
from chaid_sql.sources.text.options import TextOptions
from chaid_sql.sources.text.records import (
    COMPRESSIONS,
    Record,
    chunks_of,
    decoded,
    encoding_of,
    open_bytes,
    records_of,
    sample_of,
)

_IN_SINGLE_QUOTES = re.compile(r"'[^']*'([\s,;|]+'[^']*')+")


class TextTable:
    """A file's layout, found from a sample of it.

    DuckDB reads a tidy file where it lies. It loses rows of some untidy ones without a word, so it gets a tidy copy of
    those. ``expected`` are names, in lower case, of which the header should hold one.
    """

    def __init__(self, path: str, options: TextOptions, expected: Collection[str], sample_bytes: int) -> None:
        self.path, self._options = path, options
        with self._naming_the_file():
            sample, is_whole = sample_of(path, sample_bytes)
            encoding = options.encoding or encoding_of([sample])
            stream = decoded(io.BytesIO(sample), encoding)
            lines = list(stream)
            top_size = (options.skip or 0) + TOP_ROWS
            layout = self._dialect(lines[:top_size], TextLayout(encoding), expected)
            records = records_of(lines, layout, options.comment)
            top = list(islice(records, min(top_size, len(lines) // (1 if is_whole else 2) + 1)))
            self.header = find_header([record.fields for record in top], options, expected)
            self.body = Body(self.header, pads_short_rows=options.null_padding)
            footer = self._footer_of(lines, chain(top[self.header.skip :], records), is_whole=is_whole)
        self.starts_with_quote = lines[0].startswith('"')
        is_standard = layout.delimiter and options.strict_mode and not options.comment
        # The text below the last case, or None if the cases themselves need tidying.
        self._footer = footer if is_standard and all(record.is_regular for record in top) else None
        has_one_line_end = not isinstance(stream.newlines, tuple)
        self.layout = replace(
            layout,
            skip=self.header.skip,
            has_header=bool(self.header.cells),
            has_plain_header=self.header.cells == self.header.names and not self.header.extra_rows,
            is_tidy=self._footer == "" and has_one_line_end and _duckdb_decodes(path, encoding, sample),
        )

    def reader_options(self) -> dict[str, Any]:
        """Return the options with which DuckDB reads the file, if it is tidy."""
        encoding = self.layout.encoding
        return self._splitting_options() | ({} if encoding == "utf-8" else {"encoding": encoding})

    def distrust_sample(self) -> None:
        """Have every line checked, after DuckDB met one that the sample did not foretell."""
        self._footer, self.layout = None, replace(self.layout, is_tidy=False)

    def cases(self) -> Iterator[list[str]]:
        """Read every case of the whole file."""
        with self._text() as text:
            records = records_of(text, self.layout, self._options.comment)
            self.body = Body(self.header, pads_short_rows=self._options.null_padding)
            yield from self.body.cases(islice(records, self.layout.skip, None))

    def write_copy(self, copy: Path) -> dict[str, Any]:
        """Write a tidy copy in UTF-8, and return the options with which DuckDB reads that."""
        copy.parent.mkdir(parents=True, exist_ok=True)
        if self._footer is not None and self._copy_above(self._footer.encode(), copy):
            return self._splitting_options()
        with copy.open("w", encoding="utf-8", newline="") as text:
            csv.writer(text, lineterminator="\n").writerows(self.cases())
        return {"delim": ",", "quote": '"', "escape": '"', "skip": 0}

    def _copy_above(self, footer: bytes, copy: Path) -> bool:
        """Copy the text without splitting it, which is many times faster. Say whether it did end in the footer."""
        with self._text() as text, copy.open("w", encoding="utf-8", newline="") as written:
            shutil.copyfileobj(text, written)
        with copy.open("rb+") as content:
            end = content.seek(-len(footer), io.SEEK_END)
            is_footer = content.read() == footer
            content.truncate(end)
        return is_footer

    def _footer_of(self, lines: list[str], records: Iterable[Record], *, is_whole: bool) -> str | None:
        try:
            deque(self.body.cases(records), maxlen=0)
        except InputError:
            # A sample may be cut inside a quoted value, and its last lines have the wrong numbers.
            if is_whole:
                raise
            return None
        first = self.body.first_untidy_line or len(lines) + 1
        return "".join(lines[first - 1 :]) if first > self.body.last_case_line else None

    def _splitting_options(self) -> dict[str, Any]:
        layout = self.layout
        return {"delim": layout.delimiter, "quote": layout.quote, "escape": layout.escape, "skip": layout.skip}

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        with self._naming_the_file(), open_bytes(self.path) as stream:
            self.layout = replace(self.layout, encoding=self._options.encoding or encoding_of(chunks_of(self.path)))
            yield decoded(stream, self.layout.encoding)

    def _dialect(self, lines: list[str], layout: TextLayout, expected: Collection[str]) -> TextLayout:
        options = self._options
        if not any(map(str.strip, lines)):
            raise InputError("It is empty.")
        if lines[0].startswith(('{"', "[{", "[\n", "{\n", "<?xml", "<!DOCTYPE", "<html")):
            raise InputError("It is JSON, XML or HTML. Give a SELECT that reads it, or a frame.")
        if options.skip is None and any(line.lower().startswith("@attribute ") for line in lines):
            raise InputError("It is in Weka's ARFF format. Save it as CSV.")
        quote = options.quote
        if quote is None:
            quote = "'" if _IN_SINGLE_QUOTES.fullmatch(lines[0].strip()) else '"'
        layout = replace(layout, quote=quote, escape=options.escape or quote)
        below_titles = lines[options.skip or 0 :] or lines
        layout = replace(layout, delimiter=options.delim or choose_delimiter(below_titles, layout, expected))
        backslashed = replace(layout, escape="\\")
        uses_backslash = any('\\"' in line for line in lines) and _regular(lines, backslashed) > _regular(lines, layout)
        return backslashed if uses_backslash and options.escape is None else layout

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise InputError(
                f"Cannot read {self.path}. Its text is not all in one encoding, or not in the one that was given. "
                "Pass the reader option encoding=, such as encoding=cp1252 or encoding=latin-1."
            ) from None
        except (InputError, OSError, pa.ArrowException) as error:
            raise InputError(f"Cannot read {self.path}. {error}") from None


def _duckdb_decodes(path: str, encoding: str, sample: bytes) -> bool:
    """DuckDB knows few encodings, and of the compressions only two, by their endings in lower case."""
    ending = Path(path).suffix
    if ending.lower() in COMPRESSIONS and ending not in (".gz", ".zst"):
        return False
    return encoding == "utf-8" or (encoding == "utf-16" and sample.startswith(codecs.BOM_UTF16_LE))


def _regular(lines: Iterable[str], layout: TextLayout) -> int:
    """Count the records that follow a layout's rules for quotes."""
    count = 0
    with suppress(InputError):
        for record in records_of(lines, layout):
            count += record.is_regular
    return count
