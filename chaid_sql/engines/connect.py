"""Recognise the engine behind a connection."""

import duckdb

from chaid_sql.engines.base import Engine
from chaid_sql.engines.duckdb import DuckDBEngine
from chaid_sql.model.errors import InputError


def engine_for(conn: object, source: object, dialect: str | None = None) -> Engine:
    if conn is None:
        return DuckDBEngine(source if isinstance(source, duckdb.DuckDBPyRelation) else None)
    # dbt-duckdb hands a Python model a wrapper that forwards to the connection.
    if isinstance(conn, duckdb.DuckDBPyConnection) or type(conn).__module__.startswith("dbt.adapters.duckdb"):
        return DuckDBEngine(conn)
    raise InputError(f"The connection is of type {type(conn).__name__}. Give a DuckDB connection, or None.")
