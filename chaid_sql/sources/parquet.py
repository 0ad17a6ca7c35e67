"""Parquet files, on disk or in a bucket."""

from dataclasses import replace
from pathlib import Path, PurePath

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import InputError
from chaid_sql.model.sources import Reading
from chaid_sql.sources.base import OpenSource, SourceKind, SourceRequest
from chaid_sql.sources.buckets import key_of
from chaid_sql.sources.duckdb_readers import plain_options, reader_call
from chaid_sql.sources.frames import open_arrow
from chaid_sql.sources.locations import Location
from chaid_sql.sql import Expr
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import template


class ParquetFiles(SourceKind):
    name = "Parquet"
    endings = (".parquet", ".parq", ".pq")

    def recognises(self, source: object) -> bool:
        if not isinstance(source, Location):
            return False
        return source.ends_in(self.endings) or all(self._is_parquet(source, file) for file in source.files)

    def open(self, workspace: Workspace, request: SourceRequest) -> OpenSource:
        location, reading = request.source, Reading(self.name, plain_options(request.options))
        if location.is_bucket and not _has_own_secret(workspace):
            return replace(_open_bucket(workspace, request), reading=reading)
        relation = self.from_clause(request, workspace.dialect)
        columns = workspace.describe(relation)
        is_one_file = location.files == [location.path]
        if not (is_one_file or request.options.get("union_by_name")):
            # DuckDB would read them all by the first one's columns, dropping extra ones and rounding wider types.
            schemas = reader_call("parquet_schema", location.patterns())
            for name, file in workspace.fetch(template("parquet_columns", schemas=schemas)):
                raise uneven_files(name, file)
        return OpenSource(Rows(relation, columnar=True), columns, reading=reading)

    def from_clause(self, request: SourceRequest, dialect: Dialect) -> Expr:
        location = request.source
        patterns = location.patterns()
        if location.is_absent and not location.ends_in(self.endings):
            patterns = [f"{location.path}/**/*.parquet"]
        return reader_call("read_parquet", patterns, request.options)

    def _is_parquet(self, location: Location, file: str) -> bool:
        """Hive and Athena give their files no ending, so those are known by their first bytes."""
        if location.is_absent or not (location.is_local or location.is_bucket):
            return not PurePath(file).suffix
        if file.lower().endswith(self.endings):
            return True
        with location.reaching():
            if location.is_bucket:
                return bool(location.filesystem.open_input_file(key_of(file)).read(4) == b"PAR1")
            with Path(file).open("rb") as stream:
                return stream.read(4) == b"PAR1"


def uneven_files(column: str, file: str) -> InputError:
    return InputError(
        f"The files' columns differ: {column!r} in {file} is missing from others, or has another type there. "
        "To combine them by name, pass the reader option union_by_name=true."
    )


def _has_own_secret(workspace: Workspace) -> bool:
    """A user who gave their DuckDB connection a secret for buckets wants DuckDB to use it."""
    if workspace.engine.is_embedded:
        return False
    return bool(workspace.engine.value("SELECT COUNT(*) FROM duckdb_secrets() WHERE type IN ('s3', 'gcs', 'azure')"))


def _open_bucket(workspace: Workspace, request: SourceRequest) -> OpenSource:
    """pyarrow fetches the column chunks that each of DuckDB's queries asks for."""
    import pyarrow as pa
    from pyarrow import dataset

    request.allow_options("union_by_name")
    location = request.source
    keys = [key_of(file) for file in location.files]
    with location.reaching():
        files = dataset.dataset(keys, filesystem=location.filesystem, partitioning="hive")
        schemas = {part.path: part.physical_schema for part in files.get_fragments()}
        first = set(schemas[keys[0]])
        for key, schema in schemas.items():
            if (odd := first ^ set(schema)) and not request.options.get("union_by_name"):
                raise uneven_files(min(field.name for field in odd), key)
        united = pa.unify_schemas([files.schema, *schemas.values()], promote_options="permissive")
        files = dataset.dataset(keys, united, filesystem=location.filesystem, partitioning="hive")
    return replace(open_arrow(workspace, files, united.names), is_costly=True)
