"""A split that the user chose: a predictor, and perhaps its groups or its breaks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from chaid_sql.growing.grower import RootRule
from chaid_sql.growing.growing_tree import GrowingTree
from chaid_sql.model.cells import CASES, Cells
from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.splits import Split
from chaid_sql.model.tree import TreeModel
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.splitting.splitter import SplitCandidate, evaluate_grouping
from chaid_sql.targets.significance import choose_test


@dataclass(frozen=True)
class Choice:
    """None in a group stands for missing. Whatever no group lists is the rest, which makes one more branch."""

    column: str
    groups: Sequence[Sequence[Any]] | None = None
    breaks: Sequence[Any] | None = None

    @property
    def is_own(self) -> bool:
        return self.groups is not None or self.breaks is not None

    def checked(self, tree: TreeModel) -> "Choice":
        """Refuse what cannot suit the tree's predictor, and make lists of the groups and the breaks."""
        for each in tree.left_out:
            if each.column == self.column:
                raise InputError(f"Cannot split on {self.column!r}, which was left out: {each.reason}.")
        if self.column not in tree.variables:
            raise unknown_name("predictor", self.column, tree.variables)
        variable = tree.variables[self.column]
        if self.breaks is not None and (self.groups is not None or not variable.has_thresholds):
            raise InputError(f"Give {self.column!r} either groups or, if it is a number or a date, breaks.")
        if self.groups is not None and variable.kind is Kind.CONTINUOUS:
            raise InputError(f"{self.column!r} is continuous: give breaks, not groups.")
        groups = None if self.groups is None else [listed(group) for group in listed(self.groups)]
        return Choice(self.column, groups, None if self.breaks is None else listed(self.breaks))


def listed(values: Any) -> list[Any]:
    """Take one value as a list of one."""
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def own_rule(choice: Choice, growing: GrowingTree, tree: TreeModel) -> RootRule:
    """Split the root as the user grouped it. No search chose the groups, so p is not adjusted."""
    number = [each.name for each in growing.predictors].index(choice.column)
    variable = growing.predictors[number]
    groups = list(range(variable.size)) if choice.groups is None else _groups_by_code(variable, choice.groups)
    rest = variable.size - 1 if choice.groups is None else len(choice.groups)

    def rule(entries: list[SplitCandidate], table: Cells) -> SplitCandidate:
        cells = table[:, :, growing.codes(number)]
        children = _children(variable, groups, rest, cells[CASES].any(axis=0).tolist())
        test = choose_test(tree.target.kind, tree.settings.statistic)
        entry = evaluate_grouping(
            cells, number, growing.predictors, groups, test, replace(tree.settings, bonferroni=False)
        )
        return replace(entry, children=np.array(children))

    return rule


def with_rest_as_default(split: Split, variable: Variable, choice: Choice) -> Split:
    """Where a user's groups of a nominal predictor left a branch for the rest, it takes unseen values too."""
    has_rest = choice.groups is not None and not variable.is_ordered and split.size > len(choice.groups)
    return replace(split, default=split.size - 1) if has_rest else split


def _groups_by_code(variable: Variable, groups: Sequence[Sequence[Any]]) -> list[int]:
    rest = len(groups)
    by_code = [rest] * variable.size
    for number, group in enumerate(groups):
        for value in group:
            code = variable.size - 1 if value is None else variable.code_of(value)
            if by_code[code] != rest:
                raise InputError(f"{value!r} is in more than one group.")
            by_code[code] = number
    return by_code


def _children(variable: Variable, groups: Sequence[int], rest: int, present: Sequence[bool]) -> list[int]:
    """Give each code its child. A listed value keeps its group even if no case at the node has it."""
    occupied = {group for group, has_cases in zip(groups, present, strict=True) if has_cases}
    if empty := [group for group in range(rest) if group not in occupied]:
        raise InputError(f"Branch {empty[0] + 1} of the split on {variable.name!r} would have no case.")
    if len(occupied) < 2:
        raise InputError(f"The split on {variable.name!r} would have only one branch.")
    placed = [group if group != rest or has_cases else -1 for group, has_cases in zip(groups, present, strict=True)]
    if not variable.is_ordered:
        return placed
    runs = [group for group, _ in groupby(group for group in placed[:-1] if group >= 0)]
    if len(runs) > len(set(runs)):
        raise InputError(
            f"{variable.name!r} is ordinal, so each group must be a run of neighbouring values, and so must the rest."
        )
    order = [*runs, placed[-1]]
    return [order.index(group) if group >= 0 else -1 for group in placed]
