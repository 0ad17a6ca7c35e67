"""What every engine has, and the one place where a statement is run, timed and logged."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar
from uuid import uuid4

import pyarrow as pa
from sqlglot import Expr, exp

from chaid_sql.backends.address import Address
from chaid_sql.backends.drivers import Driver, Field, Result
from chaid_sql.backends.errors import CancelledError, one_line, without_values
from chaid_sql.backends.types import UNKNOWN, column_of, name_of_type
from chaid_sql.model.errors import ChaidError, DatabaseError, InputError
from chaid_sql.model.redaction import redacted
from chaid_sql.model.sources import Query
from chaid_sql.model.variables import Column
from chaid_sql.sql.counting.base import CountingSql
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.relations import with_sample

SIGNATURE = "/* chaid_sql */ "


@dataclass(frozen=True)
class Scratch:
    """The statements that make and remove a scratch table, about ``{table}`` and the SELECT of its ``{rows}``."""

    create: str
    drop: str


TEMPORARY_TABLE = Scratch("CREATE TEMPORARY TABLE {table} AS {rows}", "DROP TABLE IF EXISTS {table}")


def unique_name() -> str:
    """Name something of the library's own in the user's database."""
    return f"chaid_{uuid4().hex[:16]}"


class Engine:
    """A kind of database and, as an instance, one session on it.

    A subclass states what differs from this plainest of engines. Only ``dialect`` and ``drivers`` are required.
    """

    dialect: Dialect
    # Writes the queries that count. A subclass has forms that this engine runs faster.
    counting: ClassVar[type[CountingSql]] = CountingSql
    drivers: ClassVar[tuple[type[Driver], ...]] = ()
    # Its other names: as a dialect, as the scheme of a URL and as a dbt adapter.
    aliases: ClassVar[tuple[str, ...]] = ()
    # The usual scheme of its URLs, if that is an alias.
    url_scheme: ClassVar[str | None] = None
    # The module that ``connect`` needs. The package's extra that installs it has the dialect's name.
    driver_module: ClassVar[str | None] = None
    # Where a database is one file: what that file holds among its first bytes.
    file_signature: ClassVar[bytes | None] = None

    # The names of the types that its drivers give as numbers, and the usual names of types that it calls otherwise.
    type_codes: ClassVar[Mapping[int, str]] = {}
    type_synonyms: ClassVar[Mapping[str, str]] = {}

    # Each statement is paid for by the bytes of the columns that it reads.
    bills_by_bytes = False
    # ``estimate_bytes`` works, so ``max_bytes`` can.
    estimates_bytes = False
    # It reads and writes local files, and ``register`` takes Arrow data.
    reads_files = False
    # Its tables end with the session.
    is_embedded = False
    # Finds a join, an aggregate or the like in the text that ``explain`` gives. None where there is no such text.
    costly_steps: ClassVar[str | None] = None
    explain: ClassVar[str] = "EXPLAIN"
    # Its TABLESAMPLE, about a ``{percent}`` and a ``{seed}``, if it has one that draws the same rows each time.
    sample_clause: ClassVar[str | None] = None

    def __init__(self, driver: Driver, source: object = None) -> None:
        self.driver = driver
        self.source = source
        self.queries: list[Query] = []
        self.cleanup = ExitStack()
        self.writes = False
        self.stays_open = False
        self.is_cancelled = False
        self.bytes_read = 0
        self.shows_values = False
        self._is_control = False
        self._plans: dict[str, str] = {}

    # Connecting

    @classmethod
    def names(cls) -> tuple[str, ...]:
        """Return the dialect's name and the aliases, which a relative does not inherit."""
        return (cls.dialect.name, *vars(cls).get("aliases", ()))

    @classmethod
    def connection_of(cls, source: object) -> Any:
        """Return the connection that a source, such as a lazy frame, brings with it."""
        return None

    @classmethod
    def connect(cls, module: Any, address: Address) -> Any:
        """Open the connection that a URL names. ``module`` is ``driver_module``, imported."""
        return module.connect(**address.login("database"))

    @classmethod
    def open_file(cls, path: Path, *, writes: bool) -> Any:
        """Open a file that has the ``file_signature``."""
        raise NotImplementedError

    @classmethod
    def dbt_connection(cls, adapter: Any, handle: Any, cleanup: ExitStack) -> Any:
        """Return the driver's connection behind the ``handle`` of a dbt adapter."""
        return handle

    # The session

    @contextmanager
    def session(self, *, writes: bool = False, stays_open: bool = False) -> Iterator[None]:
        """Hold one snapshot where the engine has one, and leave the caller's transaction and settings as they were.

        A session that ``stays_open`` holds no snapshot, since a long transaction would hinder other users.
        """
        self.writes, self.stays_open = writes, stays_open
        with self.cleanup:
            with self.translating_errors():
                self._start()
            yield

    def _start(self) -> None:
        """Begin the session, and leave on ``cleanup`` whatever ends it."""
        if not self.driver.autocommits and not self.driver.in_transaction:
            # The driver is about to open a transaction for our statements.
            self.cleanup.push(lambda failure, *_: self.commit(must_succeed=self.writes and not failure))

    def resume(self) -> None:
        """Go on after the user's own code has run, which may have used the connection."""

    def commit(self, *, must_succeed: bool = False) -> None:
        """End a transaction of ours. It is rolled back only if it cannot be committed: the user may have written."""
        try:
            self._end_transaction("COMMIT", self.driver.conn.commit)
        except ChaidError:
            with suppress(ChaidError):
                self._end_transaction("ROLLBACK", self.driver.conn.rollback)
            if must_succeed:
                raise

    def _end_transaction(self, statement: str, method: Callable[[], object]) -> None:
        with self.translating_errors():
            method()

    def cancel(self) -> None:
        """From another thread, stop the running statement and refuse more until ``is_cancelled`` is cleared."""
        self.is_cancelled = True
        with suppress(Exception):
            self.driver.cancel()

    # Statements

    def run(self, sql: str) -> pa.Table:
        """Run a statement and return its rows."""
        if self._is_control:
            return self._logged(sql, self.driver.fetch)
        with self._statement():
            return self._logged(sql, self._fetch)

    def value(self, sql: str) -> Any:
        """Run a statement that returns one value."""
        return self.run(sql).column(0)[0].as_py()

    def run_together(self, statements: Sequence[str]) -> None:
        """Run statements so that all take effect or none. Only ``Replacing.TRANSACTION`` needs it."""
        raise NotImplementedError

    def control(self, sql: str) -> pa.Table:
        """Run a statement that manages the session. It reads no row of the user's, and is never cancelled."""
        self._is_control = True
        try:
            return self.run(sql)
        finally:
            self._is_control = False

    def tidy(self, sql: str) -> None:
        """Run a statement that cleans up, even after cancelling, and without hiding the error that came first."""
        was_cancelled, self.is_cancelled = self.is_cancelled, False
        with suppress(ChaidError):
            self.run(sql)
        self.is_cancelled = self.is_cancelled or was_cancelled

    def columns(self, sql: str) -> list[Column]:
        """Describe the result of a SELECT that returns no row."""
        with self._statement():
            return [self._column(field) for field in self._logged(sql, self._describe)]

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Guard a call to the driver that is not a statement."""
        try:
            yield
        except ChaidError:
            raise
        except Exception as error:
            raise DatabaseError(one_line(error)) from None

    @contextmanager
    def _statement(self) -> Iterator[None]:
        """Surround each statement but those of ``control``."""
        if self.is_cancelled:
            raise CancelledError
        yield

    def _fetch(self, sql: str) -> pa.Table:
        return self.driver.fetch(sql)

    def _describe(self, sql: str) -> list[Field]:
        return self.driver.describe(sql)

    def _explained(self, error: Exception, sql: str) -> ChaidError:
        """Translate a driver's error. Both it and the statement may hold credentials."""
        return DatabaseError(self._reason(error, sql), redacted(sql))

    def _reason(self, error: Exception, sql: str) -> str:
        return one_line(error) if self.shows_values else without_values(error, sql)

    def _logged(self, sql: str, action: Callable[[str], Result]) -> Result:
        sql, started = SIGNATURE + sql, time.perf_counter()
        try:
            result = action(sql)
        except ChaidError:
            raise
        except Exception as error:
            failure = CancelledError() if self.is_cancelled else self._explained(error, sql)
        else:
            rows = result.num_rows if isinstance(result, pa.Table) else 0
            self.queries.append(Query(redacted(sql), rows, time.perf_counter() - started))
            return result
        # Raised out here so that the driver's unredacted error is not attached to it.
        raise failure

    # Types

    def column(self, name: str, type_name: str) -> Column:
        """Describe a column from the engine's name for its type."""
        return column_of(name, type_name, self.type_synonyms.get(type_name.lower(), type_name.lower()))

    def _column(self, field: Field) -> Column:
        if isinstance(field.type, int):
            return self.column(field.name, self.type_codes.get(field.type, UNKNOWN))
        return self.column(field.name, name_of_type(field.type))

    # Sources and scratch tables

    def register(self, data: Any) -> str:
        """Make a frame visible to statements until the session ends, and return its name."""
        raise InputError(
            f"On {self.dialect.name} the source is a table's name or a SELECT. Files and frames need DuckDB."
        )

    def has_table(self, table: str) -> bool:
        try:
            self.columns(f"SELECT * FROM {table} LIMIT 0")
        except ChaidError:
            return False
        return True

    def write_file(self, select: str, path: Path, file_format: str) -> int:
        """Write rows to a Parquet or CSV file, and return how many. Only an engine that ``reads_files`` can."""
        raise NotImplementedError

    @cached_property
    def scratch(self) -> Scratch | None:
        """How this session makes a scratch table. None if it may not, or if that would disturb the user's work."""
        return None

    def _first_that_works(self, *ways: Scratch) -> Scratch | None:
        """Find by trial, on one row, a way to make scratch tables that the server and the user's rights allow."""
        for way in ways:
            name = unique_name()
            try:
                self.run(way.create.format(table=name, rows="SELECT 1 AS chaid_one"))
            except CancelledError:
                raise
            except DatabaseError:
                continue
            self.tidy(way.drop.format(table=name))
            return way
        return None

    def store(self, table: str, rows: str) -> None:
        """Make a scratch table."""
        assert self.scratch
        self.run(self.scratch.create.format(table=table, rows=rows))

    def discard(self, table: str) -> None:
        """Remove a scratch table. After a lost connection this fails quietly, and the table goes with the session."""
        assert self.scratch
        self.tidy(self.scratch.drop.format(table=table))

    # What a SELECT would cost. None of these reads a row, and None means that the engine cannot tell.

    def plan(self, select: str) -> str:
        """Return the engine's plan for a SELECT, as text."""
        if select not in self._plans:
            try:
                rows = self.run(f"{self.explain} {select}").to_pylist()
            except CancelledError:
                raise
            except DatabaseError:
                rows = []
            self._plans[select] = "\n".join(" ".join(map(str, row.values())) for row in rows)
        return self._plans[select]

    def is_costly(self, select: str) -> bool | None:
        """Say whether a SELECT does more than scan and filter tables, so that running it again is dear."""
        if self.costly_steps and (plan := self.plan(select)):
            return bool(re.search(self.costly_steps, plan))
        return None

    def is_columnar(self, select: str) -> bool | None:
        """Say whether it pays to read the columns of a SELECT one at a time."""
        return None

    def estimate_rows(self, select: str) -> int | None:
        return None

    def estimate_bytes(self, select: str) -> int | None:
        return None

    def spend(self, estimate: int, most: int) -> None:
        """Count the bytes of the next statement, which must not read more than ``most``."""
        self.bytes_read += estimate

    def samples(self, select: exp.Select, share: float, seed: int) -> list[Expr]:
        """Return ways to draw about a share of one table's rows, the same ones each time, without reading the rest.

        The first that the engine accepts is used.
        """
        if self.sample_clause is None:
            return []
        return [with_sample(select, self.sample_clause.format(percent=f"{100 * share:.9f}", seed=seed))]
