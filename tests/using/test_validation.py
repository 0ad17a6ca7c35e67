"""evaluate, holdouts, folds and pruning, against the same work done by hand on rows."""

import hashlib
import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.tree import DecisionTreeRegressor

import chaid_sql
from chaid_sql import InputError
from chaid_sql.targets.outputs import prediction
from chaid_sql.targets.registry import target_of
from tests.support import assert_same_tree, customers, from_counts, predictors_and
from tests.using.agreement import leaves_by_hand


def rows_for(target, rows=4000, seed=0):
    frame = predictors_and(customers(rows, seed), target).rename(columns={target: "y"})
    return frame.astype({"y": str}) if target == "grade" else frame


def losses(tree, frame):
    predicted = tree.predict(frame)["chaid_prediction"]
    return ((predicted - frame.y) ** 2 if not target_of(tree.model).classes else predicted != frame.y).astype(float)


def breaks_of(tree):
    return {each.name: each.values for each in tree.model.predictors if each.kind == "continuous"}


def draw(keys):
    return np.array([int(hashlib.md5(str(key).encode()).hexdigest()[:8], 16) / 2**32 for key in keys])


@pytest.mark.parametrize("weight", [None, "noise"])
@pytest.mark.parametrize("target", ["churned", "grade", "spend"])
def test_evaluate_gives_scikit_learns_metrics(target, weight):
    tree = chaid_sql.grow(None, rows_for(target), "y", weight=weight)
    test = rows_for(target, 3000, seed=1)
    result, predicted = tree.evaluate(None, test), tree.predict(test)
    weighted = {"sample_weight": test[weight] if weight else None}
    loss = losses(tree, test)
    risk = np.average(loss, weights=weighted["sample_weight"])
    spread = np.average((loss - risk) ** 2, weights=weighted["sample_weight"])
    assert (result.n, result.risk, result.standard_error) == pytest.approx((3000, risk, (spread / 3000) ** 0.5))
    if target == "spend":
        assert result.rmse == pytest.approx(
            metrics.root_mean_squared_error(test.y, predicted.chaid_prediction, **weighted)
        )
        return
    scores = predicted.filter(like="probability") if target == "grade" else predicted.chaid_probability_1
    assert result.auc == pytest.approx(metrics.roc_auc_score(test.y, scores, multi_class="ovr", **weighted))
    assert_allclose(result.confusion(), metrics.confusion_matrix(test.y, predicted.chaid_prediction, **weighted))


def test_frequencies_count_as_repeated_rows():
    train, test = (rows_for("spend", 1000, seed).assign(times=np.arange(1000) % 4) for seed in (0, 1))
    by_frequency = chaid_sql.grow(None, train, "y", frequency="times").evaluate(None, test)
    train, test = (each.loc[each.index.repeat(each.times)].drop(columns="times") for each in (train, test))
    by_rows = chaid_sql.grow(None, train, "y").evaluate(None, test)
    pd.testing.assert_frame_equal(by_frequency.nodes(), by_rows.nodes())
    assert by_frequency.standard_error == pytest.approx(by_rows.standard_error)
    assert by_frequency.dropped.no_weight == 250


def test_drift_and_test_figures_by_node(tree, train):
    test = customers(seed=1).query("visits > 2 or noise < 0.3")
    result, leaves = tree.evaluate(None, test), leaves_by_hand(tree, test)
    before, after = (pd.Series(each).value_counts(normalize=True) for each in (leaves_by_hand(tree, train), leaves))
    assert result.stability_index == pytest.approx(((after - before) * np.log(after / before)).sum(skipna=False))
    assert_allclose(result.nodes().query("is_leaf")["test_rate"], test.churned.groupby(leaves).mean())
    assert result.gains()["node"].tolist() == tree.gains()["node"].tolist()
    assert result.gains()["gain"].tolist() == test.churned.groupby(leaves).sum()[tree.gains()["node"]].tolist()
    assert tree.evaluate(None, train).stability_index == 0


def test_unseen_values_and_dropped_rows_are_counted(tree, train):
    test = train.astype({"visits": float, "churned": float})
    test.loc[0:6, "region"], test.loc[10:12, "visits"], test.loc[20:24, "visits"] = "moon", np.nan, 99
    test.loc[30:31, "churned"] = np.nan
    result = tree.evaluate(None, test)
    unseen = {column: counts for column, *counts in result.unseen().to_numpy().tolist() if any(counts)}
    assert unseen == {"region": [7, 0], "visits": [0, 3]}
    assert (result.n, result.dropped.missing_target) == (3998, 2)
    assert "region: 7 cases with a new category" in repr(result)


