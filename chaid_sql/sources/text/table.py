"""The table in one text file: where it is, and how DuckDB can read its cells as text."""

import codecs
import csv
import io
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from chaid_sql.model.errors import InputError
from chaid_sql.model.sources import TextLayout
from chaid_sql.sources.text.body import Body
from chaid_sql.sources.text.header import TOP_ROWS, choose_delimiter, find_header
from chaid_sql.sources.text.options import TextOptions
from chaid_sql.sources.text.records import chunks_of, decoded, encoding_of, open_bytes, records_of, sample_of

_IN_SINGLE_QUOTES = re.compile(r"'[^']*'([\s,;|]+'[^']*')+")


class TextTable:
    """A file's layout, found from a sample of it.

    DuckDB reads a tidy file where it lies. It loses rows of some untidy ones without a word, so those are first written
    again, through Python's csv module. ``expected`` are names, in lower case, of which the header should hold one.
    """

    def __init__(self, path: str, options: TextOptions, expected: Collection[str], sample_bytes: int) -> None:
        self.path, self._options = path, options
        with self._naming_the_file():
            sample, is_whole = sample_of(path, sample_bytes)
            encoding = options.encoding or encoding_of([sample])
            stream = decoded(io.BytesIO(sample), encoding)
            lines = list(stream)
            layout = self._dialect(lines[: (options.skip or 0) + TOP_ROWS], TextLayout(encoding), expected)
            records = records_of(lines, layout, options.comment)
            top = list(islice(records, min((options.skip or 0) + TOP_ROWS, len(lines) // (1 if is_whole else 2) + 1)))
            self.header = find_header([record.fields for record in top], options, expected)
            self.body = Body(self.header, pads_short_rows=options.null_padding)
            try:
                deque(self.body.cases(chain(top[self.header.skip :], records)), maxlen=0)
            except InputError:
                # A sample may be cut inside a quoted value, and its last lines have the wrong numbers.
                if is_whole:
                    raise
                self.body.is_tidy = False
        is_tidy = (
            self.body.is_tidy
            and all(record.is_regular for record in top)
            and not isinstance(stream.newlines, tuple)
            and (encoding == "utf-8" or (encoding == "utf-16" and sample.startswith(codecs.BOM_UTF16_LE)))
            and bool(layout.delimiter)
            and options.strict_mode
            and not options.comment
            and (Path(path).suffix in (".gz", ".zst") or Path(path).suffix.lower() not in (".gz", ".zst", ".bz2"))
        )
        self.layout = replace(
            layout,
            skip=self.header.skip,
            has_header=bool(self.header.cells),
            has_plain_header=self.header.cells == self.header.names and not self.header.extra_rows,
            is_tidy=is_tidy,
        )

    def reader_options(self) -> dict[str, Any]:
        """Return the options with which DuckDB reads the file, if it is tidy."""
        layout = self.layout
        options = {"delim": layout.delimiter, "quote": layout.quote, "escape": layout.escape, "skip": layout.skip}
        return options if layout.encoding == "utf-8" else options | {"encoding": layout.encoding}

    def cases(self) -> Iterator[list[str]]:
        """Read every case of the whole file."""
        with self._naming_the_file(), open_bytes(self.path) as stream:
            self.layout = replace(self.layout, encoding=self._options.encoding or encoding_of(chunks_of(self.path)))
            records = records_of(decoded(stream, self.layout.encoding), self.layout, self._options.comment)
            self.body = Body(self.header, pads_short_rows=self._options.null_padding)
            yield from self.body.cases(islice(records, self.layout.skip, None))

    def write_copy(self, copy: Path) -> dict[str, Any]:
        """Write the cases as standard CSV, and return the options with which DuckDB reads that."""
        copy.parent.mkdir(parents=True, exist_ok=True)
        with copy.open("w", encoding="utf-8", newline="") as text:
            csv.writer(text, lineterminator="\n").writerows(self.cases())
        return {"delim": ",", "quote": '"', "escape": '"', "skip": 0}

    def _dialect(self, lines: list[str], layout: TextLayout, expected: Collection[str]) -> TextLayout:
        options = self._options
        if not any(map(str.strip, lines)):
            raise InputError("It is empty.")
        if lines[0].startswith(('{"', "[{", "[\n", "{\n", "<?xml", "<!DOCTYPE", "<html")):
            raise InputError("It is JSON, XML or HTML. Give a SELECT that reads it, or a frame.")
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


def _regular(lines: Iterable[str], layout: TextLayout) -> int:
    """Count the records that follow a layout's rules for quotes."""
    count = 0
    with suppress(InputError):
        for record in records_of(lines, layout):
            count += record.is_regular
    return count
