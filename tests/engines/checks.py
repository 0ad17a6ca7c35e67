"""What the engines' tests share."""

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

import chaid_sql
from chaid_sql.counting.plan import Plan, Thresholds
from tests.engines.backends import REAL
from tests.engines.stand_ins import STAND_INS
from tests.support import assert_same_tree, leaf_sizes

EVERY = (*REAL, *STAND_INS)
# With pytest-xdist's --dist loadgroup, tests that share a server or a session stay in one process.
_SHARES_WITH = {"redshift": "postgres", "athena": "trino", "databricks": "spark"}


def on(*names):
    """Run a test with ``db`` as each of those engines."""
    params = [pytest.param(name, marks=pytest.mark.xdist_group(_SHARES_WITH.get(name, name))) for name in names]
    return pytest.mark.parametrize("db", params, indirect=True)


def loaded(db, name, data):
    """Put a frame in the engine, and return what it now holds as an Arrow table."""
    table = pa.Table.from_pandas(data, preserve_index=False) if isinstance(data, pd.DataFrame) else data
    columns = [each.cast(pa.string()) if pa.types.is_large_string(each.type) else each for each in table.columns]
    table = pa.table(columns, [db.name(column) for column in table.column_names])
    db.load(name, table)
    return table


def plan_as_for_a_large_table(monkeypatch, sample_rows=300):
    """Have a small table take a sample, a histogram, a pilot tree and stored codes."""
    monkeypatch.setattr(Plan, "thresholds", Thresholds(large_rows=1, pilot_rows=0, sample_rows=sample_rows))


def read_csv(path):
    return duckdb.read_csv(path).to_arrow_table()


def grow(db, source, target, **options):
    return chaid_sql.grow(db.conn, source, target, dialect=db.told, **options)


def grows_duckdbs_tree(db, name, data, target, **options):
    """Grow the same rows on the engine and on DuckDB, and return the engine's tree."""
    table = loaded(db, name, data)
    tree, expected = grow(db, name, target, **options), chaid_sql.grow(None, table, target, **options)
    assert len(expected.model.nodes) > 2
    assert_same_tree(tree, expected)
    for mine, theirs in zip(tree.model.predictors, expected.model.predictors, strict=True):
        assert (mine.name, mine.kind, mine.values, mine.size) == (theirs.name, theirs.kind, theirs.values, theirs.size)
    assert tree.model.left_out == expected.model.left_out
    return tree


def assert_exported_sql_gives_the_leaves(db, tree, name, cases="1"):
    scored = tree.to_sql(name, dialect=db.dialect)
    found = db.run(f"SELECT chaid_node, SUM({cases}) FROM ({scored}) AS scored GROUP BY chaid_node")
    assert dict(found) == leaf_sizes(tree)
