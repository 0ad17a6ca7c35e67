"""Open the connection that a URL names, for the command."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from chaid_sql.engines.base import one_line
from chaid_sql.model.errors import DatabaseError, InputError, unknown_name


@contextmanager
def open_url(url: str, *, writes: bool = False) -> Iterator[object]:
    """Connect to a DuckDB file, given as a path or as ``duckdb:///path``."""
    scheme, found, rest = url.partition("://")
    if found and scheme != "duckdb":
        raise unknown_name("kind of database", scheme, ["duckdb"])
    path = Path(rest.removeprefix("/") if found else url).expanduser()
    if not path.is_file():
        raise InputError(f"There is no database file {path}.")
    try:
        conn = duckdb.connect(path, read_only=not writes)
    except duckdb.Error as error:
        raise DatabaseError(f"Cannot open {path}: {one_line(error)}") from None
    with conn:
        yield conn
