"""What to_dbt writes and refuses, and a tree as a table. None of this needs dbt."""

import csv
import io

import duckdb
import jinja2
import numpy as np
import pandas as pd
import polars as pl
import pytest

import chaid_sql
from chaid_sql import InputError
from chaid_sql.dbt.jinja import jinja_text
from chaid_sql.dbt.writing import with_hints
from tests.dbt.projects import EXAMPLE, contents, copy_of_example, example_tree
from tests.support import awkward, customers, from_counts, run_command


@pytest.fixture
def project(tmp_path):
    return copy_of_example(tmp_path)


@pytest.fixture(scope="module")
def tree():
    return example_tree()


def test_the_examples_files_are_what_its_tree_gives_in_any_process(project):
    """After a change to the generated SQL, run `dbt run`, then `grow` and `dbt` with chaid.toml, in the example."""
    before = contents(project)
    for path in project.glob("*/chaid/*"):
        path.unlink()
    done = run_command("dbt", "--config", "chaid.toml", cwd=project, env={"PYTHONHASHSEED": "7"})
    assert (done.returncode, done.stdout.count("Wrote")) == (0, 7)
    assert contents(project) == before


def test_a_new_tree_replaces_the_files_and_removes_a_test_it_has_no_use_for(project, tree):
    before = contents(project)
    written = tree.prune(0).to_dbt(project, "customer_segments", ref="customers")
    after = contents(project)
    assert before.keys() - after.keys() == {"tests/chaid/customer_segments_unseen_values.sql"}
    assert {project / name for name in after if after[name] != before[name]} == set(written)


@pytest.mark.parametrize("path", sorted(EXAMPLE.glob("*/chaid/*.*[lv]")), ids=lambda path: path.name)
def test_an_edited_file_stops_every_write(project, tree, path):
    with (project / path.relative_to(EXAMPLE)).open("a") as file:
        file.write("my own line\n")
    before = contents(project)
    with pytest.raises(InputError, match=f"{path.name} was not written by chaid-sql, or was changed"):
        tree.prune(0).to_dbt(project, "customer_segments", ref="customers")
    assert contents(project) == before


@pytest.mark.parametrize(
    "path",
    [
        "seeds/chaid/new_rules.csv",
        "models/chaid/new.sql",
        "models/new.py",
        "seeds/new.csv",
        "models/chaid/new.checksums",
    ],
)
def test_a_file_or_model_of_the_users_is_kept(project, tree, path):
    (project / path).write_text("mine")
    before = contents(project)
    with pytest.raises(InputError, match="another name"):
        tree.to_dbt(project, "new", ref="customers")
    assert contents(project) == before


def test_line_ends_changed_by_git_are_no_edit(project, tree):
    for path in project.glob("*/chaid/*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert len(tree.prune(1).to_dbt(project, "customer_segments", ref="customers")) == 7


def test_a_folder_that_cannot_be_made_leaves_nothing_written(project, tree):
    with (project / "dbt_project.yml").open("a") as settings:
        settings.write("test-paths: [tree.json]\n")
    before = contents(project)
    with pytest.raises(InputError, match="Cannot write"):
        tree.to_dbt(project, "new", ref="customers")
    assert contents(project) == before


def test_the_projects_own_folders_are_used(tmp_path, tree):
    (tmp_path / "dbt_project.yml").write_text("model-paths: [transform, more]\nseed-paths: [data]\n")
    written = tree.to_dbt(tmp_path, "new", source="app.users", dialect="bigquery")
    assert {path.parent.parent.name for path in written} == {"transform", "data", "macros", "tests"}
    assert "`channel`" in written[0].read_text()
    assert "{{ source('app', 'users') }}" in written[0].read_text()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("../up", {"ref": "customers"}, "letters, digits"),
        ("x" * 60, {"ref": "customers"}, "up to 45"),
        ("customers", {"ref": "customers"}, "cannot score itself"),
        ("new", {"ref": "customer_segments"}, "another tree's columns"),
        ("new", {}, "one of ref"),
        ("new", {"ref": "a", "source": "b.c"}, "one of ref"),
        ("new", {"source": "orders"}, "source_name.table"),
        ("new", {"ref": "a", "max_drift": float("nan")}, "max_drift"),
        ("new", {"ref": "a", "dialect": "postgress"}, "Did you mean 'postgres'"),
        ("new", {"ref": "a", "dbt_target": "deb"}, "Did you mean 'dev'"),
        ("new", {"ref": "a", "profiles_dir": "nowhere"}, "Give the dialect"),
    ],
)
def test_bad_options(project, tree, name, options, message):
    with pytest.raises(InputError, match=message):
        tree.to_dbt(project, name, **options)


