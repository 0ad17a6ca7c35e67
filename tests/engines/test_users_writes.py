"""What a progress function or another thread writes on the connection is never undone."""

import sqlite3
import threading
import time
from contextlib import closing, suppress

import duckdb
import pytest

import chaid_sql
from tests.engines.backends import POSTGRES_URL, needs
from tests.engines.checks import grow, loaded, on
from tests.support import assert_same_tree, customers, predictors_and

FRAME = predictors_and(customers(600), "churned")[["region", "visits", "churned"]]
TRANSACTIONAL = ("duckdb", "sqlite", "postgres", "mariadb", "mysql", "redshift")
# A filter that is accepted, and fails once it meets the rows.
FAILING = {
    "duckdb": "CAST(region AS INT) > 0",
    "sqlite": "json(region) > 0",
    "postgres": "CAST(region AS INT) > 0",
    "redshift": "CAST(region AS INT) > 0",
    "mysql": "visits = (SELECT visits FROM customers AS other WHERE other.region = customers.region)",
}


@pytest.fixture(autouse=True)
def tables(db):
    loaded(db, "customers", FRAME)
    db.run("DROP TABLE IF EXISTS journal")
    db.run("CREATE TABLE journal (step INT)")


def entries(db):
    return db.run("SELECT COUNT(*) FROM journal")[0][0]


def execute(conn, sql):
    if isinstance(conn, duckdb.DuckDBPyConnection):
        conn.execute(sql)
        return
    with closing(conn.cursor()) as cursor:
        cursor.execute(sql)


class Journal:
    """A progress function that writes a row at each step."""

    def __init__(self, conn, ending=None, commits=False):
        self.conn, self.ending, self.commits, self.written = conn, ending, commits, 0

    def __call__(self, step):
        execute(self.conn, "INSERT INTO journal VALUES (1)")
        self.written += 1
        if self.commits:
            self.conn.commit()
        if self.ending and step.startswith("Tabulating"):
            raise self.ending


def grow_to_the_end(db, conn, ending, progress=None):
    options = {"progress": progress, "dialect": db.told, "max_depth": 2}
    if ending is None:
        tree = chaid_sql.grow(conn, "customers", "churned", **options)
        assert_same_tree(tree, chaid_sql.grow(None, FRAME, "churned", max_depth=2))
        return
    where = FAILING[db.dialect] if ending is chaid_sql.ChaidError else None
    with pytest.raises(ending):
        chaid_sql.grow(conn, "customers", "churned", where=where, **options)


def second_connection(db, driver=None):
    """Open a connection that does not commit by itself."""
    if db.dialect == "sqlite":
        return sqlite3.connect(db.url.removeprefix("sqlite:///"))
    if db.dialect == "mysql":
        return needs("pymysql").connect(**db.login)
    if driver == "pg8000":
        return needs(driver).connect(user="postgres", host="127.0.0.1", port=db.conn.info.port)
    return needs(driver or "psycopg").connect(POSTGRES_URL)


@on(*TRANSACTIONAL)
@pytest.mark.parametrize("ending", [None, KeyboardInterrupt, chaid_sql.ChaidError])
def test_a_callbacks_writes_are_committed_on_a_connection_that_autocommits(db, ending):
    journal = Journal(db.conn, ending)
    grow_to_the_end(db, db.conn, ending, journal)
    with suppress(Exception):
        db.run("ROLLBACK")
    assert entries(db) == journal.written > 0


@on("sqlite", "postgres", "mariadb")
@pytest.mark.parametrize("ending", [None, KeyboardInterrupt, chaid_sql.ChaidError])
@pytest.mark.parametrize("decision", ["commit", "rollback"])
def test_a_callbacks_writes_await_the_users_decision(db, ending, decision):
    with closing(second_connection(db)) as conn:
        journal = Journal(conn, ending)
        grow_to_the_end(db, conn, ending, journal)
        getattr(conn, decision)()
    assert journal.written > 0
    assert entries(db) == (journal.written if decision == "commit" else 0)


@on("postgres")
@pytest.mark.parametrize("driver", ["psycopg", "psycopg2", "pg8000", "adbc_driver_postgresql.dbapi"])
@pytest.mark.parametrize("commits", [False, True])
def test_each_postgres_driver_keeps_the_writes_when_a_statement_fails(db, driver, commits):
    with closing(second_connection(db, driver)) as conn:
        journal = Journal(conn, commits=commits)
        grow_to_the_end(db, conn, chaid_sql.ChaidError, journal)
        grow_to_the_end(db, conn, None, journal)
        conn.commit()
    assert entries(db) == journal.written


