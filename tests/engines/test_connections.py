"""Each kind of connection is recognised, and each kind of URL opens one."""

import json
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

import chaid_sql
from chaid_sql.backends.urls import open_url
from tests.engines.backends import MARIADB, POSTGRES_URL, needs
from tests.engines.checks import loaded, on
from tests.support import ROOT, assert_same_tree, customers, predictors_and, run_command

FRAME = predictors_and(customers(1500), "churned")


@pytest.fixture(scope="module")
def expected():
    return chaid_sql.grow(None, FRAME, "churned", max_depth=1)


def assert_grows(conn, expected, source="customers", **options):
    assert_same_tree(chaid_sql.grow(conn, source, "churned", max_depth=1, **options), expected)


@on("sqlite", "postgres", "mariadb")
def test_sqlalchemy_engines_connections_and_sessions(db, expected):
    sqlalchemy, orm = needs("sqlalchemy"), needs("sqlalchemy.orm")
    loaded(db, "customers", FRAME)
    engine = sqlalchemy.create_engine(db.url.replace("mariadb:", "mysql+pymysql:"))
    assert_grows(engine, expected)
    assert expected.score(engine, "customers", "through_engine", replace=True) == len(FRAME)
    assert db.run("SELECT COUNT(*) FROM through_engine") == [(len(FRAME),)]
    assert engine.pool.checkedout() == 0
    for opened in (engine.connect(), orm.Session(engine)):
        with opened as conn:
            conn.execute(sqlalchemy.text("DELETE FROM customers WHERE visits = 0"))
            assert expected.evaluate(conn, "customers").n == (FRAME.visits > 0).sum()
    engine.dispose()
    assert db.run("SELECT COUNT(*) FROM customers") == [(len(FRAME),)]


@on("sqlite", "postgres", "mariadb", "clickhouse", "bigquery")
def test_a_second_driver(db, expected):
    loaded(db, "customers", FRAME.round({"noise": 1}))
    conn = {
        "sqlite": lambda: needs("adbc_driver_sqlite.dbapi").connect(db.url.removeprefix("sqlite:///")),
        "postgres": lambda: needs("psycopg").connect(db.url, row_factory=needs("psycopg.rows").dict_row),
        "mysql": lambda: needs("mysql.connector").connect(**MARIADB),
        "clickhouse": lambda: needs("clickhouse_connect.dbapi").connect(interface="chdb"),
        "bigquery": lambda: needs("google.cloud.bigquery.dbapi").connect(db.conn, prefer_bqstorage_client=False),
    }[db.dialect]()
    with closing(conn):
        assert_grows(conn, expected)


@on("sqlite")
def test_an_unknown_connection_needs_a_dialect(db, expected):
    loaded(db, "customers", FRAME)
    wrapper = SimpleNamespace(cursor=db.conn.cursor)
    with pytest.raises(chaid_sql.InputError, match="Pass dialect="):
        assert_grows(wrapper, expected)
    assert_grows(wrapper, expected, dialect="sqlite")
    with pytest.raises(chaid_sql.InputError, match="Did you mean 'sqlite'"):
        assert_grows(wrapper, expected, dialect="sqlit")
    with pytest.raises(chaid_sql.InputError, match="is to sqlite, so the dialect cannot be 'postgres'"):
        assert_grows(db.conn, expected, dialect="postgresql")
    with pytest.raises(chaid_sql.InputError, match="Files and frames need DuckDB"):
        assert_grows(db.conn, expected, source=FRAME)
    with pytest.raises(chaid_sql.InputError, match="of type str"):
        assert_grows(db.url, expected)


def test_no_driver_is_imported():
    script = """
import sqlite3, sys, chaid_sql
chaid_sql.grow(sqlite3.connect(":memory:"), "SELECT 1 AS x, 1 AS y", "y")
print(*sys.modules)
"""
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert "chaid_sql.backends.postgres.engine" in modules
    assert not {"psycopg", "pymysql", "pyspark", "sqlalchemy", "trino", "clickhouse_connect"} & set(modules)


@on("spark")
def test_a_spark_frame_is_grown_on_two_executors_and_stays_cached(db, expected):
    loaded(db, "customers", FRAME)
    frame = db.conn.table("customers").where("visits >= 0").cache()
    assert_grows(None, expected, source=frame)
    assert frame.storageLevel.useMemory
    assert db.conn.conf.get("spark.sql.codegen.hugeMethodLimit", None) is None
    frame.unpersist()
    summaries = db.conn.sparkContext._jsc.sc().statusStore().executorList(True)
    executors = [summaries.apply(at) for at in range(summaries.size())]
    assert sum(each.id() != "driver" and each.completedTasks() > 0 for each in executors) == 2


