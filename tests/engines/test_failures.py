"""A lost connection, a refusal or a cancelled statement gives a clear error, and leaves nothing behind."""

import os
import signal
import socket
import sqlite3
import threading
import time
import traceback
from contextlib import closing, contextmanager
from unittest.mock import Mock

import pytest

import chaid_sql
from tests.engines.backends import MARIADB, POSTGRES_URL, TRINO, needs
from tests.engines.checks import loaded, on
from tests.support import assert_same_tree, customers, predictors_and

FRAME = predictors_and(customers(1500), "churned")
PASSWORD = "s3cret-pa55"
READER_URL = POSTGRES_URL.replace("postgres@", f"reader:{PASSWORD}@")

# Each would run for many minutes.
ENDLESS = {
    "postgres": "SELECT 1 AS x, 1 AS y FROM pg_sleep(600)",
    "mysql": "SELECT 1 AS x, 1 AS y FROM seq_1_to_100000000000 WHERE seq % 7 = 8 + RAND()",
    "sqlite": "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT x, 1 AS y FROM n",
    "trino": "SELECT a AS x, b + c AS y FROM UNNEST(sequence(1, 9999)) AS i(a), UNNEST(sequence(1, 9999)) AS j(b), "
    "UNNEST(sequence(1, 9999)) AS k(c)",
    "spark": "SELECT id AS x, CAST(hash(id) AS DOUBLE) AS y FROM range(100000000000)",
}
_RUNNING = {
    "postgres": "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
    "mysql": "SELECT id FROM information_schema.processlist WHERE info LIKE '/* chaid_sql */ SELECT COUNT%'",
    "trino": "SELECT query_id FROM system.runtime.queries "
    "WHERE state = 'RUNNING' AND query LIKE '/* chaid_sql */ SELECT COUNT%'",
}
_CANCEL = {
    "postgres": "SELECT pg_cancel_backend({})",
    "mysql": "KILL QUERY {}",
    "trino": "CALL system.runtime.kill_query('{}', 'cancelled')",
}


def running(db):
    if db.dialect == "spark":
        return db.conn.sparkContext.statusTracker().getActiveJobsIds()
    return [row[0] for row in db.run(_RUNNING[db.dialect])]


