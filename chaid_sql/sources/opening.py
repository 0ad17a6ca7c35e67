"""Find the kind of a source, and open it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from chaid_sql.backends.registry import find_engine
from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.tree import TreeModel
from chaid_sql.model.variables import Variable
from chaid_sql.sources.base import OpenSource, SourceKind, SourceRequest
from chaid_sql.sources.delta import DeltaTables
from chaid_sql.sources.excel import ExcelFiles
from chaid_sql.sources.frames import LocalFrames
from chaid_sql.sources.iceberg import IcebergTables
from chaid_sql.sources.labels import with_labels
from chaid_sql.sources.locations import Location
from chaid_sql.sources.parquet import ParquetFiles
from chaid_sql.sources.paths import looks_like_path
from chaid_sql.sources.spark import SparkFrames
from chaid_sql.sources.statistics import StatisticsFiles
from chaid_sql.sources.tables import Tables, is_query
from chaid_sql.sources.text.files import TextFiles
from chaid_sql.sql import Expr, relations
from chaid_sql.sql.dialects import Dialect

__all__ = ["OpenSource", "exported_from_clause", "open_for_growing", "open_source"]

# The first kind that recognises a source opens it.
KINDS: tuple[SourceKind, ...] = (
    Tables(),
    SparkFrames(),
    DeltaTables(),
    IcebergTables(),
    ParquetFiles(),
    StatisticsFiles(),
    ExcelFiles(),
    TextFiles(),
    LocalFrames(),
)


def open_for_growing(workspace: Workspace, settings: Settings) -> OpenSource:
    """Open the workspace's source to grow a new tree. A mistyped column is refused before a large file is read."""
    return _open(workspace, SourceRequest(None, settings=settings, where=settings.where, is_for_growing=True))


def open_source(
    workspace: Workspace, where: str | None, *, settings: Settings | None = None, tree: TreeModel | None = None
) -> OpenSource:
    """Open the workspace's source for a tree that exists.

    With ``settings``, only the columns in use need be read. With ``tree``, a file is read to suit it.
    """
    request = SourceRequest(None, settings=settings, where=where)
    return _open(workspace, _for_tree(request, tree, (tree.target, *tree.predictors)) if tree else request)


def exported_from_clause(source: object, dialect: Dialect, options: Mapping[str, Any], tree: TreeModel) -> Expr:
    """Return what goes after FROM in exported SQL. A file is read as it would be for scoring."""
    if not isinstance(source, str | os.PathLike):
        raise InputError("The source of exported SQL is a table's name, a SELECT or, for DuckDB, a path.")
    # A bare name is a table, even if a folder has that name too, unless the tree itself came from files.
    is_folder = tree.reading is not None and Path(source).is_dir()
    if _is_path(source) or is_folder:
        if find_engine(dialect.name).reads_files:
            source = Location(source, may_be_absent=True)
        elif not isinstance(source, str):
            raise InputError(f"SQL for {dialect.name} cannot read a file. Give a table's name, or the dialect duckdb.")
    # The file need hold only the columns that the tree splits on.
    kind, request = _matched(_for_tree(SourceRequest(source, options), tree, tree.used_predictors))
    return kind.from_clause(request, dialect)


def _for_tree(request: SourceRequest, tree: TreeModel, needed: Iterable[Variable]) -> SourceRequest:
    """Add to a request what a tree knows of its file, and of the variables that are needed."""
    variables, reading = {variable.name: variable for variable in needed}, tree.reading
    if reading and not request.settings:
        reading = replace(reading, formats={name: form for name, form in reading.formats.items() if name in variables})
    return replace(request, earlier=reading, variables=variables)


def _open(workspace: Workspace, request: SourceRequest) -> OpenSource:
    workspace.report("Opening the source")
    engine, source = workspace.engine, workspace.access.source
    has_no_tables = engine.is_embedded and isinstance(source, str) and not is_query(source)
    if engine.reads_files and (has_no_tables or _is_path(source)):
        assert isinstance(source, str | os.PathLike)
        source = Location(source)
    kind, request = _matched(replace(request, source=source, options=workspace.access.reader))
    if not (engine.reads_files or isinstance(kind, Tables)):
        raise InputError(
            f"On {workspace.dialect.name} the source is a table's name or a SELECT. Files and frames need DuckDB."
        )
    opened = kind.open(workspace, request)
    if request.where and request.where.strip() and not isinstance(kind, Tables):
        relation = relations.filtered(opened.rows.relation, request.where, workspace.dialect)
        # Binding it now names a mistyped column, and leaves the user's transaction usable.
        workspace.describe(relation)
        opened = replace(opened, rows=replace(opened.rows, relation=relation))
    if request.settings:
        opened = replace(opened, columns=with_labels(opened.columns, request.settings, opened.reading))
    return opened


def _is_path(source: object) -> bool:
    if not isinstance(source, str):
        return isinstance(source, os.PathLike)
    if is_query(source):
        return False
    # A name such as raw.data may well be a table.
    has_known_ending = any(source.lower().endswith(kind.endings) for kind in KINDS)
    return looks_like_path(source) or (has_known_ending and Path(source).is_file())


def _matched(request: SourceRequest) -> tuple[SourceKind, SourceRequest]:
    """Find the source's kind. The tree's earlier reading counts only if it was of that kind too."""
    source = request.source
    kind = next((each for each in KINDS if each.recognises(source)), None)
    if kind is None and isinstance(source, Location):
        raise source.not_one_table()
    if kind is None:
        raise InputError(
            f"The source is of type {type(source).__name__}. Give a table's name, a SELECT, the path of a file or "
            "folder, a pandas, Polars or Arrow frame, or a DuckDB relation."
        )
    earlier = request.earlier if request.earlier and request.earlier.kind == kind.name else None
    options = request.options or (earlier.given if earlier else {})
    return kind, replace(request, options=options, earlier=earlier)
