"""Column types, awkward values and names, and what is inferred about each column."""

from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from chaid_sql import InputError, Tree, grow
from tests.growing.typed import TYPED_COLUMNS, typed_rows
from tests.support import AWKWARD_NAMES, AWKWARD_VALUES, awkward, from_counts, leaf_sizes

pytestmark = pytest.mark.filterwarnings("error")


def scored_sizes(conn, tree, source):
    return dict(conn.sql(f"SELECT chaid_node, count(*) FROM ({tree.to_sql(source)}) GROUP BY 1").fetchall())


def kind_of(conn, expression, rows=1000, name="x", **options):
    """Return the kind inferred for a column made from the row number i, or the reason why it is left out."""
    source = f'SELECT {expression} AS "{name}", i % 7 < 3 AS y FROM range({rows}) t(i)'
    tree = grow(conn, source, "y", max_depth=0, **options)
    return tree.left_out.get(name) or tree.model.variables[name].kind


@pytest.mark.parametrize("sql_type", TYPED_COLUMNS)
def test_labels_keep_their_type_as_predictor_and_as_target(conn, sql_type):
    low, high = TYPED_COLUMNS[sql_type]
    conn.execute(f"CREATE TABLE t AS {typed_rows(sql_type)}")
    tree = grow(conn, "t", "y")
    loaded = Tree.from_json(tree.to_json())
    assert loaded.model == tree.model
    for variable in (loaded.model.target, *loaded.model.predictors):
        assert [(value, type(value)) for value in variable.values] == [(low, type(low)), (high, type(high))]
    assert scored_sizes(conn, loaded, "t") == {1: 100, 2: 100}
    assert loaded.predict(conn.sql("FROM t").to_arrow_table()).chaid_prediction.tolist() == [low, high] * 100


def test_pandas_nullable_and_categorical_columns(conn):
    sizes = pd.Categorical(["small", "medium", "large", None] * 100, ["small", "medium", "large"], ordered=True)
    frame = pd.DataFrame(
        {
            "size": sizes,
            "loose": sizes.as_unordered(),
            "text": pd.array(["a", "a", "b", pd.NA] * 100, "string"),
            "whole": pd.array([1, 1, 2, pd.NA] * 100, "Int64"),
            "flag": pd.array([True, True, False, pd.NA] * 100, "boolean"),
            "y": ["p", "p", "q", "r"] * 100,
        }
    )
    for name, kind in zip(frame, ["ordinal", "nominal", "nominal", "ordinal", "nominal"], strict=False):
        tree = grow(conn, frame, "y", predictors=[name])
        assert (tree.model.predictors[0].kind, tree.model.predictors[0].has_missing) == (kind, True)
        assert tree.predict(frame).chaid_prediction.tolist() == frame.y.tolist()
    assert grow(conn, frame, "y").model.variables["size"].values == ("small", "medium", "large")


@pytest.mark.parametrize("sql_type", ["FLOAT", "DOUBLE"])
@pytest.mark.parametrize("kind", ["continuous", "ordinal", "nominal"])
def test_special_floats_land_in_the_same_leaf_in_training_and_scoring(conn, sql_type, kind):
    values = "['-inf', '-0.1', '-0.0', '0.0', '0.1', '0.7', 'inf', 'nan', NULL]"
    conn.execute(
        f"CREATE TABLE t AS SELECT CAST({values}[i % 9 + 1] AS {sql_type}) AS x, "
        "['a', 'b', 'c', 'c', 'd', 'e', 'f', 'g', 'g'][i % 9 + 1] AS y FROM range(900) t(i)"
    )
    tree = grow(conn, "t", "y", kinds={"x": kind})
    assert list(leaf_sizes(tree).values()) == [100, 100, 200, 100, 100, 100, 200]
    assert scored_sizes(conn, Tree.from_json(tree.to_json()), "t") == leaf_sizes(tree)
    frame = conn.sql("FROM t").df()
    assert tree.predict(frame).chaid_prediction.tolist() == frame.y.tolist()


def test_nan_in_a_target_is_missing_and_infinity_is_an_error(conn):
    rows = "SELECT i % 2 AS x, if(i < 3, '{}'::DOUBLE, i) AS y FROM range(200) t(i)"
    assert grow(conn, rows.format("nan"), "y").dropped.missing_target == 3
    with pytest.raises(InputError, match=r"'y' is infinite.* 3 rows"):
        grow(conn, rows.format("-inf"), "y")


