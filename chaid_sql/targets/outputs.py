"""The columns that scoring adds, which are the same in SQL, in ``predict`` and in every export."""

import re

from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.model.values import Value
from chaid_sql.targets.registry import target_of

NODE, PREDICTION, SEGMENT = "chaid_node", "chaid_prediction", "chaid_segment"


def prediction(tree: TreeModel, node: Node) -> Value:
    """Return what a node predicts: a class, or a number such as a mean."""
    return target_of(tree).prediction(tree.estimate(node))


def probabilities(tree: TreeModel, node: Node) -> tuple[float, ...]:
    """Return each class's probability at a node; nothing if the tree predicts a number."""
    return target_of(tree).probabilities(tree.estimate(node))


def probability_columns(tree: TreeModel) -> list[str]:
    """Name a column for each class, in a form that needs no quoting on any engine.

    If two labels would give one name, or one would give none, every name starts with its class's position.
    """
    texts = [re.sub(r"^-(?=\d)", "minus ", str(value).lower()) for value in target_of(tree).classes]
    labels = [re.sub(r"[^a-z0-9]+", "_", text).strip("_")[:40] for text in texts]
    if len(set(labels)) < len(labels) or not all(labels):
        labels = [f"{position}_{label}".rstrip("_") for position, label in enumerate(labels)]
    return [f"chaid_probability_{label}" for label in labels]


def outputs(tree: TreeModel) -> dict[str, dict[int, Value | None]]:
    """Return, by column name, the value that each leaf gives. The segment's name is there if any node has one."""
    columns: dict[str, dict[int, Value | None]] = {
        NODE: {leaf.id: leaf.id for leaf in tree.leaves},
        PREDICTION: {leaf.id: prediction(tree, leaf) for leaf in tree.leaves},
    }
    shares = {leaf.id: probabilities(tree, leaf) for leaf in tree.leaves}
    for position, name in enumerate(probability_columns(tree)):
        columns[name] = {leaf: by_class[position] for leaf, by_class in shares.items()}
    if any(node.name for node in tree.nodes):
        columns[SEGMENT] = {leaf.id: tree.segment_name(leaf) for leaf in tree.leaves}
    return columns
