"""An Iceberg table at its current snapshot, through PyIceberg."""

import re
from dataclasses import replace
from pathlib import Path, PurePath

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import InputError, needing_extra
from chaid_sql.model.frames import library_of
from chaid_sql.model.sources import Reading
from chaid_sql.sources.base import OpenSource, SourceKind, SourceRequest
from chaid_sql.sources.buckets import s3_settings
from chaid_sql.sources.duckdb_readers import reader_call
from chaid_sql.sources.frames import open_arrow
from chaid_sql.sources.locations import Location
from chaid_sql.sql import Expr
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.relations import Rows

_ENDING = ".metadata.json"
_S3_NAMES = {"access_key": "access-key-id", "secret_key": "secret-access-key", "endpoint_override": "endpoint"}


class IcebergTables(SourceKind):
    """The source is a table's folder, one of its metadata files, or a table from a PyIceberg catalog."""

    name = "Iceberg"
    endings = (_ENDING,)

    def recognises(self, source: object) -> bool:
        if isinstance(source, Location):
            return bool(_metadata_files(source))
        return "pyiceberg" in library_of(source) and hasattr(source, "metadata_location")

    def open(self, workspace: Workspace, request: SourceRequest) -> OpenSource:
        with needing_extra("files", "Reading an Iceberg table"):
            from pyiceberg.table import StaticTable

        request.allow_options()
        source = request.source
        is_path = isinstance(source, Location)
        location = source if is_path else Location(source.location())
        properties = {f"s3.{_S3_NAMES.get(name, name)}": value for name, value in s3_settings(location.url).items()}
        with location.reaching(Exception):
            table = StaticTable.from_metadata(_current_metadata(source), properties) if is_path else source
            names = [field.name for field in table.schema().fields]
            scan = table.scan(selected_fields=tuple(request.in_use(names)))
            # The scan applies the table's deletes and renames. As a stream it can be read only once.
            rows = scan.to_arrow_batch_reader() if workspace.may_write else scan.to_arrow()
        opened = open_arrow(workspace, rows, names)
        if workspace.may_write:
            opened = replace(opened, rows=Rows(workspace.store(opened.rows.keep()), columnar=True))
        note = f"Read the Iceberg table as {PurePath(table.metadata_location).name} describes it."
        return replace(opened, notes=(note,), reading=Reading(self.name))

    def from_clause(self, request: SourceRequest, dialect: Dialect) -> Expr:
        return reader_call("iceberg_scan", [_current_metadata(request.source)])


def _metadata_files(location: Location) -> list[str]:
    if location.path.endswith(_ENDING):
        return [location.path]
    if location.is_local:
        return [str(each) for each in Path(location.path, "metadata").glob(f"*{_ENDING}")]
    return [
        each for each in location.entries if each.startswith(f"{location.path}/metadata/") and each.endswith(_ENDING)
    ]


def _current_metadata(location: Location) -> str:
    """Without a catalog to ask, the current metadata file is the one with the highest version."""
    versions = {file: int(re.sub(r"^v?(\d*).*", r"0\1", PurePath(file).name)) for file in _metadata_files(location)}
    latest = sorted(file for file, version in versions.items() if version == max(versions.values()))
    if len(latest) > 1:
        raise InputError(
            f"{location} has {len(latest)} metadata files of its latest version, and only its catalog knows which is "
            "current. Give that file's path, or the table from a PyIceberg catalog."
        )
    return latest[0]
