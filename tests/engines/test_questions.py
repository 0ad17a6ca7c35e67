"""Every engine gives DuckDB's answer for each kind of target, design and validation."""

import numpy as np
import pandas as pd
import pytest

import chaid_sql
from tests.engines.backends import REAL
from tests.engines.checks import (
    assert_exported_sql_gives_the_leaves,
    grow,
    grows_duckdbs_tree,
    loaded,
    on,
    plan_as_for_a_large_table,
)
from tests.support import assert_same_tree

ENGINES = (*REAL, "redshift", "snowflake", "bigquery")


def visits(count=1200):
    """Few distinct values, since the stand-in for BigQuery takes their square in time."""
    random = np.random.default_rng(4)
    frame = pd.DataFrame(
        {
            "device": random.choice(["ios", "android", "web", "tv"], count, p=[0.4, 0.4, 0.195, 0.005]),
            "score": random.choice([1, 2, 3, 4, 5, 99], count),
            "overdue": np.where(random.random(count) < 0.8, 0, random.integers(1, 40, count)).astype(float),
            "market": random.choice(["de", "fr", "uk"], count),
            "arm": random.choice(["control", "offer"], count),
            "customer": random.integers(0, 400, count),
            "w": random.integers(1, 9, count) / 4,
            "exposure": random.integers(1, 9, count) / 8,
        }
    )
    is_ios, is_offered = frame.device == "ios", frame.arm == "offer"
    rate = 0.1 + 0.2 * is_ios + 0.4 * (is_ios & is_offered) + 0.2 * (frame.score == 99)
    frame["bought"] = (random.random(count) < rate).astype(int)
    frame["claims"] = random.poisson(frame.exposure * (1 + 4 * rate))
    frame["fraud"] = (random.random(count) < np.where(frame.overdue > 30, 0.7, 0.01)).astype(int)
    return frame.assign(stratum=frame.customer % 3)


VISITS = visits()
COMMON = {"predictors": ["device", "score", "overdue"], "max_depth": 2}
QUESTIONS = {
    "a rare target": ("fraud", {}),
    "weights, clusters and strata": ("bought", {"weight": "w", "cluster": "customer", "strata": "stratum"}),
    "missing codes": ("bought", {"missing": {"score": [99], "device": ["web"]}}),
    "a comparison": ("bought", {"compare": "arm", "baseline": "control"}),
    "a compared ratio": ("claims", {"per": "exposure", "compare": "arm", "weight": "w"}),
    "a tree for each market": ("bought", {"by": "market"}),
}


def assert_same_figures(one, other):
    pd.testing.assert_frame_equal(one.nodes(), other.nodes(), rtol=1e-7)


@on(*ENGINES)
@pytest.mark.parametrize("question", QUESTIONS)
def test_each_question_has_duckdbs_answer(db, question):
    target, options = QUESTIONS[question]
    # These cannot draw DuckDB's groups of clusters: one cannot read hexadecimal, and the other has no MD5.
    if "cluster" in options and db.server in ("snowflake", "mysql"):
        options = options | {"cluster": "stratum", "strata": None}
    loaded(db, "visits", VISITS)
    tree, expected = (
        grow(db, "visits", target, **COMMON, **options),
        chaid_sql.grow(None, VISITS, target, **COMMON, **options),
    )
    assert_same_tree(tree, expected)
    assert_same_figures(tree, expected)
    assert_exported_sql_gives_the_leaves(db, tree, "visits")


@on(*ENGINES)
def test_the_plan_for_a_large_table_with_a_rare_target_and_a_holdout(db, monkeypatch):
    plan_as_for_a_large_table(monkeypatch)
    frame = VISITS.assign(held=VISITS.customer % 4 == 0).astype({"held": int})
    grows_duckdbs_tree(db, "visits", frame, "fraud", holdout="held", **COMMON)


@on(*ENGINES)
def test_the_plan_for_a_large_table_pools_rare_labels_and_ranks_within_cells(db, monkeypatch):
    plan_as_for_a_large_table(monkeypatch)
    at = np.arange(600)
    # The amounts are so close together that the histogram's cells each hold several.
    frame = pd.DataFrame({"shop": np.where(at % 20, at % 3, at).astype(str), "amount": 1000 + at % 60 / 64})
    frame["y"] = ((at % 3 == 0) | (frame.amount > 1000.7)).astype(int)
    tree = grows_duckdbs_tree(db, "shops", frame, "y", max_depth=2, min_parent=40, min_child=20)
    assert tree.model.variables["shop"].pooled
    assert tree.model.variables["amount"].values == tuple(1000 + last / 64 for last in range(5, 59, 6))


@on("sqlite", "postgres", "spark", "bigquery")
def test_a_join_runs_once(db):
    loaded(db, "visits", VISITS[:400])
    loaded(db, "markets", pd.DataFrame({"market": ["de", "fr", "uk"], "is_euro": [1, 1, 0]}))
    visits, markets, market = (db.quoted(name) for name in ("visits", "markets", "market"))
    join = f"SELECT * FROM {visits} JOIN {markets} USING ({market})"
    tree = grow(db, join, "bought", predictors=["device", "is_euro"])
    assert tree.model.root.n == 400
    assert sum(join in each.sql and each.sql.split()[3] in ("CREATE", "CACHE") for each in tree.queries) == 1
    assert not [each for each in tree.queries if join in each.sql and "COUNT(" in each.sql]


@on(*REAL, "redshift", "bigquery")
def test_a_sample_chooses_the_splits_and_every_row_is_counted(db):
    loaded(db, "visits", VISITS)
    tree, again = (grow(db, "visits", "bought", sample=0.6, **COMMON) for _ in range(2))
    assert_same_tree(tree, again)
    assert len(tree.model.leaves) > 1
    assert tree.model.sampled == pytest.approx(720, rel=0.2)
    assert tree.model.root.n == len(VISITS)
    assert_exported_sql_gives_the_leaves(db, tree, "visits")


@on(*ENGINES)
def test_each_predictors_groups_at_a_leaf(db):
    loaded(db, "visits", VISITS)
    options = COMMON | {"max_depth": 1}
    mine, theirs = grow(db, "visits", "bought", **options), chaid_sql.grow(None, VISITS, "bought", **options)
    pd.testing.assert_frame_equal(mine.groups(1, db.conn), theirs.groups(1), rtol=1e-7)


@on(*ENGINES, "connect")
def test_drift_is_measured_without_the_target(db):
    tree = chaid_sql.grow(None, VISITS, "bought", **COMMON)
    later = VISITS[VISITS.score > 2].drop(columns="bought").replace({"device": {"web": "watch"}})
    loaded(db, "later", later)
    mine, theirs = tree.evaluate(db.conn, "later", dialect=db.told), tree.evaluate(None, later)
    pd.testing.assert_frame_equal(mine.nodes(), theirs.nodes())
    pd.testing.assert_frame_equal(mine.drift(), theirs.drift())
