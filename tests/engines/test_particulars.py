"""Types, plans and limits that only some engines have."""

import re
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import chaid_sql
from tests.engines.backends import POSTGRES_URL, needs
from tests.engines.checks import (
    assert_exported_sql_gives_the_leaves,
    grow,
    grows_duckdbs_tree,
    loaded,
    on,
    plan_as_for_a_large_table,
)
from tests.support import customers, from_counts, predictors_and

SIZES = {"small": (90, 10), "it's \\ large": (50, 50), "huge": (10, 90)}


def kinds(tree):
    return {each.name: (str(each.kind), each.values) for each in tree.model.predictors}


@on("postgres")
@pytest.mark.parametrize("driver", ["psycopg", "adbc_driver_postgresql.dbapi"])
def test_postgres_enums_domains_numerics_and_json(db, driver):
    loaded(db, "plain", from_counts(SIZES))
    db.run("DROP TYPE IF EXISTS size CASCADE; DROP DOMAIN IF EXISTS amount CASCADE; DROP TABLE IF EXISTS own")
    db.run("CREATE TYPE size AS ENUM ('small', 'it''s \\ large', 'huge'); CREATE DOMAIN amount AS NUMERIC")
    db.run(
        "CREATE TABLE own AS SELECT x::size AS size, (CASE x WHEN 'huge' THEN 'NaN' ELSE 1.5 END)::amount AS amount, "
        "to_jsonb(x) AS document, ARRAY[y] AS list, md5(x)::uuid AS tag, x::char(20) AS padded, y FROM plain"
    )
    with closing(needs(driver).connect(POSTGRES_URL)) as conn:
        tree = chaid_sql.grow(conn, "own", "y")
    assert kinds(tree)["size"] == ("ordinal", tuple(SIZES))
    assert kinds(tree)["padded"] == ("nominal", tuple(sorted(SIZES)))
    assert kinds(tree)["amount"] == ("ordinal", (1.5,))
    assert len(kinds(tree)["tag"][1]) == 3
    assert [each.column for each in tree.model.left_out] == ["document", "list"]
    assert_exported_sql_gives_the_leaves(db, tree, "own")


@on("clickhouse")
def test_clickhouse_enums_unsigned_integers_and_low_cardinality(db):
    loaded(db, "plain", from_counts(SIZES))
    source = (
        "SELECT CAST(assumeNotNull(x) AS Enum8('small' = 1, 'it''s \\\\ large' = 2, 'huge' = 3)) AS size, "
        "toLowCardinality(x) AS label, "
        "bitNot(toUInt64(length(x))) AS unsigned, -length(x) AS signed, toDateTime(length(x)) AS moment, "
        "[y] AS list, y FROM plain"
    )
    tree = grow(db, source, "y")
    assert kinds(tree)["size"] == ("ordinal", tuple(SIZES))
    assert kinds(tree)["label"] == ("nominal", tuple(sorted(SIZES)))
    assert kinds(tree)["unsigned"] == ("ordinal", (2**64 - 13, 2**64 - 6, 2**64 - 5))
    assert [each.timestamp() for each in kinds(tree)["moment"][1]] == [4, 5, 12]
    assert [each.column for each in tree.model.left_out] == ["list"]


@on("clickhouse")
def test_clickhouse_leaves_no_half_written_table(db):
    loaded(db, "plain", from_counts(SIZES))
    tree = grow(db, "plain", "y")
    failing = "SELECT 'small' AS x, throwIf(number = 3000000) AS y FROM numbers(4000000)"
    with pytest.raises(chaid_sql.DatabaseError, match="throwIf"):
        tree.score(db.conn, failing, "half")
    assert "half" not in db.tables()
    tree.score(db.conn, "plain", "half")
    with pytest.raises(chaid_sql.DatabaseError, match="throwIf"):
        tree.score(db.conn, failing, "half", replace=True)
    assert db.run("SELECT COUNT(*) FROM half") == [(300,)]


@on("clickhouse")
def test_clickhouse_with_a_read_only_session(db):
    loaded(db, "plain", from_counts(SIZES))
    with closing(needs("clickhouse_connect").get_client(interface="chdb")) as client:
        client.command("SET readonly = 1")
        tree = chaid_sql.grow(client, "plain", "y", holdout=0.2)
        assert len(tree.model.leaves) == 3
        with pytest.raises(chaid_sql.DatabaseError, match="readonly"):
            tree.score(client, "plain", "forbidden")


@on("mariadb")
def test_mysql_character_sets_blobs_and_sql_modes(db):
    loaded(db, "plain", from_counts(SIZES | {"größe": (30, 70)}))
    source = "SELECT CONVERT(x USING latin1) AS x, UNHEX(MD5(x)) AS digest, y FROM plain"
    db.run("SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES,ONLY_FULL_GROUP_BY'")
    try:
        tree = grow(db, source, "y")
        assert_exported_sql_gives_the_leaves(db, tree, source)
    finally:
        db.run("SET sql_mode = DEFAULT")
    assert kinds(tree) == {"x": ("nominal", tuple(sorted([*SIZES, "größe"])))}


