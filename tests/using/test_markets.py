"""by=: a branch for each value, against growing each group apart."""

import numpy as np
import pandas as pd
import pytest

import chaid_sql
from chaid_sql import InputError
from chaid_sql.analysis.branches import subtree
from tests.support import assert_same_tree, customers, predictors_and
from tests.using.agreement import assert_all_agree, assert_leaves_are_full


def markets(target="churned", rows=9000):
    """Three markets of unlike sizes, some rows of none, and one that is too small to split."""
    frame = predictors_and(customers(rows), target)
    market = np.random.default_rng(1).choice(["de", "fr", "uk", None], rows, p=[0.7, 0.15, 0.1, 0.05])
    market[:3] = "li"
    return frame.assign(market=market)


def shape(model, top):
    return [(node.n, node.split, node.test and node.test.n, node.stop_reason) for node in subtree(model, top)]


@pytest.mark.parametrize(
    "options",
    [
        {"target": "churned"},
        {"target": "churned", "first": "plan", "max_depth": 2, "bonferroni": "all", "min_child": 0.05},
        {"target": "churned", "holdout": 0.3, "key": "noise", "method": "cart", "complexity": 0.003},
        {"target": "spend", "weight": "noise"},
    ],
    ids=str,
)
def test_each_branch_is_the_tree_of_its_own_rows(options):
    frame = markets(options["target"])
    model = chaid_sql.grow(None, frame, by="market", **options).model
    bins = {each.name: each.values for each in model.predictors if each.kind == "continuous"}
    assert model.root.split.groups == (("de",), ("fr",), ("li",), ("uk",), ())
    for child, market in zip(model.root.children, ["de", "fr", "li", "uk", ""], strict=True):
        if market != "li":
            own = frame[frame.market.fillna("") == market].drop(columns="market")
            alone = chaid_sql.grow(None, own, bins=bins, **options).model
            assert shape(model, model.nodes[child]) == shape(alone, alone.root)


def test_markets_share_the_scans_and_score_as_one_tree(conn):
    conn.from_df(markets(rows=3000)).create("t")
    tree = chaid_sql.grow(conn, "t", "churned", by="market", folds=3)
    plain = chaid_sql.grow(conn, "t", "churned", folds=3)
    assert len(tree.queries) <= len(plain.queries) + 2
    assert_leaves_are_full(tree, assert_all_agree(conn, chaid_sql.Tree.from_json(tree.to_json()), "t"))
    assert tree.risk()["n"].tolist() == [3000, 3000]


def test_the_drivers_of_each_market():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 2, (4000, 3)), columns=["year", "price", "service"])
    frame["y"] = random.random(4000) < 0.2 + 0.5 * np.where(frame.year, frame.service, frame.price)
    drivers = chaid_sql.grow(None, frame, "y", by="year", max_depth=1).drivers()
    assert drivers["condition"].tolist() == ["year = 0", "year = 1"]
    assert drivers["split"].tolist() == ["price", "service"]
    assert drivers[["importance_price", "importance_service"]].to_numpy().tolist() == [[1, 0], [0, 1]]
    assert drivers["rate"].tolist() == pytest.approx(frame.groupby("year").y.mean().tolist())
    with pytest.raises(InputError, match="not grown with by="):
        chaid_sql.grow(None, frame, "y").drivers()


def test_edits_use_the_markets_own_sizes_and_pruning_keeps_the_markets():
    tree = chaid_sql.grow(None, markets(), "churned", by="market")
    assert_same_tree(tree.prune(2).grow_from(None, 2, levels=3), tree)
    assert_same_tree(tree.prune(0).grow_from(None, 0, levels=3), tree)
    assert len(tree.prune(complexity=1).model.leaves) == 5
    assert 0 not in tree.stability()["node"].tolist()


def test_one_market_gives_the_plain_tree(train):
    tree = chaid_sql.grow(None, train.assign(market="de"), "churned", by="MARKET")
    assert_same_tree(tree, chaid_sql.grow(None, train, "churned"))
    assert tree.drivers()["n"].tolist() == [4000]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "noise"}, "over 1,000 branches"),
        ({"by": "churned"}, "both target= and by="),
        ({"by": "plan", "first": "plan"}, "already makes the first split"),
        ({"by": "plan", "compare": "plan"}, "both by= and compare="),
        ({"baseline": "pro"}, "needs compare="),
        ({"cluster": "visits", "predictors": ["visits"]}, "both a predictor and the cluster"),
    ],
)
def test_roles_that_do_not_go_together(train, options, message):
    with pytest.raises(InputError, match=message):
        chaid_sql.grow(None, train, "churned", **options)


def test_a_number_makes_branches_by_its_breaks(train):
    tree = chaid_sql.grow(None, train, "churned", by="noise", bins={"noise": [0.25, 0.5]}, max_depth=0)
    assert tree.drivers()["n"].tolist() == np.bincount(np.digitize(train.noise, [0.25, 0.5])).tolist()
