"""Cut a tree back. Every kind of pruning is one pass from the leaves up, with its own cost for a leaf."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from scipy import special

from chaid_sql.analysis.risk import ByNode, loss_sums
from chaid_sql.model.cells import Moments
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Method
from chaid_sql.model.tree import Node, StopReason, TreeModel


def without_splits(tree: TreeModel, nodes: Iterable[Node], reason: StopReason) -> TreeModel:
    """Make leaves of the given nodes. Any cross-validated risk goes, since it was another tree's."""
    leaves = {
        node.id: replace(node, split=None, children=(), stop_reason=reason, by_hand=False)
        for node in nodes
        if node.split
    }
    return replace(tree.with_nodes(leaves), cross_validation=None) if leaves else tree


def pruned_by_method(tree: TreeModel) -> TreeModel:
    """Apply the pruning that is part of CART and of C4.5."""
    settings = tree.settings
    if settings.complexity:
        tree = by_complexity(tree, settings.complexity)
    if settings.method is Method.C45:
        tree = by_pessimistic_error(tree, settings.confidence)
    return tree


def by_complexity(tree: TreeModel, complexity: float) -> TreeModel:
    """Return the smallest subtree that minimises impurity (Gini or variance) plus ``complexity`` for each leaf."""
    return _pruned(tree, lambda node: impurity(node) / tree.root.totals.weight + complexity)


def by_pessimistic_error(tree: TreeModel, confidence: float) -> TreeModel:
    """Charge each leaf the upper binomial confidence limit of its error rate, as C4.5 does. 0 prunes nothing."""

    def errors(node: Node) -> float:
        if isinstance(node.totals, Moments):
            raise InputError("Pessimistic pruning needs classes, and the target is continuous.")
        if not node.n:
            return 0.0
        wrong = node.n * (1 - max(node.totals.shares))
        return node.totals.weight * float(special.betaincinv(wrong + 1, node.n - wrong, 1 - confidence))

    return _pruned(tree, errors) if confidence else tree


def by_test_loss(tree: TreeModel, totals: ByNode) -> TreeModel:
    """Keep a split only if it lowers the loss on cases that the tree did not grow on."""
    return _pruned(tree, lambda node: loss_sums(tree, node, totals[node.id])[0])


def impurity(node: Node) -> float:
    """Return a node's weight times its variance or its Gini index."""
    if isinstance(node.totals, Moments):
        return node.totals.squares
    return node.totals.weight * (1 - sum(share**2 for share in node.totals.shares)) if node.n else 0.0


def _pruned(tree: TreeModel, cost_as_leaf: Callable[[Node], float]) -> TreeModel:
    least: dict[int, float] = {}
    cut = []
    for node in reversed(tree.nodes):
        least[node.id] = cost_as_leaf(node)
        below = sum(least[child] for child in node.children)
        if node.children and below < least[node.id] * (1 - 1e-12):
            least[node.id] = below
        else:
            cut.append(node)
    return without_splits(tree, cut, StopReason.PRUNED)
