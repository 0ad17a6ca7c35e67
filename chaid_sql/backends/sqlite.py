"""SQLite."""

import hashlib
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
from sqlglot import Expr, exp

from chaid_sql.backends.base import SIGNATURE, TEMPORARY_TABLE, Scratch
from chaid_sql.backends.drivers import Driver, Field, Result
from chaid_sql.backends.interrupts import in_foreground
from chaid_sql.backends.transactions import SnapshotEngine
from chaid_sql.backends.types import UNKNOWN
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Column
from chaid_sql.sql.counting.base import CountingSql
from chaid_sql.sql.dialects import Dialect, Replacing
from chaid_sql.sql.expressions import call, number


def _numbered_columns(values: exp.Values) -> Expr:
    """Name the columns of a VALUES list, which here takes no names."""
    columns = [exp.column(f"column{at}").as_(name) for at, name in enumerate(values.alias_column_names, 1)]
    return exp.select(*columns).from_(exp.Values(expressions=values.expressions), copy=False).subquery(values.alias)


SQLITE = Dialect(
    "sqlite",
    replacing=Replacing.TRANSACTION,
    qualifies=True,
    deepest_case=5,
    rewrites={exp.Values: _numbered_columns},
    infinity="9e999",
    quotient="x / y",
    exact_text="CAST(x AS TEXT) COLLATE BINARY",
    casts={
        # Times are text, which compares rightly once it has six decimals.
        ValueType.TIMESTAMP: "SUBSTR(REPLACE(x, 'T', ' ') || SUBSTR('.000000', 1 + (LENGTH(x) > 19)), 1, 26)",
        ValueType.TIMESTAMPTZ: "STRFTIME('%Y-%m-%d %H:%M:%f', x) || '000+00:00'",
        ValueType.TIME: "x",
    },
    literals=dict.fromkeys([ValueType.DATE, ValueType.TIMESTAMP, ValueType.TIMESTAMPTZ], "x"),
    md5_prefix="CHAID_MD5(x) >> (60 - 4 * y)",
    type_name="""CASE SUM(DISTINCT CASE TYPEOF(x)
        WHEN 'integer' THEN 1 WHEN 'real' THEN 2 WHEN 'blob' THEN 32
        WHEN 'text' THEN CASE
            WHEN NOT x GLOB '????-??-??*' THEN 16
            WHEN DATE(x) = x THEN 4
            WHEN DATETIME(x) IS NOT NULL AND x GLOB '???????????*:*:*' AND NOT SUBSTR(x, 20) GLOB '*[^.0-9]*' THEN 8
            ELSE 16
        END
    END)
        WHEN 1 THEN 'integer' WHEN 2 THEN 'double' WHEN 3 THEN 'real' WHEN 4 THEN 'date' WHEN 8 THEN 'timestamp(9)'
        ELSE CASE WHEN MAX(TYPEOF(x) = 'blob') THEN 'blob' ELSE 'text' END
    END""",
    is_untyped=True,
)


class SQLiteCounting(CountingSql):
    def fenced(self, rows: Expr) -> Expr:
        rows.set("limit", exp.Limit(expression=number(2**63 - 1)))
        rows.set("offset", exp.Offset(expression=number(0)))
        return rows

    def position(self, value: Expr, value_type: ValueType) -> Expr:
        return super().position(value, value_type) if value_type.is_number else call("JULIANDAY", value)


class Sqlite3(Driver):
    packages = ("sqlite3",)
    may_interrupt = True

    @property
    def autocommits(self) -> bool:
        return super().autocommits or self.conn.isolation_level is None

    @property
    def in_transaction(self) -> bool:
        return bool(self.conn.in_transaction)

    def cancel(self) -> None:
        if self.may_interrupt:
            self.conn.interrupt()

    def _new_cursor(self) -> Any:
        cursor = self.conn.cursor()
        cursor.row_factory = None
        return cursor

    def _wait_for(self, action: Callable[[], Result]) -> Result:
        return in_foreground(action, self.cancel)


class SQLite(SnapshotEngine):
    dialect = SQLITE
    counting = SQLiteCounting
    drivers = (Sqlite3,)
    file_signature = b"SQLite"
    explain = "EXPLAIN QUERY PLAN"
    costly_steps = r"(?s)TEMP B-TREE|(SCAN|SEARCH) .*(SCAN|SEARCH) "

    _changes_at_start: object = None

    @classmethod
    def open_file(cls, path: Path, *, writes: bool) -> Any:
        uri = f"{path.resolve().as_uri()}?mode={'rw' if writes else 'ro'}"
        return sqlite3.connect(uri, uri=True, check_same_thread=False)

    def _start(self) -> None:
        # SQLite has no hash. It cannot redefine a function while any cursor is open, and then the old one serves.
        with suppress(Exception):
            self.driver.conn.create_function("chaid_md5", -1, _md5, deterministic=True)
        super()._start()
        if self.writes and not self.value("PRAGMA legacy_alter_table"):
            # Otherwise a view of a table that is being replaced stops the rename.
            self.run("PRAGMA legacy_alter_table = ON")
            self.cleanup.callback(self.tidy, "PRAGMA legacy_alter_table = OFF")

    def _begin(self) -> bool:
        if self.driver.in_transaction:
            return False
        self.control("BEGIN")
        self._changes_at_start = self._changes()
        return True

    def _changes(self) -> object:
        """Count the rows that the connection has changed, and the changes to its tables but for the temporary."""
        return self.control("SELECT total_changes(), schema_version FROM pragma_schema_version").to_pylist()

    def _user_has_written(self) -> bool:
        return self.driver.in_transaction and self._changes() != self._changes_at_start

    def _awaits_users_commit(self) -> bool:
        # A failed score has changed the schema itself, and must not leave the file locked.
        return not self.writes and super()._awaits_users_commit()

    def _fetch(self, sql: str) -> pa.Table:
        if isinstance(self.driver, Sqlite3):
            # An interrupted write rolls back the whole transaction, and the user's work with it.
            is_read = sql.removeprefix(SIGNATURE).startswith(("SELECT", "WITH"))
            self.driver.may_interrupt = is_read or (self.began and not self._user_has_written())
        return super()._fetch(sql)

    def _column(self, field: Field) -> Column:
        """Only values have types."""
        return self.column(field.name, UNKNOWN)

    @cached_property
    def scratch(self) -> Scratch | None:
        """A full disk can roll back the user's own transaction, so nothing is stored inside one."""
        return TEMPORARY_TABLE if not self.value("PRAGMA query_only") and self.began else None


def _md5(*values: object) -> int:
    """Return the first 15 hex digits of the MD5 of a text, or of any other values."""
    text = values[0] if len(values) == 1 and isinstance(values[0], str) else repr(values)
    return int(hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()[:15], 16)
