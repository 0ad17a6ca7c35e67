"""The explorer's edits are the library's own, and its Python repeats them."""

import json
import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import duckdb
import pytest

import chaid_sql
from chaid_sql import cli
from chaid_sql.explorer import script
from chaid_sql.explorer.exports import EXPORTS
from tests.explorer.running import command, running, tree_made_by
from tests.report.trees import tree_named
from tests.support import ROOT, assert_same_tree

TITANIC = [ROOT / "examples/titanic.csv", "--target", "survived", "--frequency", "people"]


@pytest.fixture(scope="module")
def tree(frame):
    return chaid_sql.grow(None, frame, "churned", max_depth=1, holdout=0.25)


def current(explorer):
    return chaid_sql.Tree.from_json(explorer.send("export/json").text)


def position(tree, column):
    return list(tree.model.variables).index(column)


def random_edit(generator, model):
    node = generator.choice(model.nodes)
    if node.split is None or generator.random() < 0.3:
        return generator.choice(
            [
                {"action": "split", "predictor": generator.randrange(len(model.predictors))},
                {"action": "split", "predictor": generator.randrange(len(model.predictors))},
                {"action": "grow", "levels": 1},
                {"action": "rename", "name": generator.choice(['O\'Brien "x"\\', "größe\n🎉", ""])},
                {"action": "prune"},
            ]
        ) | {"node": node.id}
    variable = model.variables[node.split.column]
    if variable.kind != "continuous":
        codes = generator.sample(range(variable.size), 1)
        return {"action": "move", "node": node.id, "categories": codes, "to": generator.randint(0, node.split.size)}
    if generator.random() < 0.3:
        return {"action": "missing", "node": node.id, "to": generator.randint(0, node.split.size)}
    return {"action": "breaks", "node": node.id, "breaks": [str(each) for each in generator.sample(variable.values, 2)]}


@pytest.mark.parametrize("seed", range(2))
def test_after_random_edits_the_python_makes_the_same_tree(data_file, tmp_path, seed):
    generator, saved = random.Random(seed), tmp_path / "tree.json"
    with command(data_file, "--target", "churned", "--max-depth", 1, "--holdout", 0.25, "--save", saved) as explorer:
        for _ in range(20):
            version = explorer.state["version"]
            way = generator.choice(["undo", "redo", *["edit"] * 8])
            answer = explorer.send(f"{way}/{version}", random_edit(generator, current(explorer).model))
            assert answer.status == 200 or (answer.status, explorer.state["version"]) == (400, version), answer.text
        python = explorer.state["python"]
    assert python.count("tree = tree.") >= 5
    assert tree_made_by(python).to_json() == saved.read_text(encoding="utf-8")


def test_missing_and_rare_values_can_be_moved_and_dates_typed(tree):
    with running(tree.explore) as explorer:
        explorer.edit("split", node=0, predictor=position(tree, "channel"))
        explorer.edit("move", node=0, categories=[2], to=2)
        explorer.edit("split", node=1, predictor=position(tree, "joined"))
        explorer.edit("breaks", node=1, breaks=["2024-06-30", "2024-03-01"])
        explorer.edit("split", node=2, predictor=position(tree, "age"))
        explorer.edit("missing", node=2, to=0)
        explorer.edit("breaks", node=2, breaks=["50.5", "30", "40"])
        python, edited = explorer.state["python"], explorer.finish()
    assert python.splitlines()[1:3] == [
        """tree = tree.split(None, 0, 'channel', groups=[["Macy's", 'web'], [...]])""",
        "tree = tree.split(None, 1, 'joined', breaks=['2024-03-01', '2024-06-30'])",
    ]
    split = edited.model.nodes[2].split
    assert (split.breaks, split.size) == ((30, 40, 50.5), 4)
    assert tree_made_by(python, tree=tree).to_json() == edited.to_json()


def test_a_break_that_is_shown_rounded_keeps_its_digits(tree):
    exact = tree.model.variables["noise"].values[4]
    with running(tree.split(None, 0, "noise", breaks=[exact]).explore) as explorer:
        assert f'value="{exact:.5g}"' in explorer.send("predictors/0/0").text
        explorer.edit("breaks", node=0, breaks=[f"{exact:.5g}", "0.9"])
        assert explorer.finish().model.root.split.breaks == (exact, 0.9)


def test_a_refused_edit_says_why_and_changes_nothing(tree):
    with running(tree.split(None, 0, "age", breaks=[20]).explore) as explorer:
        assert "'forty' is not a valid" in explorer.try_edit("breaks", node=0, breaks=["forty"]).text
        assert "would have no case" in explorer.try_edit("breaks", node=0, breaks=["500"]).text
        assert "did not grow" in explorer.try_edit("grow", node=1, levels=1).text
        assert "not split" in explorer.try_edit("prune", node=1).text
        assert explorer.state["version"] == 0


def test_an_edit_meant_for_an_earlier_tree_is_refused(tree):
    with running(tree.explore) as explorer:
        explorer.edit("split", node=0, predictor=position(tree, "plan"))
        assert explorer.send("edit/0", {"action": "rename", "node": 1, "name": "x"}).status == 409


