"""What differs between DB-API drivers, as data. A driver is known by its package's name and is never imported."""

import copy
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import methodcaller
from typing import Any

from chaid_sql.backends.interrupts import in_background, in_foreground
from chaid_sql.model.frames import library_of


def _autocommit_attribute(conn: Any) -> bool:
    return getattr(conn, "autocommit", False) is True


@dataclass(frozen=True)
class Driver:
    """``cancel`` takes the connection and the cursor. It is None where the driver answers Ctrl-C itself, or cannot."""

    dialect: str | None = None
    cursor: Callable[[Any], Any] = methodcaller("cursor")
    autocommits: Callable[[Any], bool] = _autocommit_attribute
    # None where the driver does not say. Then a transaction is taken to be open, unless it autocommits.
    in_transaction: Callable[[Any], bool] | None = None
    cancel: Callable[[Any, Any], object] | None = None
    waits: Callable[[Callable[[], Any], Callable[[], object]], Any] = in_background


def _kill_query(conn: Any, cursor: Any) -> None:
    """MySQL cancels a statement only when another connection asks. A copy connects with the same credentials."""
    twin = copy.copy(conn)
    twin._sock = twin._rfile = twin._result = None
    twin.connect()
    with twin:
        twin.query(f"KILL QUERY {conn.thread_id()}")


def _cancel_cursor(conn: Any, cursor: Any) -> None:
    cursor.cancel()


_PSYCOPG = Driver("postgres", in_transaction=lambda conn: conn.info.transaction_status != 0)
_ADBC = Driver(autocommits=lambda conn: conn._autocommit, cancel=lambda conn, cursor: cursor.adbc_cancel())

_BY_PACKAGE = {
    "psycopg": _PSYCOPG,
    "psycopg2": replace(_PSYCOPG, cancel=lambda conn, cursor: conn.cancel()),
    "pg8000": Driver("postgres", in_transaction=lambda conn: conn._in_transaction),
    "redshift_connector": Driver("redshift", in_transaction=lambda conn: conn.in_transaction),
    "pymysql": Driver("mysql", cancel=_kill_query),
    "mysql": Driver("mysql"),
    "MySQLdb": Driver("mysql"),
    "mariadb": Driver("mysql"),
    "sqlite3": Driver(
        "sqlite",
        in_transaction=lambda conn: conn.in_transaction,
        cancel=lambda conn, cursor: conn.interrupt(),
        waits=in_foreground,
    ),
    "trino": Driver(
        "trino",
        autocommits=lambda conn: conn.isolation_level.name == "AUTOCOMMIT",
        in_transaction=lambda conn: conn.transaction is not None,
        cancel=_cancel_cursor,
    ),
    "pyathena": Driver("athena"),
    "snowflake": Driver("snowflake"),
    "databricks": Driver("databricks", cancel=_cancel_cursor),
}


def driver_of(conn: Any) -> Driver:
    packages = library_of(conn)
    if "adbc_driver_manager" in packages:
        return _adbc_driver(conn)
    driver = next((driver for package, driver in _BY_PACKAGE.items() if package in packages), Driver())
    # Redshift speaks PostgreSQL's protocol, and calls itself version 8.0.2.
    if packages & {"psycopg", "psycopg2"} and not conn.closed and conn.info.server_version == 80002:
        return replace(driver, dialect="redshift")
    return driver


def _adbc_driver(conn: Any) -> Driver:
    # Asking PostgreSQL's driver for its name would open a transaction.
    with suppress(Exception):
        _adbc_in_transaction(conn)
        return replace(_ADBC, dialect="postgres", cursor=_cursor_without_copy, in_transaction=_adbc_in_transaction)
    with suppress(Exception):
        vendor = str(conn.adbc_get_info()["vendor_name"]).lower()
        names = ("postgres", "redshift", "sqlite", "snowflake", "bigquery", "databricks", "mysql", "trino")
        return replace(_ADBC, dialect=next((name for name in names if name in vendor), None))
    return _ADBC


def _cursor_without_copy(conn: Any) -> Any:
    """The driver would wrap each statement in a COPY, which cannot hold an EXPLAIN."""
    return conn.cursor(adbc_stmt_kwargs={"adbc.postgresql.use_copy": "false"})


def _adbc_in_transaction(conn: Any) -> bool:
    return bool(conn.adbc_connection.get_option("adbc.postgresql.transaction_status") != "idle")