def test_a_folder_that_is_no_project(tmp_path, tree):
    with pytest.raises(InputError, match="not a dbt project"):
        tree.to_dbt(tmp_path, "new", ref="customers")


def test_the_dialect_is_the_targets(project, tree, monkeypatch):
    def number_type(**options):
        schema = tree.to_dbt(project, "new", ref="customers", **options)[1].read_text()
        return schema.split("training_rate: ")[1].splitlines()[0]

    assert (number_type(), number_type(dbt_target="postgres")) == ("DOUBLE", "DOUBLE PRECISION")
    (project / "profiles.yml").write_text(
        "shop: {target: \"{{ env_var('T') }}\", outputs: {a: {type: bigquery}, b: {type: duckdb}}}"
    )
    with pytest.raises(InputError, match="Cannot tell the adapter"):
        number_type()
    monkeypatch.setenv("DBT_TARGET", "a")
    assert number_type() == "FLOAT64"


def test_the_seed_holds_no_formula(project):
    rows = from_counts({"a": (90, 10), "b": (10, 90)}, "=cmd").replace({"y": {0: "-x", 1: "@y"}})
    tree = chaid_sql.grow(None, rows, "y").rename(1, "+best")
    [seed] = (path for path in tree.to_dbt(project, "new", ref="customers") if path.suffix == ".csv")
    _, first, second = csv.reader(io.StringIO(seed.read_text()))
    assert (first[1], first[2], first[-1], second[-1]) == ("'+best", "'=cmd = a", "'-x", "'@y")


def test_any_text_comes_through_jinja():
    random, environment = np.random.default_rng(0), jinja2.Environment()
    pieces = [*"{{{}}%#-'\"\\\r\n ", "raw", "endraw"]
    for _ in range(500):
        text = "".join(random.choice(pieces, 12)) + "."
        assert environment.from_string(jinja_text(text)).render() == text


def test_a_tree_goes_through_a_table():
    tree = chaid_sql.grow(None, awkward(), "y", alpha_merge=1)
    frame = tree.to_frame()
    shuffled = frame.iloc[::-1].rename(columns=str.upper).assign(loaded_at="today")
    assert len(frame) > 1
    for table in (shuffled, pl.from_pandas(frame), duckdb.from_df(shuffled)):
        assert chaid_sql.Tree.from_frame(table).to_json() == tree.to_json()
    for table in (frame.iloc[1:], frame.iloc[:-1], frame.iloc[:0], pd.concat([frame, frame]), customers(5)):
        with pytest.raises(InputError, match="The table is"):
            chaid_sql.Tree.from_frame(table)


def test_options_win_over_hints():
    hints = {"y": {"role": "target"}, "a": {"kind": "ordinal", "bins": 3}, "b": {"kind": "nominal", "role": "exclude"}}
    assert with_hints({"target": None}, hints) == {
        "target": "y",
        "kinds": {"a": "ordinal", "b": "nominal"},
        "bins": {"a": 3},
        "exclude": ["y", "b"],
    }
    given = {"target": "z", "kinds": {"a": "nominal"}, "bins": 5, "predictors": ["a", "B"]}
    assert with_hints(given, hints) == given | {"kinds": {"a": "nominal", "b": "nominal"}, "exclude": ["y"]}


@pytest.mark.parametrize(
    ("hints", "message"),
    [
        ({"a": "ordinal"}, "column 'a' must be a mapping"),
        ({"a": {"knid": "ordinal"}}, "Did you mean 'kind'"),
        ({"a": {"role": "wieght"}}, "Did you mean 'weight'"),
        ({"a": {"role": "target"}, "b": {"role": "target"}}, "Choose one with --target"),
    ],
)
def test_bad_hints(hints, message):
    with pytest.raises(InputError, match=message):
        with_hints({}, hints)
