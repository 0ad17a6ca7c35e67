"""What the page may ask for, and the library call that each request stands for.

A request points to predictors, categories and classes by position. Only a name and a break arrive as text, and both
become values, so nothing from the page is run as SQL or opened as a path.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from cattrs import BaseValidationError, Converter

from chaid_sql.analysis.groups import PredictorGroups
from chaid_sql.analysis.wording import name_of
from chaid_sql.explorer.categories import break_text, codes_by_group
from chaid_sql.explorer.history import Edit
from chaid_sql.model.errors import InputError
from chaid_sql.model.splits import Split
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.model.values import Value
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.report.picker import focus_name

Item = TypeVar("Item")
# Gives a predictor's groups and categories at a node, which may take a query.
GroupsOf = Callable[[Node, Variable], PredictorGroups]

_LONGEST_NAME = 200
_CONVERTER = Converter(forbid_extra_keys=True)


class Action(ABC):
    """A request from the page."""

    @abstractmethod
    def edit(self, tree: TreeModel, groups_of: GroupsOf) -> Edit:
        """Return the call that does what was asked."""


@dataclass(frozen=True)
class SplitOn(Action):
    node: int
    predictor: int

    def edit(self, tree: TreeModel, groups_of: GroupsOf) -> Edit:
        node, variable = tree.node(self.node), _at(tree.predictors, self.predictor, "predictor")
        groups = groups_of(node, variable)
        keywords = {} if groups.split else _halves(groups)
        return _split(f"Split node {node.id} on {name_of(variable)}", node, variable, **keywords)


@dataclass(frozen=True)
class Move(Action):
    """Move categories, by their codes, to the branch numbered ``to``. One past the last is a new branch."""

    node: int
    categories: list[int]
    to: int

    def edit(self, tree: TreeModel, groups_of: GroupsOf) -> Edit:
        node, split, variable = _split_at(tree, self.node)
        found = groups_of(node, variable)
        groups = [*codes_by_group(split, found), []]
        moved = [code for group in groups for code in group if code in self.categories]
        destination = _at(groups, self.to, "group")
        if set(moved) <= set(destination):
            raise InputError("Tick the categories to move, and then choose another group.")
        for group in groups:
            group[:] = [code for code in group if code not in moved]
        destination += moved
        listed = [[_category(found.variable, code) for code in sorted(group)] for group in groups if group]
        return _split(f"Regroup {name_of(variable)} at node {node.id}", node, variable, groups=listed)


@dataclass(frozen=True)
class SetBreaks(Action):
    node: int
    breaks: list[str]

    def edit(self, tree: TreeModel, groups_of: GroupsOf) -> Edit:
        node, split, variable = _split_at(tree, self.node)
        # The page shows breaks rounded. One that was not retyped keeps all its digits.
        exact = {break_text(each, variable): each for each in (*variable.values, *(split.breaks or ()))}
        values: set[Any] = {exact[text] if text in exact else variable.value_type.convert(text) for text in self.breaks}
        breaks = sorted(values)
        summary = f"Set the breaks of {name_of(variable)} at node {node.id}"
        return _split_at_breaks(summary, node, variable, breaks, _interval_for_missing(split, breaks))


@dataclass(frozen=True)
class PlaceMissing(Action):
    """Put missing values with the interval numbered ``to``. One past the last is a branch of their own."""

    node: int
    to: int

    def edit(self, tree: TreeModel, groups_of: GroupsOf) -> Edit:
        node, split, variable = _split_at(tree, self.node)
        breaks = split.breaks or ()
        summary = f"Move missing {name_of(variable)} at node {node.id}"
        return _split_at_breaks(summary, node, variable, breaks, self.to if self.to <= len(breaks) else None)


@dataclass(frozen=True)
class Grow(Action):
    node: int
    levels: int

    def edit(self, tree: TreeModel, groups_of: GroupsOf) -> Edit:
        node = tree.node(self.node)
        return Edit(f"Grow from node {node.id}", node.id, "grow_from", (node.id,), {"levels": self.levels}, True)


@dataclass(frozen=True)
class Prune(Action):
    node: int

    def edit(self, tree: TreeModel, groups_of: GroupsOf) -> Edit:
        node, _, _ = _split_at(tree, self.node)
        return Edit(f"Prune node {node.id}", node.id, "prune", (node.id,))


@dataclass(frozen=True)
class Rename(Action):
    node: int
    name: str

    def edit(self, tree: TreeModel, groups_of: GroupsOf) -> Edit:
        # Half of a surrogate pair is valid JSON, but could never be saved.
        node, name = tree.node(self.node), self.name.strip().encode(errors="replace").decode()
        if len(name) > _LONGEST_NAME:
            raise InputError(f"A name may have at most {_LONGEST_NAME} characters.")
        return Edit(f"Rename node {node.id}", node.id, "rename", (node.id, name or None))


@dataclass(frozen=True)
class Focus(Action):
    """Show the rates of other classes, by their codes."""

    classes: list[int]

    def edit(self, tree: TreeModel, groups_of: GroupsOf) -> Edit:
        values = [_literal(_at(tree.target.values, code, "class")) for code in self.classes]
        summary = f"Show the rates of {focus_name(tree, tuple(self.classes))}"
        return Edit(summary, None, "with_focus", (values[0] if len(values) == 1 else values,))


_ACTIONS: dict[str, type[Action]] = {
    "split": SplitOn,
    "move": Move,
    "breaks": SetBreaks,
    "missing": PlaceMissing,
    "grow": Grow,
    "prune": Prune,
    "rename": Rename,
    "focus": Focus,
}


def action_of(request: Any) -> Action:
    """Read a request's JSON, which must name an action and give exactly its fields."""
    try:
        fields = dict(request)
        return _CONVERTER.structure(fields, _ACTIONS[fields.pop("action")])
    except (BaseValidationError, KeyError, TypeError, ValueError):
        raise InputError("The explorer has no such edit.") from None


