"""Where a vendor differs from the rest. Each runs on a stand-in, or on a mock of the vendor's driver."""

import sys
from contextlib import ExitStack
from enum import Enum
from types import SimpleNamespace
from unittest.mock import ANY, Mock

import pandas as pd
import pyarrow as pa
import pytest

import chaid_sql
from chaid_sql.backends.registry import ENGINES, find_engine
from chaid_sql.backends.urls import open_url
from chaid_sql.dbt.drift import unseen_values
from chaid_sql.sql import relations
from tests.engines.backends import needs
from tests.engines.checks import assert_exported_sql_gives_the_leaves, grow, grows_duckdbs_tree, loaded, on
from tests.support import assert_same_tree, from_counts, leaf_sizes

FRAME = from_counts({"a": (90, 10), "b": (10, 90)})
RATES = pd.DataFrame({"rate": [0.1] * 150 + [0.2] * 150, "y": [0] * 150 + [1] * 150})


@pytest.fixture(scope="module")
def tree():
    return chaid_sql.grow(None, FRAME, "y")


def test_every_name_of_an_engine_works_in_any_case(tree):
    for engine in ENGINES:
        for name in engine.names():
            assert find_engine(name.title()) is engine
            assert tree.to_sql("t", dialect=name.upper()) == tree.to_sql("t", dialect=engine.dialect.name)


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("Segments", "`Segments`"),
        ("`Segments`", "`Segments`"),
        ("Shop.Segments", "`Shop`.`Segments`"),
        ("`my-project.Shop.T`", "`my-project`.`Shop`.`T`"),
        ("example.com:proj.ds.T", "`example.com:proj`.`ds`.`T`"),
        ("`example.com:proj.ds.T`", "`example.com:proj`.`ds`.`T`"),
    ],
)
def test_bigquery_keeps_the_case_of_a_tables_name(tree, name, written):
    assert f"FROM {written} AS" in tree.to_sql(name, dialect="bigquery")


@on("bigquery")
def test_bigquery_replaces_only_the_table_named(db, tree):
    loaded(db, "shoppers", FRAME)
    loaded(db, "segments", FRAME[:3])
    assert tree.score(db.conn, "shoppers", "Segments", replace=True) == 200
    assert (db.held["Segments"].num_rows, db.held["segments"].num_rows) == (200, 3)


def billed(db):
    return sum(job["statistics"]["query"]["totalBytesProcessed"] for job in db.jobs.values())


@on("bigquery")
def test_max_bytes_caps_the_whole_job(db, tree):
    loaded(db, "shoppers", FRAME)
    db.jobs.clear()
    assert_same_tree(grow(db, "shoppers", "y", max_bytes=10**12), tree)
    whole = billed(db)
    db.jobs.clear()
    with pytest.raises(chaid_sql.InputError, match="Stopped before a statement"):
        grow(db, "shoppers", "y", max_bytes=whole - 1)
    assert 0 < billed(db) < whole


@on("bigquery")
def test_a_dbt_profiles_cap_priority_and_timeout_reach_every_job(db, tree, monkeypatch):
    loaded(db, "shoppers", FRAME)
    monkeypatch.setattr(db.conn, "_default_query_job_config", None)
    priority = Enum("Priority", {"Batch": "batch"}).Batch
    profile = SimpleNamespace(maximum_bytes_billed=10**11, priority=priority, job_execution_timeout_seconds=30)
    adapter = SimpleNamespace(config=SimpleNamespace(credentials=profile))
    conn = find_engine("bigquery").dbt_connection(adapter, db.conn, ExitStack())
    db.jobs.clear()
    assert_same_tree(chaid_sql.grow(conn, "shoppers", "y", max_bytes=10**12), tree)
    jobs = [job["configuration"] for job in db.jobs.values()]
    sent = {(job["query"]["maximumBytesBilled"], job["query"]["priority"], job["jobTimeoutMs"]) for job in jobs}
    assert sent == {("100000000000", "BATCH", "30000")}


def test_a_bigquery_url_takes_a_location_a_domain_and_a_key_file(monkeypatch):
    bigquery = needs("google.cloud.bigquery")
    monkeypatch.setattr(bigquery, "Client", Mock())
    with open_url("bigquery://example.com%3Aproj/shop?location=EU&maximum_bytes_billed=5&credentials_path=key.json"):
        pass
    connect = bigquery.Client.from_service_account_json
    connect.assert_called_once_with("key.json", project="example.com:proj", location="EU", default_query_job_config=ANY)
    config = connect.call_args.kwargs["default_query_job_config"]
    assert (config.maximum_bytes_billed, config.default_dataset.project) == (5, "example.com:proj")


def test_a_databricks_service_principal_signs_in_with_its_secret(monkeypatch):
    driver, sdk = Mock(), Mock()
    monkeypatch.setitem(sys.modules, "databricks.sql", driver)
    monkeypatch.setitem(sys.modules, "databricks.sdk.core", sdk)
    with open_url("databricks://workspace.invalid?http_path=/sql/1&client_id=me&client_secret=made-up"):
        keywords = driver.connect.call_args.kwargs
    sdk.Config.assert_called_once_with(host="https://workspace.invalid", client_id="me", client_secret="made-up")
    assert keywords.pop("credentials_provider")() is sdk.oauth_service_principal.return_value
    assert keywords == {"server_hostname": "workspace.invalid", "http_path": "/sql/1"}


