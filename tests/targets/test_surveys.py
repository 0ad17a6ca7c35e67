"""Tests and intervals under weights, clusters and strata, against R's survey package."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from chaid_sql import InputError, grow
from tests.support import assert_same_tree
from tests.targets.survey import DESIGNS, answer, survey

pytestmark = pytest.mark.filterwarnings("error")

FRAME = survey()
every_design = pytest.mark.parametrize("design", DESIGNS)


def split(conn, design, target, by="area", frame=FRAME, **options):
    """Split on one predictor with no merging."""
    options = {"predictors": [by], "max_depth": 1, "alpha_merge": 1, "alpha_split": 1} | DESIGNS[design] | options
    return grow(conn, frame, target, **options)


def figures(node):
    return [node.winner.statistic, node.winner.df, node.winner.df_within, math.exp(node.winner.log_p)]


def standard_errors(nodes, name, df):
    return ((nodes[f"{name}_high"] - nodes[f"{name}_low"]) / 2 / stats.t.ppf(0.975, df)).tolist()


@every_design
@pytest.mark.parametrize("target", ["bought", "grade"])
def test_a_table_of_classes_is_tested_as_svychisq_does(conn, design, target):
    tree = split(conn, design, target, kinds={target: "nominal"})
    assert figures(tree.model.root) == pytest.approx(answer(design, f"{target} by area"), rel=1e-7)


@every_design
def test_a_node_below_the_root_is_a_domain_of_the_whole_design(conn, design):
    tree = split(conn, design, "bought", predictors=["sex", "area"], first="sex", max_depth=2)
    assert figures(tree.model.nodes[2]) == pytest.approx(answer(design, "bought by area among men"), rel=1e-7)


@every_design
def test_means_and_their_intervals(conn, design):
    tree = split(conn, design, "spend")
    assert figures(tree.model.root)[:3] == pytest.approx(answer(design, "spend by area"), rel=1e-7)
    df = [leaf.totals.df for leaf in tree.model.leaves]
    assert standard_errors(tree.nodes()[1:], "mean", df) == pytest.approx(answer(design, "errors of spend"), rel=1e-6)
    assert [tree.model.root.totals.df] == answer(design, "df")
    assert figures(split(conn, design, "spend", "sex").model.root)[:1] == pytest.approx(answer(design, "spend by sex"))


@every_design
def test_ordered_classes_and_the_interval_of_a_top_two_box(conn, design):
    tree = split(conn, design, "grade", kinds={"grade": "ordinal"}, focus=[2, 3])
    assert figures(tree.model.root)[:3] == pytest.approx(answer(design, "rank by area"), rel=1e-7)
    errors = answer(design, "errors of top two grades")
    for leaf, row, error in zip(tree.model.leaves, tree.nodes()[1:].itertuples(), errors, strict=True):
        cases = row.rate * (1 - row.rate) / error**2
        alpha = 2 * stats.norm.sf(stats.t.ppf(0.975, leaf.totals.df or np.inf))
        expected = proportion_confint(row.rate * cases, cases, alpha, method="wilson")
        assert (row.rate_low, row.rate_high) == pytest.approx(expected, rel=2e-5)


@every_design
def test_ratios(conn, design):
    tree = split(conn, design, "claims", per="years")
    assert figures(tree.model.root)[:3] == pytest.approx(answer(design, "ratio by area"), rel=1e-7)
    nodes, df = tree.nodes()[1:], [leaf.totals.df for leaf in tree.model.leaves]
    assert [*nodes.ratio, *standard_errors(nodes, "ratio", df)] == pytest.approx(answer(design, "ratios"), rel=1e-7)


@every_design
def test_differences(conn, design):
    tree = split(conn, design, "spend", "sex", compare="arm")
    assert figures(tree.model.root)[:1] == pytest.approx(answer(design, "difference by sex"), rel=1e-7)
    root, df = tree.nodes()[:1], tree.model.root.totals.other.df
    found = [*root.difference, *standard_errors(root, "difference", df)]
    assert found == pytest.approx(answer(design, "difference"), rel=1e-5)


def test_a_weighted_node_shows_its_effective_base_and_every_share(conn):
    root = split(conn, "weights", "grade", kinds={"grade": "nominal"}).nodes().iloc[0]
    assert root.effective_n == pytest.approx(FRAME.w.sum() ** 2 / (FRAME.w**2).sum())
    shares = FRAME.groupby("grade").w.sum() / FRAME.w.sum()
    assert [root[f"share_{grade}"] for grade in range(4)] == pytest.approx(shares.tolist())


@pytest.mark.parametrize("design", ["strata", "all"])
def test_a_frequency_repeats_a_weighted_row(conn, design):
    times = np.random.default_rng(0).integers(1, 4, len(FRAME))
    counted = split(conn, design, "spend", frame=FRAME.assign(f=times), frequency="f")
    assert_same_tree(counted, split(conn, design, "spend", frame=FRAME.loc[FRAME.index.repeat(times)]))


@pytest.mark.parametrize("strata", [1, 20, 300])
def test_many_units_share_slots_and_give_nearly_the_same_error(conn, strata):
    random, unit = np.random.default_rng(strata), np.repeat(np.arange(600), 5)
    stratum = unit * strata // 600
    y = 3 * random.normal(size=strata)[stratum] + random.normal(size=600)[unit] + random.normal(size=3000)
    frame = pd.DataFrame({"stratum": stratum, "unit": unit * 1024, "y": y})
    totals = frame.groupby(["stratum", "unit"]).y.sum().groupby("stratum")
    exact = math.sqrt((totals.var() * totals.size()).sum()) / 3000
    root = grow(conn, frame, "y", cluster="unit", strata="stratum").model.root.totals
    assert 60 <= root.df < 128
    assert math.sqrt(root.variance) == pytest.approx(exact, rel=0.2)


@pytest.mark.parametrize("recode", [lambda ids: ids * 1.0, lambda ids: ids + 2**61, lambda ids: -ids / 10])
def test_any_numbers_can_name_the_clusters(conn, recode):
    frame = FRAME.assign(school=recode(FRAME.stratum * 4 + FRAME.psu))
    assert_same_tree(split(conn, "clusters", "bought", frame=frame), split(conn, "clusters", "bought"))


def test_a_column_that_only_names_the_cluster_does_not_split(conn):
    random, person = np.random.default_rng(0), np.repeat(np.arange(20), 200)
    y = random.random(4000) < random.beta(2, 2, 20)[person]
    frame = pd.DataFrame({"person": person, "name": [f"p{each}" for each in person], "y": y})
    assert grow(conn, frame, "y", predictors=["name"]).model.root.split
    assert grow(conn, frame, "y", cluster="person").model.root.stop_reason == "not significant"


def test_rows_without_a_cluster_are_dropped_and_one_cluster_is_refused(conn):
    frame = FRAME.assign(school=FRAME.school.mask(FRAME.index < 7))
    assert split(conn, "clusters", "bought", frame=frame).dropped.incomplete == 7
    with pytest.raises(InputError, match="'psu' has only one cluster in each stratum of 'stratum'"):
        split(conn, "all", "bought", frame=FRAME.assign(psu=1))


def test_a_fractional_frequency_is_refused_unless_a_preset_rounds_it(conn):
    frame = FRAME[["area", "bought", "w"]]
    with pytest.raises(InputError, match=r"'w' is not a whole number in 4,800 rows. Use weight='w'"):
        grow(conn, frame, "bought", frequency="w")
    assert grow(conn, frame, "bought", weight="w").model.root.n == 4800
    assert grow(conn, frame, "bought", frequency="w", preset="spss").model.root.n == np.floor(frame.w + 0.5).sum()
    assert grow(conn, frame.assign(w=0.1 * 3 * 10), "bought", frequency="w").model.root.n == 3 * 4800


def test_with_many_clusters_a_strong_flag_still_beats_a_weak_predictor_of_many_groups(conn):
    random, rows = np.random.default_rng(0), 300_000
    flag, level = random.random(rows) < 0.5, random.integers(0, 10, rows)
    y = random.random(rows) < 0.1 + 0.5 * flag + 0.03 * level
    frame = pd.DataFrame({"level": level, "flag": flag, "person": np.arange(rows) // 3, "y": y})
    plain = grow(conn, frame, "y", exclude=["person"], max_depth=1).model.root
    clustered = grow(conn, frame, "y", cluster="person", max_depth=1).model.root
    assert clustered.split == plain.split
    assert clustered.split.column == "flag"
    # The rows are independent, so the two tests differ only by the error of a variance from 32 slots.
    assert 0.5 < clustered.winner.log_p / plain.winner.log_p < 2


@pytest.mark.parametrize("clusters", [1000, 20_000])
def test_a_trend_in_the_clusters_numbers_counts_as_variance(conn, clusters):
    frame = pd.DataFrame({"unit": np.arange(clusters), "y": np.linspace(0, 1, clusters)})
    root = grow(conn, frame, "y", cluster="unit").model.root.totals
    assert math.sqrt(root.variance) == pytest.approx(frame.y.sem(), rel=0.25)


def test_a_dominant_cluster_gets_the_jackknifes_error(conn):
    random, unit = np.random.default_rng(0), np.repeat(np.arange(30), [2000, *[50] * 29])
    frame = pd.DataFrame({"unit": unit, "y": (unit == 0) + random.normal(size=len(unit))})
    without_each = np.array([frame.y[unit != each].mean() for each in range(30)])
    error = math.sqrt(grow(conn, frame, "y", cluster="unit").model.root.totals.variance)
    assert error == pytest.approx(math.sqrt(29 * without_each.var()))
