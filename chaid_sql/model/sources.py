"""Where rows come from, and the record of a statement sent for them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class TableSource:
    """A table or view, named as the user would name it in SQL."""

    name: str


@dataclass(frozen=True)
class QuerySource:
    sql: str


@dataclass(frozen=True)
class FileSource:
    """A path or glob. ``options`` go to DuckDB's reader."""

    pattern: str
    format: Literal["parquet", "csv"]
    options: Mapping[str, Any] = field(default_factory=dict)


Source = TableSource | QuerySource | FileSource


@dataclass(frozen=True)
class Reading:
    """How a file was read. It is saved with the tree, so that the next file of its ``kind`` is read alike.

    ``given`` holds the user's reader options, ``found`` the layout that was detected, and ``formats`` the way in which
    each column's values were written. It holds no path and no credential. Its contents reach SQL only as literals.
    """

    kind: str
    given: dict[str, Any] = field(default_factory=dict)
    found: dict[str, Any] = field(default_factory=dict)
    formats: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Query:
    """A statement that was sent, the number of rows that came back, and how long it took."""

    sql: str
    rows: int
    seconds: float


_QUERY_START = re.compile(r"(\s|--[^\n]*\n|/\*.*?\*/|\()*+(select|with|from|values)[\s(*\"]", re.IGNORECASE | re.DOTALL)


def named_source(text: str) -> TableSource | QuerySource:
    """Tell a SELECT from a table's name."""
    return QuerySource(text) if _QUERY_START.match(text) else TableSource(text)
