"""Gains: how much of the response the best segments hold."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from chaid_sql.analysis.risk import ByNode
from chaid_sql.model.cells import ClassTotals, Totals
from chaid_sql.model.tree import Node, TreeModel

Record = dict[str, Any]


def ranked_leaves(tree: TreeModel, profits: Sequence[float] | None = None) -> list[Node]:
    """Order the leaves by falling training response, or by falling profit a case. Empty ones come last."""

    def worth(leaf: Node) -> float:
        estimate = tree.estimate(leaf)
        return tree.response(estimate) if profits is None else _profit(estimate, profits) / estimate.weight

    return sorted(tree.leaves, key=lambda leaf: (not leaf.n, -worth(leaf)))


def gains_by_node(tree: TreeModel, totals: ByNode, profits: Sequence[float] | None = None) -> list[Record]:
    """Return a record a leaf. The order is always training's, so a test cannot flatter itself."""
    leaves = ranked_leaves(tree, profits)
    amounts = _amounts(tree, [totals[leaf.id] for leaf in leaves], profits)
    whole, records = amounts.sum(axis=0), []
    for leaf, own, so_far in zip(leaves, amounts, accumulate(amounts), strict=True):
        cumulative = {f"cumulative_{name}": value for name, value in _figures(so_far, whole).items()}
        records.append({"node": leaf.id} | _figures(own, whole) | cumulative)
    return records


def gains_by_percentile(
    tree: TreeModel, totals: ByNode, step: float, profits: Sequence[float] | None = None
) -> list[Record]:
    """Return cumulative figures at every ``step`` percent of the cases, interpolated within a leaf."""
    amounts = _amounts(tree, [totals[leaf.id] for leaf in ranked_leaves(tree, profits)], profits)
    running = np.vstack([np.zeros(amounts.shape[1]), amounts.cumsum(axis=0)])
    percentiles = [min(step * count, 100) for count in range(1, math.ceil(100 / step - 1e-9) + 1)]
    reached = np.array([np.interp(percentiles, 100 * running[:, 1] / running[-1, 1], each) for each in running.T]).T
    return [{"percentile": at} | _figures(row, running[-1]) for at, row in zip(percentiles, reached, strict=True)]


def _amounts(tree: TreeModel, leaves: Sequence[Totals], profits: Sequence[float] | None) -> Any:
    """Return each leaf's cases, weight, gain (the focus class's weight, or the target's sum) and profit."""

    def gain(totals: Totals) -> float:
        return totals.weights[tree.focus] if isinstance(totals, ClassTotals) else totals.weight * totals.mean

    return np.array([[t.n, t.weight, gain(t), *([] if profits is None else [_profit(t, profits)])] for t in leaves])


def _figures(amounts: Any, whole: Any) -> Record:
    (n, weight, gain, *profit), (_, all_weight, all_gain, *_) = amounts.tolist(), whole.tolist()
    response = gain / weight if weight else math.nan
    figures = {
        "n": round(n),
        "share": weight / all_weight,
        "gain": gain,
        "gain_share": gain / all_gain if all_gain else math.nan,
        "response": response,
        "index": response * all_weight / all_gain if all_gain > 0 else math.nan,
    }
    if profit:
        figures |= {"profit": profit[0], "mean_profit": profit[0] / weight if weight else math.nan}
    return figures


def _profit(totals: Totals, profits: Sequence[float]) -> float:
    assert isinstance(totals, ClassTotals)
    return float(np.dot(totals.weights, profits))
