"""The checks of a tree that was read from a file. A file is only data, so none of it is trusted."""

from dataclasses import replace
from typing import Any

from chaid_sql.analysis.classes import cost_matrix
from chaid_sql.model import limits
from chaid_sql.model.settings import Settings
from chaid_sql.model.splits import Split, open_ended
from chaid_sql.model.tree import Grouping, Node, TreeModel
from chaid_sql.model.variables import Variable
from chaid_sql.targets.registry import target_of


def checked_tree(tree: TreeModel) -> TreeModel:
    """Give labels their types back. Raises ValueError if the tree does not hold together."""
    Settings.from_options(tree.settings.options())
    tree = replace(
        tree,
        target=_typed(tree.target),
        predictors=tuple(map(_typed, tree.predictors)),
        compared=tree.compared and _typed(tree.compared),
    )
    _check_columns(tree)
    _require(bool(tree.nodes) and all(each.n for each in (tree.root.totals, tree.root.test) if each), "it has no cases")
    children = [child for node in tree.nodes for child in node.children]
    _require(children == list(range(1, len(tree.nodes))), "its nodes are not in order")
    _require(tree.with_nodes({}).nodes == tree.nodes, "its nodes are not in order")
    return replace(tree, nodes=tuple(_checked_node(tree, node) for node in tree.nodes))


def _check_columns(tree: TreeModel) -> None:
    _require(len(tree.variables) == len(tree.predictors), "it lists a predictor twice")
    classes = range(max(len(tree.target.values), 1))
    focus = tree.focus if isinstance(tree.focus, tuple) else (tree.focus,)
    _require(bool(focus) and len(set(focus) & set(classes)) == len(focus), "its classes are wrong")
    cost_matrix(tree.target, tree.costs)
    groups = len(tree.compared.values) if tree.compared else 0
    _require(groups == (2 if tree.settings.compare else 0), "its compared groups are wrong")
    for column, weights in tree.distributions.items():
        is_sound = column in tree.variables and len(weights) == open_ended(tree.variables[column]).size
        is_sound = is_sound and any(weights) and all(0 <= weight <= 1e90 for weight in weights)
        _require(is_sound, f"the distribution of {column!r} is wrong")


def _checked_node(tree: TreeModel, node: Node) -> Node:
    problem, target = f"node {node.id} is inconsistent", target_of(tree)
    _require(all(target.is_sound(totals) for totals in (node.totals, node.test) if totals), problem)
    _require((node.test is None) == (tree.root.test is None), problem)
    _require(all(each.column in tree.variables and 0 <= each.df < 2**63 for each in node.candidates), problem)
    _require(all(_is_sound_grouping(tree, each) for each in node.groupings), problem)
    _require(len(node.children) == (node.split.size if node.split else 0), problem)
    if node.split is None:
        return node
    _require(node.depth <= limits.MAX_DEPTH and node.split.column in tree.variables, problem)
    _require(sum(tree.nodes[child].n for child in node.children) == node.n, problem)
    return replace(node, split=_checked_split(node.split, tree.variables[node.split.column], problem))


def _is_sound_grouping(tree: TreeModel, grouping: Grouping) -> bool:
    if grouping.column not in tree.variables:
        return False
    variable, groups = open_ended(tree.variables[grouping.column]), grouping.group_of_code
    # The last code is for missing values, which may join any group.
    present = [group for group in groups[:-1] if group >= 0]
    return (
        len(groups) == variable.size
        and set(groups) - {-1} == set(range(len(grouping.totals)))
        and (not variable.is_ordered or present == sorted(present))
        and any(totals.n for totals in grouping.totals)
        and all(map(target_of(tree).is_sound, grouping.totals))
    )


def _checked_split(split: Split, variable: Variable, problem: str) -> Split:
    convert = variable.value_type.convert
    named = (child for child in (split.default, split.missing, split.pooled) if child is not None)
    _require(split.size > 1 and all(0 <= child < split.size for child in named), problem)
    _require(0 <= split.pooled_share <= 1, problem)
    _require((split.breaks is not None) == variable.has_thresholds == (split.groups is None), problem)
    if split.groups is not None:
        groups = tuple(tuple(map(convert, group)) for group in split.groups)
        values = [value for group in groups for value in group]
        _require(len(groups) == split.size and len(set(values)) == len(values), problem)
        return replace(split, groups=groups, absent=tuple(map(convert, split.absent)))
    breaks: list[Any] = [convert(value) for value in split.breaks or ()]
    has_missing_child = split.missing == split.size - 1 == len(breaks) + 1
    _require(breaks == sorted(set(breaks)) and (has_missing_child or split.size == len(breaks) + 1), problem)
    return replace(split, breaks=tuple(breaks))


def _typed(variable: Variable) -> Variable:
    convert = variable.value_type.convert
    values = tuple(map(convert, variable.values))
    _require(bool(variable.name) and "\0" not in variable.name, f"{variable.name!r} cannot be a column's name")
    _require(len(set(values)) == len(values), f"column {variable.name!r} repeats a value")
    return replace(
        variable,
        values=values,
        value_labels=tuple((convert(code), label) for code, label in variable.value_labels),
        missing_codes=tuple(map(convert, variable.missing_codes)),
    )


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise ValueError(problem)
