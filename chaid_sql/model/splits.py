"""The one description of a split. Training, scoring, rules and every export derive from it."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from chaid_sql.model.values import Value
from chaid_sql.model.variables import Kind, Variable

Item = TypeVar("Item")


@dataclass(frozen=True)
class Condition:
    """The rows that a branch takes, by one column.

    A present value qualifies when it lies in ``(above, up_to]``, is in ``allowed`` (None allows any) and is not in
    ``excluded``; a missing one, when ``takes_missing``. That covers values never seen in training. The remaining
    fields say what training did see, for wording: the categories, the pooled rest and its share of the branch's cases,
    and missing values.
    """

    column: str
    above: Value | None = None
    up_to: Value | None = None
    allowed: tuple[Value, ...] | None = None
    excluded: tuple[Value, ...] = ()
    takes_missing: bool = False
    seen: tuple[Value, ...] | None = None
    seen_pooled: bool = False
    seen_missing: bool = False
    pooled_share: float = 0.0

    def __and__(self, deeper: "Condition") -> "Condition":
        """Collapse this condition and one further down the tree, on the same column, into one."""
        above: list[Any] = [bound for bound in (self.above, deeper.above) if bound is not None]
        up_to: list[Any] = [bound for bound in (self.up_to, deeper.up_to) if bound is not None]
        excluded = tuple(dict.fromkeys(self.excluded + deeper.excluded))
        allowed = _in_both(self.allowed, deeper.allowed)
        return Condition(
            column=self.column,
            above=max(above, default=None),
            up_to=min(up_to, default=None),
            allowed=None if allowed is None else tuple(value for value in allowed if value not in excluded),
            excluded=excluded if allowed is None else (),
            takes_missing=self.takes_missing and deeper.takes_missing,
            seen=_in_both(self.seen, deeper.seen),
            seen_pooled=self.seen_pooled and deeper.seen_pooled,
            seen_missing=self.seen_missing and deeper.seen_missing,
            pooled_share=deeper.pooled_share,
        )


def _in_both(first: tuple[Value, ...] | None, second: tuple[Value, ...] | None) -> tuple[Value, ...] | None:
    if first is None or second is None:
        return second if first is None else first
    return tuple(value for value in first if value in second)


@dataclass(frozen=True)
class Split:
    """Sends each value of a column to one of ``size`` children.

    With ``breaks``, child ``i`` takes ``(breaks[i-1], breaks[i]]``, and one more child may hold missing alone. With
    ``groups``, child ``i`` takes ``groups[i]``. ``missing`` and ``pooled`` are the children that held missing values
    and the pooled rest in training. ``default``, the largest child, takes whatever training did not see at the node.
    ``absent`` lists such categories when they must be told from the pooled rest. ``pooled_share`` is the share of the
    ``pooled`` child's training cases that are in the rest, or 0 if that is not known.
    """

    column: str
    size: int
    default: int
    breaks: tuple[Value, ...] | None = None
    groups: tuple[tuple[Value, ...], ...] | None = None
    missing: int | None = None
    pooled: int | None = None
    absent: tuple[Value, ...] = ()
    pooled_share: float = field(default=0.0, compare=False)

    @property
    def missing_child(self) -> int:
        return self.default if self.missing is None else self.missing

    @property
    def open_child(self) -> int:
        """The child that takes every present value which no other child names."""
        if self.breaks is not None:
            return len(self.breaks)
        return self.default if self.pooled is None else self.pooled

    def children_by_code(self, variable: Variable) -> list[int]:
        """Return the child of each code. The variable must have all this split's breaks, or all its categories."""
        if self.groups is None:
            breaks: Any = self.breaks
            children = [bisect_left(breaks, value) for value in variable.values]
        else:
            named = dict.fromkeys(self.absent, self.default)
            named |= {value: child for child, group in enumerate(self.groups) for value in group}
            open_child = self.open_child
            children = [named.get(value, open_child) for value in variable.values]
        # The codes after the listed values: the top bin or the pooled rest, and then missing.
        while len(children) < variable.size - variable.has_missing:
            children.append(self.open_child)
        if variable.has_missing:
            children.append(self.missing_child)
        return children

    def conditions(self) -> list[Condition]:
        """Return a condition a child. Every row, whatever its value, meets exactly one."""
        return [self._condition(child) for child in range(self.size)]

    def _condition(self, child: int) -> Condition:
        missing = Condition(self.column, takes_missing=child == self.missing_child, seen_missing=child == self.missing)
        if self.groups is not None:
            return self._with_categories(missing, self.groups, child)
        if child > self.open_child:
            return replace(missing, allowed=(), seen=())
        bounds = (None, *(self.breaks or ()), None)
        return replace(missing, above=bounds[child], up_to=bounds[child + 1])

    def _with_categories(self, condition: Condition, groups: tuple[tuple[Value, ...], ...], child: int) -> Condition:
        condition = replace(condition, seen=groups[child])
        if child == self.pooled:
            condition = replace(condition, seen_pooled=True, pooled_share=self.pooled_share)
        named = list(groups)
        named[self.default] += self.absent
        if child != self.open_child:
            return replace(condition, allowed=named[child])
        del named[child]
        return replace(condition, excluded=tuple(value for group in named for value in group))


