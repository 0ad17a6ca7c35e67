"""Gains: how much of the response the best segments hold. For a comparison they trace the Qini curve."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from chaid_sql.analysis.risk import ByNode
from chaid_sql.model.cells import Totals
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.targets.registry import target_of
from chaid_sql.targets.tails import Floats

Record = dict[str, Any]


class _Amounts(NamedTuple):
    """What adds up over segments. The response is the ``gain`` for each unit of ``base``."""

    cases: float
    weight: float
    base: float
    gain: float
    profit: float


def ranked_leaves(tree: TreeModel, profits: Sequence[float] | None = None) -> list[Node]:
    """Order the leaves by falling training response, or by falling profit a case. Empty ones come last."""

    def worth(leaf: Node) -> float:
        estimate = tree.estimate(leaf)
        if profits is not None:
            return _profit(tree, estimate, profits) / estimate.weight
        response = target_of(tree).response(estimate)
        return -math.inf if math.isnan(response) else response

    return sorted(tree.leaves, key=lambda leaf: (not leaf.n, -worth(leaf)))


def gains_by_node(tree: TreeModel, totals: ByNode, profits: Sequence[float] | None = None) -> list[Record]:
    """Return a record a leaf. The order is always training's, so a test cannot flatter itself."""
    leaves = ranked_leaves(tree, profits)
    amounts = _amounts(tree, [totals[leaf.id] for leaf in leaves], profits)
    running = amounts.cumsum(axis=0)
    records = []
    for leaf, own, so_far in zip(leaves, amounts, running, strict=True):
        record = {"node": leaf.id} | _figures(tree, own, running[-1], profits)
        for name, figure in _figures(tree, so_far, running[-1], profits).items():
            record[f"cumulative_{name}"] = figure
        records.append(record)
    return records


def gains_by_percentile(
    tree: TreeModel, totals: ByNode, step: float, profits: Sequence[float] | None = None
) -> list[Record]:
    """Return cumulative figures at every ``step`` percent of the cases, interpolated within a leaf."""
    amounts = _amounts(tree, [totals[leaf.id] for leaf in ranked_leaves(tree, profits)], profits)
    running = np.vstack([np.zeros(amounts.shape[1]), amounts.cumsum(axis=0)])
    weights = running[:, _Amounts._fields.index("weight")]
    percentiles = [min(step * count, 100) for count in range(1, math.ceil(100 / step - 1e-9) + 1)]
    reached = np.array([np.interp(percentiles, 100 * weights / weights[-1], column) for column in running.T]).T
    return [
        {"percentile": percentile} | _figures(tree, so_far, running[-1], profits)
        for percentile, so_far in zip(percentiles, reached, strict=True)
    ]


def _amounts(tree: TreeModel, leaves: Sequence[Totals], profits: Sequence[float] | None) -> Floats:
    """Return a row of ``_Amounts`` for each leaf."""
    target = target_of(tree)
    rows = []
    for totals in leaves:
        profit = 0.0 if profits is None else _profit(tree, totals, profits)
        rows.append(_Amounts(totals.n, totals.weight, target.base(totals), target.gain(totals), profit))
    return np.array(rows)


def _figures(tree: TreeModel, row: Floats, whole_row: Floats, profits: Sequence[float] | None) -> Record:
    own, whole = _Amounts(*row.tolist()), _Amounts(*whole_row.tolist())
    response = _quotient(own.gain, own.base)
    has_index = target_of(tree).has_lift and whole.gain > 0
    figures = {
        "n": round(own.cases),
        "share": own.weight / whole.weight,
        "gain": own.gain,
        "gain_share": _quotient(own.gain, whole.gain),
        "response": response,
        "index": response * whole.base / whole.gain if has_index else math.nan,
    }
    if profits is not None:
        figures |= {"profit": own.profit, "mean_profit": _quotient(own.profit, own.weight)}
    return figures


def _quotient(amount: float, divisor: float) -> float:
    return amount / divisor if divisor else math.nan


def _profit(tree: TreeModel, totals: Totals, profits: Sequence[float]) -> float:
    return float(np.dot(target_of(tree).class_weights(totals), profits))
