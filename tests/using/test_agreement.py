"""SQL, rules, predict, evaluate, a reloaded tree and PMML send every row to the same leaf."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import chaid_sql
from tests.support import AWKWARD_NAMES, AWKWARD_VALUES, awkward, customers, predictors_and
from tests.using.agreement import assert_all_agree, assert_leaves_are_full

# For each type: a value made from a number i of 0 to 29, and values that training never sees.
TYPES = {
    "boolean": ("i % 2 = 0", []),
    "tinyint": ("(i - 15)::TINYINT", ["-128", "127"]),
    "sparse integer": ("i % 5 * 10", ["-1", "15", "99"]),
    "bigint": ("i * 10000000000", ["9223372036854775807"]),
    "double": ("(i - 15) / 10", ["'nan'", "'inf'", "'-inf'", "'-0.0'", "1e-320"]),
    "odd double": ("['nan', '-inf', '-0.0', '0.0', '0.1', 'inf'][i % 6 + 1]::DOUBLE", ["-1", "0.05", "1e308"]),
    "float": ("(i / 10)::FLOAT", ["'nan'", "'inf'", "0.75"]),
    "decimal": ("(i / 100 - 0.1)::DECIMAL(18, 4)", ["0.0001", "-99"]),
    "date": ("DATE '2020-02-15' + i::INT", ["'1900-01-01'", "'2200-01-01'"]),
    "timestamp": ("TIMESTAMP '2020-01-01' + to_microseconds(i * 500001)", ["'1970-01-01'"]),
    "timestamp_ns": ("(TIMESTAMP '2020-01-01' + to_hours(i))::TIMESTAMP_NS", ["'1970-01-01'"]),
    "timestamptz": ("TIMESTAMPTZ '2020-03-29 00:00:00+01' + to_hours(i)", ["'1970-01-01'"]),
    "time": ("TIME '00:00' + to_minutes(i * 45)", ["'23:59:59'"]),
    "uuid": ("md5((i % 5)::VARCHAR)::UUID", ["md5('new')"]),
    "enum": ("['lo', 'mid', 'hi'][i % 3 + 1]::ENUM('none', 'lo', 'mid', 'more', 'hi')", ["'none'", "'more'"]),
    "text by case": ("['a', 'A', 'a ', 'á', 'b'][i % 5 + 1]", ["'B'", "''"]),
}


def table_of(conn, value):
    """Make t(x, y), where the rate of y differs from each value of x to the next."""
    conn.sql(f"""
        CREATE TABLE t AS SELECT x, (j % 20 < 1 + dense_rank() OVER (ORDER BY x) * 7 % 18)::INT AS y
        FROM (SELECT {value} AS x, j FROM range(30) a(i), range(20) b(j))
    """)


def check(conn, run_pmml, strangers, **options):
    tree = chaid_sql.grow(conn, "t", target="y", min_parent=2, min_child=1, alpha_split=1, **options)
    assert len(tree.model.leaves) > 1
    trained = len(conn.table("t"))
    for value in [*strangers, "NULL"]:
        conn.sql(f"INSERT INTO t VALUES ({value}, 0)")
    assert_leaves_are_full(tree, assert_all_agree(conn, tree, "t", run_pmml)[:trained])
    return tree


@pytest.mark.parametrize("kind", [None, "nominal"])
@pytest.mark.parametrize("name", TYPES)
def test_column_types(conn, run_pmml, name, kind):
    conn.sql("SET TimeZone = 'Europe/Berlin'")
    table_of(conn, TYPES[name][0])
    check(conn, run_pmml, TYPES[name][1], kinds=kind and {"x": kind}, predictors=["x"], max_depth=2)


@pytest.mark.parametrize("kind", ["nominal", "ordinal"])
def test_integers_that_a_double_cannot_tell_apart(conn, run_pmml, kind):
    table_of(conn, "9007199254740992 + i % 5")
    tree = check(conn, run_pmml if kind == "nominal" else None, ["1"], kinds={"x": kind})
    if kind == "ordinal":
        with pytest.raises(chaid_sql.InputError, match="PMML has no number exact enough"):
            tree.to_pmml()


@pytest.mark.parametrize("options", [{}, {"max_categories": 6}, {"kinds": {"x": [*AWKWARD_VALUES, "later"]}}])
def test_awkward_values(conn, run_pmml, options):
    conn.from_df(awkward().iloc[::8]).create("t")
    check(conn, run_pmml, ["'new'", "'later'", "'<other>'", "'macy''s'"], alpha_merge=0.5, **options)


def test_values_that_xml_would_alter(conn, run_pmml):
    conn.from_df(awkward(values=["a\rb", "a\nb", "a\tb", "a b", "a  b", " a", "ends\\", "&amp;"]).iloc[::8]).create("t")
    check(conn, run_pmml, ["'a'"], alpha_merge=0.5)


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_awkward_names(conn, run_pmml, name):
    target = AWKWARD_NAMES[AWKWARD_NAMES.index(name) - 1]
    conn.from_df(awkward(name, ["a", "b"]).iloc[::8].rename(columns={"y": target})).create("t")
    tree = chaid_sql.grow(conn, "t", target=target)
    assert len(tree.model.leaves) == 3
    assert_leaves_are_full(tree, assert_all_agree(conn, tree, "t", run_pmml))


def test_awkward_classes_and_segment_names(conn, run_pmml):
    conn.from_df(pd.DataFrame({"x": list("abcdefghijklmnopq") * 20, "y": AWKWARD_VALUES * 20})).create("t")
    tree = chaid_sql.grow(conn, "t", target="y", min_child=1)
    for leaf, name in zip(tree.model.leaves, [*AWKWARD_VALUES[:-1], "a\rb"], strict=True):
        tree = tree.rename(leaf.id, name)
    assert_all_agree(conn, tree, "t", run_pmml)
    assert tree.predict(conn.table("t").df())["chaid_prediction"].tolist() == AWKWARD_VALUES * 20


@pytest.mark.parametrize(
    "options",
    [
        {"target": "churned", "costs": {1: 4}},
        {"target": "churned", "max_depth": 0},
        {"target": "spend"},
        {"target": "spend", "max_depth": 0},
        {"target": "grade", "kinds": {"grade": "ordinal"}},
        {"target": "spend", "per": "noise", "by": "plan"},
        {"target": "churned", "compare": "arm", "alpha_split": 1},
    ],
    ids=str,
)
def test_kinds_of_target(conn, run_pmml, options):
    conn.from_df(predictors_and(customers(1000), options["target"]).assign(arm=np.arange(1000) % 2)).create("t")
    tree = chaid_sql.grow(conn, "t", **options)
    assert_leaves_are_full(tree, assert_all_agree(conn, tree, "t", run_pmml))


@pytest.mark.parametrize("name", ["boolean", "bigint", "odd double", "float", "decimal", "date", "timestamptz", "enum"])
def test_types_of_class(conn, run_pmml, name):
    rows = "SELECT i, i::VARCHAR AS x FROM range(3, 5) a(i), range(100)"
    conn.sql(f"CREATE TABLE t AS SELECT x, {TYPES[name][0]} AS y FROM ({rows})")
    tree = chaid_sql.grow(conn, "t", target="y")
    assert_all_agree(conn, tree, "t")
    classes = conn.table("t").to_arrow_table()["y"].to_pylist()
    assert tree.predict(conn.table("t"))["chaid_prediction"].tolist() == classes
    theirs = run_pmml(tree.to_pmml(), pd.DataFrame({"x": ["3", "4"]}))
    read = tree.model.target.value_type.convert
    assert list(map(read, theirs["chaid_prediction"])) == [classes[0], classes[-1]]


def random_rows(random, rows, spread):
    """A larger ``spread`` brings categories and numbers that a smaller one lacks."""

    def holed(values):
        return pa.array(values, mask=random.random(rows) < random.choice([0, 0.15]))

    codes = random.integers(0, 6 + spread, (4, rows))
    numbers = random.choice([*np.linspace(-2, 2, 20 + spread), np.nan, np.inf, -np.inf], rows)
    effects = random.normal(0, 2, (4, 6 + spread))
    score = sum(effects[at][codes[at]] for at in range(4)) + 2 * (numbers > 0)
    columns = {
        "plain": holed(np.array(AWKWARD_VALUES)[codes[0]]),
        "pooled": holed([f"p{code}" for code in codes[1] * 3 + codes[0] % 3]),
        "scale": holed(np.array(list("zyxwvutsr"))[codes[2]]),
        "count": holed(codes[3] * 2 - spread),
        "number": holed(numbers),
    }
    return pa.table(columns | {"y": (score > np.median(score)).astype(int)})


@pytest.mark.parametrize("seed", range(5))
def test_random_trees(conn, run_pmml, seed):
    random = np.random.default_rng(seed)
    conn.from_arrow(random_rows(random, 400, 0)).create("t")
    options = {
        "method": ["chaid", "exhaustive", "cart", "id3", "c45"][seed % 5],
        "kinds": {"scale": list("zyxwvuts"), "pooled": "nominal"},
        "max_categories": 9,
        "max_depth": 4,
        "alpha_split": 1,
    }
    tree = chaid_sql.grow(conn, "t", target="y", min_parent=20, min_child=5, **options)
    assert len(tree.model.leaves) > 5
    conn.from_arrow(random_rows(random, 400, 3)).insert_into("t")
    assert_leaves_are_full(tree, assert_all_agree(conn, tree, "t", run_pmml)[:400])


@pytest.mark.parametrize("options", [{"target": "churned", "weight": "noise"}, {"target": "spend"}], ids=str)
def test_exports_do_not_depend_on_row_order_or_threads(conn, options):
    frame = predictors_and(customers(150_000), options["target"])
    exports = set()
    for threads in (1, 4):
        conn.sql(f"SET threads = {threads}")
        conn.from_df(frame.sample(frac=1, random_state=threads)).create(f"t{threads}")
        tree = chaid_sql.grow(conn, f"t{threads}", **options)
        exports.add((tree.to_sql("t"), tree.to_pmml(), tuple(tree.rules()["where"])))
    assert len(exports) == 1


def test_a_segment_of_zeros_predicts_zero_in_any_row_order(conn):
    rows = """
        SELECT i // 1000 AS region, hash(i, 1) % 6 AS k, if(region = 0, 0, hash(i, 14) % (2 + k))::INT AS claims
        FROM range(5000) AS r(i) ORDER BY hash(i, {})
    """
    trees = [chaid_sql.grow(conn, rows.format(seed), "claims", temp_tables=seed > 0) for seed in range(3)]
    assert len({tree.to_sql("t") for tree in trees}) == 1
    assert trees[0].predict([{"region": 0, "k": 1}])["chaid_prediction"].tolist() == [0]


def test_pmml_refuses_what_xml_cannot_hold():
    tree = chaid_sql.grow(None, awkward(values=["bell\a", "b"]), target="y")
    with pytest.raises(chaid_sql.InputError, match=r"PMML cannot hold 'bell\\x07'"):
        tree.to_pmml()
