"""Cross-validation: a tree without each fold, all grown in the same scans."""

from dataclasses import replace

from chaid_sql.analysis.pruning import pruned_after_growth
from chaid_sql.analysis.risk import pooled_risk
from chaid_sql.counting.tabulating import Tabulator
from chaid_sql.growing.grower import grow_trees
from chaid_sql.growing.growing_tree import GrowingTree
from chaid_sql.growing.pilot import guess_from_tree
from chaid_sql.growing.spec import TreeSpec, uses_of_sides
from chaid_sql.model.errors import InputError
from chaid_sql.model.tree import Risk, TreeModel


def cross_validate(tree: TreeModel, tabulator: Tabulator, spec: TreeSpec, main: GrowingTree) -> Risk:
    """Grow a tree without each fold, on the main tree's bins and categories, and pool their held-out losses."""
    folds, has_holdout = tree.settings.folds or 0, tree.settings.holdout is not None
    rows = tabulator.plan.population.row_count
    if rows < folds:
        raise InputError(f"There are {folds} folds but only {rows} rows.")
    trees = [GrowingTree(replace(spec, uses=uses_of_sides(folds, has_holdout, fold))) for fold in range(folds)]
    pilot = guess_from_tree(main, tabulator, spec.levels - 1) if tabulator.plan.is_large else None
    grow_trees(tabulator, trees, pilot)
    if not all(each.nodes[0].n for each in trees):
        raise InputError("Every case fell in one fold. Cross-validation needs more rows, or a key with more values.")
    if not all(each.nodes[0].totals.has_estimate for each in trees):
        raise InputError("One fold holds a whole compared group, or all of per=. Cross-validation needs more rows.")
    return pooled_risk([pruned_after_growth(tree.with_nodes(each.nodes)) for each in trees])
