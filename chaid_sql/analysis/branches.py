"""The parts of a tree: the branches of ``by``, and the nodes under a node."""

import math

from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.targets.registry import target_of


def is_by_split(tree: TreeModel, node: Node) -> bool:
    """Say whether a node's split is the one that ``by`` asked for, and no search chose."""
    return node.parent is None and node.split is not None and node.split.column == tree.settings.by


def tops(tree: TreeModel) -> list[Node]:
    """Return the nodes that were grown as trees of their own: the branches of ``by``, or else the root."""
    if is_by_split(tree, tree.root):
        return [tree.nodes[child] for child in tree.root.children]
    return [tree.root]


def top_of(tree: TreeModel, node: Node) -> Node:
    """Return the branch of ``by`` that a node lies in, or else the root."""
    while node.parent is not None and not is_by_split(tree, tree.nodes[node.parent]):
        node = tree.nodes[node.parent]
    return node


def subtree(tree: TreeModel, top: Node) -> list[Node]:
    """Return a node and all those under it, breadth-first."""
    nodes = [top]
    for node in nodes:  # the list grows as children are found
        nodes.extend(tree.nodes[child] for child in node.children)
    return nodes


def change_parts(tree: TreeModel, node: Node) -> tuple[float, float]:
    """Return a node's mix and rate effects in a comparison: the sums of its segments', so that every level adds up."""
    target = target_of(tree)
    found = [target.comparison(each.totals) for each in subtree(tree, node) if each.split is None]
    return math.fsum(each.mix for each in found if each), math.fsum(each.rate for each in found if each)