@on("duckdb", "sqlite", "postgres", "mariadb")
@pytest.mark.parametrize("ending", [None, KeyboardInterrupt, chaid_sql.ChaidError])
def test_writes_and_savepoints_inside_the_users_transaction_are_kept(db, ending):
    if db.dialect == "duckdb" and ending is chaid_sql.ChaidError:
        db.run("BEGIN")
        with pytest.raises(chaid_sql.ChaidError, match="aborted your transaction"):
            grow(db, "customers", "churned", where=FAILING["duckdb"])
        db.run("ROLLBACK")
        return
    journal = Journal(db.conn, ending)

    def progress(step):
        if db.dialect != "duckdb" and journal.written == 1:
            db.run("SAVEPOINT after_one")
        journal(step)

    db.run("BEGIN")
    grow_to_the_end(db, db.conn, ending, progress)
    assert entries(db) == journal.written > 0
    if db.dialect != "duckdb" and journal.written > 1:
        db.run("ROLLBACK TO SAVEPOINT after_one")
        assert entries(db) == 1
    db.run("ROLLBACK")
    assert entries(db) == 0


@on("duckdb")
@pytest.mark.parametrize("in_transaction", [False, True])
def test_a_half_read_result_neither_blocks_growing_nor_loses_its_writes(db, in_transaction):
    written = []

    def write_two_and_read_one(step=None):
        written.append(db.conn.execute("INSERT INTO journal VALUES (1), (2) RETURNING step").fetchone())
        db.conn.execute("SELECT * FROM journal").fetchone()

    if in_transaction:
        db.run("BEGIN")
    write_two_and_read_one()
    grow_to_the_end(db, db.conn, None, write_two_and_read_one)
    if in_transaction:
        db.run("COMMIT")
    assert entries(db) == 2 * len(written) > 2


@on("duckdb", "postgres")
@pytest.mark.parametrize("ending", [None, chaid_sql.ChaidError])
def test_another_threads_writes_are_kept(db, ending):
    done, written = threading.Event(), []

    def write():
        while not done.is_set():
            # DuckDB refuses a call while another is running.
            with suppress(duckdb.ResourceInUseException, refusal_after_a_failure(db)):
                execute(db.conn, "INSERT INTO journal VALUES (1)")
                written.append(1)
            time.sleep(0.003)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for _ in range(3):
            grow_to_the_end(db, db.conn, ending)
    finally:
        done.set()
        writer.join()
    assert entries(db) == len(written) > 0


def refusal_after_a_failure(db):
    """Between a failure and its savepoint, PostgreSQL refuses every statement."""
    return needs("psycopg.errors").InFailedSqlTransaction if db.dialect == "postgres" else ()


@on("sqlite", "postgres", "mariadb")
def test_a_failed_score_keeps_the_callbacks_writes(db):
    tree = grow(db, "customers", "churned", max_depth=1)
    journal = Journal(db.conn)
    with pytest.raises(chaid_sql.DatabaseError):
        tree.score(db.conn, "customers", "never", where=FAILING[db.dialect], replace=True, progress=journal)
    assert entries(db) == journal.written > 0


@on("duckdb")
def test_duckdb_sees_what_only_the_users_connection_has(db):
    expected = chaid_sql.grow(None, FRAME[FRAME.visits > 1], "churned")
    for made, where, dropped in [
        ("CREATE TEMP TABLE customers AS FROM customers WHERE visits > 1", None, "DROP TABLE temp.customers"),
        ("SET VARIABLE least = 1", "visits > getvariable('least')", "RESET VARIABLE least"),
        ("CREATE TEMP MACRO abs(x) AS x - 1", "abs(visits) > 0", "DROP MACRO temp.abs"),
        ("SET integer_division = true", "visits / 2 > 0", "RESET integer_division"),
        ("CREATE SCHEMA s; CREATE TABLE s.customers AS FROM customers WHERE visits > 1; USE s", None, "USE main"),
    ]:
        db.run(made)
        assert_same_tree(grow(db, "customers", "churned", where=where), expected)
        db.run(dropped)
