"""The list of engines, and how a name or a connection leads to one."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pkgutil import resolve_name
from typing import Any

import sqlglot

from chaid_sql.backends.base import Engine
from chaid_sql.backends.drivers import Adbc, Driver
from chaid_sql.backends.errors import one_line
from chaid_sql.model.errors import DatabaseError, InputError, unknown_name
from chaid_sql.model.frames import library_of
from chaid_sql.sql.dialects import Dialect

# The first serves when there is no connection. A relative comes after the engine that it inherits from.
ENGINES: tuple[type[Engine], ...] = tuple(
    resolve_name(f"chaid_sql.backends.{each}")
    for each in (
        "duckdb.engine:DuckDB",
        "sqlite:SQLite",
        "postgres.engine:Postgres",
        "redshift:Redshift",
        "mysql:MySQL",
        "clickhouse:ClickHouse",
        "trino:Trino",
        "athena:Athena",
        "spark.engine:Spark",
        "databricks:Databricks",
        "snowflake:Snowflake",
        "bigquery:BigQuery",
        "sqlserver:SQLServer",
    )
)
BY_NAME = {name: engine for engine in ENGINES for name in engine.names()}


def find_engine(name: str) -> type[Engine]:
    """Return the engine of that name, in any case. One that only sqlglot knows gets the plainest SQL."""
    folded = str(name).strip().lower()
    if folded in BY_NAME:
        return BY_NAME[folded]
    others = [each.value for each in sqlglot.dialects.Dialects if each.value]
    if folded not in others:
        raise unknown_name("dialect", name, [engine.dialect.name for engine in ENGINES] + others)
    return _plain_engine(folded)


def find_dialect(name: str) -> Dialect:
    return find_engine(name).dialect


@cache
def _plain_engine(name: str) -> type[Engine]:
    return type(name, (Engine,), {"dialect": Dialect(name)})


def engine_for(conn: Any, source: Any, dialect: str | None = None) -> Engine:
    """Start a session's engine. ``dialect`` decides what the connection leaves open, such as which of two relatives."""
    told = find_engine(dialect) if dialect else None
    if conn is None:
        brought = (engine.connection_of(source) for engine in ENGINES)
        conn = next((each for each in brought if each is not None), None)
    found, driver = _recognise(conn)
    if found and told and not (issubclass(told, found) or issubclass(found, told)):
        raise InputError(f"The connection is to {found.dialect.name}, so the dialect cannot be {told.dialect.name!r}.")
    engine = told if told and (found is None or issubclass(told, found)) else found
    if engine is None:
        kind = f"{type(conn).__module__}.{type(conn).__name__}"
        raise InputError(f"The SQL of a {kind} is not known. Pass dialect=, such as dialect='postgres'.")
    return engine(driver, source)


def _recognise(conn: Any) -> tuple[type[Engine] | None, Driver]:
    for engine in reversed(ENGINES):
        for driver in engine.drivers:
            if driver.recognises(conn):
                return engine, driver(conn)
    if Adbc.recognises(conn):
        adbc = Adbc(conn)
        vendor = adbc.vendor
        return next((engine for engine in ENGINES if engine.dialect.name in vendor), None), adbc
    if not hasattr(conn, "cursor"):
        raise InputError(
            f"The connection is of type {type(conn).__name__}. Give None, a DB-API or ADBC connection, a SQLAlchemy "
            "engine, a SparkSession, or a ClickHouse or BigQuery client."
        )
    return None, Driver(conn)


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
