"""The tree being edited, with its history, its open data and the file that it is saved to."""

from functools import partial
from pathlib import Path
from typing import Protocol

from chaid_sql.analysis.groups import PredictorGroups, kept_groups
from chaid_sql.analysis.wording import name_of
from chaid_sql.explorer.actions import Action
from chaid_sql.explorer.history import EditableTree, History, Step
from chaid_sql.explorer.script import Script
from chaid_sql.growing.edit import groups_at
from chaid_sql.growing.session import Session
from chaid_sql.model.errors import ChaidError, InputError
from chaid_sql.model.tree import Node, StopReason, TreeModel
from chaid_sql.model.variables import Variable
from chaid_sql.report.captions import STOP_REASONS

NO_DATA = "This needs the data. Start the explorer again, and give it the tree's source too."
# A node that stopped for one of these cannot be split by hand either.
_HOPELESS = (StopReason.PURE, StopReason.CONSTANT)


class OpenData(Protocol):
    """What ``Tree.session`` gives: a source held open, which the edits take in place of a connection."""

    rows: Session


class StaleError(ChaidError):
    """A request was about an earlier version of the tree, whose nodes had other numbers."""

    def __init__(self) -> None:
        super().__init__("The tree had changed in the meantime. Here it is as it is now.")


class Editor:
    """Only the worker's thread changes it or touches the data. Any thread may read ``history``."""

    def __init__(self, tree: EditableTree, data: OpenData | None, script: Script, path: Path | None) -> None:
        self.history = History(tree)
        self.data, self.script, self.path = data, script, path
        self.saved: EditableTree | None = None
        # The groups of the node last asked about, which most edits need again.
        self._last_groups: tuple[object, list[PredictorGroups]] = (None, [])

    def tree_at(self, version: int) -> TreeModel:
        """Return the tree, if it is still the one that the page shows."""
        history = self.history
        if version != history.version:
            raise StaleError
        return history.tree.model

    def groups(self, tree: TreeModel, node: Node) -> list[PredictorGroups]:
        """Rank the predictors at a node. With no data, give what the tree itself kept."""
        if self.data is None or not node.n:
            return kept_groups(tree, node) or []
        key = (tree.path(node), tree.focus)
        if self._last_groups[0] != key:
            self._last_groups = (key, groups_at(self.data.rows, tree, node, tree.settings))
        return self._last_groups[1]

    def edited(self, version: int, action: Action) -> History:
        """Return the history with one more edit, for the caller to keep."""
        tree = self.tree_at(version)
        edit = action.edit(tree, partial(self._groups_of, tree))
        if edit.reads_data and self.data is None:
            raise InputError(NO_DATA)
        edited = edit.applied_to(self.history.tree, self.data)
        if edit.reads_data and (reason := edited.model.node(edit.node).stop_reason):
            advice = "" if reason in _HOPELESS else " You can still choose a predictor."
            raise InputError(f"Node {edit.node} did not grow: {STOP_REASONS[reason]}.{advice}")
        return self.history.after(Step(edit, edited))

    def undo(self, version: int) -> None:
        self.tree_at(version)
        self.history = self.history.undo()

    def redo(self, version: int) -> None:
        self.tree_at(version)
        self.history = self.history.redo()

    def save(self) -> None:
        if self.path is None:
            raise InputError("The explorer was started with no file to save to. Download the tree instead.")
        tree = self.history.tree
        tree.save(self.path)
        self.saved = tree

    def _groups_of(self, tree: TreeModel, node: Node, variable: Variable) -> PredictorGroups:
        if self.data is None:
            raise InputError(NO_DATA)
        for groups in self.groups(tree, node):
            if groups.variable.name == variable.name:
                return groups
        raise InputError(f"{name_of(variable)} does not vary at node {node.id}.")
