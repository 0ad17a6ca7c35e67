"""What each option does, the values that it refuses, and the limits."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from chaid_sql import InputError, grow
from chaid_sql.counting import tabulating
from chaid_sql.model import limits
from chaid_sql.model.settings import Settings
from tests.support import assert_same_tree, customers, from_counts, predictors_and

pytestmark = pytest.mark.filterwarnings("error")

FRAME = predictors_and(customers(2000), "churned")
# Neighbouring rates differ at p = 0.003 or so.
STEPS = from_counts({"a": (160, 40), "b": (134, 66), "c": (105, 95), "d": (75, 125)})


@pytest.fixture
def churn(conn):
    return lambda **options: grow(conn, FRAME, "churned", **options)


@pytest.fixture
def root(conn):
    return lambda frame=STEPS, **options: grow(conn, frame, "y", **{"max_depth": 1} | options).model.root


def test_predictors_and_exclude(churn):
    assert list(churn(predictors=["PLAN", "age"]).model.variables) == ["plan", "age"]
    assert list(churn(predictors="age").model.variables) == ["age"]
    assert list(churn(predictors={"plan", "visits", "age"}).model.variables) == ["age", "plan", "visits"]
    assert list(churn(exclude=FRAME.columns[:3]).model.variables) == ["age", "noise"]


def test_where(conn, churn):
    assert_same_tree(
        churn(where="visits > 1 OR age > 60"), grow(conn, FRAME.query("visits > 1 or age > 60"), "churned")
    )


def test_kinds_decide_which_categories_may_merge(root):
    valley = from_counts({1: (150, 50), 2: (50, 150), 3: (150, 50)})
    assert root(valley).split.breaks == (1, 2)
    assert root(valley, kinds={"x": "nominal"}).split.groups == ((1, 3), (2,))
    assert root(valley, kinds={"x": [2, 3, 1]}).split.groups == ((2,), (3, 1))


def test_the_order_of_an_ordinal_target_gives_its_scores(root):
    hollow = from_counts({"a": (100, 20, 100), "b": (20, 180, 20)})
    assert root(hollow, kinds={"y": "nominal"}).winner.df == 2
    assert root(hollow, kinds={"y": "ordinal"}).stop_reason == "not significant"
    assert root(hollow, kinds={"y": [1, 0, 2]}).winner.df == 1


def test_statistic(root):
    theirs = stats.chi2_contingency(pd.crosstab(STEPS.x, STEPS.y), lambda_="log-likelihood")
    assert root(statistic="likelihood_ratio").winner.statistic == pytest.approx(theirs.statistic)


def test_alpha_merge_and_max_children(root):
    assert [root(alpha_merge=alpha).split.size for alpha in (1, 0.05, 0.0001, 0)] == [4, 4, 2, 2]
    assert [root(max_children=most).split.size for most in (2, 3, 9)] == [2, 3, 4]


def test_alpha_split_applies_to_the_adjusted_p(root):
    p = math.exp(root(max_children=2, bonferroni=False).winner.log_p_adjusted)
    assert root(max_children=2, alpha_split=7.01 * p).split
    assert root(max_children=2, alpha_split=6.99 * p).stop_reason == "not significant"


def test_min_effect(root):
    effect = stats.contingency.association(pd.crosstab(STEPS.x, STEPS.y))
    assert root(min_effect=effect - 1e-6).winner.effect == pytest.approx(effect)
    assert root(min_effect=effect + 1e-6).stop_reason == "min_effect"


@pytest.mark.parametrize("depth", [0, 1, 4])
def test_max_depth(churn, depth):
    assert churn(max_depth=depth, min_parent=20, min_child=10, alpha_split=0.5).nodes().depth.max() == depth


def test_sizes_are_cases_or_shares_and_a_node_of_exactly_that_size_passes(root):
    assert [root(min_parent=size).stop_reason for size in (800, 801)] == [None, "min_parent"]
    assert [root(min_child=size).split.size for size in (200, 201, 0.25, 0.26)] == [4, 2, 4, 2]
    assert [Settings("y").size_limits(cases) for cases in (1000, 10**9)] == [(100, 50), (2e7, 1e7)]


def test_bins(churn):
    variables = churn(bins={"noise": 4, "age": [30, 50]}).model.variables
    assert variables["noise"].values == tuple(np.sort(FRAME.noise)[[499, 999, 1499]])
    assert variables["age"].values == (30, 50)
    assert churn(bins=5).model.variables["visits"].kind == "continuous"


def test_max_categories_keeps_the_commonest(churn):
    region = churn(max_categories=2).model.variables["region"]
    assert (region.values, region.pooled, region.has_missing) == (("north", "south"), True, True)


def test_first_forces_only_the_root_significant_or_not(churn):
    nodes = churn(first="noise").nodes()
    assert (nodes.split[0], nodes.p_adjusted[0] > 0.05) == ("noise", True)
    assert nodes.split[1] != "noise"


def test_rows_without_a_weight_are_dropped_and_counted(conn):
    tree = grow(conn, STEPS.assign(w=[0, None, np.nan, *[2.0] * 797]), "y", weight="w")
    assert (tree.dropped.no_weight, tree.model.root.n, tree.model.root.totals.weight) == (3, 797, 1594)


def test_focus_holdout_seed_and_folds(churn):
    assert churn(focus=0).nodes().rate[0] == pytest.approx(1 - FRAME.churned.mean())
    sizes = [churn(holdout=0.3, seed=seed).risk().n.tolist() for seed in (1, 1, 2)]
    assert sizes[0] == sizes[1] != sizes[2]
    assert (sum(sizes[0]), sizes[0][1]) == (2000, pytest.approx(600, abs=70))
    assert churn(folds=3).risk()["sample"].tolist() == ["training", "cross-validation"]


def test_progress_reports_each_step(churn):
    steps = []
    churn(progress=steps.append)
    assert "Tabulating level 1 of 3" in steps


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": None}, "target="),
        ({"target": "churnd"}, "'churnd'.*'churned'"),
        ({"max_dept": 2}, "'max_dept'.*'max_depth'"),
        ({"cost": 2}, "'cost'.*'costs'"),
        *(({name: ["regoin"]}, "'regoin'.*'region'") for name in ("predictors", "exclude")),
        *(({name: "vists"}, "'vists'.*'visits'") for name in ("frequency", "weight", "first", "holdout", "key")),
        ({"kinds": {"agee": "nominal"}}, "'agee'.*'age'"),
        ({"bins": {"agee": 3}}, "'agee'.*'age'"),
        ({"kinds": {"age": "nomnal"}}, "'nomnal'.*'nominal'"),
        ({"method": "exhaustiv"}, "'exhaustiv'.*'exhaustive'"),
        ({"statistic": "likelihood"}, "'likelihood_ratio'"),
        ({"predictors": ["churned"]}, "both a predictor and the target"),
        ({"predictors": 3}, "must be a list"),
        ({"kinds": ["age"]}, "kinds must map"),
        ({"kinds": {"plan": "continuous"}}, "'plan'.*cannot be continuous"),
        ({"kinds": {"plan": ["basic", "pro"]}}, "'plus'.*not in the order"),
        ({"kinds": {"plan": ["basic", "plus", "pro", "plus"]}}, "repeats"),
        ({"kinds": {"plan": {"basic"}}}, "not a set"),
        ({"kinds": {"plan": ["basic", None]}}, "missing value"),
        ({"target": "plan", "kinds": {"plan": "continuous"}}, "must hold numbers"),
        ({"bins": {"age": [50, 30]}}, "must rise"),
        ({"bins": {"age": []}}, "one or more"),
        ({"bins": {"age": ["old"]}}, "'age'.*'old'"),
        ({"bins": {"age": [math.nan]}}, "missing value"),
        ({"bins": {"age": [40]}, "kinds": {"age": "nominal"}}, "has breaks"),
        ({"weight": "plan"}, "'plan' must hold numbers"),
        ({"where": "false"}, "none that pass the filter"),
        ({"where": True}, "where must be text"),
        ({"first": "plan", "exclude": "plan"}, "not among the predictors"),
        ({"first": "plan", "min_child": 900}, "Cannot split on 'plan'"),
        ({"costs": {2: 5}}, "no value"),
        ({"costs": {1: -5}}, "A cost must be"),
        ({"costs": [[0, 1]]}, "2 by 2"),
        ({"target": "noise", "costs": {1: 5}}, "needs classes"),
        ({"target": "noise", "method": "id3"}, "needs classes"),
        ({"holdout": "plan"}, "must be boolean"),
        ({"reader": {"sep": ";"}}, "Reader options"),
    ],
    ids=str,
)
def test_a_bad_option_is_named(conn, options, message):
    with pytest.raises(InputError, match=message):
        grow(conn, FRAME, **{"target": "churned"} | options)


@pytest.mark.parametrize(
    "name",
    [
        *["alpha_merge", "alpha_split", "alpha_resplit", "bonferroni", "min_effect", "min_parent", "min_child", "bins"],
        *["max_depth", "max_children", "max_categories", "complexity", "confidence", "holdout", "folds", "seed"],
    ],
)
def test_numbers_are_checked_before_any_query(name):
    for value in (-1, math.nan, math.inf, 10**400, [1], np.ones(2), "no" if name == "bonferroni" else True):
        with pytest.raises(InputError, match=f"{name} must be"):
            grow("not a connection", "t", "y", **{name: value})


@pytest.mark.parametrize("role", ["weight", "frequency"])
@pytest.mark.parametrize(("value", "message"), [(-1, "negative"), (math.inf, "infinite"), (0, "no case")])
def test_bad_weights(conn, role, value, message):
    with pytest.raises(InputError, match=message):
        grow(conn, STEPS.assign(w=value), "y", **{role: "w"})


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("max_depth", limits.MAX_DEPTH),
        ("bins", limits.MAX_BINS),
        ("max_categories", limits.MAX_CATEGORIES),
        ("folds", limits.MAX_FOLDS),
    ],
)
def test_an_option_works_at_its_limit_and_is_refused_past_it(conn, name, limit):
    frame = STEPS.assign(z=np.sqrt(np.arange(800) % 37))
    assert grow(conn, frame, "y", **{name: limit}).model.root.split.column == "x"
    with pytest.raises(InputError, match=f"{name} must be a whole number from . to {limit},"):
        grow(conn, frame, "y", **{name: limit + 1})


def test_the_limits_on_classes_and_ordinal_values(conn):
    def grown(classes, values):
        rows = f"SELECT i % {values} AS x, 'c' || i % {classes} AS y FROM range(3000) t(i)"
        return grow(conn, rows, "y", kinds={"x": "ordinal"}, max_depth=0).model

    model = grown(limits.MAX_CLASSES, limits.MAX_CATEGORIES)
    assert (model.target.size, model.predictors[0].size) == (limits.MAX_CLASSES, limits.MAX_CATEGORIES)
    with pytest.raises(InputError, match=f"the limit is {limits.MAX_CLASSES}"):
        grown(limits.MAX_CLASSES + 1, 2)
    with pytest.raises(InputError, match="too many for an ordinal"):
        grown(2, limits.MAX_CATEGORIES + 1)


def test_the_limits_on_predictors_breaks_cells_and_magnitude(conn, monkeypatch):
    with pytest.raises(InputError, match="2,001 predictors"):
        grow(conn, f"SELECT 1 AS y, {', '.join(f'1 AS x{i}' for i in range(limits.MAX_PREDICTORS + 1))}", "y")
    with pytest.raises(InputError, match="the limit is 999"):
        grow(conn, FRAME, "churned", bins={"age": range(limits.MAX_BINS)})
    assert grow(conn, FRAME.assign(noise=FRAME.noise * limits.MAX_MAGNITUDE), "noise").risk().standard_error[0] > 0
    with pytest.raises(InputError, match="beyond 1e60"):
        grow(conn, FRAME.assign(noise=FRAME.noise * 2 * limits.MAX_MAGNITUDE), "noise")
    monkeypatch.setattr(tabulating, "MAX_LEVEL_CELLS", 100)
    with pytest.raises(InputError, match="past the limit of 100 cells"):
        grow(conn, FRAME, "churned")
