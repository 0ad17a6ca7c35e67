"""One call's use of a database: its session, its statements and its scratch tables."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import pyarrow as pa

from chaid_sql.engines.base import Engine
from chaid_sql.engines.connect import engine_for
from chaid_sql.model.errors import ChaidError, InputError
from chaid_sql.model.variables import Column
from chaid_sql.sql import Expr, sources
from chaid_sql.sql.dialects import find_dialect

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Access:
    """How to reach a source. It may hold credentials, so it is never saved or shown."""

    conn: object = field(repr=False)
    source: object = field(repr=False)
    dialect: str | None = None
    reader: Mapping[str, Any] = field(default_factory=dict, repr=False)
    temp_tables: bool = True


class Workspace:
    def __init__(self, engine: Engine, access: Access, progress: Progress | None) -> None:
        self.engine = engine
        self.access = access
        self.dialect = find_dialect(engine.dialect)
        self.may_write = access.temp_tables and self.dialect.temp_tables
        self.report: Progress = progress or (lambda step: None)
        self._scratch: list[Expr] = []

    def run(self, statement: Expr) -> pa.Table:
        return self.engine.run(self.dialect.render(statement))

    def fetch(self, statement: Expr) -> list[tuple[Any, ...]]:
        try:
            return list(zip(*(column.to_pylist() for column in self.run(statement).columns), strict=True))
        except OverflowError:
            raise InputError(
                "A date column holds infinity, or a year outside 1 to 9999. Replace those in a SELECT, or exclude it."
            ) from None

    def describe(self, relation: Expr) -> list[Column]:
        return self.engine.columns(self.dialect.render(sources.describe(relation)))

    def store(self, rows: Expr) -> Expr:
        """Put rows in a scratch table, and return the table."""
        table = sources.table(f"chaid_{uuid4().hex[:16]}", self.dialect)
        self._scratch.append(table)
        self.run(sources.create_scratch(table, rows))
        return table

    def drop_scratch(self) -> None:
        while self._scratch:
            # After a lost connection or an aborted transaction this fails, and the table goes with them.
            with suppress(ChaidError):
                self.run(sources.drop_table(self._scratch.pop()))


@contextmanager
def open_workspace(access: Access, progress: Progress | None = None, *, writes: bool = False) -> Iterator[Workspace]:
    engine = engine_for(access.conn, access.source, access.dialect)
    workspace = Workspace(engine, access, progress)
    with engine.session(writes=writes):
        try:
            yield workspace
        finally:
            workspace.drop_scratch()
