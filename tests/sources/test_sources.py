"""Every kind of source gives the same tree, and growing neither disturbs a connection nor takes rows from it."""

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from chaid_sql import ChaidError, InputError, grow
from chaid_sql.backends.base import Engine
from tests.support import assert_same_tree, customers, predictors_and

FRAME = predictors_and(customers(2000), "churned")


@pytest.fixture(scope="module")
def expected():
    tree = grow(None, FRAME, "churned")
    assert len(tree.model.leaves) > 4
    return tree


@pytest.fixture
def db(conn):
    conn.from_df(FRAME).create("t")
    return conn


@pytest.mark.parametrize(
    "source",
    [
        *["t", "T", "memory.main.t", "v", "shop.orders", '"my shop"."a.b"', "SELECT * FROM t;", "FROM t"],
        "-- all of it\nWITH c AS (SELECT * FROM t) SELECT * FROM c -- done",
        "(SELECT * FROM t WHERE visits < 3) UNION ALL (SELECT * FROM t WHERE visits >= 3)",
    ],
)
def test_tables_views_and_queries(db, expected, source):
    db.execute("CREATE VIEW v AS FROM t; CREATE SCHEMA shop; CREATE TABLE shop.orders AS FROM t")
    db.execute('CREATE SCHEMA "my shop"; CREATE TABLE "my shop"."a.b" AS FROM t')
    assert_same_tree(grow(db, source, "churned"), expected)


@pytest.mark.parametrize("has_connection", [True, False])
@pytest.mark.parametrize("name", ["it's [1].parquet", "parts/*.parquet", "parts", "all.csv"])
def test_files(db, expected, tmp_path, name, has_connection):
    (tmp_path / "parts").mkdir()
    FRAME.to_csv(tmp_path / "all.csv", index=False)
    for part, rows in {"it's [1]": FRAME, "parts/a": FRAME[:700], "parts/b": FRAME[700:]}.items():
        rows.to_parquet(tmp_path / f"{part}.parquet", index=False)
    source = tmp_path / name
    assert_same_tree(grow(db, str(source), "churned") if has_connection else grow(None, source, "churned"), expected)


@pytest.mark.parametrize("has_connection", [True, False])
@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda db: FRAME.set_axis(FRAME.region), id="pandas"),
        pytest.param(lambda db: FRAME.convert_dtypes(dtype_backend="pyarrow"), id="pandas on arrow"),
        pytest.param(lambda db: pl.from_pandas(FRAME), id="polars"),
        pytest.param(lambda db: pl.from_pandas(FRAME).lazy(), id="lazy polars"),
        pytest.param(lambda db: pa.table(FRAME), id="arrow"),
        pytest.param(lambda db: pa.table(FRAME).to_reader(300), id="arrow stream"),
        pytest.param(lambda db: db.table("t"), id="relation"),
        pytest.param(lambda db: db.sql("FROM t ORDER BY noise").filter("visits >= 0"), id="derived relation"),
    ],
)
def test_frames_and_relations(db, expected, make, has_connection):
    before = state(db)
    assert_same_tree(grow(db if has_connection else None, make(db), "churned"), expected)
    assert state(db) == before


def test_bad_sources_and_connections_are_named(db, tmp_path):
    FRAME.to_parquet(tmp_path / "orders.parquet")
    db.execute("CREATE VIEW orders AS FROM t")
    for conn, source, message in [
        (db, "ordres", "ordres.*orders"),
        (None, tmp_path / "ordres.parquet", "ordres.*orders.parquet"),
        (None, tmp_path / "none*.parquet", "none"),
        (db, [1, 2], "type list"),
        (db, "SELECT nope FROM t", "nope"),
        (3, "t", "connection is of type int"),
        (duckdb.connect(), db.table("t"), "onnection"),
    ]:
        with pytest.raises(InputError, match=message):
            grow(conn, source, "churned")


def state(conn):
    listings = [
        "SELECT table_catalog, table_schema, table_name FROM information_schema.tables",
        "SELECT name, value FROM duckdb_settings()",
        "SELECT count(*) FROM t",
        "SELECT txid_current() AS id",
    ]
    *listed, transaction = (sorted(conn.sql(each).fetchall()) for each in listings)
    is_open = transaction == conn.sql(listings[-1]).fetchall()
    return listed, is_open and transaction


def interrupt(step):
    if step.startswith("Tabulating"):
        raise KeyboardInterrupt


# A sorted query is copied to a scratch table, so there is something to clean up.
COSTLY = "FROM t ORDER BY noise"
FAILURES = {
    "mistyped table": ("tt", {}),
    "mistyped column": (FRAME, {"predictors": ["agee"]}),
    "mistyped filter": ("t", {"where": "agee > 1"}),
    "syntax": ("SELECT FROM WHERE", {}),
    "late refusal": (COSTLY, {"first": "plan", "min_child": 900}),
    "interrupt": (COSTLY, {"progress": interrupt}),
}


