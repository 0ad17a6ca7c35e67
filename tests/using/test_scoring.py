"""predict on frames as they come, and score as a careful writer."""

from datetime import date

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import chaid_sql
from chaid_sql import ChaidError, InputError
from tests.support import customers
from tests.using.agreement import leaves_by_hand

OUTPUTS = ["chaid_node", "chaid_prediction", "chaid_probability_0", "chaid_probability_1"]
LIBRARIES = [pd.DataFrame, pl.from_pandas, lambda frame: pl.from_pandas(frame).lazy(), pa.Table.from_pandas]
# Its last row cannot be read.
FAILING = "SELECT * REPLACE (CASE WHEN rowid = 3999 THEN error('late') ELSE noise END AS noise) FROM t"


def nodes(tree, frame):
    return tree.predict(frame)["chaid_node"].tolist()


def test_predictions_are_the_leaves_majorities_and_shares(tree, train):
    frame = train.sample(frac=1, random_state=0)
    predicted = tree.predict(frame)
    assert predicted.index.equals(frame.index)
    rates = frame.churned.groupby(leaves_by_hand(tree, frame)).transform("mean")
    np.testing.assert_allclose(predicted[OUTPUTS[1:]], np.c_[rates > 0.5, 1 - rates, rates])


def test_a_frame_of_many_batches_keeps_its_order(tree, train):
    picks = np.random.default_rng(0).integers(0, len(train), 400_000)
    frame = pa.Table.from_batches(pa.Table.from_pandas(train).take(picks).to_batches(10_000))
    assert nodes(tree, frame) == leaves_by_hand(tree, train)[picks].tolist()


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("rows", [0, 1, 2])
def test_tiny_frames(tree, train, library, rows):
    predicted = tree.predict(library(train.head(rows)))
    assert predicted["chaid_node"].tolist() == leaves_by_hand(tree, train.head(rows)).tolist()
    assert predicted.dtypes.to_dict() == dict(zip(OUTPUTS, ["int64", "int64", "float64", "float64"], strict=True))


def test_a_list_of_dicts(tree, train):
    assert nodes(tree, train.head(20).to_dict("records")) == leaves_by_hand(tree, train.head(20)).tolist()
    assert tree.predict([]).empty


@pytest.mark.parametrize("nothing", [None, np.nan, pd.NA, pd.NaT])
@pytest.mark.parametrize("column", ["region", "visits", "age"])
def test_a_column_with_no_value(tree, train, column, nothing):
    expected = leaves_by_hand(tree, train.assign(**{column: None}))
    assert nodes(tree, train.assign(**{column: nothing})) == expected.tolist()


@pytest.mark.parametrize("column", ["region", "visits", "age"])
def test_a_column_of_no_type_in_the_database(conn, tree, train, column):
    frame = train.assign(**{column: None})
    tree.score(conn, frame, into="scored")
    assert conn.table("scored").df()["chaid_node"].tolist() == leaves_by_hand(tree, frame).tolist()
    assert tree.evaluate(conn, frame).n == len(train)


@pytest.mark.parametrize(
    "types",
    [
        {"visits": float, "region": "category", "age": "Float64"},
        {"visits": "Int8", "region": "string", "plan": object},
        {"visits": "category", "region": "string[pyarrow]", "churned": float},
        {"visits": "string", "age": "string", "churned": "string"},
        {"visits": "uint64", "churned": bool},
    ],
    ids=str,
)
def test_columns_of_kindred_types(tree, train, types):
    assert nodes(tree, train.astype(types)) == leaves_by_hand(tree, train).tolist()
    assert tree.evaluate(None, train.astype(types)).risk == tree.risk()["risk"][0]


def test_fractional_breaks_on_a_column_that_became_whole(tree, train):
    frame = train.assign(age=train.age.round().astype("Int64"))
    expected = leaves_by_hand(tree, frame.astype({"age": float}))
    assert nodes(tree, frame) == expected.tolist()
    counted = tree.evaluate(None, frame).nodes().query("is_leaf")
    assert counted["test_n"].tolist() == np.bincount(expected)[counted["node"]].tolist()


def test_a_moment_goes_with_its_day():
    days = pd.DataFrame({"day": [date(2020, 1, 1), date(2020, 1, 2)] * 100, "y": [0, 1] * 100})
    moments = pd.DataFrame({"day": pd.to_datetime(["2020-01-01 23:59", "2020-01-02 00:00"])})
    assert chaid_sql.grow(None, days, target="y").predict(moments)["chaid_prediction"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("classes", "endings"),
    [([-1, 0], ["minus_1", "0"]), (["No way!", "Yes"], ["no_way", "yes"]), (["A", "a", "🎉"], ["0_a", "1_a", "2"])],
)
def test_names_of_the_probabilities(classes, endings):
    frame = pd.DataFrame({"y": classes})
    names = list(chaid_sql.grow(None, frame, target="y").predict(frame))[2:]
    assert names == [f"chaid_probability_{ending}" for ending in endings]