def split_from_codes(variable: Variable, children: Sequence[int], cases: Sequence[float] | None = None) -> Split:
    """Describe in values the split that sends each code to ``children[code]``; -1 marks a code with no case.

    ``cases`` counts each code's cases, which decide the largest child.
    """
    size = max(children) + 1
    child_sizes = [0.0] * size
    for child, count in zip(children, cases or (), strict=False):
        if child >= 0:
            child_sizes[child] += count
    missing = children[-1] if variable.has_missing and children[-1] >= 0 else None
    split = Split(variable.name, size, default=child_sizes.index(max(child_sizes)), missing=missing)

    if variable.is_ordered:
        children = _filled_in_order(children[: variable.size - variable.has_missing])
    if variable.has_thresholds:
        last_codes = [code for code in range(len(children) - 1) if children[code] < children[code + 1]]
        return replace(split, breaks=tuple(variable.values[code] for code in last_codes))

    members: dict[int, list[Value]] = {child: [] for child in range(-1, size)}
    for value, child in zip(variable.values, children, strict=False):
        members[child].append(value)
    split = replace(split, groups=tuple(tuple(members[child]) for child in range(size)))
    pooled_code = len(variable.values)
    if not variable.pooled or children[pooled_code] < 0:
        return split
    pooled = children[pooled_code]
    share = cases[pooled_code] / child_sizes[pooled] if cases and child_sizes[pooled] else 0.0
    return replace(split, pooled=pooled, absent=tuple(members[-1]), pooled_share=round(share, 3))


def _filled_in_order(children: Sequence[int]) -> list[int]:
    """Give an empty ordered code to the child above it, so that a threshold is the lower child's last occupied bin."""
    filled, following = list(children), max(children)
    for code in reversed(range(len(filled))):
        following = filled[code] = following if filled[code] < 0 else filled[code]
    return filled


def open_ended(variable: Variable) -> Variable:
    """Give a predictor a code for missing values and, if it has no order, for new categories."""
    return replace(variable, has_missing=True, pooled=not variable.is_ordered)


def open_ended_codes(variable: Variable, by_code: Sequence[Item], filler: Item) -> tuple[Item, ...]:
    """Lay out a figure for each of a variable's codes by the codes of ``open_ended(variable)``."""
    present = list(by_code[: variable.size - variable.has_missing])
    if not (variable.is_ordered or variable.pooled):
        present.append(filler)
    return (*present, by_code[-1] if variable.has_missing else filler)


def breaks_of(variable: Variable) -> tuple[Value, ...]:
    """Return the thresholds between the codes of a variable that has them."""
    return variable.values if variable.kind is Kind.CONTINUOUS else variable.values[:-1]
