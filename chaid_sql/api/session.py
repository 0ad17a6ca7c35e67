"""A source that stays open across edits, and the way in which an edit reaches its rows with or without one."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from chaid_sql.api.keywords import ReadKeywords
from chaid_sql.api.origin import Origin
from chaid_sql.api.progress import watched
from chaid_sql.backends.workspace import Workspace
from chaid_sql.growing.session import Session as OpenRows
from chaid_sql.model.errors import InputError
from chaid_sql.model.sources import Query
from chaid_sql.model.tree import Node, TreeModel


@dataclass(repr=False)
class Session:
    """A tree's source, held open by ``Tree.session``.

    Pass it in place of the connection to ``split``, ``grow_from``, ``groups`` or ``stability``, of that tree or of any
    that was edited from it.
    """

    rows: OpenRows
    origin: Origin
    is_open: bool = True


@dataclass(frozen=True)
class Visit:
    """One call's use of a tree's own rows. ``held`` has them already coded, if the call was given a session."""

    workspace: Workspace
    origin: Origin
    held: OpenRows | None = None
    earlier_queries: int = 0

    @property
    def queries(self) -> list[Query]:
        """The statements that this call has sent."""
        return self.workspace.engine.queries[self.earlier_queries :]

    def rows_of(self, tree: TreeModel, node: Node) -> OpenRows:
        return self.held or OpenRows(self.workspace, tree, self.origin.where, only=node)


@contextmanager
def open_session(tree: TreeModel, origin: Origin) -> Iterator[Session]:
    with watched(origin, stays_open=True) as workspace:
        session = Session(OpenRows(workspace, tree, origin.where), origin)
        session.rows.store()
        try:
            yield session
        finally:
            session.is_open = False


@contextmanager
def visiting(origin: Origin, conn: object, source: object, options: Mapping[str, Any]) -> Iterator[Visit]:
    """Reach a tree's own rows: through ``conn`` if that is a session, and otherwise by opening the source again."""
    if not isinstance(conn, Session):
        origin = origin.again(conn, source, options)
        with watched(origin) as workspace:
            yield Visit(workspace, origin)
        return
    if not conn.is_open:
        raise InputError("That session has ended. Use it inside its with block.")
    for name, value in {"source": source, **options}.items():
        if value is not None and name in ("source", *ReadKeywords.__annotations__):
            raise InputError(f"The session already has its source open. Give {name}= to session() instead.")
    workspace = conn.rows.workspace
    yield Visit(workspace, conn.origin, conn.rows, len(workspace.engine.queries))
