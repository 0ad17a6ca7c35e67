"""What a workspace tells of a source's cost, how it samples, and how it stays open and is cancelled."""

import threading
from contextlib import closing

import pandas as pd
import pytest

import chaid_sql
from chaid_sql.backends.errors import CancelledError
from chaid_sql.backends.workspace import Access, open_workspace
from chaid_sql.sources.duckdb_readers import reader_call
from chaid_sql.sql import relations
from chaid_sql.sql.relations import Rows
from tests.engines.backends import REAL
from tests.engines.checks import grow, loaded, on
from tests.engines.test_failures import ENDLESS

NUMBERS = pd.DataFrame({"id": range(600), "y": [0, 1, 1] * 200})
JOIN = "SELECT a.id, b.y FROM numbers AS a JOIN numbers AS b ON a.y = b.id"


def workspace_on(db, conn=None, **options):
    return open_workspace(Access(conn or db.conn, "numbers", db.told), **options)


def count(workspace, relation):
    return workspace.fetch(relations.count_rows(relation))[0][0]


@on("duckdb", *REAL, "connect", "redshift")
def test_a_join_is_costly_and_a_filtered_table_is_not(db):
    db.run("DROP VIEW IF EXISTS joined")
    loaded(db, "numbers", NUMBERS)
    db.run(f"CREATE {'TEMPORARY ' if db.dialect == 'spark' else ''}VIEW joined AS {JOIN}")
    with workspace_on(db) as workspace:
        table, view = (relations.table(name, workspace.dialect) for name in ("numbers", "joined"))
        assert workspace.is_costly(table) is False
        assert workspace.is_costly(relations.filtered(table, "y = 1", workspace.dialect)) is False
        assert workspace.is_costly(view) is True
        assert workspace.is_costly(
            relations.query("SELECT y, COUNT(*) AS n FROM numbers GROUP BY y", workspace.dialect)
        )
        assert workspace.sampled(view, 0.5, 1) is None
    db.run("DROP VIEW joined")


@on("duckdb", "postgres", "spark")
def test_the_engines_sample_is_repeatable_and_follows_the_seed(db):
    loaded(db, "many", pd.DataFrame({"id": range(200_000)}))
    with workspace_on(db) as workspace:
        table = relations.filtered(relations.table("many", workspace.dialect), "id % 2 = 0", workspace.dialect)
        first, again, other = (count(workspace, workspace.sampled(table, 0.3, seed)) for seed in (1, 1, 2))
        assert workspace.sampled(relations.query("SELECT * FROM many", workspace.dialect), 0.3, 1) is None
    assert first == again != other
    assert first == pytest.approx(30_000, rel=0.5)


@on("duckdb")
def test_duckdb_draws_blocks_of_a_file_but_not_by_a_column_of_the_users(db, tmp_path):
    db.run(f"COPY (SELECT range AS id FROM range(200000)) TO '{tmp_path}/many.parquet'")
    loaded(db, "numbers", NUMBERS.rename(columns={"id": "RowId"}))
    with workspace_on(db) as workspace:
        file = reader_call("read_parquet", [f"{tmp_path}/many.parquet"])
        assert count(workspace, workspace.sampled(file, 0.3, 1)) == pytest.approx(60_000, rel=0.5)
        assert workspace.sampled(relations.table("numbers", workspace.dialect), 0.3, 1) is None


@on("duckdb", "postgres", "mariadb", "mysql", "clickhouse", "trino", "bigquery")
def test_rows_are_estimated(db):
    loaded(db, "counted", NUMBERS)
    if db.dialect in ("postgres", "mysql"):
        db.run("ANALYZE counted" if db.dialect == "postgres" else "ANALYZE TABLE counted")
    with workspace_on(db) as workspace:
        assert workspace.estimate_rows(relations.table("counted", workspace.dialect)) == pytest.approx(600, rel=0.1)


@on("duckdb", "sqlite", "postgres", "spark", "connect", "redshift", "databricks", "snowflake", "bigquery")
def test_a_scratch_table_is_read_and_then_gone(db):
    loaded(db, "numbers", NUMBERS)
    with workspace_on(db) as workspace:
        assert workspace.may_write
        rows = Rows(relations.table("numbers", workspace.dialect)).keep()
        first, second = workspace.store(rows.copy()), workspace.store(rows)
        workspace.discard(first)
        assert count(workspace, second) == 600
    assert not {first.name.lower(), second.name.lower()} & db.tables()


@on("sqlite", "redshift")
def test_nothing_is_stored_where_a_failure_could_end_the_users_transaction(db):
    db.run("BEGIN")
    with workspace_on(db) as workspace:
        assert not workspace.may_write
    db.run("ROLLBACK")


@on("sqlite", "athena")
def test_max_bytes_is_refused_where_the_engine_cannot_tell(db):
    with pytest.raises(chaid_sql.InputError, match="cannot tell how many bytes"):
        grow(db, "numbers", "y", max_bytes=10**12)


@on("duckdb", "sqlite", "postgres", "mariadb", "trino", "spark", "connect")
def test_an_open_workspace_is_cancelled_from_another_thread_and_goes_on(db):
    loaded(db, "numbers", NUMBERS)
    endless = (ENDLESS | {"duckdb": "SELECT hash(i) AS x FROM range(10000000000000) AS r(i) WHERE x = 1"})[db.dialect]
    with workspace_on(db, stays_open=True) as workspace:
        table = relations.table("numbers", workspace.dialect)
        if workspace.may_write:
            table = workspace.store(Rows(table).keep())
        timer = threading.Timer(0.3, workspace.cancel)
        timer.start()
        with pytest.raises(CancelledError):
            count(workspace, relations.query(endless, workspace.dialect))
        timer.join()
        with pytest.raises(CancelledError):
            count(workspace, table)
        workspace.clear_cancel()
        assert count(workspace, table) == 600


@on("postgres")
@pytest.mark.parametrize("autocommit", [False, True])
def test_an_open_workspace_holds_no_transaction_while_it_waits(db, autocommit):
    loaded(db, "numbers", NUMBERS)
    with closing(type(db)(None)) as other:
        other.conn.autocommit = autocommit
        with workspace_on(db, other.conn, stays_open=True) as workspace:
            assert workspace.may_write
            stored = workspace.store(Rows(relations.table("numbers", workspace.dialect)).keep())
            assert other.conn.info.transaction_status.name == "IDLE"
            assert count(workspace, stored) == 600
