"""A session on PostgreSQL."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import pyarrow as pa
from sqlglot import Expr, exp

from chaid_sql.backends.address import Address
from chaid_sql.backends.base import SIGNATURE, TEMPORARY_TABLE, Scratch, unique_name
from chaid_sql.backends.drivers import Driver, Field, Result
from chaid_sql.backends.postgres.counting import PostgresCounting
from chaid_sql.backends.postgres.dialect import POSTGRES
from chaid_sql.backends.postgres.drivers import Pg8000, PostgresAdbc, Psycopg, Psycopg2
from chaid_sql.backends.transactions import SnapshotEngine
from chaid_sql.backends.types import UNKNOWN
from chaid_sql.model.errors import ChaidError
from chaid_sql.model.variables import Column
from chaid_sql.sql.counting.base import CountingSql

# These replace only a default, never a choice of the user's or the administrator's.
_TUNING = {
    # Compiling a long CASE takes longer than running it.
    "jit": "off",
    # With less, GROUP BY spills to disk.
    "work_mem": "64MB",
    # The planner keeps work from its parallel workers when it overrates the rows that they would return.
    "parallel_tuple_cost": "0.001",
    # Otherwise each scan starts where the last one stopped, and no two samples of first rows agree.
    "synchronize_seqscans": "off",
}
# Without these, doubles may arrive rounded, and instants in a form that no driver reads.
_REQUIRED = {"extra_float_digits": "3", "DateStyle": "ISO"}

# A write holds its lock until the transaction ends. Lower numbers are the system's own tables.
_USERS_WRITES = """SELECT COUNT(*) FROM pg_locks JOIN pg_class ON pg_class.oid = pg_locks.relation
WHERE pid = pg_backend_pid() AND mode <> 'AccessShareLock' AND pg_class.oid >= 16384
AND relkind IN ('r', 'p', 'f', 'm', 'v') AND relname !~* '^chaid_((new|old)_)?[0-9a-f]{16}$'"""


class Postgres(SnapshotEngine):
    dialect = POSTGRES
    aliases = ("postgresql", "alloydb")
    url_scheme: ClassVar[str | None] = "postgresql"
    counting: ClassVar[type[CountingSql]] = PostgresCounting
    drivers: ClassVar[tuple[type[Driver], ...]] = (Psycopg, Psycopg2, Pg8000, PostgresAdbc)
    driver_module = "psycopg"
    type_codes: ClassVar[Mapping[int, str]] = {
        **{16: "boolean", 20: "bigint", 21: "smallint", 23: "integer", 700: "real", 701: "double", 1700: "numeric"},
        **{25: "text", 1042: "char", 1043: "varchar", 2950: "uuid"},
        **{1082: "date", 1083: "time", 1114: "timestamp", 1184: "timestamptz"},
    }
    # Any step but a scan of a table, or one that gathers such scans.
    costly_steps = (
        r"(?m)^(?![ >-]*(Parallel )?((Seq|Index|Index Only|Bitmap \w+|Subquery) Scan|Append|Gather)).*\(cost="
    )
    sample_clause = "TABLESAMPLE SYSTEM ({percent}) REPEATABLE ({seed})"

    _changed: Mapping[str, str] = {}

    @classmethod
    def connect(cls, module: Any, address: Address) -> Any:
        return module.connect(f"{cls.url_scheme}://" + address.url.partition("://")[2])

    @classmethod
    def dbt_connection(cls, adapter: Any, handle: Any, cleanup: ExitStack) -> Any:
        # Setting the profile's role leaves a transaction open.
        handle.commit()
        return handle

    def _survives_errors(self) -> bool:
        """Once a statement has failed in a transaction of ADBC's own, the driver refuses to go back to a savepoint."""
        return self.driver.autocommits or not isinstance(self.driver, PostgresAdbc)

    def _begin(self) -> bool:
        if self.driver.in_transaction:
            return False
        start = "BEGIN" if self.driver.autocommits else "SET TRANSACTION"
        self.control(f"{start} ISOLATION LEVEL REPEATABLE READ")
        return True

    def _user_has_written(self) -> bool:
        return self.driver.in_transaction and bool(self.control(" ".join(_USERS_WRITES.split())).column(0)[0].as_py())

    def _apply_settings(self) -> None:
        rows = [f"('{name}', '{value}', {name in _REQUIRED})" for name, value in (_TUNING | _REQUIRED).items()]
        changed = self.control(
            "SELECT name, setting, set_config(name, wanted, true) FROM pg_settings "
            f"JOIN (VALUES {', '.join(rows)}) AS chaid_settings (name, wanted, is_required) USING (name) "
            "WHERE is_required OR source = 'default'"
        )
        self._changed = dict(zip(changed.column(0).to_pylist(), changed.column(1).to_pylist(), strict=True))

    def _restore_settings(self) -> None:
        # NULL brings back the default, and marks it as one.
        before = {name: f"'{value}'" if name in _REQUIRED else "NULL" for name, value in self._changed.items()}
        calls = [f"set_config('{name}', {value}, true)" for name, value in before.items()]
        with suppress(ChaidError), self.translating_errors():
            if calls and self.driver.in_transaction:
                self.control(f"SELECT {', '.join(calls)}")

    def _fetch(self, sql: str) -> pa.Table:
        if isinstance(self.driver, Psycopg) and self._is_at_risk():
            savepoint = f"SAVEPOINT {unique_name()}"
            return self._recovering(f"{SIGNATURE}{savepoint}; {sql}; RELEASE {savepoint}", self.driver.fetch, savepoint)
        return self._in_savepoint(sql, self.driver.fetch)

    def _describe(self, sql: str) -> list[Field]:
        return self._in_savepoint(sql, self.driver.describe)

    def _is_at_risk(self) -> bool:
        """Say whether a failed statement would abort a transaction, and all that the user has written in it."""
        return not self.driver.autocommits or self.driver.in_transaction

    def _in_savepoint(self, sql: str, action: Callable[[str], Result]) -> Result:
        """Run a statement so that its failure undoes nothing else.

        Another thread may write between two calls, so the savepoint goes in the statement's own call where it can.
        One is also needed before that call, which a syntax error fails as a whole.
        """
        if not self._is_at_risk():
            return action(sql)
        earlier, later = f"SAVEPOINT {unique_name()}", f"SAVEPOINT {unique_name()}"
        prefix = f"{SIGNATURE}{later}; " if self.driver.runs_batches else ""
        self.driver.fetch(SIGNATURE + earlier)
        try:
            return self._recovering(prefix + sql, action, later, earlier)
        finally:
            with suppress(Exception):
                self._recovering(f"{prefix}{SIGNATURE}RELEASE {earlier}", self.driver.fetch, later)

    def _recovering(self, sql: str, action: Callable[[str], Result], *savepoints: str) -> Result:
        """Run a statement, and if that aborts the transaction, go back to the first savepoint that exists."""
        try:
            return action(sql)
        except BaseException:
            if not self._succeeds("SELECT 1"):
                for savepoint in savepoints:
                    if self._succeeds(f"ROLLBACK TO {savepoint}"):
                        self._succeeds(f"RELEASE {savepoint}")
                        break
            raise

    def _succeeds(self, sql: str) -> bool:
        try:
            self.driver.fetch(SIGNATURE + sql)
        except Exception:
            return False
        return True

    def run_together(self, statements: Sequence[str]) -> None:
        if self.driver.runs_batches:
            self.run("; ".join(statements))
        else:
            super().run_together(statements)

    def column(self, name: str, type_name: str) -> Column:
        column = super().column(name, type_name)
        if type_name.startswith("enum["):
            return replace(column, type_name="ENUM", order=tuple(json.loads(type_name.removeprefix("enum"))))
        return column

    def _column(self, field: Field) -> Column:
        # ADBC passes NUMERIC, ENUM, UUID and JSON as strings or bytes.
        if self.dialect.type_name and isinstance(field.type, pa.DataType) and not pa.types.is_primitive(field.type):
            return self.column(field.name, UNKNOWN)
        return super()._column(field)

    @cached_property
    def scratch(self) -> Scratch | None:
        may_create = "has_database_privilege(current_database(), 'TEMP')"
        is_allowed = self.value(f"SELECT {may_create} AND current_setting('transaction_read_only') = 'off'")
        return TEMPORARY_TABLE if is_allowed else None

    def is_columnar(self, select: str) -> bool | None:
        """A plain table that fits in memory is quicker read a column at a time, in parallel."""
        if self.is_costly(select) is not False:
            return None
        # A scan costs at least 1 for each page.
        cost = float(re.findall(r"\.\.([\d.]+)", self.plan(select))[0])
        return cost < int(self.value("SELECT setting FROM pg_settings WHERE name = 'effective_cache_size'")) or None

    def estimate_rows(self, select: str) -> int | None:
        found = re.search(r" rows=(\d+)", self.plan(select))
        return int(found[1]) if found else None

    def samples(self, select: exp.Select, share: float, seed: int) -> list[Expr]:
        # Only a trial shows whether the relation can be sampled.
        return super().samples(select, share, seed) if self._survives_errors() else []
