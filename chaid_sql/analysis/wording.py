"""Values and conditions in words."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time
from typing import Any

import numpy as np

from chaid_sql.model.splits import Condition
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.model.values import Value
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.targets.registry import target_of

POOLED = "<other>"
# A longer run of a labelled scale is worded by its ends.
_MOST_LISTED_STEPS = 3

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
    if brief and variable:
        digits = _digits_to_tell_apart(value, variable.values)
        shown = float(round(shown)) if 10**digits <= abs(shown) < 1e16 else float(f"{shown:.{digits}g}")
    return repr(shown).removesuffix(".0")


def condition_text(condition: Condition, variable: Variable, *, most: int | None = None, plain: bool = False) -> str:
    """Word a condition by what training saw: ``sex = male``, or in plain words ``Sex: Male``.

    A variable that has labels always gets plain words. With ``most``, list only that many categories and round the
    bounds.
    """
    if plain or variable.label or variable.value_labels:
        return introduced(name_of(variable), _in_words(condition, variable, most))
    text = _in_symbols(condition, variable, most)
    if text is None:
        return f"{name_of(variable)} is {_whether_missing(condition)}"
    return f"({text} or missing)" if condition.seen_missing else text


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


def _in_symbols(condition: Condition, variable: Variable, most: int | None) -> str | None:
    """Write the present values that a condition takes as a set or a range; None if that is all of them, or none."""
    name = name_of(variable)
    categories = condition.seen
    if categories is None and len(steps := _steps_within(condition, variable)) == 1:
        categories = steps
    if categories is None:
        low, high = _bounds(condition, variable, most)
        if low and high:
            return f"{low} < {name} <= {high}"
        return f"{name} > {low}" if low else f"{name} <= {high}" if high else None
    labels = _labels(categories, variable, most, "... {} more")
    if condition.seen_pooled:
        labels = [f"mostly {POOLED}", *labels] if labels and _is_mostly_pooled(condition) else [*labels, POOLED]
    if len(labels) > 1:
        return f"{name} in {{{', '.join(labels)}}}"
    return f"{name} = {labels[0]}" if labels else None


def _in_words(condition: Condition, variable: Variable, most: int | None) -> str:
    """Word the values that a condition takes, for a reader who knows no mathematics."""
    missing = ["missing"] if condition.seen_missing else []
    categories = condition.seen
    if categories is None:
        steps = _steps_within(condition, variable)
        if len(steps) == 1 or (variable.value_labels and 0 < len(steps) <= _MOST_LISTED_STEPS):
            categories = steps
    if categories is None:
        span = _span_in_words(condition, variable, most)
        return ", or ".join([span, *missing]) if span else _whether_missing(condition)
    labels = _labels(categories, variable, most, "{} others")
    if labels and _is_mostly_pooled(condition):
        return f"mostly rare values; also {listed(labels + missing, 'or')}"
    pooled = ["a rare value"] if condition.seen_pooled else []
    return listed(labels + pooled + missing, "or") or "missing"


def _span_in_words(condition: Condition, variable: Variable, most: int | None) -> str | None:
    low, high = _bounds(condition, variable, most)
    is_time = not variable.value_type.is_number
    if steps := _steps_within(condition, variable):
        first, last = (label(each, variable, brief=most is not None) for each in (steps[0], steps[-1]))
        if variable.value_labels or (low and high):
            return f"{first} to {last}"
        return f"{first} or {'later' if is_time else 'more'}" if low else f"up to {last}"
    over = "after" if is_time else "over"
    if low and high:
        return f"{over} {low}, up to {high}"
    return f"{over} {low}" if low else f"up to {high}" if high else None


def _whether_missing(condition: Condition) -> str:
    """Word a condition that takes every present value, or none."""
    if condition.seen is not None:
        return "missing"
    return "anything" if condition.seen_missing else "not missing"


def _is_mostly_pooled(condition: Condition) -> bool:
    return condition.seen_pooled and condition.pooled_share > 0.5


def _labels(values: Sequence[Value], variable: Variable, most: int | None, the_rest: str) -> list[str]:
    """Show at most ``most`` values. ``the_rest`` is a pattern that words how many are left off."""
    shown = values if most is None or len(values) <= most else values[: most - 1]
    labels = [label(value, variable, brief=most is not None) for value in shown]
    return labels if len(shown) == len(values) else [*labels, the_rest.format(len(values) - len(shown))]


def _bounds(condition: Condition, variable: Variable, most: int | None) -> list[str | None]:
    """Show the ends of a range. A quantity keeps its numbers, even where some of them have labels."""
    unlabelled = replace(variable, value_labels=()) if variable.value_labels else variable
    bounds = condition.above, condition.up_to
    return [None if bound is None else label(bound, unlabelled, brief=most is not None) for bound in bounds]


def _steps_within(condition: Condition, variable: Variable) -> tuple[Value, ...]:
    """Return the values of an ordinal variable that lie in a range."""
    above: Any = condition.above
    up_to: Any = condition.up_to
    if variable.kind is Kind.CONTINUOUS or (above is None and up_to is None):
        return ()
    return tuple(v for v in variable.values if (above is None or v > above) and (up_to is None or v <= up_to))
