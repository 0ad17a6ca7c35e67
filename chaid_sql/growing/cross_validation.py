"""Cross-validation: a tree without each fold."""

from collections.abc import Sequence
from dataclasses import replace

from chaid_sql.analysis.pruning import pruned_after_growth
from chaid_sql.analysis.risk import pooled_risk
from chaid_sql.growing.growing_tree import GrowingTree
from chaid_sql.growing.spec import TreeSpec, uses_of_sides
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.tree import Risk, TreeModel


def fold_trees(settings: Settings, spec: TreeSpec, rows: int) -> list[GrowingTree]:
    """Start a tree without each fold, on the main tree's bins and categories."""
    folds, has_holdout = settings.folds or 0, settings.holdout is not None
    if rows < folds:
        raise InputError(f"There are {folds} folds but only {rows} rows.")
    return [GrowingTree(replace(spec, uses=uses_of_sides(folds, has_holdout, fold))) for fold in range(folds)]


def cross_validated_risk(tree: TreeModel, trees: Sequence[GrowingTree]) -> Risk:
    """Pool the losses of the folds' grown trees on the rows that each held out."""
    if not all(each.nodes[0].n for each in trees):
        raise InputError("Every case fell in one fold. Cross-validation needs more rows, or a key with more values.")
    if not all(each.nodes[0].totals.has_estimate for each in trees):
        raise InputError("One fold holds a whole compared group, or all of per=. Cross-validation needs more rows.")
    return pooled_risk([pruned_after_growth(tree.with_nodes(each.nodes)) for each in trees])