def test_a_test_with_one_class_and_empty_leaves(tree, train):
    result = tree.evaluate(None, train, where="churned = 1 AND visits = 0")
    figures = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert figures["auc"] is None
    assert 1 < figures["stability_index"] < np.inf
    assert result.gains("percentile")["response"].tolist() == pytest.approx([1] * 10)


def test_evaluate_says_what_the_source_lacks(tree, train):
    with pytest.raises(InputError, match="class of 'churned' that training never saw, in 4,000"):
        tree.evaluate(None, train.assign(churned=2))
    with pytest.raises(InputError, match="the weight must be in a column 'noise'"):
        chaid_sql.grow(None, train, "churned", weight="noise").evaluate(None, train.drop(columns="noise"))


@pytest.mark.parametrize("target", ["churned", "spend"])
@pytest.mark.parametrize("by", ["key", "column"])
def test_a_holdout_is_growing_on_some_rows_and_evaluating_on_the_rest(target, by):
    frame = rows_for(target)
    keys = np.arange(len(frame)) // 4
    held = draw(keys) < 0.3
    if by == "key":
        tree = chaid_sql.grow(None, frame.assign(household=keys), "y", holdout=0.3, key="household")
    else:
        tree = chaid_sql.grow(None, frame.assign(held=np.where(held, True, None)), "y", holdout="held")
    alone = chaid_sql.grow(None, frame[~held], "y", bins=breaks_of(chaid_sql.grow(None, frame, "y", max_depth=0)))
    assert_same_tree(tree, alone)
    risk = tree.risk().set_index("sample").loc["holdout"]
    assert (risk["n"], risk["risk"]) == pytest.approx((held.sum(), losses(alone, frame[held]).mean()))
    pd.testing.assert_frame_equal(tree.gains(sample="holdout"), alone.evaluate(None, frame[held]).gains())


@pytest.mark.parametrize("columns", [["region", "plan", "visits", "age", "noise", "y"], ["visits", "y"]], ids=str)
def test_draws_do_not_depend_on_row_order_even_among_duplicates(columns):
    frame = rows_for("churned")[columns]
    one, other, reseeded = (
        chaid_sql.grow(None, frame.sample(frac=1, random_state=order), "y", holdout=0.25, folds=4, seed=seed)
        for order, seed in ((0, 0), (1, 0), (0, 1))
    )
    assert one.to_json() == other.to_json()
    assert one.model.nodes != reseeded.model.nodes
    assert one.model.root.n + one.model.root.test.n == 4000
    assert one.model.root.test.n == pytest.approx(1000, abs=90)


@pytest.mark.parametrize("options", [{"holdout": 0.3}, {"folds": 3}], ids=str)
def test_rows_of_counts_are_not_drawn_unless_a_key_says_so(options):
    counts = rows_for("churned").assign(times=2)
    with pytest.raises(InputError, match="would go to one side"):
        chaid_sql.grow(None, counts, "y", frequency="times", **options)
    assert len(chaid_sql.grow(None, counts, "y", frequency="times", key="noise", **options).risk()) == 2


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("churned", {}),
        ("churned", {"method": "c45", "first": "plan"}),
        ("grade", {"method": "exhaustive", "weight": "noise"}),
        ("spend", {}),
    ],
)
def test_cross_validation_is_a_tree_grown_without_each_fold(target, options):
    frame = rows_for(target).assign(customer=np.arange(4000))
    options |= {"min_parent": 100, "min_child": 40, "exclude": ["customer"]}
    tree = chaid_sql.grow(None, frame, "y", folds=5, key="customer", **options)
    assert_same_tree(tree, chaid_sql.grow(None, frame, "y", **options))
    bins = breaks_of(tree)
    folds = np.floor(5 * draw(frame.customer))
    loss = pd.concat(
        losses(chaid_sql.grow(None, frame[folds != fold], "y", bins=bins, **options), frame[folds == fold])
        for fold in range(5)
    ).sort_index()
    weights = frame.noise if "weight" in options else None
    risk = np.average(loss, weights=weights)
    error = (np.average((loss - risk) ** 2, weights=weights) / 4000) ** 0.5
    assert tree.risk().iloc[-1, :4].tolist() == ["cross-validation", pytest.approx(risk), pytest.approx(error), 4000]


