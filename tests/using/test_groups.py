"""Every predictor's groups at a node, and the stability of splits."""

import math
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

import chaid_sql
from chaid_sql import InputError
from tests.support import customers, from_counts, predictors_and, skip_outside_ci


@pytest.mark.parametrize("weight", [None, "noise"])
def test_groups_are_the_branches_that_each_predictor_would_make(weight):
    frame = predictors_and(customers(), "spend")
    tree = chaid_sql.Tree.from_json(chaid_sql.grow(None, frame, "spend", weight=weight).to_json())
    groups = tree.groups(0)
    assert groups["predictor"].unique().tolist() == tree.candidates(0)["predictor"].tolist()
    for predictor, own in groups.groupby("predictor"):
        branches = tree.split(None, 0, predictor, source=frame).nodes()[1:]
        assert own["group"].tolist() == branches["condition"].tolist()
        figures = ["n", "share", "mean", "mean_low", "mean_high"]
        np.testing.assert_allclose(own[figures], branches[figures])
    assert "woe" not in groups


@pytest.mark.filterwarnings("ignore:Setting an item of incompatible dtype")
def test_information_values_are_optbinnings_on_the_same_bins(tree, train):
    if not find_spec("optbinning"):
        skip_outside_ci("optbinning is not installed")
    from optbinning.binning.binning_statistics import BinningTable

    for predictor, own in tree.groups(0).groupby("predictor"):
        branch = tree.split(None, 0, predictor).predict(train)["chaid_node"]
        # Its table ends with a bin for special values and one for missing ones.
        counts = np.vstack([pd.crosstab(branch, train.churned), [[0, 0], [0, 0]]])
        table = BinningTable(predictor, "numerical", None, np.arange(len(own) - 1), *counts.T)
        theirs = table.build()[: len(own)]
        np.testing.assert_allclose(own[["woe", "iv"]], theirs[["WoE", "IV"]].astype(float))
        assert own["information_value"].tolist() == pytest.approx([table.iv] * len(own))


def test_a_group_of_one_class_has_a_finite_weight_of_evidence():
    groups = chaid_sql.grow(None, from_counts({"a": (100, 0), "b": (100, 100)}), "y").groups(0)
    assert groups["woe"].tolist() == pytest.approx([math.log((100.5 / 200) / (0.5 / 100)), math.log(0.5)])


def test_a_leaf_is_counted_when_asked_for(conn, train):
    conn.from_df(train).create("t")
    deep, shallow = (chaid_sql.grow(conn, "t", "churned", max_depth=depth) for depth in (2, 1))
    pd.testing.assert_frame_equal(shallow.groups(2), deep.groups(2))
    pd.testing.assert_frame_equal(deep.prune(2).groups(2), deep.groups(2))
    loaded = chaid_sql.Tree.from_json(shallow.to_json())
    with pytest.raises(InputError, match="does not know its data"):
        loaded.groups(2)
    pd.testing.assert_frame_equal(loaded.groups(2, conn, source="t"), deep.groups(2))


def test_a_split_by_hand_shows_its_own_branches(tree):
    groups = tree.split(None, 0, "age", breaks=[33.3]).groups(0).query("predictor == 'age'")
    assert groups["group"].tolist() == ["age <= 33.3", "age > 33.3", "age is missing"]


def test_a_wide_tree_keeps_the_groups_of_its_upper_nodes_only(monkeypatch, train, tree):
    monkeypatch.setattr("chaid_sql.growing.groupings._MOST_NUMBERS", 1)
    small = chaid_sql.grow(None, train, "churned")
    assert [node.id for node in small.model.nodes if node.groupings] == [0]
    pd.testing.assert_frame_equal(small.groups(1), tree.groups(1))
    assert small.stability()["stability"].notna().tolist()[:2] == [True, False]


def rivals(seed, rows=3000):
    """``a`` and ``b`` matter about equally where ``strong`` is 1, and ``noise`` never does."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.integers(0, 2, (rows, 4)), columns=["strong", "a", "b", "noise"])
    return frame.assign(y=random.random(rows) < 0.1 + frame.strong * (0.4 + 0.15 * frame.a + 0.15 * frame.b))


@pytest.fixture(scope="module")
def bootstrapped():
    """A tree, its rows, and how often a plain bootstrap of them chooses at node 2 as the tree did."""
    frame, random = rivals(3), np.random.default_rng(0)
    tree = chaid_sql.grow(None, frame, "y", max_depth=2)
    rows, wins = frame[frame.strong == 1].to_numpy(dtype=float), []
    for _ in range(500):
        drawn = rows[random.integers(0, len(rows), len(rows))]
        wins.append(frame.columns[1 + np.abs(np.corrcoef(drawn[:, 1:].T)[-1, :-1]).argmax()])
    return tree, frame, wins.count(tree.model.nodes[2].split.column) / len(wins)


@pytest.mark.parametrize(("from_rows", "margin"), [(False, 0.07), (True, 0.15)])
def test_stability_is_near_a_plain_bootstraps(bootstrapped, from_rows, margin):
    tree, frame, expected = bootstrapped
    loaded = chaid_sql.Tree.from_json(tree.to_json())
    table = (loaded.stability(source=frame) if from_rows else loaded.stability()).set_index("node")
    assert table.loc[0, ["predictor", "stability", "rivals"]].tolist() == ["strong", 1, []]
    assert 0.5 < expected < 0.9
    assert table.loc[2, "stability"] == pytest.approx(expected, abs=margin)
    assert {table.loc[2, "predictor"], *table.loc[2, "rivals"]} == {"a", "b"}


def test_resampling_rows_sees_that_a_blurred_copy_never_wins():
    frame = rivals(0, 20_000)
    frame["copy"] = frame.strong.where(frame.index % 100 > 0, 1 - frame.strong)
    tree = chaid_sql.grow(None, frame, "y", max_depth=1, holdout=0.2)
    assert tree.stability()["rival"].tolist() == ["copy"]
    assert tree.stability(source=frame)["stability"].tolist() == [1]


def test_a_split_on_noise_is_unstable():
    frame = rivals(0).assign(y=np.random.default_rng(7).normal(size=3000))
    tree = chaid_sql.grow(None, frame, "y", first="noise", max_depth=1)
    assert tree.nodes()["p_adjusted"][0] > 0.2
    assert tree.stability()["stability"][0] < 0.3
    pd.testing.assert_frame_equal(tree.stability(), tree.stability())
    assert tree.prune(0).stability().empty


def test_a_refreshed_tree_needs_its_rows(tree, train):
    fresh = tree.prune(tree.model.root.children).refresh(None, train)
    with pytest.raises(InputError, match="Pass a connection or source="):
        fresh.stability()
    assert fresh.stability(source=train)["stability"][0] > 0.5