@on("sqlite")
def test_sqlite_columns_take_the_type_of_their_values(db):
    db.run("DROP TABLE IF EXISTS loose")
    db.run("CREATE TABLE loose (day, moment, number, mixed, y)")
    rows = [("2024-02-29", "2024-02-29 10:00:00", 1, 1, 0), ("2024-03-01", "2024-02-29T10:00:00.5", 1.5, "n/a", 1)]
    db.conn.executemany("INSERT INTO loose VALUES (?, ?, ?, ?, ?)", rows * 100)
    tree = grow(db, "loose", "y", first="moment")
    assert {name: tuple(map(str, values)) for name, (_, values) in kinds(tree).items()} == {
        "day": ("2024-02-29", "2024-03-01"),
        "moment": ("2024-02-29 10:00:00", "2024-02-29 10:00:00.500000"),
        "number": ("1.0", "1.5"),
        "mixed": ("1", "n/a"),
    }
    assert_exported_sql_gives_the_leaves(db, tree, "loose")


@on("sqlite", "postgres", "mariadb", "clickhouse", "spark")
def test_the_plan_for_a_large_table_gives_the_same_tree(db, monkeypatch):
    """Packed codes, a stored sample and a guess, with values that only the last rows have."""
    plan_as_for_a_large_table(monkeypatch, sample_rows=2000)
    frame = predictors_and(customers(45_000), "churned").round({"noise": 2})
    frame.loc[44_800:, ["plan", "visits"]] = ["legacy", 9]
    frame.loc[44_900:, "plan"] = None
    grows_duckdbs_tree(db, "large", frame, "churned")


@on("sqlite", "postgres", "mariadb", "clickhouse")
def test_a_tree_24_levels_deep_on_a_thousand_bins(db):
    at = np.arange(2500)
    frame = pd.DataFrame({f"x{level}": (at // 100 == level).astype(int) for level in range(24)})
    frame = frame.assign(fine=at % 100 * 10, y=(at < 2400).astype(int))
    options = {"max_depth": 24, "min_child": 60, "bins": {"fine": list(range(999))}, "method": "cart"}
    tree = grows_duckdbs_tree(db, "deep", frame, "y", **options)
    assert max(node.depth for node in tree.model.nodes) > 20
    assert_exported_sql_gives_the_leaves(db, tree, "deep")


@on("clickhouse")
def test_long_statements_are_split_to_fit(db):
    random = np.random.default_rng(0)
    labels = [f"a rather long name for category {at}" for at in range(200)]
    frame = pd.DataFrame({f"x{at}": random.choice(labels, 2000) for at in range(60)})
    tree = grows_duckdbs_tree(db, "verbose", frame.assign(y=frame.x39 < labels[2]), "y", max_depth=1)
    lengths = [len(query.sql) for query in tree.queries if "chaid_slot" in query.sql]
    assert max(lengths) < 256 * 1024 < sum(lengths)


@on("postgres", "clickhouse", "sqlite")
@pytest.mark.parametrize(
    "options", [{}, {"temp_tables": False, "folds": 3}, {"holdout": 0.3, "key": "noise", "target": "spend"}]
)
def test_a_dry_run_bounds_the_real_one(db, options):
    options = {"target": "churned", "predictors": ["region", "visits", "age"]} | options
    loaded(db, "planned", customers(3000))
    plan, tree = chaid_sql.dry_run(db.conn, "planned", **options), grow(db, "planned", **options)
    reading = [
        each.sql for each in tree.queries if '"planned"' in each.sql and not re.search("LIMIT 0|EXPLAIN", each.sql)
    ]
    assert 0 < len(reading) <= plan.most_queries
    reads = sum('"age"' in sql for sql in reading)
    assert plan.likely_reads / 2 <= reads <= plan.most_reads
    assert {name for name in customers(1) if any(f'"{name}"' in sql for sql in reading if "TYPEOF" not in sql)} == set(
        plan.columns
    )
    assert any(sql.endswith(plan.first_queries[0]) for sql in reading)
    assert f"At most {plan.most_queries} queries" in str(plan)


def test_a_dry_run_on_duckdb_gives_no_blind_guess_at_the_rows(tmp_path):
    frame = from_counts(SIZES)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    frame.to_parquet(tmp_path / "rows.parquet")
    assert chaid_sql.dry_run(None, tmp_path / "rows.parquet", "y").estimated_rows == 300
    assert chaid_sql.dry_run(None, tmp_path / "rows.parquet", "y", where="x <> 'huge'").estimated_rows is None
    assert chaid_sql.dry_run(None, tmp_path / "rows.csv", "y").estimated_rows is None


def test_a_dry_run_on_duckdb_runs_nothing_over_the_rows():
    source = "SELECT error('a row was read')::INT AS x, i % 2 AS y FROM range(10) AS t(i)"
    plan = chaid_sql.dry_run(None, source, "y", max_depth=2, temp_tables=False)
    assert (plan.columns, plan.likely_reads, plan.makes_scratch_tables) == (("x", "y"), 3, False)
    with pytest.raises(chaid_sql.InputError, match="Did you mean 'max_depth'"):
        chaid_sql.dry_run(None, source, "y", maxdepth=2)
