"""A pandas, Polars or Arrow frame, which DuckDB reads where it lies."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.frames import is_frame, to_arrow
from chaid_sql.model.values import Value
from chaid_sql.sources.base import OpenSource, SourceKind, SourceRequest, with_unread
from chaid_sql.sql import relations
from chaid_sql.sql.relations import Rows


class LocalFrames(SourceKind):
    name = "frame"

    def recognises(self, source: object) -> bool:
        return is_frame(source)

    def open(self, workspace: Workspace, request: SourceRequest) -> OpenSource:
        request.allow_options()
        names: list[str] = []

        def choose(found: Sequence[str]) -> list[str]:
            names.extend(found)
            return request.in_use(found)

        table = to_arrow(request.source, choose)
        opened = open_arrow(workspace, table, list(dict.fromkeys(names)))
        orders = _category_orders(table)
        return replace(opened, columns=[replace(each, order=orders.get(each.name)) for each in opened.columns])


def open_arrow(workspace: Workspace, data: Any, names: Sequence[str]) -> OpenSource:
    """Open an Arrow table or dataset that holds the columns in use. ``names`` are all of the source's columns."""
    relation = relations.table(workspace.engine.register(data), workspace.dialect)
    return OpenSource(Rows(relation, columnar=True), with_unread(workspace.describe(relation), names))


def _category_orders(table: pa.Table) -> dict[str, tuple[Value, ...]]:
    """Return the labels of each ordered categorical column, which DuckDB would forget."""
    return {
        field.name: tuple(column.unify_dictionaries().chunk(0).dictionary.to_pylist())
        for field, column in zip(table.schema, table.columns, strict=True)
        if pa.types.is_dictionary(field.type) and field.type.ordered and column.num_chunks
    }
