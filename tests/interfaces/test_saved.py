"""Saved trees: they come back whole, a failed save loses nothing, and a file is only ever data."""

import errno
import json
import os
import pickle
import random
import re
from pathlib import Path

import duckdb
import pytest

from chaid_sql import InputError, Tree, grow, load
from chaid_sql.export.migrations import VERSION
from chaid_sql.targets.registry import target_of
from tests.growing.random_cases import SEEDS
from tests.support import assert_same_tree, awkward, from_counts

pytestmark = pytest.mark.filterwarnings("error")

# Files in format version 1, grown on the rows below. Never write them again: users have files like them.
VERSION_1 = Path(__file__).with_name("version_1")
CLASSES, MEANS = VERSION_1 / "classes.json", VERSION_1 / "means.json"
VERSION_1_ROWS = """
SELECT *, if(i % 101 = 0, NULL, spend + i * 37 % 97 > 105) AS churned FROM (
    SELECT i, i % 19 < 4 AS held, 1 + i % 2 AS w, 'one' AS constant,
        ['north', 'north', 'O''Hare', 'O''Hare', 'süd', 'süd', 'east', 'west', NULL][i % 9 + 1] AS region,
        ['basic', 'plus', 'pro'][i // 9 % 3 + 1] AS plan,
        DATE '2024-01-01' + (i * 7 % 365)::INT AS joined,
        if(i % 13 = 0, NULL, 18 + i * 11 % 61 / 2) AS age,
        40 * (joined > DATE '2024-09-01')::INT + 25 * coalesce(region IN ('north', 'east'), true)::INT
            + 20 * (plan = 'pro')::INT + 20 * coalesce(age > 33, true)::INT + i % 5 AS spend
    FROM range(5000) t(i)
)"""

# Weights, fractional frequencies, a column that is mostly zero, and labels that two rows hold.
WEIGHTED_ROWS = f"""
SELECT region, plan, age, churned, spend, 0.2 + i * i % 23 / 4 AS weight, 0.3 + i % 7 / 3 AS frequency,
    if(i % 11 = 0, spend + i % 40, 0) AS overdue, if(i < 40, 'rare' || i // 2, ['web', 'shop'][i % 2 + 1]) AS channel
FROM ({VERSION_1_ROWS})"""

# Files in format version 2, grown on the rows below, or for text_file.json on GERMAN_FILE. The same rule holds.
VERSION_2 = Path(__file__).with_name("version_2")
VERSION_2_ROWS = f"""
SELECT region, plan, joined, age, spend, w, i // 3 AS customer, i // 3 % 4 AS stratum,
    ['old', 'new'][i // 7 % 2 + 1] AS arm,
    [1, 2, 3, 9][i // 2 % 4 + 1] AS rating, (spend + i * 37 % 97) // 60 + (rating = 9)::INT AS grade,
    (i * 37 % 97 < 20 + 40 * (arm = 'new' AND coalesce(age > 33, true))::INT)::INT AS bought
FROM ({VERSION_1_ROWS})"""
AMOUNTS = ["980,00 €", "1.200,50 €", "2.200,50 €", "k.A."]
GERMAN_FILE = "Kunden 2024\nUmsatz;Tag;weg\n" + "".join(
    f"{AMOUNTS[i % 4]};{1 + i % 28}. März 2024;{int(i % 4 + i % 28 // 14 + i % 3 > 2)}\n" for i in range(900)
)


def assert_holds(whole, part):
    """Check that a document has all that another has. It may have more fields."""
    if isinstance(part, dict):
        for key, value in part.items():
            assert_holds(whole[key], value)
    elif isinstance(part, list):
        for mine, theirs in zip(whole, part, strict=True):
            assert_holds(mine, theirs)
    else:
        assert whole == part


@pytest.fixture(scope="module")
def tree():
    return load(CLASSES)