def test_a_saved_tree_is_edited_with_its_source_or_only_pruned_and_renamed_without(tmp_path, capsys):
    first, second = tmp_path / "first.json", tmp_path / "second.json"
    assert cli.run(["grow", *map(str, TITANIC), "--save", str(first)]) == 0
    before = first.read_bytes()
    with command(first, TITANIC[0], "--save", second) as explorer:
        explorer.edit("rename", node=1, name="Women")
        explorer.edit("split", node=0, predictor=0)
        explorer.edit("grow", node=1, levels=2)
        assert json.loads(explorer.send("save", {}).content)["status"] == "Saved to second.json"
        python = explorer.state["python"]
        assert tree_made_by(python).to_json() == second.read_text(encoding="utf-8")
    assert python in capsys.readouterr().out
    with command(first) as explorer:
        assert "needs the data" in explorer.try_edit("grow", node=1, levels=1).text
        assert "<b>sex</b>" in explorer.send("predictors/0/0").text
        explorer.edit("prune", node=0)
    assert first.read_bytes() == before


def test_bad_arguments_fail_before_any_page_opens(tmp_path, data_file, capsys):
    saved = str(tmp_path / "tree.json")
    tree_named("titanic").save(saved)
    (tmp_path / "few.csv").write_text("".join(TITANIC[0].read_text().splitlines(keepends=True)[:-1]))
    for arguments, message in [
        ([data_file], "--target"),
        ([saved, "--max-depth", 2], "Leave out --max-depth"),
        ([saved, tmp_path / "few.csv"], "but this source gives it"),
        ([saved, "--save", data_file], "is not a saved tree"),
        ([saved, "--port", 70000], "port"),
    ]:
        assert cli.run(["explore", "--no-browser", *map(str, arguments)]) == 2
        assert message in capsys.readouterr().err


@pytest.mark.parametrize("name", ["compared", "ratio", "markets", "labelled", "continuous", "twenty_classes"])
def test_every_kind_of_tree_can_be_shown_and_edited(name):
    tree = tree_named(name)
    with running(tree.explore) as explorer:
        explorer.edit("split", node=0, predictor=0)
        for path in ("", "node/1/0", "node/1/1", "predictors/1/0", "predictors/1/1"):
            answer = explorer.send(path)
            assert answer.status == 200, path
            assert "nan" not in answer.text.lower().replace('"', " ").split()
        python = explorer.state["python"]
        assert_same_tree(explorer.finish(), tree_made_by(python, tree=tree))


def test_every_export_is_of_the_edited_tree(tree):
    with running(tree.explore) as explorer:
        explorer.edit("rename", node=1, name="Renamed")
        files = {ending: explorer.send(f"export/{ending}") for ending in EXPORTS}
    assert {each.status for each in files.values()} == {200}
    assert [ending for ending, each in files.items() if b"Renamed" not in each.content] == ["pptx", "xlsx"]
    assert files["pptx"].content.startswith(b"PK") and files["xlsx"].content.startswith(b"PK")


def test_sqlite_stays_in_its_own_thread(frame):
    def start():
        with closing(sqlite3.connect(":memory:")) as conn:
            frame.drop(columns="joined").to_sql("customers", conn, index=False)
            edited = chaid_sql.grow(conn, "customers", "churned", max_depth=1).explore(conn)
            return edited, conn.execute("SELECT name FROM sqlite_temp_master").fetchall()

    with running(start) as explorer:
        explorer.edit("split", node=1, predictor=0)
        edited, left_behind = explorer.finish()
    assert edited.model.nodes[1].split.column == "region"
    assert left_behind == []


def test_a_long_query_shows_its_step_and_can_be_cancelled(frame):
    is_slow, conn = Event(), duckdb.connect()

    def slowed(value):
        time.sleep(0.01 if is_slow.is_set() else 0)
        return value

    conn.create_function("slowed", slowed, ["BIGINT"], "BIGINT", side_effects=True)
    conn.register("frame", frame.head(500))
    conn.execute("CREATE VIEW slow AS SELECT region, plan, slowed(churned) AS churned FROM frame")
    tree = chaid_sql.grow(conn, "slow", "churned", max_depth=1, temp_tables=False)
    with running(lambda: tree.explore(conn)) as explorer, ThreadPoolExecutor(1) as pool:
        is_slow.set()
        answer = pool.submit(explorer.try_edit, "split", node=1, predictor=1)
        while "Tabulating" not in explorer.send("activity").text:
            assert not answer.done()
        explorer.send("cancel", {})
        is_slow.clear()
        assert answer.result().text.startswith("Cancelled")
        assert explorer.state["version"] == 0
        explorer.edit("split", node=1, predictor=1)


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("https://host.test/a.parquet?X-Amz-Signature=hunter2", {}),
        ("SELECT * FROM postgres_scan('host=db password=hunter2', 'public', 't')", {}),
        ("s3://bucket/a.parquet", {"reader": {"storage": {"secret": "hunter2"}}}),
        ("t", {"where": "id IN (SELECT id FROM 'https://me:hunter2@host.test/ids.csv')"}),
    ],
)
def test_the_python_has_no_credential(source, options):
    python = script.after_growing("postgresql://me:hunter2@db/shop", source, {"target": "y", **options}).text([])
    assert "hunter2" not in python
    assert python.count("# Set ") == 2
    compile(python, "copied", "exec")
