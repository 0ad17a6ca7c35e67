"""Any DB-API connection, ADBC's included."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import pyarrow as pa

from chaid_sql.backends.base import Engine, Result, table_of
from chaid_sql.backends.drivers import Driver
from chaid_sql.backends.transactions import BY_DIALECT, plain
from chaid_sql.backends.types import described
from chaid_sql.model.variables import Column


class DBAPIEngine(Engine):
    def __init__(self, conn: Any, driver: Driver, dialect: str) -> None:
        super().__init__()
        self.conn = conn
        self.driver = driver
        self.dialect = dialect
        self.may_cancel = True

    @property
    def in_transaction(self) -> bool:
        with self.translating_errors():
            asks = self.driver.in_transaction
            return asks(self.conn) if asks else not self.driver.autocommits(self.conn)

    @contextmanager
    def session(self, *, writes: bool = False) -> Iterator[None]:
        with ExitStack() as cleanup:
            BY_DIALECT.get(self.dialect, plain)(self, cleanup, writes)
            yield

    def is_columnar(self, sql: str) -> bool | None:
        """A plain table that PostgreSQL can keep in memory is quicker read a column at a time, in parallel."""
        if self.dialect != "postgres":
            return None
        plan = self.run(f"EXPLAIN {sql}").column(0).to_pylist()
        steps = [line for line in plan if "(cost=" in line]
        if not all(re.search(r"\bScan\b.* on |Append|Gather", step) and "Function" not in step for step in steps):
            return None
        # A scan costs at least 1 for each page.
        cost = float(re.findall(r"\.\.([\d.]+)", steps[0])[-1])
        return cost < int(self.value("SELECT setting FROM pg_settings WHERE name = 'effective_cache_size'")) or None

    def _fetch(self, sql: str) -> pa.Table:
        return self._executed(sql, lambda cursor: table_of(_rows(cursor), len(cursor.description or ())))

    def _describe(self, sql: str) -> list[Column]:
        def read(cursor: Any) -> list[Column]:
            columns = [described(entry, self.dialect) for entry in cursor.description]
            cursor.fetchall()
            return columns

        return self._executed(sql, read)

    def _executed(self, sql: str, read: Callable[[Any], Result]) -> Result:
        cursor, cancel = self.driver.cursor(self.conn), self.driver.cancel

        def run() -> Result:
            # With no parameters, no driver reads anything into a % or a ? in the text.
            cursor.execute(sql)
            return read(cursor)

        try:
            result: Result = (
                self.driver.waits(run, lambda: cancel(self.conn, cursor)) if cancel and self.may_cancel else run()
            )
            return result
        finally:
            with suppress(Exception):
                cursor.close()


def _rows(cursor: Any) -> list[Any]:
    """Fetch rows as sequences, even from a connection that was set up to give dictionaries."""
    rows = cursor.fetchall() if cursor.description else []
    return [tuple(row.values()) if isinstance(row, dict) else row for row in rows]
