"""The saved tree: versioned JSON. A file is only data, so loading checks all of it and trusts none."""

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from chaid_sql.analysis.classes import cost_matrix
from chaid_sql.export.codec import from_json, to_json
from chaid_sql.model import limits
from chaid_sql.model.cells import Moments, Totals
from chaid_sql.model.errors import InputError
from chaid_sql.model.files import PathLike
from chaid_sql.model.presets import SPSS_RULES
from chaid_sql.model.settings import Settings
from chaid_sql.model.splits import Split
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.model.variables import Variable

FORMAT = "chaid_sql tree"
VERSION = 2

# Far above any real count or total weight, and small enough that no figure derived from one overflows.
_MOST_CASES, _MOST_WEIGHT = 1e30, 1e90


def dumps(tree: TreeModel) -> str:
    """Write a line for each predictor and each node, so that files diff well."""
    lines = []
    for key, value in ({"format": FORMAT, "version": VERSION} | to_json(tree)).items():
        if key in ("predictors", "nodes") and value:
            lines.append(f' "{key}": [\n  ' + ",\n  ".join(map(_compact, value)) + "\n ]")
        else:
            lines.append(f' "{key}": {_compact(value)}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def read(path: PathLike) -> TreeModel:
    try:
        return loads(Path(path).expanduser().read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def loads(text: str | bytes, origin: str = "The text") -> TreeModel:
    try:
        document = json.loads(text)
        _compact(document).encode()  # refuses NaN, Infinity and half characters, which Python's parser lets in
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} is damaged, or is not a saved tree: it is not JSON ({error}).") from None
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise InputError(f"{origin} is not a saved chaid_sql tree.")
    version = document.pop("version", None)
    if isinstance(version, int) and version > VERSION:
        raise InputError(f"{origin} has format version {version}, from a newer chaid_sql. Upgrade to open it.")
    try:
        _require(type(version) is int and version >= 1, "it has no valid format version")
        if version == 1:
            document["settings"]["rules"] = to_json(replace(SPSS_RULES, crt_ignores_sizes=False))
        return _checked(from_json(TreeModel, document))
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise InputError(f"{origin} is damaged: {error}") from None


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _checked(tree: TreeModel) -> TreeModel:
    """Give labels their types back, and refuse a tree that does not hold together."""
    Settings.from_options(tree.settings.options())
    tree = replace(tree, target=_typed(tree.target), predictors=tuple(map(_typed, tree.predictors)))
    _require(len(tree.variables) == len(tree.predictors), "it lists a predictor twice")
    classes = len(tree.target.values)
    _require(tree.is_regression != bool(classes) and 0 <= tree.focus < max(classes, 1), "its classes are wrong")
    cost_matrix(tree.target, tree.costs)
    _require(bool(tree.nodes) and all(each.n for each in (tree.root.totals, tree.root.test) if each), "it has no cases")
    children = [child for node in tree.nodes for child in node.children]
    _require(children == list(range(1, len(tree.nodes))), "its nodes are not in order")
    _require(tree.with_nodes({}).nodes == tree.nodes, "its nodes are not in order")
    return replace(tree, nodes=tuple(_checked_node(tree, node) for node in tree.nodes))


def _checked_node(tree: TreeModel, node: Node) -> Node:
    problem = f"node {node.id} is inconsistent"
    _require(_fits(tree, node.totals) and (node.test is None or _fits(tree, node.test)), problem)
    _require((node.test is None) == (tree.root.test is None), problem)
    _require(all(each.column in tree.variables and 0 <= each.df < 2**63 for each in node.candidates), problem)
    _require(len(node.children) == (node.split.size if node.split else 0), problem)
    if node.split is None:
        return node
    _require(node.depth < limits.MAX_DEPTH and node.split.column in tree.variables, problem)
    _require(sum(tree.nodes[child].n for child in node.children) == node.n, problem)
    return replace(node, split=_checked_split(node.split, tree.variables[node.split.column], problem))


def _checked_split(split: Split, variable: Variable, problem: str) -> Split:
    convert = variable.value_type.convert
    named = (child for child in (split.default, split.missing, split.pooled) if child is not None)
    _require(split.size > 1 and all(0 <= child < split.size for child in named), problem)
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
    values = tuple(map(variable.value_type.convert, variable.values))
    _require(bool(variable.name) and "\0" not in variable.name, f"{variable.name!r} cannot be a column's name")
    _require(len(set(values)) == len(values), f"column {variable.name!r} repeats a value")
    return replace(variable, values=values)


def _fits(tree: TreeModel, totals: Totals) -> bool:
    if isinstance(totals, Moments):
        counts, weights = [totals.n], [totals.weight]
        span = 10 * limits.MAX_MAGNITUDE
        sums = {2: totals.squares, 3: abs(totals.cubes), 4: totals.fourths}
        is_bounded = all(0 <= each <= totals.weight * span**power and each < math.inf for power, each in sums.items())
        has_shape = tree.is_regression and is_bounded and abs(totals.mean) <= span
    else:
        counts, weights = list(totals.counts), list(totals.weights)
        has_shape = not tree.is_regression and len(counts) == len(weights) == len(tree.target.values)
    return has_shape and all(
        0 <= count <= _MOST_CASES and 0 <= weight <= _MOST_WEIGHT and bool(count) == bool(weight)
        for count, weight in zip(counts, weights, strict=True)
    )


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise ValueError(problem)
