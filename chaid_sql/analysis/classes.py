"""Options that speak of a target's classes: costs, profits, and the class in focus."""

from collections.abc import Iterable, Mapping
from typing import Any

from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import number_within
from chaid_sql.model.tree import Costs, Focus
from chaid_sql.model.variables import Kind, Variable


def named_focus(target: Variable, focus: object) -> Focus | None:
    """Read the class that rates and lifts are to be about, or a list of classes that count as one."""
    if focus is None:
        return None
    classes = _classes_of(target, "focus")
    codes = sorted({classes.code_of(value) for value in _listed(classes, focus)})
    if not codes or 1 < len(codes) == len(classes.values):
        raise InputError(f"focus must name some of the classes of {target.name!r}, and leave some out.")
    return codes[0] if len(codes) == 1 else tuple(codes)


def cost_matrix(target: Variable, costs: Any) -> Costs | None:
    """Read costs given as ``{actual: cost}``, ``{(actual, predicted): cost}``, ``{actual: {predicted: cost}}``, or a
    matrix with a row for each actual class. An error not named costs 1."""
    if costs is None:
        return None
    classes = range(len(_classes_of(target, "costs").values))
    matrix = [[float(actual != predicted) for predicted in classes] for actual in classes]
    for actual, predicted, cost in _cost_entries(target, costs):
        matrix[actual][predicted] = number_within("A cost", cost, 0, 1e100)
    return tuple(map(tuple, matrix))


def profit_by_class(target: Variable, profits: Mapping[Any, float]) -> list[float]:
    """Read ``{class: profit from one case}``. A class not named brings nothing."""
    if not hasattr(profits, "items"):
        raise InputError("profits must map each class to the profit from one case of it.")
    by_class = [0.0] * len(_classes_of(target, "profits").values)
    for value, profit in profits.items():
        by_class[target.code_of(value)] = number_within("A profit", profit, -1e100, 1e100)
    return by_class


def _listed(target: Variable, focus: object) -> list[object]:
    """Take text that is no class itself, such as "9,10" from the command, as a list of classes."""
    if not isinstance(focus, str):
        return list(focus) if isinstance(focus, Iterable) else [focus]
    try:
        target.code_of(focus)
    except InputError:
        return [each.strip() for each in focus.split(",")]
    return [focus]


def _classes_of(target: Variable, option: str) -> Variable:
    if target.kind is Kind.CONTINUOUS:
        raise InputError(f"{option} needs classes, and the target {target.name!r} is continuous.")
    return target


def _cost_entries(target: Variable, costs: Any) -> Iterable[tuple[int, int, Any]]:
    classes = range(len(target.values))
    if hasattr(costs, "to_dict") and hasattr(costs, "index"):
        # A pandas frame is read by its labels, as confusion() gives them.
        costs = costs.T.to_dict()
    if not isinstance(costs, Mapping):
        rows = [list(row) if isinstance(row, Iterable) else [] for row in costs] if isinstance(costs, Iterable) else []
        if [len(row) for row in rows] != [len(classes)] * len(classes):
            raise InputError(f"costs must be a mapping, or a {len(classes)} by {len(classes)} matrix.")
        yield from ((actual, predicted, rows[actual][predicted]) for actual in classes for predicted in classes)
        return
    for key, cost in costs.items():
        if isinstance(key, tuple) and len(key) == 2:
            yield target.code_of(key[0]), target.code_of(key[1]), cost
        elif isinstance(cost, Mapping):
            yield from ((target.code_of(key), target.code_of(predicted), each) for predicted, each in cost.items())
        else:
            yield from ((target.code_of(key), other, cost) for other in classes if other != target.code_of(key))
