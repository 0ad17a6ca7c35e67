"""A session on DuckDB."""

import json
import re
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
from sqlglot import Expr, exp

from chaid_sql.backends.base import TEMPORARY_TABLE, Engine, Scratch, unique_name
from chaid_sql.backends.drivers import Driver, Field
from chaid_sql.backends.duckdb.counting import DuckDBCounting
from chaid_sql.backends.duckdb.dialect import DUCKDB
from chaid_sql.backends.duckdb.driver import PERFECT_HASH_BITS, DuckDBDriver, embedded_connection, when_free
from chaid_sql.backends.errors import one_line
from chaid_sql.model.errors import ChaidError, DatabaseError, InputError
from chaid_sql.model.redaction import redacted
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Column
from chaid_sql.sql import relations
from chaid_sql.sql.expressions import literal

_INTEGERS = [sign + size for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint", "hugeint")]
_PLAIN_TYPES = dict.fromkeys(_INTEGERS, ValueType.INTEGER) | {
    "varchar": ValueType.TEXT,
    "boolean": ValueType.BOOLEAN,
    "double": ValueType.FLOAT,
    "decimal": ValueType.DECIMAL,
    "date": ValueType.DATE,
    "timestamp": ValueType.TIMESTAMP,
    "timestamp with time zone": ValueType.TIMESTAMPTZ,
    "time": ValueType.TIME,
}
_CAST_TYPES = dict.fromkeys(["timestamp_s", "timestamp_ms", "timestamp_ns"], ValueType.TIMESTAMP) | {
    "enum": ValueType.TEXT,
    "null": ValueType.TEXT,
    "uuid": ValueType.UUID,
    "float": ValueType.FLOAT,
    "time_ns": ValueType.TIME,
}
_COLUMNAR_OPERATORS = re.compile(r"PROJECTION|FILTER|UNION|EMPTY_RESULT|SEQ_SCAN|\w*(PARQUET|ARROW|PANDAS)\w*")
_INPUT_ERRORS = (duckdb.ConversionException, duckdb.InvalidInputException, duckdb.IOException)
_FAILED_WRITE = re.compile(r"(?i)could not (write|fsync|truncate)|no space|too large|quota")
# What only the user's own connection can see.
_COUNT_SESSION_OBJECTS = """SELECT COUNT(*) FROM (
SELECT 1 FROM duckdb_tables() WHERE temporary UNION ALL SELECT 1 FROM duckdb_views() WHERE temporary AND NOT internal
UNION ALL SELECT 1 FROM duckdb_types() WHERE database_name = 'temp' AND NOT internal
UNION ALL SELECT 1 FROM duckdb_functions() WHERE database_name = 'temp' UNION ALL SELECT 1 FROM duckdb_variables())"""
_DEFAULT_PERFECT_HASH_BITS = "12"
# A row's block of 4,096, in Parquet files and in a table. A user's column of one of these names would hide it.
_BLOCKS = ("file_index, file_row_number >> 12", "rowid >> 12")
_POSITION_COLUMNS = {"file_index", "file_row_number", "rowid"}


class DuckDB(Engine):
    """DuckDB has no savepoints, so a transaction of ours on the user's connection would put their writes at risk.

    The snapshot is held on a second connection to the same database instead, where that sees the same data.
    """

    dialect = DUCKDB
    counting = DuckDBCounting
    drivers = (DuckDBDriver,)
    file_signature = b"DUCK"
    reads_files = True

    def __init__(self, driver: Driver, source: object = None) -> None:
        super().__init__(driver, source)
        self.is_embedded = driver.conn is None

    @classmethod
    def connection_of(cls, source: object) -> Any:
        return source if isinstance(source, duckdb.DuckDBPyRelation) else None

    @classmethod
    def open_file(cls, path: Path, *, writes: bool) -> Any:
        return duckdb.connect(path, read_only=not writes)

    @classmethod
    def dbt_connection(cls, adapter: Any, handle: Any, cleanup: ExitStack) -> Any:
        # The adapter would hold the file's lock until the program ends.
        cleanup.callback(adapter.connections.close_all_connections)
        return handle.cursor()

    def _start(self) -> None:
        driver = self.driver
        if not isinstance(driver, DuckDBDriver):
            return
        if self.is_embedded:
            driver.conn, driver.is_private = self.cleanup.enter_context(embedded_connection()), True
            return
        self.resume()
        if self.writes:
            return
        settings = self._settings()
        if self._sees_only_shared_data(driver):
            self._move_to_second_connection(driver, settings)
        if settings["perfect_ht_threshold"] == _DEFAULT_PERFECT_HASH_BITS and settings["lock_configuration"] == "false":
            self.control(f"SET SESSION perfect_ht_threshold = {PERFECT_HASH_BITS}")
            self.cleanup.callback(self.tidy, "RESET SESSION perfect_ht_threshold")

    def resume(self) -> None:
        if isinstance(self.driver, DuckDBDriver) and not self.driver.is_private:
            with self.translating_errors():
                self.driver.end_unfinished_result()
            self.driver.is_in_users_transaction = self._in_transaction()

    def _in_transaction(self) -> bool:
        return bool(self.control("SELECT txid_current()") == self.control("SELECT txid_current()"))

    def _settings(self) -> dict[str, str]:
        found = self.control("SELECT MAP(LIST(name), LIST(value)) FROM duckdb_settings()")
        return dict(found.column(0)[0].as_py())

    def _sees_only_shared_data(self, driver: DuckDBDriver) -> bool:
        if driver.is_in_users_transaction or isinstance(self.source, duckdb.DuckDBPyRelation):
            return False
        is_plain = isinstance(driver.conn, duckdb.DuckDBPyConnection)
        return is_plain and not self.value(" ".join(_COUNT_SESSION_OBJECTS.split()))

    def _move_to_second_connection(self, driver: DuckDBDriver, settings: Mapping[str, str]) -> None:
        """The user's SQL must mean the same there, so it takes the first one's time zone, search path and so on."""
        first, second = driver.conn, self.cleanup.enter_context(when_free(driver.conn.cursor))
        driver.conn = second
        try:
            for name, value in self._settings().items():
                # The search path holds the schema too.
                if name != "schema" and settings.get(name, value) != value:
                    second.execute(f"SET SESSION {name} = ?", [settings[name]])
        except duckdb.Error:
            # The settings are locked.
            driver.conn = first
            return
        driver.is_private = True
        if not self.stays_open:
            self.control("BEGIN TRANSACTION")

    def register(self, data: Any) -> str:
        """``data`` is an Arrow table or dataset, or a relation."""
        if not isinstance(self.driver, DuckDBDriver):
            return super().register(data)
        if data is self.driver.conn:
            return self.driver.relation_name
        name = unique_name()
        try:
            when_free(self.driver.conn.register, name, data)
        except duckdb.Error as error:
            raise InputError(f"DuckDB cannot read the source: {one_line(error)}") from None
        self.cleanup.callback(self._unregister, name)
        return name

    def write_file(self, select: str, path: Path, file_format: str) -> int:
        options = f"FORMAT {file_format}" + (", DELIMITER '\t'" if ".tsv" in path.name[-8:].lower() else "")
        return int(
            self.value(f"COPY ({select}) TO {self.dialect.render(literal(str(path), self.dialect))} ({options})")
        )

    def _unregister(self, name: str) -> None:
        with suppress(duckdb.Error):
            when_free(self.driver.conn.unregister, name)

    def _column(self, field: Field) -> Column:
        if not isinstance(self.driver, DuckDBDriver):
            return super()._column(field)
        data_type = field.type
        value_type = None if str(data_type) == "JSON" else (_PLAIN_TYPES | _CAST_TYPES).get(data_type.id)
        column = Column(field.name, str(data_type), value_type, cast=data_type.id in _CAST_TYPES)
        if data_type.id == "enum":
            return replace(column, type_name="ENUM", order=tuple(dict(data_type.children)["values"]))
        return column

    def _explained(self, error: Exception, sql: str) -> ChaidError:
        if isinstance(error, RuntimeError) and "interrupted" in str(error):
            raise KeyboardInterrupt from None
        if isinstance(error, duckdb.BinderException | duckdb.CatalogException | duckdb.ParserException):
            return InputError(one_line(error))
        if isinstance(error, duckdb.IOException) and _FAILED_WRITE.search(str(error)):
            return DatabaseError(one_line(error), redacted(sql))
        if isinstance(error, _INPUT_ERRORS):
            return InputError(self._reason(error, sql))
        return super()._explained(error, sql)

    def _reason(self, error: Exception, sql: str) -> str:
        reason = super()._reason(error, sql)
        if isinstance(self.driver, DuckDBDriver) and self.driver.has_aborted_users_transaction():
            return f"{reason}. DuckDB has no savepoints, so this aborted your transaction: commit before the next try."
        return reason

    @cached_property
    def scratch(self) -> Scratch | None:
        return TEMPORARY_TABLE

    def _steps(self, select: str) -> list[dict[str, Any]]:
        """List the operators of a SELECT's plan, from the top."""
        plans = dict(zip(*self.run(f"EXPLAIN (FORMAT JSON) {select}").to_pydict().values(), strict=True))
        steps: list[dict[str, Any]] = json.loads(plans.get("physical_plan") or plans["logical_opt"])
        for step in steps:
            steps.extend(step["children"])
        return steps

    def is_columnar(self, select: str) -> bool:
        return all(_COLUMNAR_OPERATORS.fullmatch(step["name"].strip()) for step in self._steps(select))

    def is_costly(self, select: str) -> bool:
        return not self.is_columnar(select)

    def estimate_rows(self, select: str) -> int | None:
        """This is the count of the largest table read. For a filter or a text file DuckDB only guesses."""
        scans = [step for step in self._steps(select) if not step["children"]]
        if any("Filters" in scan["extra_info"] or "CSV" in scan["name"] for scan in scans):
            return None
        return max(int(scan["extra_info"].get("Estimated Cardinality", 0)) for scan in scans) or None

    def samples(self, select: exp.Select, share: float, seed: int) -> list[Expr]:
        """Draw blocks of rows by their positions. DuckDB's own TABLESAMPLE differs from run to run on two threads."""
        columns = self.columns(self.dialect.render(relations.describe(select)))
        if _POSITION_COLUMNS & {each.name.lower() for each in columns}:
            return []
        tests = [f"hash({block}, {seed}) & {2**32 - 1} < {round(share * 2**32)}" for block in _BLOCKS]
        return [select.where(self.dialect.fragment(test)) for test in tests]
