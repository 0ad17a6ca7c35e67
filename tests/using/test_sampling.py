"""sample=: splits from some of the rows, and figures from all."""

import numpy as np
import pytest

import chaid_sql
from chaid_sql import ChaidError, InputError
from tests.support import assert_same_tree, customers, predictors_and
from tests.using.agreement import leaves_by_hand


@pytest.mark.parametrize(("target", "response", "sample"), [("churned", "rate", 2000), ("spend", "mean", 0.25)])
def test_sizes_and_rates_are_exact_and_the_draw_repeats(target, response, sample):
    frame = predictors_and(customers(8000), target)
    tree = chaid_sql.grow(None, frame, target, sample=sample)
    assert tree.model.sampled == pytest.approx(2000, abs=150)
    assert f"{tree.model.sampled:,}" in repr(tree)
    expected = frame[target].groupby(leaves_by_hand(tree, frame)).agg(["size", "mean"])
    np.testing.assert_allclose(tree.rules().set_index("node").sort_index()[["n", response]], expected)
    assert tree.groups(0)["from_sample"].all()
    shuffled = frame.sample(frac=1, random_state=0)
    assert_same_tree(tree, chaid_sql.grow(None, shuffled, target, sample=sample, temp_tables=False))
    assert chaid_sql.grow(None, frame, target, sample=sample, seed=1).model.sampled != tree.model.sampled


def test_the_last_scan_reads_only_the_columns_in_use(conn, train):
    conn.from_df(train).create("t")
    tree = chaid_sql.grow(conn, "t", "churned", sample=0.5, max_depth=1)
    *_, last = (query.sql for query in tree.queries if '"t"' in query.sql)
    assert [name for name in train if f'"{name}"' in last] == [tree.model.root.split.column, "churned"]


def test_a_class_and_a_market_that_the_sample_lacks_are_counted(train):
    frame = train.astype({"churned": str}).assign(market=np.where(train.index % 2, "de", "fr"))
    frame.loc[0, "churned"], frame.loc[1, "market"] = "unknown", "li"
    tree = chaid_sql.grow(None, frame, "churned", by="market", sample=0.1, focus="1")
    assert tree.nodes()["n_unknown"][0] == 1
    assert tree.drivers()["n"].tolist() == [1999, 2000, 1]
    assert chaid_sql.Tree.from_json(tree.to_json()).model == tree.model


@pytest.mark.parametrize("key", [None, "noise"])
def test_the_holdout_is_the_same_with_a_sample_and_edits_use_all_rows(train, key):
    sampled, whole = (chaid_sql.grow(None, train, "churned", holdout=0.3, key=key, sample=each) for each in (0.3, None))
    assert (sampled.model.root.totals, sampled.model.root.test) == (whole.model.root.totals, whole.model.root.test)
    assert sampled.model.sampled == pytest.approx(0.3 * 2800, abs=90)
    assert_same_tree(sampled.split(None, 0, "plan"), whole.split(None, 0, "plan"))


def test_sizes_given_in_cases_are_those_of_the_whole_table():
    frame = predictors_and(customers(20_000), "churned")
    tree = chaid_sql.grow(None, frame, "churned", sample=0.1, min_child=2000)
    assert len(tree.model.leaves) > 3
    assert tree.rules()["n"].min() > 1600


@pytest.mark.parametrize(("target", "is_sorted"), [("i % 7 = 0", False), ("i >= 396000", True)])
def test_blocks_are_drawn_unless_the_table_is_sorted_by_the_target(conn, monkeypatch, target, is_sorted):
    conn.sql(f"CREATE TABLE t AS SELECT i / 1000 AS x, i % 7 AS z, {target} AS y FROM range(400000) AS r(i)")
    row_by_row = chaid_sql.grow(conn, "t", "y", sample=20_000, max_depth=1)
    monkeypatch.setattr("chaid_sql.growing.sampling._ROWS_IN_BLOCKS", 60_000)
    one, other = (chaid_sql.grow(conn, "t", "y", sample=20_000, max_depth=1) for _ in range(2))
    assert one.to_json() == other.to_json()
    assert (one.to_json() == row_by_row.to_json()) == is_sorted
    assert one.risk()["auc"][0] > 0.98


def test_a_sample_of_all_the_rows_is_no_sample(tree, train):
    whole = chaid_sql.grow(None, train, "churned", sample=10**6)
    assert whole.model.sampled is None
    assert_same_tree(whole, tree)


def test_what_cannot_be_sampled(conn, train):
    with pytest.raises(InputError, match="row of counts"):
        chaid_sql.grow(None, train.assign(times=2), "churned", frequency="times", sample=0.5)
    conn.from_df(train).create("t")
    with pytest.raises(ChaidError, match="sample="):
        chaid_sql.grow(conn, "SELECT * FROM t WHERE random() < 0.5", "churned", temp_tables=False)
