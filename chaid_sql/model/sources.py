"""The records of how a file was read, and of a statement that was sent."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class TextLayout:
    """Where the table lies in a text file.

    An empty ``delimiter`` stands for runs of blanks. ``skip`` counts the records before the first case. A plain header
    is one row that names every column, and a tidy file is one that DuckDB reads rightly as it is.
    """

    encoding: str = "utf-8"
    delimiter: str = ","
    quote: str = '"'
    escape: str = '"'
    skip: int = 1
    has_header: bool = True
    has_plain_header: bool = True
    is_tidy: bool = True


@dataclass(frozen=True)
class ColumnFormat:
    """How the values of a text file's column are written.

    ``markers`` mean missing, and ``is_padded`` that blanks surround some values. Numbers that a cast cannot read have a
    ``decimal_mark``, and perhaps a ``unit``; such dates have strptime ``patterns``, before which ``translates_months``
    puts a month's name into short English. ``is_given`` marks the user's type.
    """

    sql_type: str
    markers: tuple[str, ...] = ()
    is_padded: bool = False
    decimal_mark: str = ""
    unit: str = ""
    patterns: tuple[str, ...] = ()
    translates_months: bool = False
    is_given: bool = False


@dataclass(frozen=True)
class Reading:
    """How a file was read. It is saved with the tree, so that the next file of its ``kind`` is read alike.

    ``given`` holds the user's reader options; the rest was detected. It has no path and no credential, and nothing in
    it is pasted into SQL.
    """

    kind: str
    given: dict[str, Any] = field(default_factory=dict)
    layout: TextLayout | None = None
    formats: dict[str, ColumnFormat] = field(default_factory=dict)


@dataclass(frozen=True)
class Query:
    """A statement that was sent, the number of rows that came back, and how long it took."""

    sql: str
    rows: int
    seconds: float
