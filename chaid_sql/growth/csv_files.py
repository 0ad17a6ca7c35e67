"""Read a CSV file once, with DuckDB's reader."""

from dataclasses import replace

from chaid_sql.growth.workspace import Workspace
from chaid_sql.model.sources import FileSource, Source, TableSource
from chaid_sql.sql.sources import Rows, relation_of


def load_csv(workspace: Workspace, source: FileSource) -> Source:
    """Return a scratch table of the file's rows, or where none is allowed the file itself."""
    # Types guessed from the first rows alone would round a later 1.5 in a column of whole numbers.
    source = replace(source, options={"sample_size": -1, **source.options})
    if not workspace.may_write:
        return source
    workspace.report("Reading the file")
    return TableSource(workspace.store(Rows(relation_of(source, workspace.dialect)).keep()).name)
