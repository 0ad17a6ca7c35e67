"""Recognise the engine behind a connection."""

import duckdb

from chaid_sql.engines.base import Engine
from chaid_sql.engines.duckdb import DuckDBEngine
from chaid_sql.model.errors import InputError


def engine_for(conn: object, source: object, dialect: str | None = None) -> Engine:
    if conn is None:
        return DuckDBEngine(source if isinstance(source, duckdb.DuckDBPyRelation) else None)
    if isinstance(conn, duckdb.DuckDBPyConnection):
        return DuckDBEngine(conn)
    raise InputError(f"The connection is of type {type(conn).__name__}. Give a DuckDB connection, or None.")