@pytest.mark.parametrize(("path", "where"), [(CLASSES, "churned IS NOT NULL"), (MEANS, "true")])
def test_a_version_1_file_opens_whole(conn, path, where):
    tree = load(path)
    assert_holds(json.loads(tree.to_json()), json.loads(path.read_bytes()) | {"version": VERSION})
    size, response = ("count(*)", "churned::INT") if path == CLASSES else ("sum(w)", "spend")
    scored = conn.sql(
        f"SELECT chaid_node, {size}, sum(w * {response}) / sum(w) FROM ({tree.to_sql(VERSION_1_ROWS)}) "
        f"WHERE NOT held AND {where} GROUP BY 1 ORDER BY 1"
    ).fetchall()
    response_of = target_of(tree.model).response
    assert scored == [(leaf.id, leaf.n, pytest.approx(response_of(leaf.totals))) for leaf in tree.model.leaves]
    assert tree.risk()["sample"].tolist() == ["training", "holdout", "cross-validation"]


@pytest.mark.parametrize("name", ["survey", "comparison", "ratio", "sampled", "preset", "text_file"])
def test_a_version_2_file_opens_whole(conn, tmp_path, name):
    path, source = VERSION_2 / f"{name}.json", VERSION_2_ROWS
    if name == "text_file":
        (source := tmp_path / "kunden.csv").write_text(GERMAN_FILE, encoding="cp1252")
    tree = load(path)
    assert_holds(json.loads(tree.to_json()), json.loads(path.read_bytes()) | {"version": VERSION})
    scored = conn.sql(f"SELECT chaid_node, count(*) FROM ({tree.to_sql(source)}) GROUP BY 1").fetchall()
    assert dict(scored) == {leaf.id: leaf.n + (leaf.test.n if leaf.test else 0) for leaf in tree.model.leaves}
    assert len(tree.rules()) == len(scored) > 1
    assert f"{len(scored)} segments" in str(tree)


@pytest.mark.parametrize("target", ["churned", "spend"])
def test_an_edit_of_a_version_1_file_gives_the_tree_that_its_release_gave(conn, target):
    stump, expected = load(VERSION_1 / f"weighted_{target}.json"), load(VERSION_1 / f"weighted_{target}_edited.json")
    edited = stump.grow_from(conn, 1, 2, source=WEIGHTED_ROWS)
    assert len(edited.model.nodes) > len(stump.model.nodes) + 2
    assert_same_tree(edited, expected)
    assert edited.risk()["risk"][0] == pytest.approx(expected.risk()["risk"][0])
    assert edited.model.predictors == stump.model.predictors
    assert Tree.from_json(edited.to_json()).model.settings == stump.model.settings
    assert_same_tree(stump.refresh(conn, WEIGHTED_ROWS).prune(0), stump.prune(0))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"has_missing"', '"has_mising"', r"extra fields found \(has_mising\) @ tree.target"),
        ('"depth": 1,', '"depth": 1.5,', r"expected int @ tree.nodes\[1\].depth"),
        ('"pooled": true', '"pooled": "no"', r"expected bool @ tree.predictors\[0\].pooled"),
    ],
)
def test_a_wrong_field_is_named(old, new, message):
    with pytest.raises(InputError, match=message):
        Tree.from_json(CLASSES.read_text(encoding="utf-8").replace(old, new))


def test_a_version_1_file_keeps_its_names_costs_and_notes(tree):
    assert (tree.nodes().name[1], tree.model.costs) == ("Früh & 'loyal'", ((0, 1), (3, 0)))
    assert (tree.left_out, tree.dropped.missing_target) == ({"constant": "constant"}, 40)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (awkward(), {"alpha_merge": 0.5}),
        (from_counts({"a\0b": (90, 10), "\u2028": (10, 90)}), {"method": "c45"}),
        ("SELECT i % 3 AS x, x / 10 AS y FROM range(300) t(i)", {}),
        ("SELECT i % 3 AS x, (x + i % 2) * 1e59 AS y, 1e30 AS w FROM range(300) t(i)", {"weight": "w"}),
        ("SELECT i % 3 AS x, (x + i % 2) * 1e-70 AS y, 1e-30 AS w FROM range(300) t(i)", {"weight": "w"}),
        ("SELECT i % 3 AS x, x + i % 2 AS y FROM range(300) t(i)", {"kinds": {"y": [3, 2, 9, 1, 0], "x": [2, 0, 1]}}),
    ],
    ids=["awkward", "control characters", "infinite F", "huge", "tiny", "orders"],
)
def test_a_tree_comes_back_the_same(conn, tmp_path, rows, options):
    grown = grow(conn, rows, "y", **options)
    assert grown.model.root.split
    grown.save(tmp_path / "tree.json")
    for loaded in (load(tmp_path / "tree.json"), pickle.loads(pickle.dumps(grown))):
        assert (loaded.model, str(loaded), loaded.to_json()) == (grown.model, str(grown), grown.to_json())
    json.loads(grown.to_json(), parse_constant=pytest.fail)


