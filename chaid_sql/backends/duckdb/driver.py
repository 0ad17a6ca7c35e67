"""The three ways to reach DuckDB: a user's connection, the connection behind a relation, and an embedded one."""

import atexit
import os
import re
import shutil
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import duckdb
import pyarrow as pa

from chaid_sql.backends.base import unique_name
from chaid_sql.backends.drivers import Client, Field, Result
from chaid_sql.backends.interrupts import in_background

# A node-and-class key and a pack of codes take about 18 bits. Under this bound DuckDB groups them without hashing.
PERFECT_HASH_BITS = 20

_LONGEST_WAIT = 30
_CREATE_AS = re.compile(r'/\* chaid_sql \*/ CREATE [A-Z ]+(?:"[^"]*"\.?)+ AS (.*)', re.DOTALL)


def embedded_connection() -> duckdb.DuckDBPyConnection:
    """Open a connection of its own to this process's database, in which sessions keep only temporary tables."""
    conn = _embedded_database(os.getpid()).cursor()
    conn.execute("SET enable_progress_bar = false")
    return conn


@cache
def _embedded_database(process: int) -> duckdb.DuckDBPyConnection:
    spill = tempfile.mkdtemp(prefix="chaid_sql_")
    atexit.register(shutil.rmtree, spill, ignore_errors=True)
    settings: dict[str, Any] = {
        "temp_directory": spill,
        "perfect_ht_threshold": PERFECT_HASH_BITS,
        "enable_external_file_cache": False,
    }
    database = duckdb.connect(config=settings)
    # A wide file's footer is slow to parse. This setting exists only once the database is open.
    database.execute("SET GLOBAL parquet_metadata_cache = true")
    return database


def when_free(call: Callable[..., Result], *arguments: object) -> Result:
    """Call a connection's method. DuckDB refuses a call while another thread's is running, so wait a while for that."""
    deadline = time.monotonic() + _LONGEST_WAIT
    while time.monotonic() < deadline:
        with suppress(duckdb.ResourceInUseException):
            return call(*arguments)
        time.sleep(0.002)
    return call(*arguments)


class DuckDBDriver(Client):
    def __init__(self, conn: Any) -> None:
        super().__init__(conn)
        # What a relation is called in the statements that are run through it.
        self.relation_name = unique_name()
        # Nothing else uses the connection.
        self.is_private = False
        # An interrupt or an error would abort the user's transaction.
        self.is_in_users_transaction = False

    @classmethod
    def recognises(cls, conn: Any) -> bool:
        # dbt-duckdb and SQLAlchemy's duckdb-engine hand out wrappers that forward to the connection.
        is_wrapper = type(conn).__module__.startswith(("dbt.adapters.duckdb", "duckdb_engine"))
        return conn is None or is_wrapper or isinstance(conn, duckdb.DuckDBPyConnection | duckdb.DuckDBPyRelation)

    def fetch(self, sql: str) -> pa.Table:
        if self.is_private:
            # Binding once saves a quarter of a small query's time. DuckDB's warning is about copying large results.
            warnings.filterwarnings("ignore", "Arrow output on a DB-API result", module=__name__)
            return _with_plain_integers(self.conn.execute(sql).to_arrow_table())
        if self.is_in_users_transaction:
            # There Ctrl-C does not reach the statement.
            return in_background(lambda: when_free(self._bind_and_fetch, sql), self.cancel)
        return when_free(self._bind_and_fetch, sql)

    def describe(self, sql: str) -> list[Field]:
        # A syntax error would abort the user's transaction if the connection's own parser met it.
        when_free(getattr(self.conn, "extract_statements", duckdb.extract_statements), sql)
        relation = when_free(self._bind, sql)
        return [Field(name, data_type) for name, data_type in zip(relation.columns, relation.types, strict=True)]

    def cancel(self) -> None:
        if not self.is_in_users_transaction:
            self.conn.interrupt()

    def end_unfinished_result(self) -> None:
        """End a result that the user has read only part of, as by ``fetchone``. Only ``execute`` may follow one."""
        if not isinstance(self.conn, duckdb.DuckDBPyRelation):
            when_free(self.conn.execute, "")

    def has_aborted_users_transaction(self) -> bool:
        if not self.is_in_users_transaction:
            return False
        try:
            self._bind("SELECT 1").to_arrow_table()
        except duckdb.Error:
            return True
        return False

    def _bind(self, sql: str) -> Any:
        """Unlike ``execute``, this binds a SELECT before it runs, so a mistyped name does not abort a transaction."""
        if isinstance(self.conn, duckdb.DuckDBPyRelation):
            return self.conn.query(self.relation_name, sql)
        return self.conn.sql(sql)

    def _bind_and_fetch(self, sql: str) -> pa.Table:
        # A SELECT that cannot be bound must fail before the CREATE around it does.
        if created := _CREATE_AS.match(sql):
            self._bind(created[1])
        result = self._bind(sql)
        return pa.table({}) if result is None else _with_plain_integers(result.to_arrow_table())


def _with_plain_integers(table: pa.Table) -> pa.Table:
    """Under ``arrow_lossless_conversion`` a HUGEINT, such as any sum of integers, arrives as 16 bytes."""
    for at, field in enumerate(table.schema):
        if isinstance(field.type, pa.OpaqueType) and field.type.type_name.endswith("hugeint"):
            is_signed = field.type.type_name == "hugeint"
            numbers = [each and int.from_bytes(each, "little", signed=is_signed) for each in table[at].to_pylist()]
            table = table.set_column(at, field.name, pa.array(numbers, pa.decimal256(39)))
    return table
