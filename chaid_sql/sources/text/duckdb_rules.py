"""Text files read by DuckDB's own rules, which is how they are read under an option that only its reader knows."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlglot import Expr

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import ChaidError, InputError
from chaid_sql.model.values import ValueType
from chaid_sql.sources.base import OpenSource, SourceRequest
from chaid_sql.sources.duckdb_readers import constant, reader_call
from chaid_sql.sources.locations import Location
from chaid_sql.sources.parquet import uneven_files
from chaid_sql.sql.expressions import call, column, negated
from chaid_sql.sql.relations import Rows

# Left to guess, DuckDB would drop rows that start with #, miss late quotes, and round a late 1.5 among whole numbers.
_CAREFUL = {"comment": "", "quote": '"', "sample_size": -1, "files_to_sniff": -1}
_TYPE_OPTIONS = {"types", "dtypes", "column_types", "columns", "all_varchar", "auto_type_candidates"}


class MalformedText(InputError):
    """DuckDB could not split a line."""


def open_by_duckdb(workspace: Workspace, request: SourceRequest) -> OpenSource:
    rows = Rows(reader_keeping_labels(workspace, request))
    with without_raw_rows(request.source):
        if workspace.may_write:
            rows = Rows(workspace.store(rows.keep()), columnar=True)
        columns = workspace.describe(rows.relation)
        if len(request.source.files) > 1:
            # The reader would drop a column that the first file lacks.
            united = workspace.describe(duckdb_reader(request, union_by_name=True))
            for name in {each.name for each in united} - {each.name for each in columns}:
                raise uneven_files(name, str(request.source))
    return OpenSource(rows, columns, is_costly=not workspace.may_write)


def duckdb_reader(request: SourceRequest, **options: Any) -> Expr:
    return reader_call("read_csv", request.source.patterns(), _CAREFUL | dict(request.options) | options)


def reader_keeping_labels(workspace: Workspace, request: SourceRequest) -> Expr:
    """Return a reader that leaves yes and no, or T and F, as they are written. DuckDB would make booleans of them."""
    if _TYPE_OPTIONS & request.options.keys():
        return duckdb_reader(request)
    with without_raw_rows(request.source):
        columns = workspace.describe(duckdb_reader(request))
        names = [each.name for each in columns if each.value_type is ValueType.BOOLEAN]
        if not names:
            return duckdb_reader(request)
        has_words = {
            f"chaid_words{at}": call(
                "BOOL_OR", negated(call("REGEXP_MATCHES", column(name), constant("(?i)true|false")))
            )
            for at, name in enumerate(names)
        }
        [found] = workspace.fetch(Rows(duckdb_reader(request, all_varchar=True)).select(has_words))
    types = {name: "VARCHAR" for name, is_words in zip(names, found, strict=True) if is_words}
    return duckdb_reader(request, types=types) if types else duckdb_reader(request)


@contextmanager
def without_raw_rows(location: Location) -> Iterator[None]:
    """DuckDB's message about a line quotes the whole of it, with the columns that the user excluded."""
    try:
        yield
    except ChaidError as error:
        if not re.search(r"CSV Error|CSV Parser|(?i:when sniffing|unicode)", str(error)):
            raise
        line = re.search(r"Line: (\d+)", str(error))
    else:
        return
    place = f"line {int(line[1]):,}" if line else "a line"
    raise MalformedText(
        f"Cannot read {location}: {place} does not fit the rest of the file, or the reader options. "
        "To have every line checked and tidied, pass only the reader option strict_mode=false."
    )
