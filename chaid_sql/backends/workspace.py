"""One call's use of a database: its session, its statements and its scratch tables."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from chaid_sql.backends.base import Engine, unique_name
from chaid_sql.backends.errors import CancelledError
from chaid_sql.backends.registry import borrowed, engine_for
from chaid_sql.backends.types import UNKNOWN
from chaid_sql.model.errors import ChaidError, InputError
from chaid_sql.model.variables import Column
from chaid_sql.sql import Expr, relations
from chaid_sql.sql.relations import Rows

Progress = Callable[[str], None]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Access:
    """How to reach a source. It may hold credentials, so it is never saved or shown.

    With ``shows_values``, an error may quote a value of the source, which suits only rows that the caller holds.
    """

    conn: object = field(repr=False)
    source: object = field(repr=False)
    dialect: str | None = None
    reader: Mapping[str, Any] = field(default_factory=dict, repr=False)
    temp_tables: bool = True
    max_bytes: int | None = None
    shows_values: bool = False


class Workspace:
    """An open session on an engine, which takes statements as syntax trees."""

    def __init__(self, engine: Engine, access: Access, progress: Progress | None) -> None:
        self.engine = engine
        self.access = access
        self.dialect = engine.dialect
        self.counting = engine.counting(self.dialect)
        self.progress = progress
        self._folder: Path | None = None

    def report(self, step: str) -> None:
        """Tell the user what is about to be done."""
        if self.progress:
            self.progress(step)
            self.engine.resume()

    def cancel(self) -> None:
        """From any thread, stop the running statement. It and all later ones raise ``CancelledError``."""
        self.engine.cancel()

    def clear_cancel(self) -> None:
        """Allow statements again after ``cancel``."""
        self.engine.is_cancelled = False

    def run(self, statement: Expr) -> pa.Table:
        return self._run_within_budget(self.dialect.render(statement))

    def fetch(self, statement: Expr) -> list[tuple[Any, ...]]:
        return rows_of(self.run(statement))

    def run_in_parts(
        self, items: Sequence[Item], build: Callable[[Sequence[Item]], Expr]
    ) -> Iterator[tuple[Sequence[Item], pa.Table]]:
        """Run a statement about some items, or as many as it takes to keep each within the engine's limits."""
        step = self.dialect.most_items
        parts = [items[start : start + step] for start in range(0, len(items), step)]
        while parts:
            part = parts.pop(0)
            sql = self.dialect.render(build(part))
            if len(part) > 1 and len(sql.encode()) > self.dialect.most_bytes:
                parts += [part[: len(part) // 2], part[len(part) // 2 :]]
            else:
                yield part, self._run_within_budget(sql)

    def describe(self, relation: Expr) -> list[Column]:
        """Return a relation's columns."""
        columns = self.engine.columns(self.dialect.render(relations.describe(relation)))
        unknown = [each.name for each in columns if each.type_name == UNKNOWN and self.dialect.type_name]
        found: dict[str, Column] = {}
        ask_types = partial(relations.name_types, relation, dialect=self.dialect)
        for names, types in self.run_in_parts(unknown, ask_types):
            for name, type_name in zip(names, rows_of(types)[0], strict=True):
                found[name] = self.engine.column(name, type_name)
        return [found.get(each.name, each) for each in columns]

    @property
    def may_write(self) -> bool:
        """Whether ``store`` may be called. The first answer can cost a statement or two."""
        return self.access.temp_tables and self.engine.scratch is not None

    def store(self, rows: Expr) -> Expr:
        """Put the rows of a SELECT in a scratch table, which lasts until ``discard`` or the end. Return the table."""
        table = relations.table(unique_name(), self.dialect)
        select = self.dialect.render(rows)
        self._spend(select)
        self.engine.cleanup.callback(self.discard, table)
        self.engine.store(self.dialect.render(table.copy()), select)
        return table

    def discard(self, table: Expr) -> None:
        """Remove a scratch table."""
        self.engine.discard(self.dialect.render(table.copy()))

    def drop_later(self, table: Expr) -> None:
        """Remove an ordinary table of the library's when the session ends."""
        self.engine.cleanup.callback(self.engine.tidy, self.dialect.render(relations.drop_table(table)))

    def scratch_folder(self) -> Path:
        """Return a private folder on this machine, which is removed when the session ends."""
        if self._folder is None:
            made = tempfile.TemporaryDirectory(prefix="chaid_sql_", ignore_cleanup_errors=True)
            self._folder = Path(self.engine.cleanup.enter_context(made))
        return self._folder

    def is_costly(self, relation: Expr) -> bool | None:
        """Say whether a relation is dear to run again, as a join is and a plain table is not. None if unknown."""
        return self.engine.is_costly(self.dialect.render(Rows(relation).keep()))

    def estimate_rows(self, relation: Expr) -> int | None:
        """Return the engine's guess at a relation's rows, for which it reads none."""
        return self.engine.estimate_rows(self.dialect.render(Rows(relation).keep()))

    def estimate_bytes(self, statement: Expr) -> int | None:
        """Return the bytes that a statement would read, without running it."""
        return self.engine.estimate_bytes(self.dialect.render(statement.copy()))

    def sampled(self, relation: Expr, share: float, seed: int) -> Expr | None:
        """Return about a share of a relation, the same rows each time, by the engine's own sampling.

        It may draw whole blocks of neighbouring rows. None if the engine has no such sampling, or the relation is
        not a stored table.
        """
        select = relations.select_of_one_table(relation)
        samples = self.engine.samples(select, share, seed % 2**31) if select else []
        if not samples or self.is_costly(relation) is not False:
            return None
        for sample in samples:
            with suppress(ChaidError):
                self.engine.columns(self.dialect.render(relations.describe(sample)))
                return sample
        if self.engine.is_cancelled:
            raise CancelledError
        return None

    def _run_within_budget(self, sql: str) -> pa.Table:
        self._spend(sql)
        return self.engine.run(sql)

    def _spend(self, sql: str) -> None:
        """Count a statement against ``max_bytes``, and refuse it if it would pass them."""
        most = self.access.max_bytes
        if most is None:
            return
        needed, left = self.engine.estimate_bytes(sql), most - self.engine.bytes_read
        if needed is None:
            raise InputError(f"{self.dialect.name} could not tell what a statement would read, as max_bytes needs.")
        if needed > left:
            raise InputError(
                f"Stopped before a statement that would read {needed:,} bytes: {self.engine.bytes_read:,} of "
                f"max_bytes={most:,} have been read. Raise it, or name fewer predictors, or filter with where."
            )
        self.engine.spend(needed, left)


@contextmanager
def open_workspace(
    access: Access, progress: Progress | None = None, *, writes: bool = False, stays_open: bool = False
) -> Iterator[Workspace]:
    """Open a session. One that ``stays_open`` between edits holds no transaction while it waits."""
    with borrowed(access.conn) as conn:
        engine = engine_for(conn, access.source, access.dialect)
        if access.max_bytes is not None and not engine.estimates_bytes:
            raise InputError(
                f"{engine.dialect.name} cannot tell how many bytes a statement will read, so max_bytes cannot be "
                "kept to. Leave it out."
            )
        engine.shows_values = access.shows_values
        with engine.session(writes=writes, stays_open=stays_open):
            yield Workspace(engine, access, progress)


def rows_of(table: pa.Table) -> list[tuple[Any, ...]]:
    try:
        return list(zip(*(column.to_pylist() for column in table.columns), strict=True))
    except OverflowError:
        raise InputError(
            "A date column holds infinity, or a year outside 1 to 9999. Replace those in a SELECT, or exclude it."
        ) from None