def test_a_refused_sign_in_shows_no_secret_option(monkeypatch):
    driver = Mock(**{"connect.side_effect": ValueError("cannot open the key with walnut71")})
    monkeypatch.setitem(sys.modules, "snowflake.connector", driver)
    url = "snowflake://me@account/shop?private_key_file=key.p8&private_key_file_pwd=walnut71"
    with pytest.raises(chaid_sql.DatabaseError, match=r"key with \*\*\*$"), open_url(url):
        pass
    assert driver.connect.call_args.kwargs["private_key_file"] == "key.p8"


@on("redshift")
@pytest.mark.parametrize("in_transaction", [False, True])
def test_redshift_does_not_round_the_breaks(db, in_transaction):
    db.run("SET extra_float_digits = 0" + ("; BEGIN" if in_transaction else ""))
    table = pa.table({"rate": pa.array(RATES.rate, pa.float32()), "y": RATES.y})
    grown = grows_duckdbs_tree(db, "rates", table, "y")
    assert_exported_sql_gives_the_leaves(db, grown, "rates")
    assert db.run("SHOW extra_float_digits") == [("0",)]
    db.run("COMMIT; RESET extra_float_digits")
    assert not [each for each in grown.queries if "65535" in each.sql]


@on("redshift")
def test_redshift_casts_no_boolean_to_text(db):
    frame = from_counts({True: (90, 10), False: (10, 90)})
    loaded(db, "flags", pd.DataFrame({"x": pd.array([True, None], "boolean")}))
    dialect = find_engine("redshift").dialect
    sql = dialect.render(
        unseen_values(chaid_sql.grow(None, frame, "y").model, relations.table("flags", dialect), dialect)
    )
    assert "VARCHAR" not in sql
    assert db.run(sql) == [("x", None, 1)]


@on("snowflake")
def test_snowflake_sql_names_the_columns_as_they_are_stored(db):
    elsewhere = chaid_sql.grow(None, RATES.rename(columns={"rate": "Rate"}), "y")
    sql = elsewhere.to_sql("rates", dialect="snowflake")
    assert "\"RATE\" <= CAST('0.1' AS DOUBLE)" in sql or "\"RATE\" > CAST('0.1' AS DOUBLE)" in sql
    loaded(db, "rates", RATES.rename(columns=str.upper))
    assert dict(db.run(f"SELECT chaid_node, COUNT(*) FROM ({sql}) GROUP BY 1")) == leaf_sizes(elsewhere)
    assert '"my rate"' in chaid_sql.grow(None, RATES.rename(columns={"rate": "my rate"}), "y").to_case(
        dialect="snowflake"
    )

    loaded(db, "quoted", RATES)
    assert '"rate"' in grow(db, "quoted", "y").to_sql("quoted", dialect="snowflake")


@on("snowflake")
def test_snowflake_creates_nothing_inside_the_users_transaction(db, tree, monkeypatch):
    loaded(db, "shoppers", FRAME)
    monkeypatch.setattr(db, "transaction", "'1700000000000'")
    grown = grow(db, "shoppers", "y", holdout=0.3)
    assert not [each for each in grown.queries if "CREATE" in each.sql or "DROP" in each.sql]
    with pytest.raises(chaid_sql.InputError, match="would commit"):
        tree.score(db.conn, "shoppers", "scored")


@on("spark")
def test_dbt_sparks_wrapper_is_its_own_cursor(db, tree):
    class Wrapper:
        __module__ = "dbt.adapters.spark.connections"
        close = Mock()

        def cursor(self):
            return self

        def execute(self, sql):
            self.frame = db.conn.sql(sql)
            names = [(each.name, f"{each.dataType.simpleString().upper()}_TYPE") for each in self.frame.schema]
            self.description = [(*each, None, None, None, None, True) for each in names]

        def fetchall(self):
            return self.frame.collect()

    loaded(db, "shoppers", FRAME)
    assert_same_tree(chaid_sql.grow(Wrapper(), "shoppers", "y"), tree)
    Wrapper.close.assert_not_called()


@on("connect")
def test_a_server_that_refuses_to_cache_gives_the_tree_all_the_same(db, monkeypatch):
    loaded(db, "shoppers", FRAME)
    expected, sql = grow(db, "shoppers", "y", holdout=0.3), db.conn.sql
    monkeypatch.setattr(db.conn, "sql", lambda text: sql(text.replace("CACHE TABLE", "NOT SUPPORTED")))
    assert_same_tree(grow(db, "shoppers", "y", holdout=0.3), expected)


@on("connect")
def test_a_first_score_on_spark_connect_logs_no_stack(db, tree, capfd):
    loaded(db, "shoppers", FRAME)
    db.run("DROP TABLE IF EXISTS first_score")
    assert tree.score(None, db.conn.table("shoppers"), "first_score") == 200
    assert "org.apache" not in capfd.readouterr().err


@on("mysql")
def test_mysql_without_md5_draws_a_repeatable_holdout_and_folds(db):
    keyed = loaded(db, "keyed", pd.concat([FRAME] * 5).assign(person=range(1000)))
    first, again, other = (grow(db, "keyed", "y", holdout=0.3, folds=3, key="person", seed=seed) for seed in (1, 1, 2))
    assert_same_tree(first, again)
    assert first.model.root.test.n == pytest.approx(300, abs=50)
    assert leaf_sizes(first) != leaf_sizes(other)

    db.run("INSTALL COMPONENT 'file://component_classic_hashing'")
    try:
        options = {"holdout": 0.3, "key": "person"}
        assert_same_tree(grow(db, "keyed", "y", **options), chaid_sql.grow(None, keyed, "y", **options))
    finally:
        db.run("UNINSTALL COMPONENT 'file://component_classic_hashing'")