def test_names_may_differ_in_case(tree, train):
    assert nodes(tree, train.rename(columns=str.upper)) == nodes(tree, train)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.drop(columns="visits"), "needs a column 'visits', which the source lacks"),
        (lambda frame: pl.from_pandas(frame[["churned"]]), "needs a column"),
        (lambda frame: frame.assign(region=1.5), "'region' is of type DOUBLE, but the tree was grown on text"),
        (lambda frame: frame.assign(visits="many"), "'many'"),
        (lambda frame: frame.iloc[0], "not a Series"),
        (lambda frame: frame.to_numpy(), "predict takes a pandas, Polars or Arrow frame"),
        (lambda frame: "orders", "use score"),
    ],
)
def test_predict_says_what_is_wrong(tree, train, change, message):
    with pytest.raises(InputError, match=message):
        tree.predict(change(train))


@pytest.fixture
def db(conn, train):
    conn.from_df(train).create("t")
    conn.sql("CREATE TABLE precious AS SELECT 42 AS answer")
    return conn


def tables(conn):
    return {name for (name,) in conn.sql("SHOW TABLES").fetchall()}


def test_score_adds_columns_to_the_rows_that_pass_the_filter(db, tree, train):
    kept = train[train.visits > 2].reset_index(drop=True)
    db.sql('CREATE SCHEMA "my marts"')
    assert tree.score(db, "t", into='"my marts".scored', where="visits > 2") == len(kept)
    scored = db.sql('FROM "my marts".scored').df()
    assert list(scored) == [*train, *OUTPUTS]
    pd.testing.assert_frame_equal(scored, kept.join(tree.predict(kept)), check_dtype=False)


def test_score_replaces_only_when_asked(db, tree):
    with pytest.raises(InputError, match="already exists"):
        tree.score(db, "t", into="precious")
    assert db.table("precious").fetchall() == [(42,)]
    assert tree.score(db, "t", into="precious", replace=True) == len(db.table("precious")) == 4000


def test_a_table_can_be_scored_in_place_but_only_once(db, tree):
    assert tree.score(db, "t", into="t", replace=True) == 4000
    with pytest.raises(InputError, match="already has a column 'chaid_node'"):
        tree.score(db, "t", into="t", replace=True)


@pytest.mark.parametrize("into", ["precious", "new"])
def test_a_failure_writes_nothing(db, tree, into):
    with pytest.raises(ChaidError, match="late"):
        tree.score(db, FAILING, into=into, replace=True)
    assert tables(db) == {"t", "precious"}
    assert db.table("precious").fetchall() == [(42,)]


@pytest.mark.parametrize(("ending", "left"), [("COMMIT", {"mine", "scored"}), ("ROLLBACK", set())])
def test_score_joins_the_users_transaction(db, tree, ending, left):
    db.execute("BEGIN; CREATE TABLE mine AS SELECT 1")
    tree.score(db, "t", into="scored")
    tree.evaluate(db, "t")
    db.execute(ending)
    assert tables(db) - {"t", "precious"} == left


@pytest.mark.parametrize("name", ["o'ut.parquet", "out.csv", "out.csv.gz", "out.tsv"])
def test_score_to_a_file(db, tree, train, tmp_path, name):
    path = tmp_path / name
    assert tree.score(None, train, into=path) == len(train)
    written = pd.read_parquet(path) if "parquet" in name else pd.read_csv(path, sep="\t" if "tsv" in name else ",")
    assert written["chaid_node"].tolist() == leaves_by_hand(tree, train).tolist()
    before = path.read_bytes()
    with pytest.raises(InputError, match="already exists"):
        tree.score(db, "t", into=path)
    with pytest.raises(ChaidError, match="late"):
        tree.score(db, FAILING, into=path, replace=True)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_score_needs_somewhere_to_write(db, tree, train):
    with pytest.raises(InputError, match="would be lost"):
        tree.score(None, train, into="scored")
    with pytest.raises(InputError, match="into must be"):
        tree.score(db, "t", into=None)


def test_exported_sql_reads_a_file(tree, tmp_path):
    frame = customers(seed=1)
    frame.to_csv(tmp_path / "new.csv", index=False)
    with duckdb.connect() as conn:
        scored = conn.sql(tree.to_sql(tmp_path / "new.csv")).df()
    assert scored["chaid_node"].tolist() == leaves_by_hand(tree, frame).tolist()


def test_a_refusal_leaves_the_users_transaction_usable(db, tree):
    db.execute("BEGIN; INSERT INTO precious VALUES (43)")
    with pytest.raises(InputError, match="already exists"):
        tree.score(db, "t", into="precious")
    db.execute("COMMIT")
    assert db.table("precious").fetchall() == [(42,), (43,)]
