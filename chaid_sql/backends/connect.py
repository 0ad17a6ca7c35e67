"""Recognise the engine behind a connection, without importing any driver but DuckDB's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from chaid_sql.backends.base import Engine, one_line
from chaid_sql.backends.clients import BigQueryEngine, ClickHouseEngine, SparkEngine, is_spark_frame
from chaid_sql.backends.dbapi import DBAPIEngine
from chaid_sql.backends.drivers import driver_of
from chaid_sql.backends.duckdb.engine import DuckDBEngine
from chaid_sql.model.errors import DatabaseError, InputError
from chaid_sql.model.frames import library_of

# The other engines that a dialect's drivers can reach, which only the user can tell apart.
_RELATIVES = {"postgres": "redshift", "spark": "databricks", "trino": "athena"}


def engine_for(conn: Any, source: Any, dialect: str | None = None) -> Engine:
    """``dialect`` decides what the connection leaves open."""
    engine = _recognised(conn, source, dialect)
    if dialect and dialect not in (engine.dialect, _RELATIVES.get(engine.dialect)):
        raise InputError(f"The connection is to {engine.dialect}, so the dialect cannot be {dialect!r}.")
    engine.dialect = dialect or engine.dialect
    return engine


def _recognised(conn: Any, source: Any, dialect: str | None) -> Engine:
    if conn is None and is_spark_frame(source):
        conn = source.sparkSession
    if conn is None:
        return DuckDBEngine(source if isinstance(source, duckdb.DuckDBPyRelation) else None)
    # dbt-duckdb and SQLAlchemy's duckdb-engine hand out wrappers that forward to the connection.
    module, packages = type(conn).__module__, library_of(conn)
    if isinstance(conn, duckdb.DuckDBPyConnection) or module.startswith(("dbt.adapters.duckdb", "duckdb_engine")):
        return DuckDBEngine(conn)
    if "pyspark" in packages and hasattr(type(conn), "sql"):
        return SparkEngine(conn, "spark")
    if "clickhouse_connect" in packages:
        return ClickHouseEngine(getattr(conn, "client", conn), "clickhouse")
    if any(each.__module__.startswith("google.cloud.bigquery") for each in type(conn).__mro__):
        return BigQueryEngine(getattr(conn, "_client", conn), "bigquery")
    if not hasattr(conn, "cursor"):
        raise InputError(
            f"The connection is of type {type(conn).__name__}. Give None, a DB-API or ADBC connection, a SQLAlchemy "
            "engine, a SparkSession, or a ClickHouse or BigQuery client."
        )
    driver = driver_of(conn)
    if not (known := driver.dialect or dialect):
        raise InputError(
            f"The SQL of a {module}.{type(conn).__name__} is not known. Pass dialect=, such as dialect='postgres'."
        )
    return DBAPIEngine(conn, driver, known)


@contextmanager
def borrowed(conn: Any) -> Iterator[Any]:
    """Take the driver's own connection out of a SQLAlchemy engine, connection or session. Others pass through."""
    if "sqlalchemy" not in library_of(conn):
        yield conn
        return
    try:
        if is_lent := hasattr(conn, "raw_connection"):
            pooled = conn.raw_connection()
        else:
            pooled = conn.connection().connection if hasattr(conn, "get_bind") else getattr(conn, "connection", conn)
    except Exception as error:
        raise DatabaseError(f"Cannot connect: {one_line(error)}") from None
    try:
        yield pooled.driver_connection
    finally:
        if is_lent:
            pooled.close()
