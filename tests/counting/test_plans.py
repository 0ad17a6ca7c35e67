"""Every plan gives the same tree and the same SQL, within its budget of reads, and notices a source that changes."""

import re

import duckdb
import pytest

from benchmarks import tables
from chaid_sql import SourceChangedError, dry_run, grow
from chaid_sql.backends.base import Engine
from chaid_sql.counting.plan import Plan, Thresholds
from tests.counting.plans import planned_as
from tests.support import assert_same_tree

ROWS = 60_000
SIZES = {"min_parent": 100, "min_child": 50}

TABLES = {
    "base": {},
    "distinct doubles and timestamps": {
        "columns": tables.predictors(decimals=12)
        | {
            "seen": f"TIMESTAMP '2020-01-01' + to_microseconds(({tables.uniform(62)} * 1e14)::BIGINT)",
            "cents": f"({tables.uniform(63)} * 1e8)::BIGINT",
            "x2": f"CASE WHEN i % 3 > 0 THEN 0 WHEN i % 999 = 0 THEN 'NaN'::DOUBLE ELSE 1 / {tables.uniform(32)} END",
        }
    },
    "identifiers and late values": {
        "columns": {
            "row": "i",
            "token": "md5(i::TEXT)",
            "customer_id": "i // 7",
            "owner": "if(i < 20000, if(i % 11 < 7, 'team' || i % 11, 'v' || i % 11 || '@x.com'), i % 10 || '@x.com')",
            "n8": f"CASE WHEN i > {ROWS - 9} THEN 99 WHEN i < {ROWS - 99} THEN {tables.skewed(8, 20)} END",
            "o0": f"if(i > {ROWS - 500}, i % 40, i % 3)",
            "n9": tables.skewed(9, 4000),
        }
    },
    "sorted by the best predictor": {"order_by": "n6, x0"},
    "sorted by the target": {"order_by": "y"},
    "a continuous target": {"target": f"1e9 + {tables.LATENT}"},
    "a target that is zero in one region": {"target": "if(n3 = 0, 0, hash(i) % (2 + o1))::INT", "order_by": "n3"},
}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plans")
    return lambda name: tables.base_table(folder / f"{name}.parquet", ROWS, **TABLES[name])


@pytest.fixture
def as_large(monkeypatch):
    monkeypatch.setattr(Plan, "thresholds", Thresholds(large_rows=50_000, pilot_rows=0, sample_rows=20_000))


def source_reads(tree):
    """List the statements that read the whole file, as those that stop at a sample do not."""
    return [query.sql for query in tree.queries if "READ_PARQUET" in query.sql.upper() and " LIMIT " not in query.sql]


def most_reads(tree):
    return max(sum(f'"{each.name}"' in sql for sql in source_reads(tree)) for each in tree.model.predictors)


def assert_same_in_every_way(one, other):
    assert_same_tree(one, other)
    assert (one.model.predictors, one.left_out) == (other.model.predictors, other.left_out)
    assert one.to_sql("t") == other.to_sql("t")


@pytest.mark.parametrize("name", TABLES)
def test_no_plan_row_order_or_setting_changes_a_tree(conn, table, as_large, name):
    with planned_as("small"):
        plain = grow(None, table(name), "y", temp_tables=False, **SIZES)
    fast, unwritten = (grow(None, table(name), "y", temp_tables=allowed, **SIZES) for allowed in (True, False))
    conn.execute(f"CREATE TABLE shuffled AS FROM '{table(name)}' AS t ORDER BY hash(t)")
    conn.execute("SET default_order = 'desc'; SET default_null_order = 'nulls_first'")
    for other in (fast, unwritten, grow(conn, "shuffled", "y", **SIZES)):
        assert_same_in_every_way(other, plain)
    assert most_reads(fast) <= 3
    assert most_reads(unwritten) <= 3 + 3
    assert not any(re.search(r"\b(CREATE|INSERT|DROP)\b", query.sql) for query in unwritten.queries)


@pytest.mark.parametrize("temp_tables", [True, False])
def test_a_right_guess_serves_three_levels_with_one_scan(tmp_path, as_large, temp_tables):
    target = f"({tables.uniform(60)} < 0.1 + 0.4 * n0 + 0.12 * n1 + 0.03 * o0)::INT"
    tree = grow(None, tables.base_table(tmp_path / "t.parquet", ROWS, target=target), "y", temp_tables=temp_tables)
    # The pilot's two levels take a scan of the sample each.
    assert sum("chaid_slot" in query.sql for query in tree.queries) == 2 + 1
    assert max(node.depth for node in tree.model.nodes) == 3


