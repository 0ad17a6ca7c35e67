"""From a source and settings to a tree."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from chaid_sql.analysis.classes import choose_focus, cost_matrix
from chaid_sql.analysis.pruning import pruned_by_method
from chaid_sql.analysis.risk import pooled_risk
from chaid_sql.backends.workspace import Workspace
from chaid_sql.binning import kinds
from chaid_sql.binning.profiler import SAMPLE_ROWS, ColumnProfile, Profiler
from chaid_sql.binning.queries import ProfileRequest
from chaid_sql.counting.holdout import hasher_for, training_and_test
from chaid_sql.counting.partition import Folds
from chaid_sql.counting.population import Population, count_cases
from chaid_sql.counting.tabulator import LARGE_ROWS, Tabulator
from chaid_sql.growing.grower import Grower, split_on
from chaid_sql.growing.growing_tree import Bounds, GrowingTree
from chaid_sql.growing.pilot import guess_from_sample, guess_from_tree
from chaid_sql.growing.request import Request
from chaid_sql.model.errors import InputError
from chaid_sql.model.redaction import redacted
from chaid_sql.model.settings import Method, Settings
from chaid_sql.model.tree import Risk, TreeModel
from chaid_sql.model.variables import Column, Kind, LeftOut, Variable, find_column
from chaid_sql.scoring.evaluate import count_by_node
from chaid_sql.sources.csv_values import check_csv_labels, check_csv_values
from chaid_sql.sources.opening import open_source
from chaid_sql.sql.relations import Rows


def grow_tree(workspace: Workspace, settings: Settings, costs: object = None, focus: object = None) -> TreeModel:
    opened = open_source(workspace, settings.where, settings=settings)
    request = Request.of(workspace, opened, settings)
    settings = request.settings
    check_csv_values(workspace, opened, [request.target, *request.candidates], settings)
    asks = request.asks()

    training, test = training_and_test(workspace, opened, settings)
    population = count_cases(workspace, training, request.cases, "The training data" if test else "The source")
    sample = _take_sample(workspace, population, request.candidates)
    profiler = Profiler(workspace, population, sample)
    found = profiler.answer(asks)
    if test and (classes := found.get(settings.target)) and not classes.verdict:
        found[settings.target] = _with_held_out_classes(workspace, replace(population, rows=test), asks[0], classes)
    target, predictors, left_out = _variables(request, found)
    check_csv_labels(opened, [target, *predictors], settings)

    tree = TreeModel(
        settings=replace(settings, where=settings.where and redacted(settings.where)),
        target=target,
        predictors=tuple(
            kinds.without_exact_collation(each, find_column(opened.columns, each.name)) for each in predictors
        ),
        nodes=(),
        left_out=left_out,
        dropped=population.dropped,
        costs=cost_matrix(target, costs),
        focus=choose_focus(target, focus),
    )
    population = replace(population, cases=replace(request.cases, target=target))
    folds = _folds(workspace, settings, opened.columns)
    tree = _grow_nodes(tree, Tabulator(workspace, population, predictors, reads=profiler.reads, folds=folds), sample)
    tree = replace(tree, focus=choose_focus(target, focus, tree.root.totals))
    if test:
        counted = count_by_node(workspace, tree, test, opened.columns, "The holdout")
        tree = replace(tree, nodes=tuple(replace(node, test=counted.totals[node.id]) for node in tree.nodes))
    return tree


def _variables(
    request: Request, found: Mapping[str, ColumnProfile]
) -> tuple[Variable, tuple[Variable, ...], tuple[LeftOut, ...]]:
    """Return the target, the predictors and the columns left out, once sure that the settings suit them."""
    settings = request.settings
    target = kinds.target_variable(request.target, settings, found.get(settings.target))
    described = [kinds.predictor_variable(column, settings, found.get(column.name)) for column in request.candidates]
    predictors = tuple(each for each in described if isinstance(each, Variable))
    left_out = (*request.unusable, *(each for each in described if isinstance(each, LeftOut)))
    if target.kind is Kind.CONTINUOUS and settings.method in (Method.ID3, Method.C45):
        raise InputError(f"Method {settings.method} needs classes, and the target {target.name!r} is continuous.")
    if settings.first and settings.first not in (each.name for each in predictors):
        reason = next((each.reason for each in left_out if each.column == settings.first), "not among the predictors")
        raise InputError(f"Cannot split first on {settings.first!r}: {reason}.")
    return target, predictors, left_out


def _with_held_out_classes(
    workspace: Workspace, test: Population, ask: ProfileRequest, trained: ColumnProfile
) -> ColumnProfile:
    """A rare class may fall wholly in the holdout, whose cases must still be counted."""
    usable = replace(test, rows=test.rows.where(test.cases.usable()))
    [held_out] = Profiler(workspace, usable, None).answer([ask]).values()
    values: set[Any] = {*trained.values, *held_out.values}
    return held_out if held_out.verdict else replace(trained, values=tuple(sorted(values)), distinct=len(values))


def _folds(workspace: Workspace, settings: Settings, columns: Sequence[Column]) -> Folds | None:
    # The holdout took the lowest numbers of its draw, so folds by the same draw would be partly empty.
    redrawn = replace(settings, seed=settings.seed + isinstance(settings.holdout, float))
    return Folds(hasher_for(workspace, redrawn, columns), settings.folds) if settings.folds else None


def _grow_nodes(tree: TreeModel, tabulator: Tabulator, sample: Rows | None) -> TreeModel:
    settings, population = tree.settings, tabulator.population
    lenient = Grower(tabulator, settings, split_on(settings.first, required=False) if settings.first else None)
    grower = replace(lenient, root_rule=split_on(settings.first, required=True)) if settings.first else lenient
    bounds = Bounds(settings.max_depth, *settings.size_limits(population.n))
    guess = guess_from_sample(lenient, sample, bounds) if sample else None
    if settings.folds:
        tabulator.expect(2 * settings.max_depth + 2)
    growing = GrowingTree(tabulator.predictors, bounds, population.mean)
    grower.grow([growing], guess)
    risk = _cross_validate(tree, lenient, growing) if settings.folds else None
    return replace(pruned_by_method(tree.with_nodes(growing.nodes)), cross_validation=risk)


def _cross_validate(tree: TreeModel, grower: Grower, full: GrowingTree) -> Risk:
    """Grow a tree without each fold, on the full data's bins and categories, and pool their held-out losses."""
    settings, tabulator = tree.settings, grower.tabulator
    population, folds = tabulator.population, settings.folds or 0
    if population.row_count < folds:
        raise InputError(f"There are {folds} folds but only {population.row_count} rows.")
    bounds = Bounds(settings.max_depth, *settings.size_limits(population.n * (folds - 1) / folds))
    growing_trees = [GrowingTree(tabulator.predictors, bounds, population.mean, fold) for fold in range(folds)]
    is_large = population.row_count >= LARGE_ROWS
    grower.grow(growing_trees, guess_from_tree(full, tabulator, settings.max_depth - 1) if is_large else None)
    if not all(growing.nodes[0].n for growing in growing_trees):
        raise InputError("Every case fell in one fold. Cross-validation needs more rows, or a key with more values.")
    return pooled_risk([pruned_by_method(tree.with_nodes(growing.nodes)) for growing in growing_trees])


def _take_sample(workspace: Workspace, population: Population, candidates: Sequence[Column]) -> Rows | None:
    if not (workspace.may_write and workspace.dialect.samples and population.row_count >= LARGE_ROWS):
        return None
    names = [each.name for each in population.cases.variables] + [each.name for each in candidates]
    return Rows(workspace.store(population.rows.sample(list(dict.fromkeys(names)), SAMPLE_ROWS)), columnar=True)
