"""The caller's transaction, settings and data stay as they were, and a source that changes does no harm."""

from contextlib import closing

import pytest

import chaid_sql
from tests.engines.backends import MARIADB, POSTGRES_URL, needs
from tests.engines.checks import grow, loaded, on, plan_as_for_a_large_table
from tests.support import assert_same_tree, customers, predictors_and

FRAME = predictors_and(customers(1500), "churned")


@pytest.fixture(scope="module")
def expected():
    return chaid_sql.grow(None, FRAME, "churned", max_depth=2)


def count(db, table="customers"):
    return db.run(f"SELECT COUNT(*) FROM {table}")[0][0]


def when(step, action):
    """Return a progress function that acts at one step of growing."""
    return lambda name: name.startswith(step) and action()


@on("sqlite", "postgres", "mariadb")
def test_an_open_transaction_is_seen_and_survives_an_error(db):
    loaded(db, "customers", FRAME)
    db.run("BEGIN")
    db.run("DELETE FROM customers WHERE visits = 0")
    left = (FRAME.visits > 0).sum()
    with pytest.raises(chaid_sql.DatabaseError, match="visitz"):
        grow(db, "customers", "churned", where="visitz > 1")
    assert grow(db, "customers", "churned", holdout=0.5, max_depth=1).model.root.n == pytest.approx(left / 2, rel=0.1)
    assert count(db) == left
    db.run("ROLLBACK")
    assert count(db) == len(FRAME)


@on("sqlite", "postgres")
def test_scoring_joins_an_open_transaction(db, expected):
    loaded(db, "customers", FRAME)
    db.run("BEGIN")
    assert expected.score(db.conn, "customers", "undone", replace=True) == len(FRAME)
    db.run("ROLLBACK")
    assert "undone" not in db.tables()


@on("mariadb")
def test_scoring_will_not_commit_an_open_transaction(db, expected):
    loaded(db, "customers", FRAME)
    db.run("BEGIN")
    db.run("DELETE FROM customers")
    with pytest.raises(chaid_sql.InputError, match="would commit"):
        expected.score(db.conn, "customers", "undone")
    db.run("ROLLBACK")
    assert count(db) == len(FRAME)


@on("postgres")
@pytest.mark.parametrize("driver", ["psycopg", "psycopg2", "pg8000", "adbc_driver_postgresql.dbapi"])
def test_an_idle_connection_is_left_idle_and_what_it_scored_is_committed(db, driver, expected):
    loaded(db, "customers", FRAME)
    db.run("DROP TABLE IF EXISTS committed")
    address = {"user": "postgres", "host": "127.0.0.1", "port": db.conn.info.port}
    with closing(
        needs(driver).connect(**address) if driver == "pg8000" else needs(driver).connect(POSTGRES_URL)
    ) as conn:
        assert_same_tree(chaid_sql.grow(conn, "customers", "churned", max_depth=2), expected)
        assert not db.run("SELECT 1 FROM pg_stat_activity WHERE state LIKE 'idle in%'")
        expected.score(conn, "customers", "committed")
        assert count(db, "committed") == len(FRAME)


@on("postgres")
@pytest.mark.parametrize("start", ["SELECT 1", "BEGIN", "BEGIN READ ONLY"])
def test_settings_stay_as_they_were(db, start):
    loaded(db, "customers", FRAME)
    db.run(start)
    before = db.run("SELECT name, setting FROM pg_settings")
    grow(db, "customers", "churned", holdout=0.3, max_depth=1)
    assert db.run("SELECT name, setting FROM pg_settings") == before
    assert db.conn.info.transaction_status.name == ("INTRANS" if "BEGIN" in start else "IDLE")
    db.run("ROLLBACK")


@on("postgres", "mariadb")
def test_one_snapshot_hides_another_users_changes(db, expected):
    loaded(db, "customers", FRAME)
    conn = needs("psycopg").connect(POSTGRES_URL) if db.dialect == "postgres" else needs("pymysql").connect(**MARIADB)
    change = when("Finding", lambda: db.run("DELETE FROM customers WHERE visits = 1"))
    with closing(conn):
        assert_same_tree(chaid_sql.grow(conn, "customers", "churned", max_depth=2, progress=change), expected)
    assert count(db) < len(FRAME)


@on("clickhouse", "trino", "spark")
def test_without_a_snapshot_a_change_is_detected(db):
    loaded(db, "moving", FRAME)
    with pytest.raises(chaid_sql.SourceChangedError):
        grow(db, "moving", "churned", progress=when("Finding", lambda: loaded(db, "moving", FRAME[:1400])))


@on("sqlite", "postgres", "spark")
@pytest.mark.parametrize("ending", [None, RuntimeError, KeyboardInterrupt])
def test_scratch_tables_are_gone_however_growing_ends(db, ending, expected, monkeypatch):
    loaded(db, "customers", FRAME)
    plan_as_for_a_large_table(monkeypatch)
    held = []

    def look():
        held.extend(name for name in db.tables() if name.startswith("chaid_"))
        if ending:
            raise ending

    if ending:
        with pytest.raises(ending):
            grow(db, "customers", "churned", progress=when("Tabulating", look))
    else:
        assert_same_tree(grow(db, "customers", "churned", max_depth=2, progress=when("Tabulating", look)), expected)
    assert held
    assert not set(held) & db.tables()