def _at(items: Sequence[Item], position: int, what: str) -> Item:
    if not 0 <= position < len(items):
        raise InputError(f"There is no {what} number {position}.")
    return items[position]


def _split_at(tree: TreeModel, node_id: int) -> tuple[Node, Split, Variable]:
    node = tree.node(node_id)
    if node.split is None:
        raise InputError(f"Node {node.id} is not split.")
    return node, node.split, tree.variables[node.split.column]


def _split(summary: str, node: Node, variable: Variable, **keywords: Any) -> Edit:
    return Edit(summary, node.id, "split", (node.id, variable.name), keywords, reads_data=True)


def _split_at_breaks(
    summary: str, node: Node, variable: Variable, breaks: Sequence[Value], missing: int | None
) -> Edit:
    placed = {} if missing is None else {"missing_with": missing}
    return _split(summary, node, variable, breaks=[_literal(each) for each in breaks], **placed)


def _interval_for_missing(split: Split, breaks: list[Any]) -> int | None:
    """Keep missing values with the interval that had them, or with the one that now holds its upper end."""
    before = split.breaks or ()
    if split.missing is None or split.missing > len(before) or not breaks:
        return None
    if len(breaks) == len(before):
        return split.missing
    return len(breaks) if split.missing == len(before) else bisect_left(breaks, before[split.missing])


def _halves(groups: PredictorGroups) -> dict[str, Any]:
    """Make a first split, for the user to adjust, on a predictor whose categories all merged."""
    variable = groups.variable
    codes = [code for code, totals in enumerate(groups.by_code) if totals.n]
    lower, upper = codes[: len(codes) // 2], codes[len(codes) // 2 :]
    if variable.kind is not Kind.CONTINUOUS:
        return {"groups": [[_category(variable, code) for code in half] for half in (lower, upper)]}
    is_only_missing = upper == [variable.size - 1]
    return {"breaks": [] if is_only_missing else [_literal(variable.values[lower[-1]])]}


def _category(variable: Variable, code: int) -> Any:
    """Name a category as ``Tree.split`` does, where None is missing and ``...`` the pooled rest."""
    if code < len(variable.values):
        return _literal(variable.values[code])
    return None if code == variable.size - 1 else ...


def _literal(value: Value) -> Value:
    """Return a value in a form that Python can write with no import. The library reads the rest from text."""
    is_plain = isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else str(value)