@pytest.mark.parametrize("far", ["infinity", "12000-01-01"])
def test_a_date_that_python_cannot_hold_is_binned_or_named(conn, far):
    rows = f"SELECT if(i < 200, DATE '2020-01-01' + i::INT, DATE '{far}') AS x, i < 200 AS y FROM range(400) t(i)"
    try:
        assert leaf_sizes(grow(conn, rows, "y")) == {1: 200, 2: 200}
    except InputError as error:
        assert "date" in str(error)


def test_awkward_categories_stay_apart_from_each_other_and_from_missing(conn):
    conn.register("t", awkward())
    tree = grow(conn, "t", "y", alpha_merge=0.5)
    assert tree.model.root.split.groups == (*((value,) for value in sorted(AWKWARD_VALUES)), ())
    assert scored_sizes(conn, tree, "t") == leaf_sizes(tree)


def test_a_category_named_other_stays_apart_from_the_pooled_rest(conn):
    counts = {"other": (200, 0), "missing": (100, 100), None: (40, 160)} | {f"r{i}": (0, 10) for i in range(20)}
    split = grow(conn, from_counts(counts), "y", max_categories=2).model.root.split
    assert (split.groups, split.pooled, split.missing) == ((("missing",), ("other",), (), ()), 2, 3)


@pytest.mark.parametrize("name", [*AWKWARD_NAMES, "chaid_value", "chaid_n", "chaid_item"])
def test_awkward_names_work_in_every_role(conn, name):
    frame = from_counts({1: (150, 50), 2: (50, 150)}).assign(f=2, w=0.5)
    for renamed in frame:
        x, y, f, w = (name if each == renamed else each for each in frame)
        tree = grow(conn, frame.rename(columns={renamed: name}), y, frequency=f, weight=w)
        assert (tree.model.root.split.column, tree.model.root.winner.statistic) == (x, pytest.approx(200))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("'v' || i % 3", "nominal"),
        ("i % 2 = 0", "nominal"),
        ("['b', 'a'][i % 2 + 1]::ENUM('b', 'a')", "ordinal"),
        ("i % 10", "ordinal"),
        ("i % 11", "continuous"),
        ("(i % 5) / 4", "ordinal"),
        ("sqrt(i)", "continuous"),
        ("i * i", "continuous"),
        ("i::DECIMAL(9, 2)", "continuous"),
        ("DATE '2020-01-01' + i::INT", "continuous"),
        ("DATE '2020-01-01' + i::INT % 4", "ordinal"),
        ("TIMESTAMP '2020-01-01' + to_hours(i)", "continuous"),
        ("if(i % 2 = 0, 'yes', NULL)", "nominal"),
        ("if(i % 2 = 0, 1.5, NULL)", "ordinal"),
        ("'same'", "constant"),
        ("7", "constant"),
        ("NULL::INT", "always missing"),
        ("NULL::TEXT", "always missing"),
        ("'nan'::DOUBLE", "always missing"),
        ("i", "identifier-like: a running number"),
        ("md5(i::TEXT)", "identifier-like: over half as many values as non-missing cases"),
        ("md5(i::TEXT)::UUID", "identifier-like: a key with too many values"),
        ("'user' || i % 50 || '@example.com'", "e-mail addresses or free text"),
        ("repeat('word ', 30) || i % 50", "e-mail addresses or free text"),
        ("[i]", "nested or unsupported type BIGINT[]"),
        ("{'a': i}", "nested or unsupported type STRUCT(a BIGINT)"),
        ("'ab'::BLOB", "nested or unsupported type BLOB"),
    ],
)
def test_inferred_predictor_kinds(conn, expression, expected):
    assert kind_of(conn, expression) == expected


@pytest.mark.parametrize("name", ["customer_id", "CustomerID", "orderId", "id", "account key"])
def test_a_repeated_key_is_known_by_its_name(conn, name):
    assert kind_of(conn, "i % 300 * 17", name=name).startswith("identifier-like")


@pytest.mark.parametrize("name", ["paid", "VALID", "turkey", "idle"])
def test_other_names_are_not_keys(conn, name):
    assert kind_of(conn, "i % 300 * 17", name=name) == "continuous"


@pytest.mark.parametrize("options", [{"predictors": ["x"]}, {"kinds": {"x": "continuous"}}, {"bins": {"x": [500]}}])
def test_a_counter_is_used_when_asked_for(conn, options):
    assert kind_of(conn, "i", **options) == "continuous"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [("i % 2", "nominal"), ("i % 2 * 2.5", "nominal"), ("i % 3", "continuous"), ("'v' || i % 3", "nominal")],
)
def test_inferred_target_kinds_are_printed(conn, expression, expected):
    tree = grow(conn, f"SELECT i % 4 AS x, 1 AS one, {expression} AS y FROM range(300) t(i)", "y")
    assert tree.model.target.kind == expected
    assert all(text in str(tree) for text in (f"y ({expected}", "Ordinal: x", "Left out: one (constant)"))


