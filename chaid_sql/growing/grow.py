"""From a source and settings to a tree."""

from collections.abc import Sequence
from dataclasses import replace

from chaid_sql.analysis.classes import cost_matrix, named_focus
from chaid_sql.analysis.pruning import pruned_after_growth
from chaid_sql.backends.workspace import Workspace
from chaid_sql.binning import kinds
from chaid_sql.binning.profiler import SAMPLE_ROWS, Profiler
from chaid_sql.counting.tabulator import LARGE_ROWS, Tabulator
from chaid_sql.growing.cross_validation import cross_validate
from chaid_sql.growing.forced import split_on
from chaid_sql.growing.grower import grow_trees
from chaid_sql.growing.growing_tree import GrowingTree
from chaid_sql.growing.request import Request
from chaid_sql.growing.sides import sides_of
from chaid_sql.growing.spec import TreeSpec, uses_of_sides
from chaid_sql.model.cells import weights_of
from chaid_sql.model.errors import InputError
from chaid_sql.model.redaction import redacted
from chaid_sql.model.settings import Settings
from chaid_sql.model.splits import open_ended_codes
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.model.variables import Column, find_column
from chaid_sql.sources.csv_values import check_csv_labels, check_csv_values
from chaid_sql.sources.opening import open_source
from chaid_sql.sql.relations import Rows
from chaid_sql.targets.base import AnyTarget
from chaid_sql.targets.census import Population, count_cases


def grow_tree(workspace: Workspace, settings: Settings, costs: object = None, focus: object = None) -> TreeModel:
    """Open the source, find its categories and breaks, and grow the tree."""
    opened = open_source(workspace, settings.where, settings=settings)
    request = Request.of(workspace, opened, settings)
    settings = request.settings
    check_csv_values(workspace, opened, [request.target, *request.candidates], settings)

    rows = opened.rows
    if opened.is_costly and workspace.may_write:
        workspace.report("Loading the source")
        rows = Rows(workspace.store(rows.keep()), columnar=True)
    population = count_cases(workspace, rows, request.cases)
    sample = _take_sample(workspace, population, request.candidates)
    profiler = Profiler(workspace, population, sample)
    variables = request.variables(profiler.answer(request.asks()))
    check_csv_labels(opened, [variables.target, *variables.predictors], settings)
    target = population.target(variables.target, named_focus(variables.target, focus))

    tree = TreeModel(
        settings=replace(settings, where=settings.where and redacted(settings.where)),
        target=variables.target,
        predictors=tuple(
            kinds.without_exact_collation(each, find_column(opened.columns, each.name)) for each in variables.predictors
        ),
        nodes=(),
        left_out=variables.left_out,
        dropped=population.dropped,
        costs=cost_matrix(variables.target, costs),
        compared=target.compared,
        notes=opened.notes,
        reading=opened.reading,
    )
    population = replace(population, cases=replace(request.cases, target=variables.target))
    sides = sides_of(workspace, settings, opened.columns)
    tabulator = Tabulator(workspace, population, variables.predictors, reads=profiler.reads, folds=sides)
    return _with_nodes(tree, target, tabulator, sample)


def _with_nodes(tree: TreeModel, target: AnyTarget, tabulator: Tabulator, sample: Rows | None) -> TreeModel:
    settings = tree.settings
    spec = TreeSpec(
        target,
        tabulator.predictors,
        settings.max_depth,
        centre=tabulator.population.mean,
        uses=uses_of_sides(settings.folds, settings.holdout is not None),
        by=0 if settings.by in tree.variables else None,
        top_rule=split_on(settings.first, required=False) if settings.first else None,
    )
    pilot = None
    if settings.folds:
        tabulator.expect(2 * spec.levels + 2)
    # Only the main tree fails where ``first`` cannot split. A fold's, or a branch of ``by``, stays a leaf.
    top_rule = split_on(settings.first, required=spec.by is None) if settings.first else None
    growing = GrowingTree(replace(spec, top_rule=top_rule, keeps_groups=True))
    grow_trees(tabulator, [growing], pilot)

    root = growing.nodes[0]
    _check_holdout(root)
    tree = replace(tree, focus=target.chosen_focus(root.totals), distributions=_distributions(tree, growing))
    risk = cross_validate(tree, tabulator, spec, growing) if settings.folds else None
    return replace(pruned_after_growth(tree.with_nodes(growing.nodes)), cross_validation=risk)


def _check_holdout(root: Node) -> None:
    if not root.n:
        raise InputError("The training data is empty: every case is held out.")
    if root.test and not root.test.n:
        raise InputError("The holdout is empty: no case is held out.")


def _distributions(tree: TreeModel, growing: GrowingTree) -> dict[str, tuple[float, ...]]:
    """Return the training weight of each code of each predictor, which later data's drift is measured from."""
    assert growing.root.parts
    weights = [float(f"{each:.9g}") for each in weights_of(growing.root.parts.table()).sum(axis=0).tolist()]
    return {
        variable.name: open_ended_codes(variable, weights[growing.spec.codes(number)], 0.0)
        for number, variable in enumerate(tree.predictors)
    }


def _take_sample(workspace: Workspace, population: Population, candidates: Sequence[Column]) -> Rows | None:
    if not (population.row_count >= LARGE_ROWS and workspace.dialect.samples and workspace.may_write):
        return None
    names = [each.name for each in population.cases.variables] + [each.name for each in candidates]
    return Rows(workspace.store(population.rows.sample(list(dict.fromkeys(names)), SAMPLE_ROWS)), columnar=True)
