"""Edits in a session, against the same edits made one at a time."""

import numpy as np
import pandas as pd
import pytest

import chaid_sql
from chaid_sql import InputError
from tests.support import assert_same_tree, customers, predictors_and
from tests.using.agreement import leaves_by_hand


def edits(tree, conn):
    tree = tree.split(conn, 0, "AGE", breaks=[33.33], missing_with=1)
    yield tree
    tree = tree.split(conn, 2, "age", breaks=[50.05, 61])
    yield tree
    tree = tree.grow_from(conn, 3, levels=2)
    yield tree
    yield tree.split(conn, 1, "Region", groups=[["north", ...], [None]])
    yield tree.split(conn, 4, "visits")


@pytest.mark.parametrize(
    "options",
    [
        {"target": "churned", "holdout": 0.3, "max_categories": 3},
        {"target": "spend", "weight": "noise", "kinds": {"plan": ["pro", "basic", "plus"]}, "temp_tables": False},
    ],
    ids=str,
)
def test_a_session_gives_the_same_trees(conn, options):
    conn.from_df(predictors_and(customers(), options["target"])).create("t")
    start = chaid_sql.grow(conn, "t", max_depth=1, **options)
    with start.session(conn) as session:
        quick = list(edits(start, session))
    for mine, theirs in zip(quick, edits(start, conn), strict=True):
        assert_same_tree(mine, theirs)
        pd.testing.assert_frame_equal(mine.risk(), theirs.risk())
    assert conn.sql("SHOW ALL TABLES").df()["name"].tolist() == ["t"]


def test_a_session_reads_the_source_once_and_each_node_once(conn, train):
    conn.from_df(train).create("customers")
    tree = chaid_sql.grow(conn, "customers", "churned", holdout=0.3, max_depth=1)
    with tree.session(conn) as session:
        edited = list(edits(tree, session))
        tree.groups(1, session)
        again = tree.split(session, 1, "plan")
    assert not any("customers" in query.sql for each in edited for query in each.queries)
    assert again.queries == ()


def test_new_nodes_get_their_holdout_figures(train):
    frame = train.assign(held=np.arange(4000) % 4 == 0)
    *_, tree = edits(chaid_sql.grow(None, frame, "churned", holdout="held", max_depth=0), None)
    held = frame[frame.held]
    expected = held.churned.groupby(leaves_by_hand(tree, held)).mean()
    assert tree.rules().set_index("node")["test_rate"].dropna().to_dict() == pytest.approx(expected.to_dict())


def test_missing_values_and_the_pooled_rest_go_where_they_are_put(train):
    tree = chaid_sql.grow(None, train, "churned", max_categories=2, max_depth=0)
    by_age = tree.split(None, 0, "age", breaks=[40], missing_with=0)
    assert by_age.nodes()["n"][1] == (~(train.age > 40)).sum()
    by_region = tree.split(None, 0, "region", groups=[["north", ...]])
    assert by_region.nodes()["n"][1] == train.region.isin(["north", "east", "west"]).sum()
    with pytest.raises(InputError, match="missing_with must number an interval, 0 to 1"):
        tree.split(None, 0, "age", breaks=[40], missing_with=2)


def test_a_session_refuses_another_tree_and_another_source(tree, train):
    other = chaid_sql.grow(None, train, "churned", exclude=["age"])
    with tree.session() as session, pytest.raises(InputError, match="opened for another tree"):
        other.grow_from(session, 1)
    with pytest.raises(InputError, match="but this source gives it 3,999"), tree.session(source=train[1:]):
        pass