def test_more_folds_take_no_more_queries(train):
    few, many = (len(chaid_sql.grow(None, train, "churned", folds=folds).queries) for folds in (2, 10))
    assert many == few < 2 * len(chaid_sql.grow(None, train, "churned").queries)


@pytest.mark.parametrize("target", ["churned", "spend"])
def test_pruning_finds_the_smallest_subtree_of_least_holdout_loss(target):
    frame = rows_for(target, 1200).assign(held=np.arange(1200) % 3 == 0)
    tree = chaid_sql.grow(None, frame, "y", holdout="held", method="cart", min_parent=10, min_child=5)
    inner = [node.id for node in tree.model.nodes if node.split]
    subtrees = [tree.prune(cut) for size in range(len(inner) + 1) for cut in combinations(inner, size)]
    held = frame[frame.held]

    def merit(subtree):
        predicted = np.array([prediction(subtree.model, node) for node in subtree.model.nodes])
        return round(((predicted[leaves_by_hand(subtree, held)] - held.y) ** 2).sum(), 6), len(subtree.model.nodes)

    pruned = tree.prune(against="holdout")
    assert merit(pruned) == min(map(merit, {each.to_case(): each for each in subtrees}.values()))
    assert pruned.to_case() == tree.prune(against=tree.evaluate(None, held)).to_case()


def test_pruning_by_complexity_is_scikit_learns():
    frame = customers()
    X = pd.DataFrame({"visits": frame.visits, "old": frame.age > 50, "north": frame.region == "north"}).astype(int)
    tree = chaid_sql.grow(None, X.assign(y=frame.spend), "y", method="cart", max_depth=5, min_parent=2, min_child=1)
    for alpha in (0.5, 3, 20):
        theirs = DecisionTreeRegressor(max_depth=5, ccp_alpha=alpha).fit(X, frame.spend)
        assert_allclose(tree.prune(complexity=alpha).predict(X)["chaid_prediction"], theirs.predict(X))


def test_pruning_refuses_what_it_cannot_use(tree, train):
    for options, message in [
        ({}, "exactly one of"),
        ({"nodes": "holdout"}, "no node 'holdout'"),
        ({"against": "training"}, "against must be"),
        ({"against": "holdout"}, "has no holdout"),
        ({"against": tree.prune(1).evaluate(None, train)}, "another tree"),
    ]:
        with pytest.raises(InputError, match=message):
            tree.prune(**options)


def test_a_class_that_only_the_holdout_has():
    frame = from_counts({"a": (300, 100), "b": (100, 300)}).astype({"y": str}).assign(held=lambda f: f.index % 2)
    frame.loc[1, "y"] = "00"
    tree = chaid_sql.grow(None, frame, "y", holdout="held")
    assert tree.confusion("holdout").to_numpy().tolist() == [[149, 0, 50], [1, 0, 0], [50, 0, 150]]
    assert tree.rules()["rate"].tolist() == [0.75, 0.25]


def test_a_tree_of_noise_fails_its_tests_though_rows_repeat():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 6, (8000, 3)), columns=list("abc")).assign(y=random.integers(0, 2, 8000))
    risk = chaid_sql.grow(None, frame, "y", method="id3", min_parent=2, min_child=1, holdout=0.5, folds=5).risk()
    assert risk["risk"][0] < 0.45
    assert risk["risk"][1:].tolist() == pytest.approx([0.5, 0.5], abs=0.025)


def test_folds_divide_the_rows_that_a_holdout_leaves():
    frame = rows_for("churned").assign(customer=np.arange(4000))
    both = chaid_sql.grow(None, frame, "y", holdout=0.5, folds=2, key="customer")
    drawn, frame = draw(frame.customer), frame.drop(columns="customer")
    low, high = frame[(drawn >= 0.5) & (drawn < 0.75)], frame[drawn >= 0.75]
    trees = [chaid_sql.grow(None, each, "y", bins=breaks_of(both)) for each in (high, low)]
    loss = pd.concat([losses(trees[0], low), losses(trees[1], high)])
    areas = [tree.evaluate(None, rows).auc for tree, rows in zip(trees, (low, high), strict=True)]
    area = np.average(areas, weights=[len(low), len(high)])
    assert both.risk().iloc[-1][["risk", "n", "auc"]].tolist() == pytest.approx([loss.mean(), len(loss), area])
