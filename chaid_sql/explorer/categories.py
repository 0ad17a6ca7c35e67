"""A predictor's categories at a node, as the page lists them."""

from dataclasses import replace

from chaid_sql.analysis.groups import PredictorGroups
from chaid_sql.analysis.wording import label
from chaid_sql.model.splits import Split
from chaid_sql.model.values import Value
from chaid_sql.model.variables import Kind, Variable


def codes_by_group(split: Split, found: PredictorGroups) -> list[list[int]]:
    """Return, for each branch of a split, the codes of the categories that have cases in it."""
    groups: list[list[int]] = [[] for _ in range(split.size)]
    for code, child in enumerate(split.children_by_code(found.variable)):
        if found.by_code[code].n:
            groups[child].append(code)
    return groups


def category_text(variable: Variable, code: int) -> str:
    """Name a category or a bin. ``variable`` is open-ended: its last code is for missing values."""
    values = variable.values
    if code == variable.size - 1:
        return "(missing)"
    if variable.kind is not Kind.CONTINUOUS:
        return label(values[code], variable, brief=True) if code < len(values) else "(rare values)"
    if code < len(values):
        return f"up to {break_text(values[code], variable)}"
    return f"over {break_text(values[-1], variable)}" if values else "any value"


def break_text(value: Value, variable: Variable) -> str:
    """Show a break as a user would type it: rounded, and never by its label."""
    return label(value, replace(variable, value_labels=()), brief=True)