def until(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("it never happened")


@contextmanager
def once(condition, action):
    """Act from another thread as soon as a condition holds."""
    thread = threading.Thread(target=lambda: action(until(condition)))
    thread.start()
    yield
    thread.join()


@pytest.fixture(autouse=True)
def pythons_own_answer_to_ctrl_c():
    """A job in the background starts with Ctrl-C ignored, and Spark leaves a handler of its own."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def ctrl_c(*_):
    os.kill(os.getpid(), signal.SIGINT)


@contextmanager
def reader(db):
    """Connect as a user who may only read ``customers``."""
    loaded(db, "customers", FRAME)
    loaded(db, "secret", FRAME[:10])
    if db.dialect == "postgres":
        if not db.run("SELECT 1 FROM pg_roles WHERE rolname = 'reader'"):
            db.run(f"CREATE ROLE reader LOGIN PASSWORD '{PASSWORD}'; REVOKE TEMP ON DATABASE postgres FROM PUBLIC")
        db.run("GRANT SELECT ON customers TO reader")
        conn = needs("psycopg").connect(READER_URL)
    elif db.dialect == "mysql":
        db.run(f"GRANT SELECT ON customers TO reader@'127.0.0.1' IDENTIFIED BY '{PASSWORD}'")
        conn = needs("pymysql").connect(**MARIADB | {"user": "reader", "password": PASSWORD})
    elif db.dialect == "trino":
        conn = needs("trino.dbapi").connect(**TRINO | {"user": "reader"})
    else:
        conn = sqlite3.connect(db.url.removeprefix("sqlite:///"))
        conn.execute("PRAGMA query_only = ON")
        conn.set_authorizer(lambda action, table, *_: sqlite3.SQLITE_DENY if table == "secret" else sqlite3.SQLITE_OK)
    with closing(conn):
        yield conn


@contextmanager
def clear_error(match):
    with pytest.raises(chaid_sql.DatabaseError, match=match) as caught:
        yield
    assert caught.value.sql.startswith("/* chaid_sql */")
    assert caught.value.sql[:100] in str(caught.value)
    assert "\n" not in caught.value.reason
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))


@on("postgres", "mariadb", "trino", "sqlite")
def test_a_read_only_user_grows_and_is_told_what_is_denied(db):
    options = {"folds": 2, "key": "age", "max_depth": 2}
    with reader(db) as conn:
        tree = chaid_sql.grow(conn, "customers", "churned", **options)
        assert_same_tree(tree, chaid_sql.grow(None, FRAME, "churned", **options))
        with clear_error("(?i)denied|prohibited"):
            chaid_sql.grow(conn, "secret", "churned")
        with clear_error("(?i)denied|readonly"):
            tree.score(conn, "customers", "forbidden")
        assert tree.evaluate(conn, "customers").n == len(FRAME)


@on("postgres", "mariadb")
def test_a_dropped_connection(db):
    with reader(db) as conn:
        kill = "SELECT pg_terminate_backend({})" if db.dialect == "postgres" else "KILL {}"
        source = ENDLESS[db.dialect].replace("seq_1_to_100000000000 WHERE seq % 7", "customers WHERE SLEEP(1)")
        with once(lambda: running(db), lambda ids: db.run(kill.format(*ids))), clear_error("(?i)connection"):
            chaid_sql.grow(conn, source, "y")
        with pytest.raises(chaid_sql.DatabaseError):
            chaid_sql.grow(conn, "customers", "churned")


@on("trino")
def test_a_trino_server_that_is_gone(db):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        conn = needs("trino.dbapi").connect(**TRINO | {"port": unused.getsockname()[1]}, max_attempts=1)
        with clear_error("refused"):
            chaid_sql.grow(conn, "customers", "churned")


@on("postgres")
def test_a_connection_dropped_while_it_holds_a_scratch_table(db):
    loaded(db, "customers", FRAME)

    def drop(step):
        if step.startswith("Counting"):
            db.run(f"SELECT pg_terminate_backend({conn.info.backend_pid}, 5000)")

    with closing(needs("psycopg").connect(POSTGRES_URL)) as conn, clear_error("connection"):
        chaid_sql.grow(conn, "customers", "churned", holdout=0.3, progress=drop)


@on("postgres", "mariadb", "trino")
def test_a_statement_cancelled_by_someone_else(db):
    with closing(type(db)(None)) as other:
        cancel = once(lambda: running(db), lambda ids: db.run(_CANCEL[db.dialect].format(*ids)))
        with cancel, clear_error("cancel|interrupted"):
            chaid_sql.grow(other.conn, ENDLESS[db.dialect], "y")
        assert other.run("SELECT 1") == [(1,)]


@on("spark")
def test_a_job_cancelled_by_someone_else(db):
    with once(lambda: running(db), lambda ids: db.conn.sparkContext.cancelAllJobs()), clear_error("cancelled"):
        chaid_sql.grow(db.conn, ENDLESS["spark"], "y")


def interrupted(db, conn):
    with once(lambda: running(db), ctrl_c), pytest.raises(KeyboardInterrupt):
        chaid_sql.grow(conn, ENDLESS[db.dialect], "y")
    until(lambda: not running(db))


@on("postgres", "mariadb", "trino")
def test_ctrl_c_stops_the_statement_and_keeps_the_connection(db):
    with closing(type(db)(None)) as other:
        interrupted(db, other.conn)
        assert other.run("SELECT 1") == [(1,)]


@on("postgres")
@pytest.mark.parametrize("driver", ["psycopg2", "adbc_driver_postgresql.dbapi"])
def test_ctrl_c_with_other_drivers(db, driver):
    loaded(db, "customers", FRAME)
    with closing(needs(driver).connect(POSTGRES_URL)) as conn:
        interrupted(db, conn)
        assert not db.run("SELECT 1 FROM pg_stat_activity WHERE state LIKE 'idle in%'")
        assert chaid_sql.grow(conn, "customers", "churned", max_depth=0).model.root.n == len(FRAME)


@on("spark")
def test_ctrl_c_stops_a_spark_job(db):
    interrupted(db, db.conn)


@on("sqlite")
def test_ctrl_c_stops_sqlite_and_keeps_the_callers_work(db):
    db.run("BEGIN")
    loaded(db, "unsaved", FRAME)
    seen = []
    db.conn.set_trace_callback(seen.append)
    with once(lambda: any("TYPEOF" in sql for sql in seen), ctrl_c), pytest.raises(KeyboardInterrupt):
        chaid_sql.grow(db.conn, ENDLESS["sqlite"], "y")
    db.conn.set_trace_callback(None)
    assert db.run("SELECT COUNT(*) FROM unsaved") == [(len(FRAME),)]
    db.run("ROLLBACK")
    assert "unsaved" not in db.tables()


@on("sqlite", "postgres", "mariadb", "clickhouse", "trino", "spark")
def test_a_missing_table_is_named(db):
    with clear_error("no_such_table"):
        chaid_sql.grow(db.conn, "no_such_table", "y")


@on("clickhouse")
def test_ctrl_c_asks_clickhouse_to_kill_the_query(db, monkeypatch):
    """The embedded build runs one statement at a time, so the server's side is played here."""
    ids, killed = [], threading.Event()

    def query(sql, settings, **_):
        ids.append(settings["query_id"])
        killed.wait(60)

    def command(sql, settings):
        if sql == f"KILL QUERY WHERE query_id = '{ids[0]}'" and settings["session_id"]:
            killed.set()

    with monkeypatch.context() as patch, once(lambda: ids, ctrl_c), pytest.raises(KeyboardInterrupt):
        patch.setattr(db.conn, "query", query)
        patch.setattr(db.conn, "command", command)
        chaid_sql.grow(db.conn, "anything", "y")
    assert killed.is_set()


@on("bigquery")
def test_ctrl_c_cancels_a_bigquery_job(db, monkeypatch):
    job = Mock(**{"result.side_effect": KeyboardInterrupt})
    monkeypatch.setattr(db.conn, "query", lambda sql, **_: job)
    with pytest.raises(KeyboardInterrupt):
        chaid_sql.grow(db.conn, "anything", "y")
    job.cancel.assert_called_once_with()
