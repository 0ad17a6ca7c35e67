"""How a statement is sent through a connection. A driver is known by its package's name, and is never imported."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple, TypeVar

import pyarrow as pa

from chaid_sql.backends.interrupts import in_background
from chaid_sql.model.frames import library_of

Result = TypeVar("Result")


class Field(NamedTuple):
    """A column of a result as a driver describes it. ``type`` is a name, a code, a class or one of Arrow's types."""

    name: str
    type: Any
    scale: int | None = None


class Driver:
    """A DB-API connection. An engine's module has a subclass for each package that differs from the standard."""

    # The top-level packages whose connections it serves.
    packages: ClassVar[tuple[str, ...]] = ()
    # Ctrl-C does not reach a statement by itself, so another thread waits for it and calls ``cancel``.
    needs_watching = False
    # One call may hold several statements, and no other thread's statement can come between them.
    runs_batches = False

    def __init__(self, conn: Any) -> None:
        self.conn = conn
        self.running_cursor: Any = None

    @classmethod
    def recognises(cls, conn: Any) -> bool:
        return not library_of(conn).isdisjoint(cls.packages)

    @property
    def autocommits(self) -> bool:
        return getattr(self.conn, "autocommit", False) is True

    @property
    def in_transaction(self) -> bool:
        """Whether a transaction is open. If the driver cannot tell, one is taken to be, unless it autocommits."""
        return not self.autocommits

    def fetch(self, sql: str) -> pa.Table:
        """Run a statement, and return its rows."""
        return self._execute(sql, lambda cursor: table_of(_rows(cursor), len(cursor.description or ())))

    def describe(self, sql: str) -> list[Field]:
        """Describe the result of a SELECT that returns no row."""

        def read(cursor: Any) -> list[Field]:
            fields = [Field(entry[0], entry[1], entry[5]) for entry in cursor.description]
            cursor.fetchall()
            return fields

        return self._execute(sql, read)

    def cancel(self) -> None:
        """Stop the running statement, from another thread. The standard has no way to."""

    def _new_cursor(self) -> Any:
        return self.conn.cursor()

    def _send(self, cursor: Any, sql: str) -> None:
        # With no parameters, no driver reads anything into a % or a ? in the text.
        cursor.execute(sql)

    def _wait_for(self, action: Callable[[], Result]) -> Result:
        return in_background(action, self.cancel) if self.needs_watching else action()

    def _close(self, cursor: Any) -> None:
        cursor.close()

    def _execute(self, sql: str, read: Callable[[Any], Result]) -> Result:
        cursor = self.running_cursor = self._new_cursor()

        def run() -> Result:
            self._send(cursor, sql)
            return read(cursor)

        try:
            return self._wait_for(run)
        finally:
            with suppress(Exception):
                self._close(cursor)


class CancellableCursors(Driver):
    """A driver whose cursors have a ``cancel`` method."""

    needs_watching = True

    def cancel(self) -> None:
        self.running_cursor.cancel()


class Client(Driver):
    """A client that is no DB-API connection, and so has no transaction to end."""

    @property
    def autocommits(self) -> bool:
        return True


class Adbc(Driver):
    """An ADBC connection, to any engine."""

    packages = ("adbc_driver_manager",)
    needs_watching = True

    @property
    def autocommits(self) -> bool:
        return bool(self.conn._autocommit)

    @property
    def vendor(self) -> str:
        """What the engine calls itself, in lower case."""
        with suppress(Exception):
            return str(self.conn.adbc_get_info()["vendor_name"]).lower()
        return ""

    def cancel(self) -> None:
        self.running_cursor.adbc_cancel()


def table_of(rows: Sequence[Sequence[Any]], width: int) -> pa.Table:
    """Gather a driver's rows."""
    columns = list(zip(*rows, strict=True)) or [()] * width
    return pa.table([_array(column) for column in columns], [f"c{at}" for at in range(len(columns))])


def _rows(cursor: Any) -> list[Any]:
    """Fetch rows as sequences, even from a connection that was set up to give dictionaries."""
    rows = cursor.fetchall() if cursor.description else []
    return [tuple(row.values()) if isinstance(row, dict) else row for row in rows]


def _array(values: Sequence[Any]) -> Any:
    # Some engines compare text exactly only as bytes.
    values = [each.decode() if isinstance(each, bytes | bytearray) else each for each in values]
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):
        # Too wide for Arrow's numbers. Every value type reads its own text.
        return pa.array([None if each is None else str(each) for each in values])
