"""One call's use of a database: its session, its statements and its scratch tables."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

import pyarrow as pa

from chaid_sql.backends.base import Engine
from chaid_sql.backends.connect import borrowed, engine_for
from chaid_sql.backends.types import UNKNOWN, column_of
from chaid_sql.model.errors import ChaidError, InputError
from chaid_sql.model.variables import Column
from chaid_sql.sql import Expr, relations
from chaid_sql.sql.dialects import find_dialect

Progress = Callable[[str], None]
Item = TypeVar("Item")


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
        self.report: Progress = progress or (lambda step: None)
        self._drops: list[Expr] = []

    @property
    def may_write(self) -> bool:
        return self.access.temp_tables and bool(self.dialect.scratch) and self.engine.can_store

    def run(self, statement: Expr) -> pa.Table:
        return self.engine.run(self.dialect.render(statement))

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
                yield part, self.engine.run(sql)

    def describe(self, relation: Expr) -> list[Column]:
        columns = self.engine.columns(self.dialect.render(relations.describe(relation)))
        unknown = [each.name for each in columns if each.type_name == UNKNOWN and self.dialect.type_name]
        found: dict[str, Column] = {}
        ask = partial(relations.name_types, relation, dialect=self.dialect)
        for names, types in self.run_in_parts(unknown, ask):
            named = zip(names, rows_of(types)[0], strict=True)
            found |= {name: column_of(name, type_name, self.dialect.name) for name, type_name in named}
        return [found.get(each.name, each) for each in columns]

    def store(self, rows: Expr) -> Expr:
        """Put rows in a scratch table, and return the table."""
        table = relations.table(f"chaid_{uuid4().hex[:16]}", self.dialect)
        self.drop_later(table, is_view=self.dialect.scratch == "cache_scratch")
        self.run(relations.create_scratch(table, rows, self.dialect))
        return table

    def drop_later(self, table: Expr, *, is_view: bool = False) -> None:
        self._drops.append(relations.drop_table(table, is_view=is_view))

    def drop_scratch(self) -> None:
        while self._drops:
            # After a lost connection or an aborted transaction this fails, and the table goes with them.
            with suppress(ChaidError):
                self.run(self._drops.pop())


@contextmanager
def open_workspace(access: Access, progress: Progress | None = None, *, writes: bool = False) -> Iterator[Workspace]:
    dialect = access.dialect and find_dialect(access.dialect).name
    with borrowed(access.conn) as conn:
        workspace = Workspace(engine_for(conn, access.source, dialect), access, progress)
        with workspace.engine.session(writes=writes):
            try:
                yield workspace
            finally:
                workspace.drop_scratch()


def rows_of(table: pa.Table) -> list[tuple[Any, ...]]:
    try:
        return list(zip(*(column.to_pylist() for column in table.columns), strict=True))
    except OverflowError:
        raise InputError(
            "A date column holds infinity, or a year outside 1 to 9999. Replace those in a SELECT, or exclude it."
        ) from None
