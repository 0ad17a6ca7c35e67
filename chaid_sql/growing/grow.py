"""From a source and settings to a tree."""

from dataclasses import replace

from chaid_sql.analysis.classes import cost_matrix, named_focus
from chaid_sql.analysis.pruning import pruned_after_growth
from chaid_sql.analysis.risk import require_classes
from chaid_sql.backends.workspace import Workspace
from chaid_sql.binning.describe import describe_columns
from chaid_sql.binning.kinds import without_exact_collation
from chaid_sql.counting.plan import Plan, read_once
from chaid_sql.counting.sides import Sides
from chaid_sql.counting.tabulating import Tabulator
from chaid_sql.growing import sampling
from chaid_sql.growing.cross_validation import cross_validated_risk, fold_trees
from chaid_sql.growing.forced import split_on
from chaid_sql.growing.grower import grow_trees
from chaid_sql.growing.growing_tree import GrowingTree
from chaid_sql.growing.pilot import guess_from_tree, pilot_for
from chaid_sql.growing.request import Request
from chaid_sql.growing.spec import TreeSpec, uses_of_sides
from chaid_sql.model.cells import weights_of
from chaid_sql.model.errors import InputError
from chaid_sql.model.redaction import redacted
from chaid_sql.model.settings import Settings
from chaid_sql.model.splits import open_ended_codes
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.model.variables import find_column
from chaid_sql.sources.opening import open_for_growing
from chaid_sql.targets.census import count_cases


def grow_tree(workspace: Workspace, settings: Settings, costs: object = None, focus: object = None) -> TreeModel:
    """Open the source, find its categories and breaks, and grow the tree."""
    opened = open_for_growing(workspace, settings)
    request = Request.of(workspace, opened, settings)
    settings = request.settings
    whole = count_cases(workspace, read_once(workspace, opened, request.names), request.cases)

    share = sampling.sampled_share(settings, whole)
    if share is None:
        plan = Plan(workspace, whole)
        found = describe_columns(plan, settings, request.target, request.candidates, request.by)
    else:
        plan, found = sampling.describe_sample(workspace, request, opened.columns, whole, share, focus)

    predictors = found.predictors
    target = plan.population.target(found.target, named_focus(found.target, focus))
    tree = TreeModel(
        settings=replace(settings, where=settings.where and redacted(settings.where)),
        target=found.target,
        predictors=tuple(without_exact_collation(each, find_column(opened.columns, each.name)) for each in predictors),
        nodes=(),
        left_out=(*request.unusable, *found.left_out),
        dropped=whole.dropped,
        costs=cost_matrix(found.target, costs),
        compared=target.compared,
        notes=(*opened.notes, *found.notes),
        reading=opened.reading,
        has_stored_names=workspace.dialect.folds_columns_to_upper,
    )
    _check_first(tree)
    if tree.costs:
        require_classes(target, "costs")
    sides = Sides.of(workspace, settings, opened.columns, predictors)
    if share is None:
        return _grown(tree, Tabulator(plan, target, predictors, sides))
    target = replace(target, settings=sampling.with_sizes_for_sample(settings, share))
    tree = _grown(tree, Tabulator(plan, target, predictors, sides))
    return sampling.with_exact_figures(workspace, tree, opened.columns, whole)


def _grown(tree: TreeModel, tabulator: Tabulator) -> TreeModel:
    """Give a tree its nodes, and its cross-validated risk if it has folds."""
    settings, target, plan = tree.settings, tabulator.target, tabulator.plan
    spec = TreeSpec(
        target,
        tabulator.predictors,
        settings.max_depth,
        centre=plan.population.mean,
        uses=uses_of_sides(settings.folds, settings.holdout is not None),
        by=0 if settings.by in tree.variables else None,
        top_rule=split_on(settings.first, required=False) if settings.first else None,
    )
    pilot = pilot_for(tabulator, spec)
    if settings.folds:
        tabulator.expect(2 * spec.levels + 2)
    # Only the main tree fails where ``first`` cannot split. A fold's, or a branch of ``by``, stays a leaf.
    top_rule = split_on(settings.first, required=spec.by is None) if settings.first else None
    growing = GrowingTree(replace(spec, top_rule=top_rule, keeps_groups=True))
    folds = fold_trees(settings, spec, plan.population.row_count)
    follow = bool(folds) and plan.grows_folds_afterwards
    grow_trees(tabulator, [growing] if follow else [growing, *folds], pilot)

    root = growing.nodes[0]
    _check_holdout(root)
    tree = replace(tree, focus=target.chosen_focus(root.totals), distributions=_distributions(tree, growing))
    if follow:
        grow_trees(tabulator, folds, guess_from_tree(growing, tabulator, spec.levels - 1))
    risk = cross_validated_risk(tree, folds) if folds else None
    return replace(pruned_after_growth(tree.with_nodes(growing.nodes)), cross_validation=risk)


def _check_first(tree: TreeModel) -> None:
    first = tree.settings.first
    if first and first not in tree.variables:
        reasons = {each.column: each.reason for each in tree.left_out}
        raise InputError(f"Cannot split first on {first!r}: {reasons.get(first, 'not among the predictors')}.")


def _check_holdout(root: Node) -> None:
    if not root.n:
        raise InputError("The training data is empty: every case is held out.")
    if root.test and not root.totals.has_estimate:
        raise InputError("The holdout leaves too little to train on: it takes a whole compared group, or all of per=.")
    if root.test and not root.test.n:
        raise InputError("The holdout is empty: no case is held out.")


def _distributions(tree: TreeModel, growing: GrowingTree) -> dict[str, tuple[float, ...]]:
    """Return the training weight of each code of each predictor, which later data's drift is measured from."""
    assert growing.root.parts
    # The last digits of a sum of weights depend on the order of the rows.
    weights = [float(f"{each:.9g}") for each in weights_of(growing.root.parts.table()).sum(axis=0).tolist()]
    return {
        variable.name: open_ended_codes(variable, weights[growing.spec.codes(number)], 0.0)
        for number, variable in enumerate(tree.predictors)
    }
