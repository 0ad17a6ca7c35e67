"""Values, conditions and figures in plain words."""

import math
import re
from datetime import datetime, time
from typing import Any

import numpy as np

from chaid_sql.model.splits import Condition
from chaid_sql.model.tree import Candidate, Node, TreeModel
from chaid_sql.model.values import Value
from chaid_sql.model.variables import Kind, Variable

POOLED = "<other>"

# Text that would blur into the words around it.
_NEEDS_QUOTES = re.compile(r'(?i)^$|^\s|\s$|[,{}"]| and | or |^(missing|null|<?other>?)$')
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


def label(value: Value, variable: Variable | None = None, *, brief: bool = False) -> str:
    """Show a value. ``brief`` rounds a float as far as still tells it from the variable's other values."""
    if isinstance(value, str):
        quoted = '"' + value.replace('"', '""') + '"' if _NEEDS_QUOTES.search(value) else value
        return printable(quoted)
    if isinstance(value, datetime) and value.time() == time() and not value.tzinfo:
        return str(value.date())
    if not isinstance(value, float):
        return str(value)
    shown = float(str(np.float32(value))) if variable and variable.cast and abs(value) < 1e38 else value
    if brief and variable:
        others: list[Any] = [each for each in variable.values if each != value]
        digits = next((d for d in range(5, 17) if all(f"{each:.{d}g}" != f"{value:.{d}g}" for each in others)), 17)
        shown = float(round(shown)) if 10**digits <= abs(shown) < 1e16 else float(f"{shown:.{digits}g}")
    return repr(shown).removesuffix(".0")


def condition_text(condition: Condition, variable: Variable, *, most: int | None = None) -> str:
    """Word a condition by what training saw. With ``most``, list only that many categories and round the bounds."""
    name, brief = printable(variable.name), most is not None
    values = _values_within(condition, variable)
    if values is None:
        low, high = (
            None if bound is None else label(bound, variable, brief=brief)
            for bound in (condition.above, condition.up_to)
        )
        if low is None and high is None:
            return f"{name} is anything" if condition.seen_missing else f"{name} is not missing"
        text = (
            f"{name} > {low}" if high is None else f"{name} <= {high}" if low is None else f"{low} < {name} <= {high}"
        )
    else:
        labels = [label(value, variable, brief=brief) for value in values] + [POOLED] * condition.seen_pooled
        if not labels:
            return f"{name} is missing"
        if most is not None and len(labels) > most:
            labels = [*labels[: most - 1], f"... {len(labels) - most + 1} more"]
        text = f"{name} = {labels[0]}" if len(labels) == 1 else f"{name} in {{{', '.join(labels)}}}"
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


def response_name(tree: TreeModel) -> str:
    """Name what a rate or a mean is of."""
    name = printable(tree.target.name)
    return f"mean {name}" if tree.is_regression else f"{name} = {label(tree.target.values[tree.focus], tree.target)}"


def response_text(tree: TreeModel, response: float) -> str:
    if math.isnan(response):
        return "-"
    if not tree.is_regression:
        return f"{response:.1%}" if not 0 < response < 0.00995 else f"{response * 100:.2g}%"
    # Enough decimals to tell the nodes apart, on the scale of the target's own spread.
    spread = getattr(tree.root.totals, "sd", math.nan)
    return f"{response:,.{max(0, 2 - math.floor(math.log10(spread)))}f}" if spread > 1e-9 else f"{response:.6g}"


def p_text(log_p: float) -> str:
    """Show a p-value from its natural logarithm, however small it is."""
    if log_p > math.log(1e-3):
        return f"{math.exp(min(log_p, 0)):.2g}"
    if math.isinf(log_p):
        return "0"
    exponent, fraction = divmod(log_p / math.log(10), 1)
    mantissa = round(10**fraction, 1)
    return f"1.0e{exponent + 1:.0f}" if mantissa == 10 else f"{mantissa}e{exponent:.0f}"


def statistic_text(tree: TreeModel, candidate: Candidate) -> str:
    """Word the test behind a split, or a baseline's criterion."""
    if candidate.gain is not None:
        names = {"id3": "information gain", "c45": "gain ratio"}
        criterion = names.get(tree.settings.method, "variance decrease" if tree.is_regression else "Gini decrease")
        return f"{criterion} {candidate.gain:.3g}"
    df = candidate.df if candidate.df_within is None else f"{candidate.df}, {candidate.df_within}"
    size = f"{candidate.statistic:,.{1 if candidate.statistic < 1000 else 0}f}"
    return f"{'F' if tree.is_regression else 'chi2'}({df}) = {size}, p = {p_text(candidate.log_p_adjusted)}"


def kind_text(variable: Variable) -> str:
    """Say what a variable was taken to be."""
    if variable.kind is Kind.CONTINUOUS:
        return f"continuous, {len(variable.values) + 1} bins"
    return f"{variable.kind}, {len(variable.values)} values{' and the rest pooled' * variable.pooled}"


def _values_within(condition: Condition, variable: Variable) -> tuple[Value, ...] | None:
    """List the categories that a condition names. An interval around one ordinal value reads best as that value."""
    if condition.seen is not None or variable.kind is Kind.CONTINUOUS:
        return condition.seen
    above: Any = condition.above
    up_to: Any = condition.up_to
    inside = tuple(v for v in variable.values if (above is None or v > above) and (up_to is None or v <= up_to))
    return inside if len(inside) == 1 and (above, up_to) != (None, None) else None
