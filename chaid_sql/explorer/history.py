"""The trees that the edits have made, for undo and redo."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from chaid_sql.model.files import PathLike
from chaid_sql.model.tree import TreeModel


class EditableTree(Protocol):
    """A ``Tree``, which this package cannot import. An ``Edit`` or an ``Export`` names the other methods in use."""

    model: TreeModel

    def save(self, path: PathLike) -> None: ...


@dataclass(frozen=True)
class Edit:
    """A call of one of ``Tree``'s methods. The explorer makes this call and prints it, so the two cannot differ.

    ``summary`` says what it does, and ``node`` where. An edit that ``reads_data`` takes a connection first.
    """

    summary: str
    node: int | None
    method: str
    arguments: tuple[Any, ...]
    keywords: Mapping[str, Any] = field(default_factory=dict)
    reads_data: bool = False

    def applied_to(self, tree: EditableTree, conn: object) -> EditableTree:
        arguments = (conn, *self.arguments) if self.reads_data else self.arguments
        edited: EditableTree = getattr(tree, self.method)(*arguments, **self.keywords)
        return edited


class Step(NamedTuple):
    edit: Edit
    tree: EditableTree


@dataclass(frozen=True)
class History:
    """It never changes, so the web server may read one while the next is being made.

    ``version`` rises with every edit, undo and redo. ``undone`` has the step to redo last.
    """

    first: EditableTree
    done: tuple[Step, ...] = ()
    undone: tuple[Step, ...] = ()
    version: int = 0
    # The tree before the last edit, undo or redo, and the node that it was about.
    before: EditableTree | None = None
    touched_node: int | None = None

    @property
    def tree(self) -> EditableTree:
        return self.done[-1].tree if self.done else self.first

    @property
    def edits(self) -> list[Edit]:
        return [step.edit for step in self.done]

    def after(self, step: Step) -> "History":
        return self._next((*self.done, step), (), step)

    def undo(self) -> "History":
        if not self.done:
            return self
        return self._next(self.done[:-1], (*self.undone, self.done[-1]), self.done[-1])

    def redo(self) -> "History":
        if not self.undone:
            return self
        return self._next((*self.done, self.undone[-1]), self.undone[:-1], self.undone[-1])

    def _next(self, done: tuple[Step, ...], undone: tuple[Step, ...], step: Step) -> "History":
        return History(self.first, done, undone, self.version + 1, self.tree, step.edit.node)
