"""Every plan gives the tree of the plain one, within its budget of reads, and notices a source that changes."""

import re

import duckdb
import pytest

from benchmarks import tables
from chaid_sql import SourceChangedError, grow
from chaid_sql.backends.base import Engine
from chaid_sql.counting.tabulator import LARGE_ROWS
from tests.support import assert_same_tree

ROWS = LARGE_ROWS + 20_000
SIZES = {"min_parent": 100, "min_child": 50}

TABLES = {
    "base": {},
    "distinct doubles and timestamps": {
        "columns": tables.predictors(decimals=12)
        | {
            "seen": f"TIMESTAMP '2020-01-01' + to_microseconds(({tables.uniform(62)} * 1e14)::BIGINT)",
            "cents": f"({tables.uniform(63)} * 1e12)::BIGINT",
            "x2": f"CASE WHEN i % 3 > 0 THEN 0 WHEN i % 999 = 0 THEN 'NaN'::DOUBLE ELSE 1 / {tables.uniform(32)} END",
        }
    },
    "identifiers and late values": {
        "columns": {
            "row": "i",
            "token": "md5(i::TEXT)",
            "customer_id": "i // 7",
            "n8": f"CASE WHEN i > {ROWS - 9} THEN 99 WHEN i < {ROWS - 99} THEN {tables.skewed(8, 20)} END",
            "o0": f"if(i > {ROWS - 500}, i % 40, i % 3)",
            "n9": tables.skewed(9, 40_000),
        }
    },
    "sorted by the best predictor": {"order_by": "n6, x0"},
    "sorted by the target": {"order_by": "y"},
    "a continuous target": {"target": f"1e9 + {tables.LATENT}"},
}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plans")
    return lambda name: tables.base_table(folder / f"{name}.parquet", ROWS, **TABLES[name])


def most_reads(tree):
    """Count the statements that take the most-read predictor from the file."""
    of_source = [query.sql for query in tree.queries if "READ_PARQUET" in query.sql.upper()]
    return max(sum(f'"{each.name}"' in sql for sql in of_source) for each in tree.model.predictors)


@pytest.mark.parametrize("name", TABLES)
def test_the_fast_plan_gives_the_plain_plans_tree_in_four_reads(table, name):
    fast = grow(None, table(name), "y", **SIZES)
    plain = grow(None, table(name), "y", temp_tables=False, **SIZES)
    assert_same_tree(fast, plain)
    assert (fast.model.predictors, fast.left_out) == (plain.model.predictors, plain.left_out)
    assert most_reads(fast) <= 4
    assert most_reads(plain) <= 3 + 3
    assert not any(re.search(r"\b(CREATE|INSERT|DROP)\b", query.sql) for query in plain.queries)


def test_a_right_guess_serves_three_levels_with_one_scan(table):
    tree = grow(None, table("base"), "y", **SIZES)
    assert sum("READ_PARQUET" in query.sql and "chaid_slot" in query.sql for query in tree.queries) == 1
    assert max(node.depth for node in tree.model.nodes) == 3


@pytest.mark.parametrize("rows", [5000, ROWS])
def test_depth_costs_no_more_reads_when_a_temporary_table_is_allowed(tmp_path, rows):
    path = tables.base_table(tmp_path / "deep.parquet", rows, columns=tables.predictors(decimals=12))
    options = {"max_depth": 6, "min_parent": 0.004, "min_child": 0.001, "alpha_split": 1}
    fast, plain = (grow(None, path, "y", temp_tables=allowed, **options) for allowed in (True, False))
    assert max(node.depth for node in fast.model.nodes) == 6
    assert_same_tree(fast, plain)
    assert most_reads(fast) <= 4
    assert most_reads(plain) <= 6 + 3


def test_folds_from_a_guess_equal_folds_from_scans(table):
    fast, plain = (grow(None, table("base"), "y", folds=3, temp_tables=allowed) for allowed in (True, False))
    assert fast.model.cross_validation == plain.model.cross_validation


def after_each_level(monkeypatch, change):
    run = Engine.run

    def run_then_change(engine, sql):
        result = run(engine, sql)
        if "chaid_slot" in sql:
            change()
        return result

    monkeypatch.setattr(Engine, "run", run_then_change)


def test_a_table_that_changes_is_read_in_one_snapshot(conn, tmp_path, monkeypatch):
    conn.execute(f"CREATE TABLE live AS FROM '{tables.base_table(tmp_path / 'live.parquet', 20_000)}'")
    expected = grow(conn, "live", "y")
    after_each_level(monkeypatch, lambda: conn.cursor().execute("INSERT INTO live FROM live LIMIT 999"))
    assert_same_tree(grow(conn, "live", "y", temp_tables=False), expected)
    assert conn.execute("SELECT count(*) FROM live").fetchone()[0] > 20_000


@pytest.mark.parametrize(
    "changed",
    ["FROM old LIMIT 19000", "SELECT * REPLACE (1 - y AS y) FROM old", "SELECT * REPLACE ('new' AS n0) FROM old"],
)
def test_a_file_that_changes_is_an_error(tmp_path, monkeypatch, changed):
    path = tables.base_table(tmp_path / "live.parquet", 20_000)
    with duckdb.connect() as writer:
        writer.execute(f"CREATE TABLE old AS FROM '{path}'")
        after_each_level(monkeypatch, lambda: writer.sql(changed).write_parquet(str(path)))
        with pytest.raises(SourceChangedError):
            grow(None, path, "y", temp_tables=False)
