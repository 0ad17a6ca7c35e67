"""Whole trees against the naive reference."""

import random

import pyarrow as pa
import pytest

import chaid_sql
from chaid_sql.counting.plan import Plan, Thresholds
from tests import reference
from tests.growing.random_cases import SEEDS, grown_by_library, random_case
from tests.support import assert_same_tree, customers, predictors_and

pytestmark = pytest.mark.filterwarnings("error")


def assert_same_node(model, node, naive):
    assert (node.n, node.depth, node.stop_reason) == (reference.size(naive.rows), naive.depth, naive.stop_reason)
    assert (node.split and node.split.column) == naive.column
    if model.target.kind == "continuous":
        assert node.totals.mean == pytest.approx(reference.mean(naive.rows), abs=1e-9)
    else:
        by_class = [[row for row in naive.rows if row["y"] == value] for value in model.target.values]
        assert node.totals.counts == tuple(map(reference.size, by_class))
        assert node.totals.weights == pytest.approx(list(map(reference.mass, by_class)))
    candidates = {each.column: each for each in node.candidates if each.groups > 1}
    assert list(candidates) == list(naive.candidates)
    for column, (groups, *figures) in naive.candidates.items():
        mine = candidates[column]
        assert mine.groups == len(groups)
        assert [mine.statistic, mine.df, mine.log_p_adjusted] == pytest.approx(figures, rel=1e-7, abs=1e-6)
    if node.split:
        present = [[value for value in group if value is not None] for group in naive.groups]
        assert node.split.missing == next((at for at, group in enumerate(naive.groups) if None in group), None)
        if node.split.groups:
            assert list(map(list, node.split.groups)) == present
        else:
            assert list(node.split.breaks) == [group[-1] for group in present if group][:-1]


def assert_is_the_reference_tree(conn, seed):
    rows, options = random_case(seed)
    model = chaid_sql.Tree.from_json(grown_by_library(rows, options, conn).to_json()).model
    for node, naive in zip(model.nodes, reference.grow(rows, options), strict=True):
        assert_same_node(model, node, naive)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_random_tree_is_the_reference_tree(conn, seed):
    assert_is_the_reference_tree(conn, seed)


@pytest.mark.parametrize("seed", range(5000, 5000 + SEEDS // 3))
def test_the_shortcuts_for_large_tables_give_the_reference_tree(conn, monkeypatch, seed):
    # A sample this small misses categories and guesses wrongly, which must cost only time.
    monkeypatch.setattr(Plan, "thresholds", Thresholds(large_rows=1, pilot_rows=0, sample_rows=60))
    assert_is_the_reference_tree(conn, seed)


@pytest.mark.parametrize("seed", range(1000, 1008))
def test_row_order_never_changes_a_tree(conn, seed):
    rows, options = random_case(seed)
    shuffled = random.Random(seed).sample(rows, len(rows))
    assert_same_tree(grown_by_library(rows, options, conn), grown_by_library(shuffled, options, conn))


@pytest.mark.parametrize("target", ["churned", "spend"])
def test_threads_and_row_order_never_change_the_tree_of_a_large_table(conn, target):
    # Large enough for a sample to guide the scans, and a sorted table makes that sample misleading.
    conn.register("frame", pa.table(predictors_and(customers(420_000), target)))
    trees = []
    for threads, order in [(1, "noise"), (4, f"{target}, region")]:
        conn.execute(f"SET threads = {threads}; CREATE OR REPLACE TABLE t AS FROM frame ORDER BY {order}")
        trees.append(chaid_sql.grow(conn, "t", target))
    assert len(trees[0].model.leaves) > 10
    assert_same_tree(*trees)
    assert trees[0].to_sql("t") == trees[1].to_sql("t")