def test_edited_and_refreshed_trees_come_back_the_same(conn, tree):
    edited = [
        tree.prune(1),
        tree.refresh(conn, VERSION_1_ROWS, where="plan = 'pro' AND age < 25"),
        tree.split(conn, 1, "age", breaks=[20.25, 41], source=VERSION_1_ROWS),
        tree.split(conn, 0, "region", groups=[["north", None], ["süd"]], source=VERSION_1_ROWS),
    ]
    assert [Tree.from_json(each.to_json()).model for each in edited] == [each.model for each in edited]


@pytest.mark.parametrize("step", ["write", "flush", "rename"])
def test_a_failing_disk_leaves_the_old_file(tree, tmp_path, monkeypatch, step):
    def full(*arguments, **options):
        if step == "write":
            arguments[0].write_bytes(b'{"format": "cha')
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "tree.json"
    path.write_text("old")
    monkeypatch.setattr(
        *{"write": (Path, "write_text"), "flush": (os, "fsync"), "rename": (Path, "replace")}[step], full
    )
    with pytest.raises(InputError, match=r"Cannot write .*tree\.json: No space left on device"):
        tree.save(path)
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


def test_saving_keeps_a_files_permissions_and_links(tree, tmp_path):
    path, link = tmp_path / "tree.json", tmp_path / "latest.json"
    path.touch(0o600)
    link.symlink_to(path)
    tree.save(link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777, load(path).model) == (True, 0o600, tree.model)


@pytest.mark.parametrize("name", ["", "nowhere/tree.json", "loop", "x" * 300, "tree." + "x" * 300], ids=len)
def test_a_bad_path_is_named(tree, tmp_path, name):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InputError, match="Cannot write"):
        tree.save(tmp_path / name)
    with pytest.raises(InputError, match="Cannot read"):
        load(tmp_path / name)


def test_a_truncated_file_is_refused():
    content = CLASSES.read_bytes().rstrip()
    for length in range(0, len(content), 41):
        with pytest.raises(InputError, match="damaged"):
            Tree.from_json(content[:length])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_opens(tree, tmp_path, encoding):
    (tmp_path / "tree.json").write_text(tree.to_json(), encoding, newline="\r\n")
    assert load(tmp_path / "tree.json").model == tree.model


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PAR1\x15\x04\xff", "not JSON"),
        (pickle.dumps({"format": "chaid_sql tree"}), "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[1, 2]", "not a saved chaid_sql tree"),
        (b'{"format": "other", "version": 1}', "not a saved chaid_sql tree"),
        (b'{"format": "chaid_sql tree", "version": 99, "forest": []}', "version 99, from a newer chaid_sql. Upgrade"),
        (b'{"format": "chaid_sql tree", "version": "1"}', "no valid format version"),
        (b'{"format": "chaid_sql tree", "version": 1}', "damaged: required field missing"),
    ],
    ids=lambda each: each if isinstance(each, str) else "file",
)
def test_foreign_and_newer_files_are_refused_by_name(tmp_path, content, message):
    (tmp_path / "some.json").write_bytes(content)
    with pytest.raises(InputError, match=rf"some\.json .*{message}"):
        load(tmp_path / "some.json")


