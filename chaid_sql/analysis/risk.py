"""How well a tree predicts. Each function compares the leaves' predictions with some cases' totals at those leaves."""

import math
from collections.abc import Sequence

import numpy as np

from chaid_sql.model.cells import Cells, ClassTotals, Moments, Totals
from chaid_sql.model.tree import Node, Risk, TreeModel

# Totals for each node, by id: the training cases', or those of a test.
ByNode = Sequence[Totals]


def training_totals(tree: TreeModel) -> ByNode:
    return [node.totals for node in tree.nodes]


def holdout_totals(tree: TreeModel) -> ByNode | None:
    totals = [node.test for node in tree.nodes if node.test]
    return totals if len(totals) == len(tree.nodes) else None


def loss_sums(tree: TreeModel, node: Node, totals: Totals) -> tuple[float, float]:
    """Return the weighted sums of the loss and of its square, were these cases given the node's prediction."""
    if isinstance(totals, Moments):
        sums = totals.sums_about(tree.predicted_mean(node))
        return sums[2], sums[4]
    predicted = tree.predicted_class(node)
    losses = [(weight, costs[predicted]) for weight, costs in zip(totals.weights, tree.cost_matrix, strict=True)]
    return sum(weight * cost for weight, cost in losses), sum(weight * cost**2 for weight, cost in losses)


def risk(tree: TreeModel, totals: ByNode) -> Risk:
    """Return the mean loss: the share misclassified, the mean cost, or the mean squared error."""
    return _risk_of([(tree, totals)])


def pooled_risk(trees: Sequence[TreeModel]) -> Risk:
    """Return the risk over all the trees' held-out cases, which averages the folds by their sizes."""
    return _risk_of([(tree, totals) for tree in trees if (totals := holdout_totals(tree))])


def _risk_of(tests: Sequence[tuple[TreeModel, ByNode]]) -> Risk:
    sums = [loss_sums(tree, leaf, totals[leaf.id]) for tree, totals in tests for leaf in tree.leaves]
    weight, n = sum(totals[0].weight for _, totals in tests), sum(totals[0].n for _, totals in tests)
    mean, mean_square = (math.fsum(each) / weight for each in zip(*sums, strict=True))
    return Risk(mean, math.sqrt(max(mean_square - mean**2, 0) / n), n)


def confusion(tree: TreeModel, totals: ByNode) -> Cells:
    """Return weighted cases by actual class (rows) and predicted class."""
    matrix = np.zeros((len(tree.target.values),) * 2)
    for leaf in tree.leaves:
        cases = totals[leaf.id]
        assert isinstance(cases, ClassTotals)
        matrix[:, tree.predicted_class(leaf)] += cases.weights
    return matrix


def area_under_curve(tree: TreeModel, totals: ByNode) -> float:
    """Return the ROC AUC of the leaves' probabilities. With several classes: the mean of each against the rest."""
    scores = np.array([tree.probabilities(leaf) for leaf in tree.leaves])
    cases = np.array([each.weights for leaf in tree.leaves if isinstance(each := totals[leaf.id], ClassTotals)])
    areas = []
    for score, hits in zip(scores.T, cases.T, strict=True):
        rank = np.unique(score, return_inverse=True)[1]
        positives, negatives = np.bincount(rank, hits), np.bincount(rank, cases.sum(axis=1) - hits)
        if pairs := positives.sum() * negatives.sum():
            areas.append(positives @ (negatives.cumsum() - negatives / 2) / pairs)
    return float(np.mean(areas)) if areas else math.nan


def stability_index(tree: TreeModel, totals: ByNode) -> float:
    """Return the population stability index of the leaves' shares. An empty leaf counts as half a case."""
    before, after = (
        np.array([each[leaf.id].weight / each[0].weight or 0.5 / each[0].n for leaf in tree.leaves])
        for each in (training_totals(tree), totals)
    )
    return float((after - before) @ np.log(after / before))
