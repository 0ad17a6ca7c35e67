"""Open a source: its columns, and its rows in a form that is cheap to read again."""

from dataclasses import dataclass, replace

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.sources import FileSource, Reading
from chaid_sql.model.variables import Column
from chaid_sql.sources.csv_files import load_csv
from chaid_sql.sources.labels import with_labels
from chaid_sql.sql import relations
from chaid_sql.sql.relations import Rows


@dataclass(frozen=True)
class OpenSource:
    """``is_costly`` marks a source, such as a join, that DuckDB would rather copy than read twice.

    ``csv`` is the CSV file that the rows came from, if they did.
    """

    rows: Rows
    columns: list[Column]
    is_costly: bool = False
    csv: FileSource | None = None
    notes: tuple[str, ...] = ()
    reading: Reading | None = None


def open_source(
    workspace: Workspace, where: str | None, *, settings: Settings | None = None, reading: Reading | None = None
) -> OpenSource:
    """Open the workspace's source, for as long as the workspace is open.

    With ``settings``, their labels and missing codes are on the columns. ``reading`` is how a tree's own file was read.
    """
    opened = _open(workspace, where)
    if settings is None:
        return opened
    columns = with_labels(
        opened.columns, labels=settings.labels, value_labels=settings.value_labels, missing=settings.missing
    )
    return replace(opened, columns=columns)


def _open(workspace: Workspace, where: str | None) -> OpenSource:
    workspace.report("Opening the source")
    source = workspace.engine.attach(workspace.access.source, workspace.access.reader)
    csv = source if isinstance(source, FileSource) and source.format == "csv" else None
    relation = relations.relation_of(load_csv(workspace, csv) if csv else source, workspace.dialect, where)
    columns = workspace.describe(relation)
    if csv:
        is_loaded = workspace.may_write
        return OpenSource(Rows(relation, columnar=is_loaded), columns, is_costly=not is_loaded, csv=csv)
    if isinstance(source, FileSource):
        is_one_file = not any(wildcard in source.pattern for wildcard in "*?[")
        if not (is_one_file or source.options.get("union_by_name")):
            _check_parquet_files_agree(workspace, source)
        # DuckDB tests a list of values against the dictionaries of one file, but not of several.
        return OpenSource(Rows(relation, columnar=True, dictionaries=is_one_file), columns)
    is_columnar = workspace.engine.is_columnar(workspace.dialect.render(Rows(relation).keep()))
    return OpenSource(Rows(relation, columnar=bool(is_columnar)), columns, is_costly=is_columnar is False)


def _check_parquet_files_agree(workspace: Workspace, source: FileSource) -> None:
    """DuckDB would read them all by the first one's columns, dropping extra ones and rounding wider types."""
    for name, file in workspace.fetch(relations.uneven_parquet_column(source, workspace.dialect)):
        raise InputError(
            f"The files' columns differ: {name!r} in {file} is missing from others, or has another type there. "
            "To combine them by name, pass the reader option union_by_name=true."
        )
