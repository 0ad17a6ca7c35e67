"""A table, a view, a SELECT or a DuckDB relation: rows that the database already has."""

import re

from chaid_sql.backends.duckdb.engine import DuckDB
from chaid_sql.backends.workspace import Workspace
from chaid_sql.sources.base import OpenSource, SourceKind, SourceRequest
from chaid_sql.sql import Expr, relations
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.relations import Rows

_QUERY_START = re.compile(r"(\s|--[^\n]*\n|/\*.*?\*/|\()*+(select|with|from|values)[\s(*\"]", re.IGNORECASE | re.DOTALL)


def is_query(text: str) -> bool:
    """Tell a SELECT from a table's name."""
    return bool(_QUERY_START.match(text))


class Tables(SourceKind):
    name = "table"

    def recognises(self, source: object) -> bool:
        return isinstance(source, str) or DuckDB.connection_of(source) is not None

    def open(self, workspace: Workspace, request: SourceRequest) -> OpenSource:
        request.allow_options()
        source, dialect = request.source, workspace.dialect
        named = _relation(source if isinstance(source, str) else workspace.engine.register(source), dialect)
        rows = Rows(relations.filtered(named, request.where, dialect))
        columns = workspace.describe(rows.relation)
        is_columnar = workspace.engine.is_columnar(dialect.render(rows.keep()))
        is_costly = not is_columnar and bool(workspace.is_costly(rows.relation))
        return OpenSource(Rows(rows.relation, columnar=bool(is_columnar)), columns, is_costly=is_costly)

    def from_clause(self, request: SourceRequest, dialect: Dialect) -> Expr:
        request.allow_options()
        return _relation(request.source, dialect)


def _relation(text: str, dialect: Dialect) -> Expr:
    return relations.query(text, dialect) if is_query(text) else relations.table(text, dialect)
