"""Every engine gives DuckDB's tree, and the SQL exported for it puts the same rows in each leaf."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import chaid_sql
from tests.engines.backends import REAL
from tests.engines.checks import (
    EVERY,
    assert_exported_sql_gives_the_leaves,
    grow,
    grows_duckdbs_tree,
    loaded,
    on,
    plan_as_for_a_large_table,
    read_csv,
)
from tests.support import (
    AWKWARD_NAMES,
    AWKWARD_VALUES,
    SPSS_TREES,
    assert_same_tree,
    customers,
    from_counts,
    leaf_sizes,
    predictors_and,
    spss_case,
)

# The stand-ins for Athena and Databricks are Trino and Spark again, so they run only the tests of the SQL's spelling.
MOST = [name for name in EVERY if name not in ("athena", "databricks")]
# With few distinct values, since the stand-in for BigQuery takes their square in time.
CUSTOMERS = customers(1500).round({"age": 0, "noise": 2}).assign(spend=lambda frame: frame.spend.round())


@on(*REAL)
@pytest.mark.parametrize("name", SPSS_TREES)
def test_the_spss_trees(db, name):
    case, path, options = spss_case(name)
    target = db.name(options.pop("target"))
    options |= {"preset": name.partition("_")[0]}
    options |= {"kinds": {db.name(column): kind for column, kind in options["kinds"].items()}}
    options |= {"predictors": list(options["kinds"]), "first": options["first"] and db.name(options["first"])}
    tree = grows_duckdbs_tree(db, name, read_csv(path), target, **options)
    assert tree.risk()["risk"][0] == pytest.approx(case["risk"], rel=1e-9)
    assert_exported_sql_gives_the_leaves(db, tree, name)


@on(*MOST)
def test_a_continuous_target(db):
    frame = predictors_and(CUSTOMERS, "spend")
    tree = grows_duckdbs_tree(db, "spending", frame, "spend", max_depth=2)
    assert tree.nodes()["mean"][0] == pytest.approx(frame.spend.mean(), rel=1e-10)
    assert_exported_sql_gives_the_leaves(db, tree, "spending")


@on(*MOST)
def test_frequencies_and_case_weights(db):
    random = np.random.default_rng(1)
    frame = predictors_and(CUSTOMERS, "grade").assign(people=random.integers(0, 4, 1500), w=random.random(1500))
    options = {"frequency": "people", "weight": "w", "kinds": {"grade": "nominal"}, "max_depth": 2}
    tree = grows_duckdbs_tree(db, "survey", frame[frame.people > 0], "grade", **options)
    assert_exported_sql_gives_the_leaves(db, tree, "survey", "people")


@on(*REAL)
def test_300_columns(db):
    random = np.random.default_rng(2)
    columns = {f"i{at}": random.integers(0, 3, 400) for at in range(200)}
    columns |= {f"t{at}": random.choice(["a", "b", "c"], 400) for at in range(80)}
    columns |= {f"x{at}": random.random(400) for at in range(20)}
    frame = pd.DataFrame(columns).assign(y=lambda f: ((f.t79 == "a") | (f.i199 == 2)).astype(int))
    tree = grows_duckdbs_tree(db, "wide", frame, "y", max_depth=2, min_parent=40, min_child=20)
    assert len(tree.model.predictors) == 300
    assert set(tree.nodes()["split"].dropna()) == {"t79", "i199"}
    assert_exported_sql_gives_the_leaves(db, tree, "wide")


@on(*EVERY)
def test_awkward_names_and_values(db):
    lookalikes = ["a", "A", "á", "🎈", "tail\\", "two''s", "100%%", "$$", *["a "] * (db.dialect != "redshift")]
    values = [*AWKWARD_VALUES, *lookalikes, None]
    frame = from_counts({value: (40 - at, 5 + at) for at, value in enumerate(values)}, 'a"b')
    random = np.random.default_rng(3)
    names = [name for name in [*AWKWARD_NAMES, "50%", "what?", "back`tick"] if name != 'a"b']
    frame = frame.assign(**{name: random.integers(0, 3, len(frame)) for name in names})
    # Nothing merges, so each value has a leaf of its own.
    options = {"alpha_merge": 1, "min_child": 1, "first": db.name('a"b'), "max_depth": 1}
    tree = grows_duckdbs_tree(db, "awkward", frame, "y", **options)
    assert list(leaf_sizes(tree).values()) == [45] * len(values)
    assert len(tree.model.predictors) == len(names) + 1
    assert_exported_sql_gives_the_leaves(db, tree, "awkward")

    rules = tree.rules(dialect=db.dialect)
    counts = ", ".join(f"COUNT(CASE WHEN ({where}) AND y = 1 THEN 1 END)" for where in rules["where"])
    assert db.run(f"SELECT {counts} FROM awkward") == [
        tuple(tree.model.nodes[n].totals.counts[1] for n in rules["node"])
    ]


@on(*MOST)
def test_a_long_list_of_labels_and_runs_of_whole_numbers(db):
    labels = [*AWKWARD_VALUES, "a", "A", "🎈", "\\u0041", *(f"label {at}" for at in range(30)), None]
    at = np.arange(30 * len(labels))
    columns = {
        "label": [f"rare {each}" if each % 97 == 0 else labels[each % len(labels)] for each in at],
        "scale": pa.array(at % 7 - 3, mask=at % 11 == 0),
        "code": np.where(at % 101 == 0, 5000 + at, 1000 + at % 4),
    }
    y = (at % len(labels) % 3 == 0) ^ (at % 7 > 4) ^ ((at % 4 == 1) & (at % 5 > 1))
    options = {"kinds": {"code": "nominal"}, "max_categories": len(labels) - 1, "first": db.name("label")}
    tree = grows_duckdbs_tree(db, "coded", pa.table(columns | {"y": y.astype(int)}), "y", min_child=20, **options)
    assert tree.model.predictors[0].pooled
    assert_exported_sql_gives_the_leaves(db, tree, "coded")


@on(*REAL)
def test_the_breaks_of_a_rare_target_among_billions_of_cases(db, monkeypatch):
    plan_as_for_a_large_table(monkeypatch)
    x = np.random.default_rng(4).lognormal(size=3000)
    frame = pd.DataFrame({"x": x, "people": 500_000, "y": (x > 7).astype(int)})
    tree = grows_duckdbs_tree(db, "nation", frame, "y", frequency="people", max_depth=1)
    assert tree.model.predictors[0].values[:3] == tuple(np.sort(x)[[2, 14, 59]])


@on(*EVERY)
def test_awkward_values_as_predictions(db):
    frame = pd.DataFrame({"x": np.repeat(range(len(AWKWARD_VALUES)), 12), "y": np.repeat(AWKWARD_VALUES, 12)})
    tree = chaid_sql.grow(None, frame, "y", kinds={"x": "nominal"}, min_child=1, alpha_merge=1, max_depth=1)
    loaded(db, "labels", frame)
    found = db.run(f"SELECT DISTINCT x, {tree.to_case('prediction', dialect=db.dialect)} AS p FROM labels")
    assert dict(found) == dict(enumerate(AWKWARD_VALUES))


def typed_columns():
    """Columns of each type, in each of which only exact comparison tells neighbouring values apart."""
    moment = datetime(2024, 3, 31, 0, 59, 59, 999_990)
    return {
        "flag": pa.array([True, False, None]),
        "big": pa.array([2**62 + at for at in range(3)] + [-(2**62), None]),
        "single": pa.array([0.1 * at for at in range(1, 30)], pa.float32()),
        "near": pa.array([1 / 3 + at * 2.0**-54 for at in range(29)] + [1e-300, None]),
        "odd": pa.array([float("nan"), float("inf"), -float("inf"), -0.0, 0.0, 1.5, None]),
        "money": pa.array([Decimal(at) / 100 for at in range(-5, 26)], pa.decimal128(12, 2)),
        "born": pa.array([date(2024, 2, 20) + timedelta(at) for at in range(23)]),
        "seen": pa.array([moment + timedelta(microseconds=at) for at in range(19)]),
        "instant": pa.array([moment.replace(tzinfo=UTC) + timedelta(microseconds=at) for at in range(17)]),
        "clock": pa.array([time(at, 30) for at in range(13)]),
    }


@on(*EVERY, "connect")
@pytest.mark.parametrize("is_large", [False, True])
def test_every_type(db, is_large, monkeypatch):
    if is_large:
        plan_as_for_a_large_table(monkeypatch)
    columns = {
        name: values.take(np.arange(900) % len(values))
        for name, values in typed_columns().items()
        if str(values.type) not in db.lacks and not (name == "odd" and "not finite" in db.lacks)
    }
    table = pa.table(columns | {"y": np.arange(900) % 2})
    tree = grows_duckdbs_tree(db, "typed", table, "y", alpha_merge=1, alpha_split=1, min_child=1, max_depth=1)
    assert [each.name for each in tree.model.predictors] == list(columns)

    # A tree on each column, in which each bin has its own leaf.
    options = {"alpha_merge": 1, "min_child": 1, "max_depth": 1}
    trees = [chaid_sql.grow(None, table, "y", predictors=[name], first=name, **options) for name in columns]
    cases = ", ".join(f"{each.to_case(dialect=db.dialect)} AS c{at}" for at, each in enumerate(trees))
    nodes = pd.DataFrame(db.run(f"SELECT {cases} FROM typed"))
    assert [nodes[at].value_counts().to_dict() for at in nodes] == list(map(leaf_sizes, trees))


@on(*REAL)
def test_a_thousand_categories_and_the_pooled_rest(db):
    codes = np.concatenate([np.repeat(np.arange(1000), 10), np.repeat(np.arange(1000, 1200), 2)])
    frame = pd.DataFrame({"postcode": [f"district {code:04}" for code in codes], "y": codes % 2})
    tree = grows_duckdbs_tree(db, "postcodes", frame, "y", max_categories=1000, max_depth=1, first="postcode")
    assert tree.model.predictors[0].pooled
    assert_exported_sql_gives_the_leaves(db, tree, "postcodes")


# The stand-in for Snowflake cannot read hexadecimal, and MySQL has a test of its own.
@on(*(name for name in EVERY if name not in ("snowflake", "mysql")))
def test_a_key_draws_duckdbs_holdout_and_folds(db):
    frame = predictors_and(CUSTOMERS, "churned").drop(columns="noise").assign(person=np.arange(1500) // 2)
    options = {"holdout": 0.3, "folds": 3, "key": "person", "seed": 7, "max_depth": 2}
    tree = grows_duckdbs_tree(db, "people", frame, "churned", **options)
    pd.testing.assert_frame_equal(tree.risk(), chaid_sql.grow(None, frame, "churned", **options).risk())


@on(*MOST)
def test_without_a_key_identical_rows_are_drawn_independently(db):
    loaded(db, "repeats", from_counts({"a": (300, 100), "b": (100, 300), None: (200, 200)}))
    tree = grow(db, "repeats", "y", holdout=0.25, max_depth=1)
    assert tree.model.root.test.counts == pytest.approx((150, 150), abs=45)
    assert all(55 < leaf.test.n < 145 for leaf in tree.model.leaves)
    assert [leaf.n + leaf.test.n for leaf in tree.model.leaves] == [400] * 3


@on(*MOST)
def test_a_filtered_query_then_an_edit_and_an_evaluation(db):
    table = loaded(db, "visitors", predictors_and(CUSTOMERS, "churned").drop(columns="noise"))
    name = {column: db.quoted(column) for column in table.column_names}
    options = {"max_depth": 1, "predictors": ["region", "visits", "age"]}
    mine = grow(db, "SELECT * FROM visitors -- all", "churned", where=f"{name['plan']} LIKE 'p%'", **options)
    theirs = chaid_sql.grow(None, table, "churned", where="plan LIKE 'p%'", **options)
    mine, theirs = mine.split(db.conn, 1, "age", breaks=[40.5]), theirs.split(None, 1, "age", breaks=[40.5])
    assert_same_tree(mine, theirs)
    evaluation = mine.evaluate(db.conn, "visitors", dialect=db.told)
    pd.testing.assert_frame_equal(evaluation.nodes(), theirs.evaluate(None, table).nodes())
