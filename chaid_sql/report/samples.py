"""The sets of cases that a tree's figures come from: its training cases, and any that test it."""

from dataclasses import replace

from chaid_sql.analysis import records
from chaid_sql.analysis.risk import ByNode, holdout_totals, training_totals
from chaid_sql.model.tree import Risk, TreeModel


def with_test(tree: TreeModel, totals: ByNode | None) -> TreeModel:
    """Return a tree whose test figures are those of other cases, in place of any holdout's."""
    if not totals:
        return tree
    nodes = (replace(node, test=own) for node, own in zip(tree.nodes, totals, strict=True))
    return replace(tree, nodes=tuple(nodes))


def samples(tree: TreeModel) -> dict[str, ByNode]:
    """Return each node's totals for "training", and for "test" if the tree has one."""
    held_out = holdout_totals(tree)
    return {"training": training_totals(tree)} | ({"test": held_out} if held_out else {})


def last_sample(tree: TreeModel) -> tuple[str, ByNode]:
    """Return the name and the totals of the sample that flatters a tree least."""
    return list(samples(tree).items())[-1]


def risks(tree: TreeModel) -> dict[str, Risk]:
    """Return the risk on each of the ``samples``, and then that of any cross-validation."""
    return {"test" if name == "holdout" else name: each for name, each in records.risks(tree).items()}
