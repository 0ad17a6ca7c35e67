"""From a text file's bytes to its records: lists of fields, each with the line that it starts on."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path, PurePath
from typing import IO, NamedTuple, cast

import pyarrow as pa

from chaid_sql.model.errors import InputError
from chaid_sql.model.sources import TextLayout

COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}
_CHUNK_BYTES = 1 << 20
_TAIL_BYTES = 8192
_LONGEST_FIELD = 2_000_000


class Record(NamedTuple):
    """``is_regular`` says that its quotes are as the CSV standard has them, so that every reader agrees on it."""

    line: int
    fields: list[str]
    is_regular: bool = True


def open_bytes(path: str) -> IO[bytes]:
    compression = COMPRESSIONS.get(PurePath(path).suffix.lower())
    return cast(IO[bytes], io.BufferedReader(pa.input_stream(path, compression=compression)))


def sample_of(path: str, size: int) -> tuple[bytes, bool]:
    """Return a file's text if it is within ``size``, or else its first and last lines; and whether that is all."""
    with open_bytes(path) as stream:
        head = stream.read(size + 1)
        if len(head) <= size:
            return head, True
        if _is_wide(head):
            # In UTF-16 every character takes two bytes.
            return head[: head.rfind(b"\n") // 2 * 2 + 2], False
        head += stream.readline(_LONGEST_FIELD)
        if stream.seekable():
            stream.seek(max(len(head), Path(path).stat().st_size - _TAIL_BYTES))
            head += stream.read().partition(b"\n")[2]
        return head, False


def _is_wide(content: bytes) -> bool:
    """UTF-16 has a zero byte in every ASCII character. A stray one in other text does not count."""
    return 20 * content[:4096].count(0) > len(content[:4096])


def chunks_of(path: str) -> Iterator[bytes]:
    with open_bytes(path) as stream:
        for chunk in iter(partial(stream.read, _CHUNK_BYTES), b""):
            yield chunk if _is_wide(chunk) else chunk + stream.readline(_LONGEST_FIELD)


def encoding_of(chunks: Iterable[bytes]) -> str:
    """Name the encoding of the first chunk that is more than ASCII.

    Left free, the library takes Windows-1252 for Central European, and UTF-8 with an emoji for Windows-1252.
    """
    telling = next((chunk for chunk in chunks if not chunk.isascii() or _is_wide(chunk)), None)
    if telling is None or (not _is_wide(telling) and telling.decode(errors="ignore").encode() == telling):
        return "utf-8"
    from charset_normalizer import from_bytes

    best = from_bytes(telling, cp_isolation=["utf_16", "utf_16_le", "cp1252"], threshold=10).best()
    if best is None or "\0" in str(best):
        raise InputError(
            "It is not text in UTF-8, UTF-16 or Windows-1252, nor a Parquet, Excel, SPSS, Stata or SAS file. "
            "If it is an archive, unpack it. If it is text, pass the reader option encoding=, such as encoding=cp1250."
        )
    return best.encoding.replace("_", "-")


def decoded(stream: IO[bytes], encoding: str) -> io.TextIOWrapper:
    """Read bytes as lines, whatever their ends."""
    return io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding)


def records_of(lines: Iterable[str], layout: TextLayout, comment: str = "") -> Iterator[Record]:
    """Split lines into fields. A blank line has none."""
    delimiter, quote = layout.delimiter or " ", layout.quote
    taken: list[str] = []

    def feed() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            if comment and len(taken) == 1 and line.startswith(comment):
                yield "\n"
            else:
                yield line if layout.delimiter else line.strip().replace("\t", " ") + "\n"

    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_FIELD))
    reader = csv.reader(
        feed(),
        delimiter=delimiter,
        quotechar=quote or None,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        escapechar=layout.escape if layout.escape not in ("", quote) else None,
        skipinitialspace=layout.delimiter != " ",
    )
    regular, closed = (re.compile(_record_pattern(layout, padding)) for padding in ("", " *"))
    line = 1
    try:
        for fields in reader:
            text = "".join(taken)
            is_regular = not quote or quote not in text or bool(regular.fullmatch(text))
            is_open = len(taken) > 1 or (fields and fields[-1].endswith("\n"))
            if not is_regular and is_open and not closed.fullmatch(text):
                raise csv.Error
            yield Record(line, fields, is_regular and bool(fields or text == "\n"))
            line += len(taken)
            taken.clear()
    except csv.Error:
        raise InputError(
            f"Line {line:,} opens a quote that is never closed, or has a value of over {_LONGEST_FIELD:,} characters. "
            "If quotes are only part of the text, pass the reader option quote=''."
        ) from None


def _record_pattern(layout: TextLayout, padding: str) -> str:
    delimiter, quote = re.escape(layout.delimiter or " "), re.escape(layout.quote or '"')
    escape = re.escape(layout.escape or '"')
    escaped = quote * 2 if escape == quote else f"{escape}."
    field = f"(?:{padding}{quote}(?:[^{quote}{escape}]++|{escaped})*+{quote}{padding}|(?! *{quote})[^{delimiter}\n]*+)"
    return f"{field}(?:{delimiter}{field})*\n?"
