"""DuckDB: a user's connection, the connection behind a relation, or an embedded one."""

import atexit
import json
import os
import re
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any
from uuid import uuid4

import duckdb
import pyarrow as pa

from chaid_sql.backends.base import Engine, one_line
from chaid_sql.model.errors import ChaidError, InputError
from chaid_sql.model.frames import category_orders, to_arrow
from chaid_sql.model.sources import Source, TableSource, named_source
from chaid_sql.model.values import Value, ValueType
from chaid_sql.model.variables import Column
from chaid_sql.sources.paths import file_source, looks_like_path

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
_INPUT_ERRORS = (
    duckdb.BinderException,
    duckdb.CatalogException,
    duckdb.ConversionException,
    duckdb.InvalidInputException,
    duckdb.IOException,
    duckdb.ParserException,
)
_CREATE_AS = re.compile(r'/\* chaid_sql \*/ CREATE [A-Z ]+(?:"[^"]*"\.?)+ AS (.*)', re.DOTALL)
# A node-and-class key and a pack of codes take about 18 bits. Under this bound DuckDB groups them without hashing.
_PERFECT_HASH_BITS = 20


@cache
def _embedded_database(process: int) -> duckdb.DuckDBPyConnection:
    """Start one database a process, as that is slow. Sessions keep only temporary tables in it."""
    spill = tempfile.mkdtemp(prefix="chaid_sql_")
    atexit.register(shutil.rmtree, spill, ignore_errors=True)
    settings: dict[str, Any] = {
        "temp_directory": spill,
        "perfect_ht_threshold": _PERFECT_HASH_BITS,
        "enable_external_file_cache": False,
    }
    return duckdb.connect(config=settings)


class DuckDBEngine(Engine):
    dialect = "duckdb"

    def __init__(self, conn: Any) -> None:
        """With None, each session has its own connection to an embedded database."""
        super().__init__()
        self._conn = conn
        self.is_embedded = conn is None
        self._relation_name = f"chaid_{uuid4().hex[:12]}"
        self._owns_transaction = self.is_embedded
        self._cleanup = ExitStack()
        self._orders: dict[str, tuple[Value, ...]] = {}

    @property
    def _sql(self) -> Callable[[str], Any]:
        # Unlike execute(), this binds a statement before it runs, so a mistyped name does not abort a transaction.
        if isinstance(self._conn, duckdb.DuckDBPyRelation):
            return partial(self._conn.query, self._relation_name)
        sql: Callable[[str], Any] = self._conn.sql
        return sql

    @contextmanager
    def session(self, *, writes: bool = False) -> Iterator[None]:
        with self._cleanup as cleanup:
            if self.is_embedded:
                self._conn = cleanup.enter_context(_embedded_database(os.getpid()).cursor())
                self._conn.execute("SET enable_progress_bar = false")
            elif not writes:
                self._widen_perfect_hashing()
                if self.value("SELECT txid_current()") != self.value("SELECT txid_current()"):
                    self.run("BEGIN TRANSACTION")
                    self._owns_transaction = True
                    cleanup.callback(self._quietly, "ROLLBACK")
            yield

    def attach(self, source: object, reader: Mapping[str, Any]) -> Source:
        named = named_source(source) if isinstance(source, str) else None
        is_path = isinstance(named, TableSource) and (self.is_embedded or looks_like_path(named.name))
        if isinstance(source, os.PathLike) or (isinstance(source, str) and is_path):
            return file_source(source, reader)
        if reader:
            raise InputError("Reader options apply only to a Parquet or CSV path.")
        if named or source is self._conn:
            return named or TableSource(self._relation_name)
        if not isinstance(source, duckdb.DuckDBPyRelation):
            source = to_arrow(source)
            self._orders = category_orders(source)
        name = f"chaid_{uuid4().hex[:12]}"
        try:
            self._conn.register(name, source)
        except duckdb.Error as error:
            raise InputError(f"DuckDB cannot read the source: {one_line(error)}") from None
        self._cleanup.callback(self._unregister, name)
        return TableSource(name)

    def is_columnar(self, sql: str) -> bool:
        operators = json.loads(self.run(f"EXPLAIN (FORMAT JSON) {sql}").column(1)[0].as_py())
        for operator in operators:
            operators.extend(operator["children"])
        return all(_COLUMNAR_OPERATORS.fullmatch(operator["name"].strip()) for operator in operators)

    def _fetch(self, sql: str) -> pa.Table:
        if self._owns_transaction and not isinstance(self._conn, duckdb.DuckDBPyRelation):
            # Binding once saves a quarter of a small query's time. DuckDB's warning is about copying large results.
            warnings.filterwarnings("ignore", "Arrow output on a DB-API result", module=__name__)
            return self._conn.execute(sql).to_arrow_table()
        # In the caller's transaction, a SELECT that cannot be bound must fail before the CREATE around it does.
        if created := _CREATE_AS.match(sql):
            self._sql(created[1])
        result = self._sql(sql)
        return pa.table({}) if result is None else result.to_arrow_table()

    def _describe(self, sql: str) -> list[Column]:
        # A syntax error would abort the caller's transaction if the connection's own parser met it.
        getattr(self._conn, "extract_statements", duckdb.extract_statements)(sql)
        relation = self._sql(sql)
        return [self._column(*each) for each in zip(relation.columns, relation.types, strict=True)]

    def _column(self, name: str, data_type: Any) -> Column:
        value_type = None if str(data_type) == "JSON" else (_PLAIN_TYPES | _CAST_TYPES).get(data_type.id)
        column = Column(name, str(data_type), value_type, cast=data_type.id in _CAST_TYPES)
        if data_type.id == "enum":
            return replace(column, type_name="ENUM", order=tuple(dict(data_type.children)["values"]))
        return replace(column, order=self._orders.get(name))

    def _explained(self, error: Exception, sql: str) -> ChaidError:
        if isinstance(error, RuntimeError) and "interrupted" in str(error):
            raise KeyboardInterrupt from None
        return InputError(one_line(error)) if isinstance(error, _INPUT_ERRORS) else super()._explained(error, sql)

    def _widen_perfect_hashing(self) -> None:
        """Raise the setting for this session alone, unless the user has chosen a value or locked the settings."""
        found = self.run("SELECT current_setting('perfect_ht_threshold'), current_setting('lock_configuration')")
        if [column[0].as_py() for column in found.columns] == [12, False]:
            self.run(f"SET SESSION perfect_ht_threshold = {_PERFECT_HASH_BITS}")
            self._cleanup.callback(self._quietly, "RESET SESSION perfect_ht_threshold")

    def _quietly(self, sql: str) -> None:
        """Clean up without hiding the error that may have made it fail."""
        with suppress(ChaidError):
            self.run(sql)

    def _unregister(self, name: str) -> None:
        with suppress(duckdb.Error):
            self._conn.unregister(name)