def test_forty_thousand_postcodes_are_pooled_in_the_database(conn):
    conn.execute(
        "CREATE TABLE t AS SELECT 'P' || if(i < 120000, i % 40000, i % 300) AS postcode, i % 4 = 0 AS y "
        "FROM range(150000) t(i)"
    )
    tree = grow(conn, "t", "y")
    [postcode] = tree.model.predictors
    assert (len(postcode.values), postcode.pooled) == (256, True)
    assert max(int(value[1:]) for value in postcode.values) < 300
    assert max(query.rows for query in tree.queries) < 2000
    assert scored_sizes(conn, tree, "t") == leaf_sizes(tree)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("SELECT 1 AS x, 1 AS y WHERE false", "The source is empty"),
        ("SELECT i AS x, NULL::INT AS y FROM range(9) t(i)", "'y' is missing in all 9 rows"),
        ("SELECT 1 AS x, 'c' || i AS y FROM range(5000) t(i)", "'y' has 5,000 classes"),
        ("SELECT 1 AS x, [1] AS y", "'y' is of type INTEGER"),
    ],
)
def test_unusable_sources_say_why(conn, rows, message):
    with pytest.raises(InputError, match=message):
        grow(conn, rows, "y")


ROOT_ONLY = [
    ("SELECT 'a' AS x, 1 AS y", "pure"),
    ("SELECT i % 3 AS x, 'same' AS y FROM range(300) t(i)", "pure"),
    ("SELECT i % 3 AS x, i % 2 AS y FROM range(300) t(i)", "not significant"),
    ("SELECT i % 3 AS x, i % 3 AS y FROM range(99) t(i)", "min_parent"),
    ("SELECT i < 5 AS x, i % 2 AS y FROM range(300) t(i)", "min_child"),
    ("SELECT 'a' AS x, i % 2 AS y FROM range(300) t(i)", "constant predictors"),
    ("SELECT sqrt(i) AS y FROM range(300) t(i)", "constant predictors"),
]


@pytest.mark.parametrize(("rows", "reason"), ROOT_ONLY)
def test_a_root_only_tree_gives_its_true_reason_and_works(conn, rows, reason):
    tree = Tree.from_json(grow(conn, rows, "y").to_json())
    assert tree.nodes().stop_reason.tolist() == [reason]
    assert f"no split: {reason}" in str(tree)
    assert [len(table()) for table in (tree.rules, tree.gains, tree.risk)] == [1, 1, 1]
    assert tree.importance().splits.sum() == 0
    assert scored_sizes(conn, tree, rows) == leaf_sizes(tree)


def test_new_and_missing_values_get_a_node_at_scoring(conn):
    nominal = grow(conn, from_counts({"a": (90, 10), "b": (20, 180)}), "y")
    assert nominal.predict(pd.DataFrame({"x": ["a", "new", None]})).chaid_node.tolist() == [1, 2, 2]
    ordinal = grow(conn, from_counts({10: (90, 10), 20: (20, 180), 30: (90, 10)}), "y")
    assert ordinal.predict(pd.DataFrame({"x": [5, 15, 99, np.nan]})).chaid_node.tolist() == [1, 2, 3, 2]


@pytest.mark.parametrize(
    ("expression", "given", "expected"),
    [
        ("i", [9.5], 9.5),
        ("i", [-np.inf, 9, np.inf], 9),
        ("((i + 2) / 10)::FLOAT", [1.1], float(np.float32(1.1))),
        ("i::DECIMAL(9, 2)", [9.5], Decimal("9.5")),
        ("DATE '2020-01-01' + i::INT", ["2020-01-10"], date(2020, 1, 10)),
        ("TIMESTAMP '2020-01-01' + to_days(i::INT)", [date(2020, 1, 10)], datetime(2020, 1, 10)),
        ("TIMESTAMP '2020-01-01' + to_days(i::INT)", np.array(["2020-01-10"], "M8[ns]"), datetime(2020, 1, 10)),
    ],
)
def test_given_breaks_take_the_columns_type(conn, expression, given, expected):
    tree = grow(conn, f"SELECT {expression} AS x, i < 10 AS y FROM range(20) t(i), range(10)", "y", bins={"x": given})
    assert (tree.model.root.split.breaks, leaf_sizes(tree)) == ((expected,), {1: 100, 2: 100})
    assert Tree.from_json(tree.to_json()).model == tree.model
