"""Values and conditions in words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from typing import Any

import numpy as np

from chaid_sql.model.splits import Condition
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.model.values import Value, ValueType
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.targets.registry import target_of

POOLED = "<other>"
# A longer run of a labelled scale is worded by its ends.
_MOST_LISTED_STEPS = 3
# A number of no more digits, such as a price, is never rounded.
_MOST_EXACT_DIGITS = 8

# Text that would blur into the words around it.
_NEEDS_QUOTES = re.compile(r'(?i)^$|^\s|\s$|[,{}"]| and | or |^(missing|null|<?other>?|a rare value)$')
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}


def printable(text: str) -> str:
    """Spell out control characters, which would break a line or steer a terminal."""
    if text.isprintable():
        return text
    # Emoji and some scripts need the zero-width joiners.
    return "".join(
        each if each.isprintable() or each in "\u200c\u200d" else _ESCAPES.get(each, f"\\u{ord(each):04x}")
        for each in text
    )


def name_of(variable: Variable) -> str:
    """Return a variable's label, or else its column's name."""
    return printable(variable.display_name)


def label(value: Value, variable: Variable | None = None, *, brief: bool = False) -> str:
    """Show a value, or its label if it has one. ``brief`` rounds a float as far as tells it from the other values."""
    if variable and variable.value_labels:
        value = _label_or_value(value, variable)
    if isinstance(value, str):
        quoted = '"' + value.replace('"', '""') + '"' if _NEEDS_QUOTES.search(value) else value
        return printable(quoted)
    if isinstance(value, datetime) and value.time() == time() and not value.tzinfo:
        return str(value.date())
    if not isinstance(value, float):
        return str(value)
    is_single_precision = variable is not None and variable.cast and abs(value) < 1e38
    shown = float(str(np.float32(value))) if is_single_precision else value
    if brief and variable and float(f"{shown:.{_MOST_EXACT_DIGITS}g}") != shown:
        digits = _digits_to_tell_apart(value, variable.values)
        shown = float(round(shown)) if 10**digits <= abs(shown) < 1e16 else float(f"{shown:.{digits}g}")
    return repr(shown).removesuffix(".0")


def condition_text(condition: Condition, variable: Variable, *, most: int | None = None, plain: bool = False) -> str:
    """Word a condition by what training saw: ``sex = male``, or in plain words ``Sex: Male``.

    A variable that has labels always gets plain words. With ``most``, list only that many categories. Either keyword
    is for a reader and not for a program, so it also rounds a bound that has many digits.
    """
    wording = _Wording(condition, variable, most, is_rounded=plain or most is not None)
    return wording.in_words() if plain or variable.label or variable.value_labels else wording.in_symbols()


def branch_text(tree: TreeModel, node: Node, *, most: int | None = None) -> str:
    """Word the step from a node's parent."""
    if node.parent is None:
        return "all cases"
    condition = tree.branches[node.id]
    return condition_text(condition, tree.variables[condition.column], most=most)


def rule_text(tree: TreeModel, node: Node, *, most: int | None = None) -> str:
    """Word the whole path from the root, with one condition a column."""
    steps = [condition_text(each, tree.variables[each.column], most=most) for each in tree.path(node)]
    return " and ".join(steps) or "all cases"


def introduced(name: str, text: str) -> str:
    """Put text after a name, with a colon unless the name ends in one or is a question."""
    return f"{name} {text}" if name.endswith((":", "?")) else f"{name}: {text}"


def listed(words: Sequence[str], conjunction: str = "and") -> str:
    """Join words as a sentence does: "a, b and c"."""
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)


def response_name(tree: TreeModel) -> str:
    """Name what a rate or a mean is of, as in "churned = yes" or "mean spend"."""
    return target_of(tree).response_name(name_of, label)


def kind_text(variable: Variable) -> str:
    """Say what a variable was taken to be."""
    if variable.kind is Kind.CONTINUOUS:
        return f"continuous, {len(variable.values) + 1} bins"
    text = f"{variable.kind}, {len(variable.values)} values"
    return f"{text} and the rest pooled" if variable.pooled else text


def _label_or_value(value: Value, variable: Variable) -> Value:
    """Return a value's label. Where codes share a label, the code is added, so that they stay apart."""
    words = variable.label_of(value)
    if not words:
        return value
    is_shared = sum(each == words for _, each in variable.value_labels) > 1
    return f"{words} ({label(value)})" if is_shared else words


def _digits_to_tell_apart(value: float, values: Sequence[Any]) -> int:
    others = [each for each in values if each != value]
    for digits in range(5, 17):
        rounded = f"{value:.{digits}g}"
        if all(f"{each:.{digits}g}" != rounded for each in others):
            return digits
    return 17


