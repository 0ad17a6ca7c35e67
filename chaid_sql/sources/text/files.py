"""Text files of any separator, encoding and ending: the source kind that ties the steps together."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from sqlglot import Expr, exp

from chaid_sql.backends.workspace import Access, Workspace, open_workspace
from chaid_sql.model.errors import InputError
from chaid_sql.model.sources import ColumnFormat, Reading
from chaid_sql.model.variables import Kind
from chaid_sql.sources.base import OpenSource, SourceKind, SourceRequest, with_unread
from chaid_sql.sources.buckets import key_of
from chaid_sql.sources.duckdb_readers import plain_options, reader_call, select_from
from chaid_sql.sources.locations import Location, partitions
from chaid_sql.sources.parquet import uneven_files
from chaid_sql.sources.text.body import QUOTED_ROWS, holds_a_row
from chaid_sql.sources.text.cells import cells_to_load
from chaid_sql.sources.text.conversion import checked_value
from chaid_sql.sources.text.duckdb_rules import (
    MalformedText,
    duckdb_reader,
    open_by_duckdb,
    reader_keeping_labels,
    without_raw_rows,
)
from chaid_sql.sources.text.loading import Loader, TypedRows
from chaid_sql.sources.text.notes import ENCODING_NOTE, layout_notes, value_notes
from chaid_sql.sources.text.options import TextOptions
from chaid_sql.sources.text.table import TextTable
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.expressions import column, named
from chaid_sql.sql.relations import Rows

# Up to this much text is checked line by line before DuckDB reads it. Of more, only the two ends are.
CHECKED_BYTES = 2_000_000
SAMPLE_BYTES = 200_000
# Past this much text the typed rows are kept in a file, not in memory.
LARGE_BYTES = 20_000_000


class TextFiles(SourceKind):
    """One file of any name that no other kind claims, or several with the endings of text."""

    name = "text"
    endings = tuple(
        text + packed
        for text in (".csv", ".tsv", ".txt", ".tab", ".dat", ".data")
        for packed in ("", ".gz", ".zst", ".bz2")
    )

    def recognises(self, source: object) -> bool:
        return isinstance(source, Location) and (source.files == [source.path] or source.ends_in(self.endings))

    def open(self, workspace: Workspace, request: SourceRequest) -> OpenSource:
        location, options = request.source, TextOptions.of(request.options)
        if location.is_bucket:
            request = replace(request, source=_downloaded(location, workspace.scratch_folder() / uuid4().hex))
        if options is None or not request.source.is_local:
            return replace(
                open_by_duckdb(workspace, request), reading=Reading(self.name, plain_options(request.options))
            )
        tables, names = _tables(request, options)
        typed = _load(workspace, request, options, tables, _in_use(request, tables[0], names))
        header = tables[0].header
        columns = [
            replace(
                each,
                label=header.labels.get(each.name),
                is_row_label=header.has_row_labels and each.name == header.names[0],
                declared_kind=Kind.CONTINUOUS if typed.holds_amounts(each.name) else None,
            )
            for each in with_unread(workspace.describe(typed.rows.relation), names)
        ]
        return OpenSource(
            typed.rows,
            columns,
            is_costly=not workspace.may_write,
            notes=(*layout_notes(tables, is_encoding_given=bool(options.encoding)), *value_notes(typed)),
            reading=Reading(self.name, plain_options(request.options), tables[0].layout, typed.formats),
        )

    def from_clause(self, request: SourceRequest, dialect: Dialect) -> Expr:
        options = TextOptions.of(request.options)
        if request.source.is_absent:
            is_layout_known = options and request.earlier and request.earlier.layout
            return _read_like_the_last(request, dialect) if is_layout_known else duckdb_reader(request)
        with open_workspace(Access(None, None, temp_tables=False)) as workspace:
            if options is None:
                return reader_keeping_labels(workspace, request)
            tables, names = _tables(request, options)
            typed = _load(workspace, request, options, tables, names)
        return select_from(cells_to_load(tables, None), _exported_columns(typed.formats, dialect))


def _tables(request: SourceRequest, options: TextOptions) -> tuple[list[TextTable], list[str]]:
    """Find the table in each file, and the names of all the columns."""
    files = request.source.files
    files = [file for file in files if _size([file])] or files
    sample_bytes = CHECKED_BYTES if _size(files) <= CHECKED_BYTES else SAMPLE_BYTES
    tables = [TextTable(file, options, request.expected_names(), sample_bytes) for file in files]
    for table in tables:
        odd = set(table.header.names) ^ set(tables[0].header.names)
        if request.settings is None and request.earlier:
            # Scoring passes on a column that only some files have, unless the tree knows it.
            odd &= request.earlier.formats.keys()
        if odd and not options.union_by_name:
            raise uneven_files(min(odd), table.path if min(odd) in table.header.names else files[0])
    names = [name for table in tables for name in table.header.names]
    if request.is_for_growing:
        names = [name for name in names if name not in tables[0].header.margins] or names
    return tables, list(dict.fromkeys([*names, *partitions(files[0])]))


def _size(files: Iterable[str]) -> int:
    return sum(Path(file).stat().st_size for file in files)


def _in_use(request: SourceRequest, table: TextTable, names: Sequence[str]) -> list[str]:
    try:
        return request.in_use(names)
    except InputError as error:
        if len(names) == 1:
            is_quoted = holds_a_row(names[0]) and table.starts_with_quote
            advice = QUOTED_ROWS if is_quoted else "Pass its separator as the reader option delim=."
            raise InputError(f"The file was read as one column. {advice}") from None
        if not str(error).startswith("There is no column"):
            raise
        if not table.layout.has_header:
            raise InputError(
                f"{error} The file has no header, so its columns are {names[0]} to {names[-1]}. To name them, pass the "
                "reader option names=. If its first line is a header, pass header=true."
            ) from None
        if table.layout.encoding == "cp1252" and not "".join(names).isascii():
            raise InputError(f"{error} {ENCODING_NOTE}") from None
        raise


def _load(
    workspace: Workspace, request: SourceRequest, options: TextOptions, tables: list[TextTable], names: list[str]
) -> TypedRows:
    workspace.report("Reading the file")
    is_large = _size(table.path for table in tables) > LARGE_BYTES

    def load() -> TypedRows:
        is_tidy = all(table.layout.is_tidy for table in tables)
        cells = cells_to_load(tables, None if is_tidy else workspace.scratch_folder() / uuid4().hex)
        with without_raw_rows(request.source):
            return Loader(workspace, request, options, cells, tables[0].layout.delimiter).load(names, is_large=is_large)

    try:
        return load()
    except MalformedText:
        # On the user's connection the failure may have ended a transaction, in which nothing more can run.
        if not workspace.engine.is_embedded:
            raise
    for table in tables:
        table.distrust_sample()
    return load()


def _read_like_the_last(request: SourceRequest, dialect: Dialect) -> Expr:
    """Read a file that does not exist yet. It is taken to be written as the tree's own file was."""
    assert request.earlier and request.earlier.layout
    layout = request.earlier.layout
    if not (layout.is_tidy and layout.has_plain_header):
        raise InputError(f"There is no file {request.source}, and SQL for a file like the tree's needs a look at it.")
    options: dict[str, object] = {
        "delim": layout.delimiter,
        "quote": layout.quote,
        "escape": layout.escape,
        "comment": "",
    }
    options |= {"encoding": layout.encoding, "skip": layout.skip - 1, "header": True, "all_varchar": True}
    file = reader_call("read_csv", request.source.patterns(), options)
    return select_from(Rows(file), [exp.Star(replace=_exported_columns(request.earlier.formats, dialect))])


def _exported_columns(formats: Mapping[str, ColumnFormat], dialect: Dialect) -> list[Expr]:
    """Write each conversion beforehand, so that it takes one line of the exported statement."""
    columns = []
    for name, form in formats.items():
        value = checked_value(column(name), form, name)
        written = dialect.render(value.copy())
        # Laying the statement out would indent a line break within a name.
        columns.append(named(value if "\n" in written else exp.Var(this=written), name, quoted=True))
    return columns


def _downloaded(location: Location, folder: Path) -> Location:
    with location.reaching():
        for key in map(key_of, location.files):
            copy = folder.joinpath(*(part.lstrip("._") for part in key.split("/")))
            copy.parent.mkdir(parents=True, exist_ok=True)
            with location.filesystem.open_input_stream(key, compression=None) as stream, copy.open("wb") as local:
                shutil.copyfileobj(stream, local)
    return Location(copy if len(location.files) == 1 else folder)
