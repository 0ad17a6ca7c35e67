"""MySQL and MariaDB."""

import copy
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import pyarrow as pa
from sqlglot import Expr, exp

from chaid_sql.backends.base import SIGNATURE
from chaid_sql.backends.drivers import Driver
from chaid_sql.backends.transactions import WOULD_COMMIT, SnapshotEngine
from chaid_sql.model.errors import DatabaseError, InputError
from chaid_sql.model.values import ValueType
from chaid_sql.sql.counting.base import CountingSql
from chaid_sql.sql.dialects import Dialect


def _with_parentheses(negation: exp.Not) -> Expr:
    """Under the sql_mode HIGH_NOT_PRECEDENCE, NOT binds more tightly than a comparison."""
    if not isinstance(negation.this, exp.Paren):
        negation.set("this", exp.Paren(this=negation.this))
    return negation


MYSQL = Dialect(
    "mysql",
    rewrites={exp.Not: _with_parentheses},
    infinity="1.7976931348623157e308",
    quotient="x DIV y",
    exact_text="CAST(CONVERT(x USING utf8mb4) AS BINARY)",
    length="CHAR_LENGTH(CONVERT(x USING utf8mb4))",
    # What a backslash means depends on the session's sql_mode.
    unwritable=r"[\\\0\a\b\t\n\v\f\r]",
    character="CHAR(x USING utf8mb4)",
    casts={ValueType.TIMESTAMP: "CAST(x AS DATETIME(6))", ValueType.TIME: "CAST(x AS TIME(6))"},
    literals={ValueType.TIMESTAMPTZ: "CONVERT_TZ(SUBSTRING_INDEX(x, '+', 1), '+00:00', @@time_zone)"},
    md5_prefix="CAST(CONV(LEFT(MD5(CONVERT(x USING utf8mb4)), y), 16, 10) AS SIGNED)",
    type_name="CASE WHEN CHARSET(x) = 'binary' THEN 'binary' ELSE 'text' END",
)

# MySQL 9.6 has MD5 only as a component that must be installed.
_WITHOUT_MD5 = replace(MYSQL, md5_prefix="CAST(CONV(LEFT(SHA2(CONVERT(x USING utf8mb4), 256), y), 16, 10) AS SIGNED)")

_IN_TRANSACTION = "1568"
_COUNT_WRITES = "SHOW SESSION STATUS WHERE Variable_name REGEXP '^Com_(insert|update|delete|replace|load)'"


class PyMySQL(Driver):
    packages = ("pymysql",)
    needs_watching = True

    def cancel(self) -> None:
        """A statement is cancelled only when another connection asks. A copy connects with the same credentials."""
        twin = copy.copy(self.conn)
        twin._sock = twin._rfile = twin._result = None
        twin.connect()
        with twin:
            twin.query(f"KILL QUERY {self.conn.thread_id()}")


class OtherDriver(Driver):
    packages = ("mysql", "MySQLdb", "mariadb")


class MySQLCounting(CountingSql):
    # On MariaDB a WITH inside another cannot see a CTE that is used twice.
    keeps_ctes = False


class MySQL(SnapshotEngine):
    dialect = MYSQL
    counting = MySQLCounting
    aliases = ("mariadb",)
    drivers = (PyMySQL, OtherDriver)
    driver_module = "pymysql"
    # Text and binary strings share their codes, so they are unknown.
    type_codes: ClassVar[Mapping[int, str]] = {
        **dict.fromkeys([1, 2, 3, 8, 9, 13], "integer"),
        **{0: "decimal", 246: "decimal", 4: "float", 5: "double", 7: "timestamp", 12: "timestamp", 10: "date"},
        **{6: "null", 11: "duration", 16: "bit", 245: "json", 255: "geometry"},
    }
    explain = "EXPLAIN FORMAT=TRADITIONAL"
    # The plan has a line for each table.
    costly_steps = r"\n|Using temporary|Using filesort"

    _writes_at_start: object = None

    def _start(self) -> None:
        super()._start()
        try:
            self.control("SELECT MD5('')")
        except DatabaseError:
            self.dialect = _WITHOUT_MD5

    def _fetch(self, sql: str) -> pa.Table:
        """The session's sql_select_limit would cut short the result of a SELECT that has no LIMIT."""
        if sql.removeprefix(SIGNATURE).startswith(("SELECT", "WITH")) and not re.search(r"LIMIT \d+$", sql):
            sql += f" LIMIT {2**63 - 1}"
        return super()._fetch(sql)

    def _begin(self) -> bool:
        try:
            # It holds for the next transaction alone, and is refused inside one, which not every driver can tell.
            self.control("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        except DatabaseError as error:
            if _IN_TRANSACTION not in error.reason:
                raise
            if self.writes and not self.began:
                raise InputError(WOULD_COMMIT) from None
            return False
        self.control("START TRANSACTION WITH CONSISTENT SNAPSHOT")
        self._writes_at_start = self.control(_COUNT_WRITES)
        return True

    def _user_has_written(self) -> bool:
        return bool(self.control(_COUNT_WRITES) != self._writes_at_start)

    def estimate_rows(self, select: str) -> int | None:
        """This is the guess for the largest table read. MySQL's plan has two more columns than MariaDB's."""
        plan = self.run(f"{self.explain} {select}")
        guesses = plan.column(9 if plan.num_columns == 12 else 8).to_pylist()
        return max((int(each) for each in guesses if each), default=None)

    def _autocommits(self) -> bool:
        return bool(self.control("SELECT @@autocommit LIMIT 1").column(0)[0].as_py())