@on("sqlite", "postgres", "mariadb", "trino")
def test_the_command_takes_a_url(db, expected, tmp_path):
    loaded(db, "customers", FRAME)
    options = "--target", "churned", "--max-depth", 1, "--db", db.url
    grown = run_command("grow", "customers", *options, "--save", tmp_path / "tree.json")
    assert grown.returncode == 0, grown.stderr
    assert_same_tree(chaid_sql.load(tmp_path / "tree.json"), expected)
    with open_url(db.url, writes=True) as conn:
        expected.score(conn, "customers", "through_url", replace=True)
    assert db.run("SELECT COUNT(*) FROM through_url") == [(len(FRAME),)]


@on("sqlite")
def test_a_file_is_opened_read_only_and_the_command_has_a_dry_run(db):
    loaded(db, "customers", FRAME)
    with open_url(db.url) as conn, pytest.raises(sqlite3.OperationalError, match="readonly"):
        conn.execute("DELETE FROM customers")
    shown = run_command("grow", "customers", "--target", "churned", "--db", db.url, "--dry-run", "--format", "json")
    assert json.loads(shown.stdout)["columns"] == list(FRAME.columns)


@pytest.mark.parametrize("scheme", ["postgresql", "mysql+pymysql", "clickhouse"])
def test_a_refused_connection_shows_no_password(scheme):
    needs("psycopg")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"{scheme}://me:hunter2@127.0.0.1:{unused.getsockname()[1]}/shop"
        with pytest.raises(chaid_sql.DatabaseError, match="Cannot connect") as caught, open_url(url):
            pass
    assert "hunter2" not in str(caught.value)
    assert caught.value.__context__ is None


@pytest.mark.parametrize(
    ("url", "message"),
    [
        (POSTGRES_URL.replace("postgres@", "me:hun/ter2@"), "malformed"),
        (POSTGRES_URL.replace("postgres@", "me:12/ter2@"), "malformed"),
        (POSTGRES_URL.replace("postgres@", "me:12?ter2@"), "malformed"),
        (POSTGRES_URL.replace("postgres@", "me:hun@ter2@"), "malformed"),
        ("postgress://me:hunter2@127.0.0.1/shop", "Did you mean 'postgresql'"),
        ("redshift://me:hunter2@127.0.0.1/shop", r"\[redshift\] extra"),
        ("sqlite:///nowhere.db", "no database file nowhere.db"),
    ],
)
def test_a_bad_url_is_refused_before_any_connection(url, message, monkeypatch):
    monkeypatch.setitem(sys.modules, "redshift_connector", None)
    with pytest.raises(chaid_sql.InputError, match=message) as caught, open_url(url):
        pass
    assert "ter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("module", "url", "keywords"),
    [
        (
            "snowflake.connector",
            "snowflake://me:p%40ss@org-account/shop/public?warehouse=small",
            {"account": "org-account", "user": "me", "password": "p@ss", "database": "shop", "schema": "public"}
            | {"warehouse": "small"},
        ),
        (
            "redshift_connector",
            "redshift://me:pass@cluster.invalid:5439/shop?iam=false&timeout=5",
            {"host": "cluster.invalid", "port": 5439, "user": "me", "password": "pass", "database": "shop"}
            | {"iam": False, "timeout": 5},
        ),
        (
            "databricks.sql",
            "databricks://token:abc@workspace.invalid/main?http_path=/sql/1",
            {"server_hostname": "workspace.invalid", "access_token": "abc", "catalog": "main", "http_path": "/sql/1"},
        ),
        (
            "pyathena",
            "athena://eu-west-1/shop?work_group=analysts",
            {"region_name": "eu-west-1", "schema_name": "shop", "work_group": "analysts"},
        ),
    ],
)
def test_a_warehouses_url_becomes_its_drivers_keywords(module, url, keywords, monkeypatch):
    driver = Mock()
    driver.connect.return_value = Mock(["close"])
    monkeypatch.setitem(sys.modules, module, driver)
    with open_url(url) as conn:
        driver.connect.assert_called_once_with(**keywords)
    conn.close.assert_called_once_with()