def test_a_sorted_source_gets_its_pilot_from_all_over_the_stored_codes(tmp_path, as_large, monkeypatch):
    monkeypatch.setattr("chaid_sql.counting.plan._MOST_SAMPLED", 0.6)
    target = f"({tables.uniform(60)} < 0.1 + 0.5 * (n6 > 3)::INT + 0.25 * n0 + 0.05 * n1)::INT"
    tree = grow(None, tables.base_table(tmp_path / "t.parquet", ROWS, target=target, order_by="n6"), "y")
    [codes] = [re.search(r'"chaid_\w+"', sql)[0] for sql in source_reads(tree) if "chaid_word0" in sql]
    assert sum("chaid_slot" in query.sql and codes in query.sql for query in tree.queries) == 1
    assert max(node.depth for node in tree.model.nodes) == 3


@pytest.mark.parametrize("rows", [5000, ROWS])
def test_depth_costs_no_more_reads_when_a_temporary_table_is_allowed(tmp_path, as_large, rows):
    path = tables.base_table(tmp_path / "deep.parquet", rows, columns=tables.predictors(decimals=12))
    options = {"max_depth": 6, "min_parent": 0.02, "min_child": 0.005, "alpha_split": 1}
    fast, plain = (grow(None, path, "y", temp_tables=allowed, **options) for allowed in (True, False))
    assert max(node.depth for node in fast.model.nodes) == 6
    assert_same_tree(fast, plain)
    assert most_reads(fast) <= 3
    assert most_reads(plain) <= 6 + 2


@pytest.mark.parametrize(("billed", "temp_tables"), [(False, True), (True, True), (True, False)])
def test_folds_from_a_guess_equal_folds_from_scans(table, billed, temp_tables):
    with planned_as("piloted", billed=billed):
        fast = grow(None, table("base"), "y", folds=3, holdout=0.3, temp_tables=temp_tables)
    with planned_as("small"):
        plain = grow(None, table("base"), "y", folds=3, holdout=0.3, temp_tables=False)
    assert fast.model.cross_validation == plain.model.cross_validation
    assert [node.test for node in fast.model.nodes] == [node.test for node in plain.model.nodes]


@pytest.mark.parametrize("options", [{}, {"holdout": 0.3}, {"folds": 5}])
def test_a_billed_engine_reads_only_the_columns_in_use_and_each_twice(table, options):
    predictors = ["n2", "n6", "o2", "x1"]
    with planned_as("piloted", billed=True):
        tree = grow(None, table("base"), "y", predictors=predictors, **options)
    reads = [query.sql for query in tree.queries if "READ_PARQUET" in query.sql.upper() and "LIMIT 0" not in query.sql]
    reads = [sql for sql in reads if "EXPLAIN" not in sql]
    assert {name for sql in reads for name in re.findall(r'"([nox]\d)"', sql)} == set(predictors)
    assert [sum(f'"{name}"' in sql for sql in reads) for name in predictors] == [2, 2, 2, 2]


def test_folds_cost_a_billed_engine_no_more_scans(table):
    with planned_as("piloted", billed=True):
        tree = grow(None, table("base"), "y", predictors=["n2", "n6", "o2", "x1"], folds=5)
    assert sum("chaid_slot" in query.sql for query in tree.queries) == 3


def test_a_join_is_run_once(conn, table):
    conn.execute(f"CREATE TABLE facts AS FROM '{table('base')}'; CREATE TABLE sizes AS FROM range(9) t(o2)")
    conn.execute("CREATE VIEW joined AS FROM facts JOIN sizes USING (o2)")
    tree = grow(conn, "joined", "y", holdout=0.3, predictors=["n2", "x0"])
    [run] = [each.sql for each in tree.queries if "joined" in each.sql and not re.search("LIMIT 0|EXPLAIN", each.sql)]
    assert set(re.findall(r'"([noxy]\d?)"', run)) == {"n2", "x0", "y"}


@pytest.mark.parametrize("temp_tables", [True, False])
def test_identical_rows_fall_on_both_sides_of_a_holdout(temp_tables):
    # One pattern holds a twentieth of the rows, and all the others differ.
    rows = "SELECT if(i % 20 = 0, -1, sqrt(i)) AS x, i % 20 = 0 AS y FROM range(20000) t(i)"
    root = grow(None, rows, "y", holdout=0.3, temp_tables=temp_tables).model.root
    assert root.test.counts[1] == pytest.approx(300, abs=60)


@pytest.mark.parametrize("temp_tables", [True, False])
def test_a_dry_run_bounds_the_reads(table, as_large, temp_tables):
    path = table("distinct doubles and timestamps")
    planned, tree = (call(None, path, "y", holdout=0.3, temp_tables=temp_tables) for call in (dry_run, grow))
    assert most_reads(tree) <= planned.most_reads
    assert len(source_reads(tree)) <= planned.most_queries
    assert planned.estimated_rows == ROWS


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