@dataclass(frozen=True)
class _Wording:
    """One condition, to be written in symbols or in plain words with at most ``most`` categories."""

    condition: Condition
    variable: Variable
    most: int | None
    is_rounded: bool

    def in_symbols(self) -> str:
        text = self._present_in_symbols()
        if text is None:
            return f"{name_of(self.variable)} is {self._whether_missing()}"
        return f"({text} or missing)" if self.condition.seen_missing else text

    def in_words(self) -> str:
        return introduced(name_of(self.variable), self._values_in_words())

    def _present_in_symbols(self) -> str | None:
        """Write the present values that are taken as a set or a range; None if that is all of them, or none."""
        name, categories = name_of(self.variable), self.condition.seen
        if categories is None and len(self._steps) == 1:
            categories = self._steps
        if categories is None:
            low, high = self._bounds()
            if low and high:
                return f"{low} < {name} <= {high}"
            return f"{name} > {low}" if low else f"{name} <= {high}" if high else None
        labels = self._labels(categories, "... {} more")
        if self.condition.seen_pooled:
            labels = [f"mostly {POOLED}", *labels] if labels and self._is_mostly_pooled else [*labels, POOLED]
        if len(labels) > 1:
            return f"{name} in {{{', '.join(labels)}}}"
        return f"{name} = {labels[0]}" if labels else None

    def _values_in_words(self) -> str:
        missing = ["missing"] if self.condition.seen_missing else []
        categories = self.condition.seen
        most_steps = _MOST_LISTED_STEPS if self.variable.value_labels else 1
        if categories is None and 0 < len(self._steps) <= most_steps:
            categories = self._steps
        if categories is None:
            span = self._span_in_words()
            return ", or ".join([span, *missing]) if span else self._whether_missing()
        labels = self._labels(categories, "{} others")
        if labels and self._is_mostly_pooled:
            return f"mostly rare values; also {listed(labels + missing, 'or')}"
        pooled = ["a rare value"] if self.condition.seen_pooled else []
        return listed(labels + pooled + missing, "or") or "missing"

    def _span_in_words(self) -> str | None:
        low, high = self._bounds()
        is_time = not self.variable.value_type.is_number
        if steps := self._steps:
            first, last = (label(each, self.variable, brief=self.is_rounded) for each in (steps[0], steps[-1]))
            if self.variable.value_labels or (low and high):
                return f"{first} to {last}"
            return f"{first} or {'later' if is_time else 'more'}" if low else f"up to {last}"
        if low is None:
            return f"up to {high}" if high else None
        if self.variable.value_type is ValueType.INTEGER:
            return self._whole_numbers_in_words()
        over = "after" if is_time else "over"
        return f"{over} {low}, up to {high}" if high else f"{over} {low}"

    def _whole_numbers_in_words(self) -> str:
        """Start a range at the first number in it: "7 to 8" for over 6, up to 8."""
        above: Any = self.condition.above
        first, last = above + 1, self.condition.up_to
        if last is None:
            return f"{first} or more"
        return str(first) if first == last else f"{first} to {last}"

    def _whether_missing(self) -> str:
        """Word a condition that takes every present value, or none."""
        if self.condition.seen is not None:
            return "missing"
        return "anything" if self.condition.seen_missing else "not missing"

    @property
    def _is_mostly_pooled(self) -> bool:
        return self.condition.seen_pooled and self.condition.pooled_share > 0.5

    def _labels(self, values: Sequence[Value], the_rest: str) -> list[str]:
        """``the_rest`` is a pattern that words how many values are left off."""
        shown = values if self.most is None or len(values) <= self.most else values[: self.most - 1]
        labels = [label(value, self.variable, brief=self.is_rounded) for value in shown]
        return labels if len(shown) == len(values) else [*labels, the_rest.format(len(values) - len(shown))]

    def _bounds(self) -> list[str | None]:
        """Show the ends of a range. A quantity keeps its numbers, even where some of them have labels."""
        unlabelled = replace(self.variable, value_labels=()) if self.variable.value_labels else self.variable
        bounds = self.condition.above, self.condition.up_to
        return [None if bound is None else label(bound, unlabelled, brief=self.is_rounded) for bound in bounds]

    @property
    def _steps(self) -> tuple[Value, ...]:
        """The values of an ordinal variable that lie in the range."""
        above: Any = self.condition.above
        up_to: Any = self.condition.up_to
        if self.variable.kind is Kind.CONTINUOUS or (above is None and up_to is None):
            return ()
        values = self.variable.values
        return tuple(each for each in values if (above is None or each > above) and (up_to is None or each <= up_to))
