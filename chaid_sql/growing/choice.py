"""A split that the user chose: a predictor, and perhaps its groups or its breaks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from numbers import Integral
from typing import Any

import numpy as np

from chaid_sql.growing.spec import SplitRule, TreeSpec
from chaid_sql.model.cells import CASES, Cells
from chaid_sql.model.errors import InputError
from chaid_sql.model.roles import predictor_named
from chaid_sql.model.tree import TreeModel
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.splitting.splitter import SplitCandidate, Splitter


@dataclass(frozen=True)
class Choice:
    """The predictor to split a node on, with the user's own groups or breaks if there are any.

    In a group, None stands for missing and ``...`` for the pooled rest. Whatever no group lists makes one more branch.
    With breaks, missing values join the interval numbered ``missing_with``, from 0, or else make a branch.
    """

    column: str
    groups: Sequence[Sequence[Any]] | None = None
    breaks: Sequence[Any] | None = None
    missing_with: int | None = None

    @property
    def is_own(self) -> bool:
        """Whether the user said what the branches are."""
        return self.groups is not None or self.breaks is not None

    def checked(self, tree: TreeModel) -> "Choice":
        """Refuse what cannot suit the tree's predictor, spell its name as the tree does, and make lists."""
        variable = predictor_named(tree, self.column)
        name = variable.name
        if self.breaks is not None and (self.groups is not None or not variable.has_thresholds):
            raise InputError(f"Give {name!r} either groups or, if it is a number or a date, breaks.")
        if self.groups is not None and variable.kind is Kind.CONTINUOUS:
            raise InputError(f"{name!r} is continuous: give breaks, not groups.")
        groups = None if self.groups is None else [listed(group) for group in listed(self.groups)]
        breaks = None if self.breaks is None else listed(self.breaks)
        if self.missing_with is not None:
            if breaks is None:
                raise InputError("missing_with goes with breaks. With groups, list None in the group for missing.")
            if not isinstance(self.missing_with, Integral) or not 0 <= self.missing_with <= len(breaks):
                raise InputError(
                    f"missing_with must number an interval, 0 to {len(breaks)}, not {self.missing_with!r}."
                )
        return Choice(name, groups, breaks, self.missing_with)


def listed(values: Any) -> list[Any]:
    """Take one value as a list of one."""
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def own_rule(choice: Choice, spec: TreeSpec, predictor: int) -> SplitRule:
    """Split a node as the user grouped it. No search chose the groups, so p is not adjusted."""
    variable = spec.predictors[predictor]
    if choice.groups is not None:
        listed_groups = len(choice.groups)
        group_of_code = _groups_by_code(variable, choice.groups)
    else:
        listed_groups = variable.size - 1
        missing = listed_groups if choice.missing_with is None else choice.missing_with
        group_of_code = [*range(listed_groups), missing]

    def rule(found: list[SplitCandidate], table: Cells) -> SplitCandidate:
        cells = table[:, :, spec.codes(predictor)]
        children = _children(variable, group_of_code, listed_groups, cells[CASES].any(axis=0).tolist())
        tested = Splitter(spec.target, spec.predictors).evaluate_grouping(cells, predictor, group_of_code)
        return replace(tested, children=np.array(children))

    return rule


def _groups_by_code(variable: Variable, groups: Sequence[Sequence[Any]]) -> list[int]:
    rest = len(groups)
    by_code = [rest] * variable.size
    for number, group in enumerate(groups):
        for value in group:
            code = _code_of(variable, value)
            if by_code[code] != rest:
                raise InputError(f"{value!r} is in more than one group.")
            by_code[code] = number
    return by_code


def _code_of(variable: Variable, value: object) -> int:
    if value is None:
        return variable.size - 1
    if value is not Ellipsis:
        return variable.code_of(value)
    if not variable.pooled:
        raise InputError(f"{variable.name!r} is ordinal, so it has no pooled rest for ... to stand for.")
    return len(variable.values)


def _children(variable: Variable, groups: Sequence[int], rest: int, has_cases: Sequence[bool]) -> list[int]:
    """Give each code its child. A listed value keeps its group even if no case at the node has it."""
    occupied = {group for group, is_occupied in zip(groups, has_cases, strict=True) if is_occupied}
    if empty := [group for group in range(rest) if group not in occupied]:
        raise InputError(f"Branch {empty[0] + 1} of the split on {variable.name!r} would have no case.")
    if len(occupied) < 2:
        raise InputError(f"The split on {variable.name!r} would have only one branch.")
    placed = [group if group != rest or has_cases[code] else -1 for code, group in enumerate(groups)]
    if not variable.is_ordered:
        return placed
    runs = [group for group, _ in groupby(group for group in placed[:-1] if group >= 0)]
    if len(runs) > len(set(runs)):
        raise InputError(
            f"{variable.name!r} is ordinal, so each group must be a run of neighbouring values, and so must the rest."
        )
    order = [*runs, placed[-1]]
    return [order.index(group) if group >= 0 else -1 for group in placed]
