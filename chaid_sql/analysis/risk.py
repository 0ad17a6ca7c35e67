"""How well a tree predicts. Each function compares the leaves' predictions with some cases' totals at those leaves."""

import math
from collections.abc import Sequence

import numpy as np

from chaid_sql.model.cells import Cells, Totals
from chaid_sql.model.errors import InputError
from chaid_sql.model.tree import Node, Risk, TreeModel
from chaid_sql.targets.base import AnyTarget
from chaid_sql.targets.outputs import prediction
from chaid_sql.targets.registry import target_of

# Totals for each node, by id: the training cases', or those of a test.
ByNode = Sequence[Totals]
_Test = tuple[TreeModel, ByNode]


def training_totals(tree: TreeModel) -> ByNode:
    """Return each node's training totals."""
    return [node.totals for node in tree.nodes]


def holdout_totals(tree: TreeModel) -> ByNode | None:
    """Return each node's held-out totals, or None if the tree has no holdout."""
    totals = [node.test for node in tree.nodes if node.test]
    return totals if len(totals) == len(tree.nodes) else None


def loss_sums(tree: TreeModel, node: Node, totals: Totals) -> tuple[float, float]:
    """Return the weighted sums of the loss and of its square, were these cases given the node's prediction."""
    return target_of(tree).loss_sums(tree.estimate(node), totals)


def risk(tree: TreeModel, totals: ByNode) -> Risk:
    """Return the mean loss, what it would be with no tree, and the target's figures of fit, such as the AUC."""
    return _risk_of([(tree, totals)])


def pooled_risk(trees: Sequence[TreeModel]) -> Risk:
    """Return the risk over all the trees' held-out cases, which averages the folds by their sizes."""
    tests = [(tree, holdout_totals(tree)) for tree in trees]
    return _risk_of([(tree, totals) for tree, totals in tests if totals and totals[0].n])


def _risk_of(tests: Sequence[_Test]) -> Risk:
    weight = sum(totals[0].weight for _, totals in tests)
    cases = sum(totals[0].n for _, totals in tests)
    sums = [loss_sums(tree, leaf, totals[leaf.id]) for tree, totals in tests for leaf in tree.leaves]
    mean = math.fsum(loss for loss, _ in sums) / weight
    mean_square = math.fsum(square for _, square in sums) / weight
    error = None if math.isnan(mean_square) else math.sqrt(max(mean_square - mean**2, 0) / cases)
    baseline = math.fsum(loss_sums(tree, tree.root, totals[0])[0] for tree, totals in tests) / weight
    return Risk(mean, error, cases, baseline, _mean_fit(tests))


def _mean_fit(tests: Sequence[_Test]) -> dict[str, float]:
    """Average each figure over the tests that have it. Pooling their leaves would rank one tree's against another's."""
    known: dict[str, list[tuple[float, float]]] = {}
    for tree, totals in tests:
        figures = target_of(tree).fit([(tree.estimate(leaf), totals[leaf.id]) for leaf in tree.leaves])
        if len(tests) == 1:
            return figures
        for name, figure in figures.items():
            if not math.isnan(figure):
                known.setdefault(name, []).append((figure, totals[0].weight))
    return {
        name: math.fsum(figure * weight for figure, weight in pairs) / math.fsum(weight for _, weight in pairs)
        for name, pairs in known.items()
    }


def require_classes(target: AnyTarget, what: str) -> None:
    """Refuse something that only suits a tree which predicts classes."""
    if not target.classes:
        raise InputError(f"{what} needs classes, and this tree predicts each segment's {target.words.prediction}.")


def confusion(tree: TreeModel, totals: ByNode) -> Cells:
    """Return weighted cases by actual class (rows) and predicted class."""
    target = target_of(tree)
    matrix = np.zeros((len(target.classes), len(target.classes)))
    for leaf in tree.leaves:
        matrix[:, target.classes.index(prediction(tree, leaf))] += target.class_weights(totals[leaf.id])
    return matrix