@pytest.mark.parametrize("in_transaction", [False, True])
@pytest.mark.parametrize("setting", ["threads = 1", "perfect_ht_threshold = 5", "lock_configuration = true"])
def test_growing_leaves_the_connection_as_it_was(db, in_transaction, setting):
    db.execute(f"SET {setting}; {'BEGIN;' * in_transaction} INSERT INTO t FROM t LIMIT 1")
    before = state(db)
    for source in ("t", COSTLY):
        assert grow(db, source, "churned", max_depth=5).model.root.n == 2001
        assert state(db) == before
    if in_transaction:
        assert db.execute("ROLLBACK; SELECT count(*) FROM t").fetchall() == [(2000,)]


@pytest.mark.parametrize("in_transaction", [False, True])
@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_leaves_the_connection_as_it_was(db, in_transaction, failure):
    source, options = FAILURES[failure]
    db.execute(f"{'BEGIN;' * in_transaction} INSERT INTO t FROM t LIMIT 1")
    before = state(db)
    with pytest.raises((ChaidError, KeyboardInterrupt)):
        grow(db, source, "churned", **options)
    assert state(db) == before


def test_a_query_that_fails_while_it_runs_leaves_the_connection_as_it_was(db):
    before = state(db)
    with pytest.raises(InputError, match="Could not convert"):
        grow(db, "SELECT plan::INT AS x, churned FROM t", "churned")
    assert state(db) == before


@pytest.mark.parametrize(
    ("source", "where"),
    [("SELECT * FROM t; DROP TABLE t", None), ("t; DROP TABLE t", None), ("t", "true; DROP TABLE t")],
)
def test_a_second_statement_is_refused(db, source, where):
    before = state(db)
    with pytest.raises(InputError):
        grow(db, source, "churned", where=where)
    assert state(db) == before


def test_a_read_only_database(db, expected, tmp_path):
    path = tmp_path / "shop.duckdb"
    db.execute(f"ATTACH '{path}' AS shop; CREATE TABLE shop.t AS FROM t; DETACH shop")
    content = path.read_bytes()
    with duckdb.connect(path, read_only=True) as conn:
        before = state(conn)
        for source in ("t", COSTLY, FRAME, conn.table("t")):
            assert_same_tree(grow(conn, source, "churned"), expected)
        assert state(conn) == before
    assert path.read_bytes() == content


def test_without_temp_tables_nothing_is_created(db, expected):
    tree = grow(db, COSTLY, "churned", temp_tables=False)
    assert_same_tree(tree, expected)
    assert not [query for query in tree.queries if "CREATE" in query.sql]


@pytest.mark.parametrize("rows", [200, 5000, 410_000])
def test_no_value_of_an_identifier_is_fetched(conn, monkeypatch, rows):
    fetched, run = [], Engine.run

    def recording(engine, sql):
        result = run(engine, sql)
        fetched.append(str(result.to_pydict()))
        return result

    monkeypatch.setattr(Engine, "run", recording)
    conn.execute(
        "CREATE TABLE t AS SELECT 7654321000000 + i AS counter, 7654321000000 + i // 2 * 37 * (i > 99)::INT + i % 100 "
        "AS customer_id, 'hush' || i AS code, 'hush' || i % 40 || '@example.com' AS email, "
        f"repeat('hush ', 20) || i % 40 AS note, 'plain' || i % 3 AS x, i % 3 = 0 AS y FROM range({rows}) t(i)"
    )
    tree = grow(conn, "t", "y")
    assert list(tree.left_out) == ["counter", "customer_id", "code", "email", "note"]
    seen = " ".join([*fetched, tree.to_json()])
    assert "plain2" in str(fetched)
    assert "hush" not in seen
    assert "7654321" not in seen


@pytest.mark.parametrize("target", ["churned", "spend"])
def test_the_rows_fetched_do_not_grow_with_the_table(conn, target):
    fetched = []
    for rows in (9_000, 90_000):
        tree = grow(conn, predictors_and(customers(rows), target), target, max_depth=2, max_children=2)
        assert len(tree.model.nodes) == 7
        fetched.append([query.rows for query in tree.queries])
    assert len(fetched[0]) == len(fetched[1])
    assert sum(fetched[1]) <= sum(fetched[0]) + 10 < 400


@pytest.mark.parametrize("names", [["a", "A", "y"], ["y", "a", "A"]])
def test_frame_columns_that_differ_only_in_case_are_refused(names):
    with pytest.raises(InputError, match="more than one column named 'a'"):
        grow(None, pd.DataFrame([[0, 1, 0], [1, 0, 1]], columns=names), "y")


def test_a_frames_column_of_mixed_types_matters_only_if_it_is_used(expected):
    mixed = FRAME.assign(notes=[1, "hush"] * 1000)
    assert_same_tree(grow(None, mixed, "churned", exclude=["notes"]), expected)
    assert grow(None, mixed, "churned", predictors=["plan"], where="visits > 2").model.root.n == sum(FRAME.visits > 2)
    with pytest.raises(InputError, match="'notes' mixes types") as raised:
        grow(None, mixed, "churned")
    assert "hush" not in str(raised.value)
