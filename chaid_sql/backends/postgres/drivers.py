"""The drivers that speak PostgreSQL's protocol."""

import time
from typing import Any, ClassVar

from chaid_sql.backends.drivers import Adbc, Driver

_ADBC_STATUS = "adbc.postgresql.transaction_status"
_ACTIVE = 1


class Psycopg2(Driver):
    packages: ClassVar[tuple[str, ...]] = ("psycopg2",)
    needs_watching = True
    runs_batches = True

    @property
    def in_transaction(self) -> bool:
        # While another thread's statement runs, the status says only that.
        while self.conn.info.transaction_status == _ACTIVE:
            time.sleep(0.001)
        return bool(self.conn.info.transaction_status)

    def cancel(self) -> None:
        self.conn.cancel()


class Psycopg(Psycopg2):
    """Version 3, which answers Ctrl-C itself, and keeps the result of each statement of a batch."""

    packages = ("psycopg",)
    needs_watching = False

    @property
    def in_transaction(self) -> bool:
        # While another thread's statement runs, the status says only that.
        with self.conn.lock:
            return bool(self.conn.info.transaction_status)

    def _send(self, cursor: Any, sql: str) -> None:
        cursor.execute(sql)
        while cursor.description is None and cursor.nextset():
            pass


class Pg8000(Driver):
    packages = ("pg8000",)

    @property
    def in_transaction(self) -> bool:
        return bool(self.conn._in_transaction)


class PostgresAdbc(Adbc):
    @classmethod
    def recognises(cls, conn: Any) -> bool:
        """Ask for an option that only this driver has. Asking for its name would open a transaction."""
        try:
            return super().recognises(conn) and bool(conn.adbc_connection.get_option(_ADBC_STATUS))
        except Exception:
            return False

    @property
    def in_transaction(self) -> bool:
        return bool(self.conn.adbc_connection.get_option(_ADBC_STATUS) != "idle")

    def _new_cursor(self) -> Any:
        # The driver would wrap each statement in a COPY, which cannot hold an EXPLAIN.
        return self.conn.cursor(adbc_stmt_kwargs={"adbc.postgresql.use_copy": "false"})
