"""Score rows in every way that a tree offers, and by hand, and demand one answer."""

import math
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pytest

import chaid_sql


def leaf_by_hand(model, row):
    """Walk the splits as the manual words them, with none of the library's routing."""
    node = model.root
    while split := node.split:
        value, variable = row[split.column], model.variables[split.column]
        if value is None or value != value:
            child = split.default if split.missing is None else split.missing
        elif split.breaks is not None:
            child = sum(value > each for each in split.breaks)
        else:
            is_pooled = split.pooled is not None and value not in variable.values
            holders = (at for at, group in enumerate(split.groups) if value in group)
            child = next(holders, split.pooled if is_pooled else split.default)
        node = model.nodes[node.children[child]]
    return node.id


def leaves_by_hand(tree, frame):
    return np.array([leaf_by_hand(tree.model, row) for row in frame.to_dict("records")])


def for_pmml(value):
    """Write a value as a PMML reader gets it from a file."""
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float) and math.isnan(value):
        return "NaN"
    return str(value) if isinstance(value, Decimal | UUID) or type(value) is int else value


def assert_all_agree(conn, tree, table, run_pmml=None):
    """Return each row's leaf, in the order of the table's rows."""
    arrow = conn.sql(f"FROM {table} ORDER BY rowid").to_arrow_table()
    uuids = [name for name, variable in tree.model.variables.items() if variable.value_type == "uuid"]
    rows = [row | {name: row[name] and UUID(str(row[name])) for name in uuids} for row in arrow.to_pylist()]
    leaves = [leaf_by_hand(tree.model, row) for row in rows]

    numbered = f"SELECT rowid AS position, * FROM {table}"
    scored = conn.sql(f"FROM ({tree.to_sql(numbered)}) ORDER BY position").to_arrow_table()
    assert scored["chaid_node"].to_pylist() == leaves
    expected = {name: scored[name].to_pylist() for name in scored.column_names if name.startswith("chaid_")}

    tree.score(conn, numbered, into="scored", replace=True)
    written = conn.sql("FROM scored ORDER BY position").to_arrow_table()
    assert {name: written[name].to_pylist() for name in expected} == expected
    for name, values in expected.items():
        bare = conn.sql(f"SELECT {tree.to_case(name)} FROM {table} ORDER BY rowid").to_arrow_table()
        assert bare[0].to_pylist() == values
    for node, where in tree.rules()[["node", "where"]].itertuples(index=False):
        chosen = conn.sql(f"SELECT rowid FROM {table} WHERE {where} ORDER BY rowid").fetchall()
        assert [each for (each,) in chosen] == [at for at, leaf in enumerate(leaves) if leaf == node], where

    reloaded = chaid_sql.Tree.from_json(tree.to_json())
    assert reloaded.model.nodes == tree.model.nodes
    assert (reloaded.to_sql(table), repr(reloaded)) == (tree.to_sql(table), repr(tree))
    for frame in (arrow, pl.from_arrow(arrow), arrow.to_pandas(integer_object_nulls=True)):
        assert _columns(reloaded.predict(frame)) == expected

    counted = tree.evaluate(conn, table).nodes().query("is_leaf")
    has_target = [row[tree.model.target.name] is not None for row in rows]
    by_leaf = np.bincount(leaves, has_target, minlength=len(tree.model.nodes))
    assert counted["test_n"].tolist() == by_leaf[counted["node"]].tolist()

    if run_pmml:
        inputs = pd.DataFrame([{name: for_pmml(value) for name, value in row.items()} for row in rows], dtype=object)
        theirs = _columns(run_pmml(tree.to_pmml(), inputs))
        assert "errors" not in theirs, set(theirs["errors"])
        theirs["chaid_node"] = list(map(int, theirs["chaid_node"]))
        for name, values in expected.items():
            assert theirs[name] == (pytest.approx(values, rel=1e-11) if "probability" in name else values)
    return np.array(leaves)


def assert_leaves_are_full(tree, leaves):
    assert {leaf.id: leaf.n for leaf in tree.model.leaves} == pd.Series(leaves).value_counts().to_dict()


def _columns(frame):
    return {name: [None if pd.isna(each) else each for each in frame[name].tolist()] for name in frame}
