"""Cut a tree back. No automatic pruning removes the split of ``by``."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from scipy import special

from chaid_sql.analysis.branches import is_by_split, subtree, top_of, tops
from chaid_sql.analysis.risk import ByNode, loss_sums, require_classes
from chaid_sql.model.settings import Method
from chaid_sql.model.tree import Node, StopReason, TreeModel
from chaid_sql.targets.registry import target_of

# The most segments of a tree whose sizes were left to the defaults, or of each of its branches of ``by``.
MOST_SEGMENTS = 100
# Stands for p = 0, so that evidence can be subtracted again.
_MOST_EVIDENCE = 1e12


def without_splits(tree: TreeModel, nodes: Iterable[Node], reason: StopReason) -> TreeModel:
    """Make leaves of the given nodes. Any cross-validated risk goes, since it was another tree's."""
    leaves = {
        node.id: replace(node, split=None, children=(), stop_reason=reason, by_hand=False)
        for node in nodes
        if node.split
    }
    return replace(tree.with_nodes(leaves), cross_validation=None) if leaves else tree


def pruned_after_growth(tree: TreeModel) -> TreeModel:
    """Apply the pruning that is part of CART and of C4.5, and keep a tree of default sizes readable."""
    settings = tree.settings
    if settings.complexity:
        tree = by_complexity(tree, settings.complexity)
    if settings.method is Method.C45:
        tree = by_pessimistic_error(tree, settings.confidence)
    if settings.min_child is None and not settings.rules.plain_size_floor:
        tree = to_most_segments(tree, MOST_SEGMENTS)
    return tree


def to_most_segments(tree: TreeModel, most: int) -> TreeModel:
    """Cut off the weakest branches until each top has no more than that many segments. Its own split stays."""
    if len(tree.leaves) <= most:
        return tree
    cut = [node for top in tops(tree) for node in _weakest_branches(tree, top, most)]
    return without_splits(tree, cut, StopReason.MAX_SEGMENTS)


def _weakest_branches(tree: TreeModel, top: Node, most: int) -> Iterator[Node]:
    """Yield in turn the node whose splits have the least evidence, as -log p, for each segment that they add."""
    evidence: dict[int, float] = {}
    added: dict[int, int] = {}
    for node in reversed(subtree(tree, top)):
        if node.winner:
            own = min(-node.winner.log_p_adjusted, _MOST_EVIDENCE)
            evidence[node.id] = own + sum(evidence.get(child, 0.0) for child in node.children)
            added[node.id] = len(node.children) - 1 + sum(added.get(child, 0) for child in node.children)
    standing = added.keys() - {top.id}
    while standing and 1 + added[top.id] > most:
        weakest = tree.nodes[min(standing, key=lambda each: (evidence[each] / added[each], -each))]
        yield weakest
        standing -= {each.id for each in subtree(tree, weakest)}
        above = weakest
        while above.id != top.id and above.parent is not None:
            above = tree.nodes[above.parent]
            evidence[above.id] -= evidence[weakest.id]
            added[above.id] -= added[weakest.id]


def by_complexity(tree: TreeModel, complexity: float) -> TreeModel:
    """Return the smallest subtree that minimises impurity (Gini or variance) plus ``complexity`` for each leaf."""
    impurity = target_of(tree).impurity
    return _pruned(tree, lambda node: impurity(node.totals) + complexity * top_of(tree, node).totals.weight)


def by_pessimistic_error(tree: TreeModel, confidence: float) -> TreeModel:
    """Charge each leaf the upper binomial confidence limit of its error rate, as C4.5 does. 0 prunes nothing."""
    if not confidence:
        return tree
    target = target_of(tree)
    require_classes(target, "Pessimistic pruning")

    def errors(node: Node) -> float:
        if not node.n:
            return 0.0
        wrong = node.n * (1 - max(target.probabilities(node.totals)))
        return node.totals.weight * float(special.betaincinv(wrong + 1, node.n - wrong, 1 - confidence))

    return _pruned(tree, errors)


def by_test_loss(tree: TreeModel, totals: ByNode) -> TreeModel:
    """Keep a split only if it lowers the loss on cases that the tree did not grow on."""
    return _pruned(tree, lambda node: loss_sums(tree, node, totals[node.id])[0])


def _pruned(tree: TreeModel, cost_as_leaf: Callable[[Node], float]) -> TreeModel:
    """Go from the leaves up, and keep a split where the best tree under it costs less than one leaf."""
    least: dict[int, float] = {}
    cut = []
    for node in reversed(tree.nodes):
        least[node.id] = as_leaf = cost_as_leaf(node)
        below = sum(least[child] for child in node.children)
        if node.children and below < as_leaf - 1e-12 * abs(as_leaf):
            least[node.id] = below
        elif not is_by_split(tree, node):
            cut.append(node)
    return without_splits(tree, cut, StopReason.PRUNED)
