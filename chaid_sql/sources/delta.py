"""A Delta table at its current version, through the deltalake package."""

from dataclasses import replace
from pathlib import Path

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import needing_extra
from chaid_sql.model.sources import Reading
from chaid_sql.sources.base import OpenSource, SourceKind, SourceRequest
from chaid_sql.sources.buckets import s3_settings
from chaid_sql.sources.duckdb_readers import reader_call
from chaid_sql.sources.frames import open_arrow
from chaid_sql.sources.locations import Location
from chaid_sql.sql import Expr
from chaid_sql.sql.dialects import Dialect

_S3_NAMES = {"access_key": "access_key_id", "secret_key": "secret_access_key", "endpoint_override": "endpoint"}


class DeltaTables(SourceKind):
    name = "Delta"

    def recognises(self, source: object) -> bool:
        if not isinstance(source, Location):
            return False
        if source.is_local:
            return Path(source.path, "_delta_log").is_dir()
        return any(each.startswith(f"{source.path}/_delta_log/") for each in source.entries)

    def open(self, workspace: Workspace, request: SourceRequest) -> OpenSource:
        with needing_extra("files", "Reading a Delta table"):
            from deltalake import DeltaTable
            from deltalake.exceptions import DeltaError

        request.allow_options()
        location = request.source
        with location.reaching(DeltaError):
            table = DeltaTable(location.path, storage_options=_storage_options(location.url))
            files = table.to_pyarrow_dataset()
        return replace(
            open_arrow(workspace, files, files.schema.names),
            is_costly=not location.is_local,
            notes=(f"Read version {table.version()} of the Delta table.",),
            reading=Reading(self.name),
        )

    def from_clause(self, request: SourceRequest, dialect: Dialect) -> Expr:
        return reader_call("delta_scan", [request.source.path])


def _storage_options(url: str) -> dict[str, str]:
    options = {f"aws_{_S3_NAMES.get(name, name)}": value for name, value in s3_settings(url).items()}
    if options.get("aws_endpoint", "").startswith("http:"):
        options["aws_allow_http"] = "true"
    return options
