"""Rules, gains, costs, confusion and importance, against pandas and scikit-learn."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import confusion_matrix
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import chaid_sql
from chaid_sql import InputError
from tests.support import awkward, customers, from_counts, predictors_and
from tests.using.agreement import leaves_by_hand


@pytest.fixture(scope="module", params=[("churned", None), ("churned", "w"), ("spend", None), ("spend", "w")], ids=str)
def grown(request):
    """A tree, and its rows with their leaf, target y and weight w."""
    target, weight = request.param
    frame = predictors_and(customers(), target).rename(columns={target: "y"})
    frame["w"] = frame.noise + 0.2 if weight else 1.0
    tree = chaid_sql.grow(None, frame, target="y", weight=weight, exclude=["noise", "w"])
    return tree, frame.assign(leaf=leaves_by_hand(tree, frame), gain=frame.y * frame.w)


def by_falling_response(rows):
    leaves = rows.groupby("leaf").agg(n=("y", "size"), w=("w", "sum"), gain=("gain", "sum"))
    return leaves.assign(response=leaves.gain / leaves.w).sort_values("response", ascending=False, kind="stable")


def test_rules_give_each_leafs_size_response_and_lift(grown):
    tree, rows = grown
    leaves, overall = by_falling_response(rows), np.average(rows.y, weights=rows.w)
    expected = np.c_[leaves.index, leaves.n, leaves.w / rows.w.sum(), leaves.response, leaves.response / overall]
    response = "rate" if tree.model.target.values else "mean"
    assert_allclose(tree.rules()[["node", "n", "share", response, "lift"]], expected)


def test_gains_by_node(grown):
    tree, rows = grown
    leaves, gains = by_falling_response(rows), tree.gains()
    assert gains["node"].tolist() == leaves.index.tolist()
    for prefix, sums in (("", leaves), ("cumulative_", leaves.cumsum())):
        share, gain_share = sums.w / rows.w.sum(), sums.gain / rows.gain.sum()
        columns = [prefix + name for name in ("n", "share", "gain", "gain_share", "response", "index")]
        assert_allclose(
            gains[columns], np.c_[sums.n, share, sums.gain, gain_share, sums.gain / sums.w, gain_share / share]
        )


def test_gains_by_percentile_take_a_cut_leaf_at_its_average(tree, train):
    expected = np.sort(train.churned.groupby(leaves_by_hand(tree, train)).transform("mean"))[::-1].cumsum()
    gains = tree.gains("percentile", step=30)
    assert gains[["percentile", "n"]].to_numpy().tolist() == [[30, 1200], [60, 2400], [90, 3600], [100, 4000]]
    assert_allclose(gains["gain"], expected[gains["n"] - 1])
    assert_allclose(gains["index"], gains["gain"] / gains["n"] / train.churned.mean())
    assert len(tree.gains("percentile", step=100 / 3)) == 3


def test_importance_is_the_share_of_the_fall_in_impurity(grown):
    # For two classes the Gini index is twice the variance, so one formula serves.
    tree, rows = grown
    members = {leaf.id: rows[rows.leaf == leaf.id] for leaf in tree.model.leaves}
    falls = dict.fromkeys(["region", "plan", "visits", "age"], 0.0)

    def squares(part):
        return part.w @ (part.y - np.average(part.y, weights=part.w)) ** 2

    for node in reversed(tree.model.nodes):
        if children := [members[child] for child in node.children]:
            members[node.id] = pd.concat(children)
            falls[node.split.column] += squares(members[node.id]) - sum(map(squares, children))
    importance = tree.importance().set_index("predictor")["importance"]
    assert importance.is_monotonic_decreasing
    assert importance.to_dict() == pytest.approx({name: fall / sum(falls.values()) for name, fall in falls.items()})


@pytest.mark.parametrize(("target", "theirs"), [("grade", DecisionTreeClassifier), ("spend", DecisionTreeRegressor)])
def test_importance_of_a_cart_tree_is_scikit_learns(target, theirs):
    frame = customers()
    X = pd.DataFrame({"visits": frame.visits, "old": frame.age > 50, "north": frame.region == "north"}).astype(int)
    kinds = {"y": "nominal" if target == "grade" else "continuous"}
    tree = chaid_sql.grow(None, X.assign(y=frame[target]), "y", kinds=kinds, method="cart", min_parent=2, min_child=1)
    expected = theirs(max_depth=3).fit(X, frame[target]).feature_importances_
    assert_allclose(tree.importance().set_index("predictor")["importance"][list(X)], expected)


@pytest.fixture(scope="module")
def four():
    """Four segments of 1,000 cases, at rates of 40%, 20%, 10% and 2%."""
    return chaid_sql.grow(None, from_counts({"a": (900, 100), "b": (600, 400), "c": (980, 20), "d": (800, 200)}), "y")


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, "bdac"),
        ({"top": 1}, "b"),
        ({"top": 0}, ""),
        ({"share": 0.5}, "bd"),
        ({"share": 0.51}, "bda"),
        ({"min_lift": 1}, "bd"),
        ({"top": 3, "min_lift": 2}, "b"),
        ({"top": 2, "focus": 0}, "ca"),
    ],
)
def test_top_segments(four, options, kept):
    assert four.rules(**options)["rule"].tolist() == [f"x = {each}" for each in kept]


def test_profits(four):
    gains = four.gains(profits={1: 45, 0: -5})
    assert gains["profit"].tolist() == [15_000, 5000, 0, -4000]
    assert gains["cumulative_mean_profit"].tolist() == pytest.approx([15, 10, 20 / 3, 4])
    assert four.gains("percentile", profits=pd.Series({0: 1}), step=25)["profit"].tolist() == [980, 1880, 2680, 3280]


@pytest.mark.parametrize(
    "costs",
    [{1: 5}, {(1, 0): 5}, {"1": {"0": 5}}, [[0, 1], [5, 0]], pd.DataFrame([[0, 5], [1, 0]], [1, 0], [1, 0])],
    ids=["by class", "by pair", "nested text", "matrix", "frame"],
)
def test_costs_change_predictions_and_not_splits(four, costs):
    costly = four.with_costs(costs)
    assert four.rules()["prediction"].tolist() == [0, 0, 0, 0]
    assert costly.rules()["prediction"].tolist() == [1, 1, 0, 0]
    assert costly.rules()["rule"].equals(four.rules()["rule"])
    losses = np.repeat([1, 5, 0], [1400, 120, 2480])
    assert_allclose(costly.risk()[["risk", "standard_error"]], [[losses.mean(), losses.std() / 4000**0.5]])


@pytest.mark.parametrize("weight", [None, "noise"])
def test_confusion_with_four_classes_and_costs(weight):
    frame = predictors_and(customers(), "grade")
    tree = chaid_sql.grow(None, frame, "grade", kinds={"grade": "nominal"}, weight=weight, costs={3: 3})
    weights = frame[weight] if weight else np.ones(len(frame))
    by_leaf = pd.crosstab(leaves_by_hand(tree, frame), frame.grade, weights, aggfunc="sum").fillna(0)
    predicted = (by_leaf @ ((1 - np.eye(4)) * np.c_[[1, 1, 1, 3]])).idxmin(axis=1)[leaves_by_hand(tree, frame)]
    assert_allclose(tree.confusion(), confusion_matrix(frame.grade, predicted, sample_weight=weights))


def test_rules_show_ranges_and_collapse_repeated_conditions():
    frame = pd.DataFrame({"age": [*range(20, 60), None] * 10, "y": [0, 1] * 205})
    tree = chaid_sql.grow(None, frame, "y", max_depth=0).split(None, 0, "age", breaks=[25])
    tree = tree.split(None, 2, "age", breaks=[40])
    assert set(tree.rules()["rule"]) == {"age <= 25", "25 < age <= 40", "age > 40", "age is missing"}


def test_rules_keep_categories_in_order_and_bracket_missing():
    counts = {"low": (300, 100), "mid": (300, 100), "high": (100, 300), None: (100, 300)}
    tree = chaid_sql.grow(None, from_counts(counts), "y", kinds={"x": ["low", "mid", "high"]})
    assert tree.rules()["rule"].tolist() == ["(x = high or missing)", "x in {low, mid}"]


def test_rules_tell_awkward_categories_from_missing_and_the_pooled_rest():
    frame = awkward(values=["", "missing", "<other>", "a, b", "line\nbreak"])
    tree = chaid_sql.grow(
        None, pd.concat([frame, from_counts({"r1": (0, 200), "r2": (0, 200)})]), "y", max_categories=5
    )
    assert set(tree.rules()["rule"]) >= {'x = ""', 'x = "missing"', 'x = "<other>"', 'x = "a, b"', "x = line\\nbreak"}
    assert set(tree.rules()["rule"]) >= {"x is missing", "x = <other>"}


@pytest.mark.parametrize("target", ["spend", "churned"])
def test_a_report_lists_the_chi_square_statistic_only_for_classes(target):
    tree = chaid_sql.grow(None, predictors_and(customers(500), target), target, statistic="likelihood_ratio")
    assert bool(re.search("likelihood.ratio", tree.to_html())) == (target == "churned")


def test_a_root_alone_has_every_table():
    tree = chaid_sql.grow(None, pd.DataFrame({"x": [1], "y": ["only"]}), "y")
    assert tree.rules()[["rule", "where", "n"]].to_numpy().tolist() == [["all cases", "TRUE", 1]]
    assert tree.gains()["index"].tolist() == [1]
    assert (tree.risk()["risk"][0], tree.confusion().to_numpy().tolist()) == (0, [[1]])
    assert tree.importance().empty


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tree: tree.rules(share=20), "share must be a number from 0 to 1"),
        (lambda tree: tree.rules(focus=2), "no value of 'y' equal to 2"),
        (lambda tree: tree.gains("percentiles"), "Did you mean 'percentile'"),
        (lambda tree: tree.gains(sample="holdout"), "has no holdout"),
        (lambda tree: tree.gains(profits=[1, 2]), "profits must map"),
        (lambda tree: tree.with_costs({1: -1}), "A cost must be"),
        (lambda tree: tree.with_costs([[0, 1]]), "2 by 2"),
        (lambda tree: tree.to_case("predicton"), "chaid_prediction"),
    ],
)
def test_bad_options_are_named(four, call, message):
    with pytest.raises(InputError, match=message):
        call(four)