PLANTED = "x'\"\\); SELECT PLANTED --\n/*"
REPLACEMENTS = [
    *[None, True, False, 0, 1, 2, -1, 7, 10**30, 10**400, 0.0, 0.5, -0.5, 1e-320, 1e200, -1e308, float("nan")],
    *[float("inf"), "inf", "-inf", "", "\0", "\ud800", "1", "1e999", "0001-01-01", "region", "age", "joined"],
    *["nominal", "ordinal", "continuous", "text", "float", "integer", "decimal", "boolean", "timestamptz", "c45"],
    *[[], [0], [[]], {}, PLANTED, PLANTED, PLANTED, [PLANTED], [[PLANTED], []], {PLANTED: PLANTED}],
]


def places(value, path=()):
    """List every value in a document as its container, its key, and the names of the fields that lead to it."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        fields = (*path, key if isinstance(key, str) else "*")
        yield value, key, fields
        yield from places(value[key], fields)


def mutated(text, seed):
    """Change one or two values. Each field is as likely as any other, however often it occurs."""
    chance, document = random.Random(seed), json.loads(text)
    for _ in range(chance.choice([1, 1, 2])):
        found = list(places(document))
        field = chance.choice(sorted({fields for _, _, fields in found}))
        alike = [(container, key) for container, key, fields in found if fields == field]
        (container, key), (other, other_key) = chance.choice(alike), chance.choice(alike)
        action = chance.random()
        if action < 0.1:
            del container[key]
        elif action < 0.25 and isinstance(container[key], str):
            return json.dumps(document).replace(json.dumps(container[key]), json.dumps(chance.choice([PLANTED, ""])))
        else:
            container[key] = json.loads(json.dumps(other[other_key] if action < 0.4 else chance.choice(REPLACEMENTS)))
    return json.dumps(document)


def assert_only_data(sql):
    assert len(duckdb.extract_statements(sql)) == 1
    assert "PLANTED" not in re.sub(r"""'[^']*'|"[^"]*\"""", "", sql)


def refused_or_usable(text):
    """Return whether a file opens. If it does, all that a user may do with it must work."""
    try:
        tree = Tree.from_json(text)
    except InputError as error:
        assert "\n" not in str(error)
        return False
    assert str(tree).encode()
    assert Tree.from_json(tree.to_json().encode()).model == tree.model
    for table in (tree.nodes, tree.gains, tree.risk, tree.candidates):
        table()
    assert len(tree.importance()) == len(tree.predictors())
    assert_only_data(tree.to_sql("t"))
    assert_only_data("SELECT " + ", ".join(tree.rules()["where"]))
    return True


@pytest.mark.parametrize("path", [CLASSES, MEANS], ids=lambda path: path.stem)
def test_a_mutated_file_is_refused_or_usable(path):
    opened = [refused_or_usable(mutated(path.read_bytes(), seed)) for seed in range(5 * SEEDS)]
    assert 0.1 < sum(opened) / len(opened) < 0.9


@pytest.mark.parametrize("text", ["region", "north", "Früh & 'loyal'"])
def test_text_from_a_file_reaches_sql_only_quoted(tree, text):
    sql = Tree.from_json(tree.to_json().replace(f'"{text}"', json.dumps(PLANTED))).to_sql("t")
    assert "PLANTED" in sql
    assert_only_data(sql)


def test_a_files_filter_is_never_run(conn, tree):
    loaded = Tree.from_json(tree.to_json().replace("i < 5000", "error('PLANTED')"))
    assert "PLANTED" in loaded.model.settings.where
    results = [
        loaded.grow_from(conn, 1, source=VERSION_1_ROWS),
        loaded.refresh(conn, VERSION_1_ROWS),
        loaded.evaluate(conn, VERSION_1_ROWS),
    ]
    assert not [query for result in results for query in result.queries if "PLANTED" in query.sql]


def test_a_credential_in_the_filter_is_not_saved():
    rows = "SELECT i % 2 AS x, i % 4 = 1 AS y FROM range(400) AS t(i)"
    where = "length('postgresql://me:hunter2@db/x password=hunter2') > 0"
    tree = grow(None, rows, "y", where=where)
    assert "hunter2" not in tree.to_json() + tree.refresh(None, rows, where=where).to_json()
    assert not any("hunter2" in query.sql for query in tree.queries)
