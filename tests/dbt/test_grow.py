"""Growing and evaluating from a dbt model by name, with the project's own profile."""

import json
import socket
import subprocess
import sys
from contextlib import closing

import duckdb
import pytest
import yaml

import chaid_sql
from chaid_sql.cli import run
from tests.dbt.projects import contents, copy_of_example, example_tree, need_dbt, run_dbt
from tests.support import ROOT, assert_same_tree, run_command

need_dbt()

MORE = f"""
models:
  - name: plans
    latest_version: 1
    versions: [{{v: 1}}, {{v: 2}}]
sources:
  - name: files
    tables:
      - name: titanic
        config:
          meta:
            external_location: "read_csv('{ROOT}/examples/titanic.csv')"
        columns:
          - {{name: people, config: {{meta: {{chaid: {{role: frequency}}}}}}}}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = copy_of_example(tmp_path_factory.mktemp("grow"))
    ephemeral = "{{ config(materialized='ephemeral') }} SELECT * FROM {{ ref('%s') }} WHERE %s"
    (folder / "models" / "recent.sql").write_text(ephemeral % ("customers", "months <= 12"))
    (folder / "models" / "plans_v1.sql").write_text(ephemeral % ("recent", "plan = 'pro'"))
    (folder / "models" / "plans_v2.sql").write_text(ephemeral % ("recent", "plan = 'plus'"))
    (folder / "models" / "more.yml").write_text(MORE)
    run_dbt(folder, "run", "--select", "customers")
    return folder


@pytest.fixture
def command(project, capsys, tmp_path, monkeypatch):
    """Run in this process, from another folder than the project's."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        code = run([*map(str, arguments), "--project-dir", str(project)])
        return (code, *capsys.readouterr())

    return command


def write_profile(folder, **output):
    profile = {"shop": {"target": "only", "outputs": {"only": output}}}
    (folder / "profiles.yml").write_text(yaml.safe_dump(profile))
    return folder


def test_the_hints_and_the_profile_give_the_examples_tree(project):
    (project / "tree.json").unlink()
    before = contents(project)
    done = run_command("grow", "--config", "chaid.toml", cwd=project)
    assert (done.returncode, done.stderr, done.stdout[:22]) == (0, "", "CHAID tree for churned")
    assert contents(project).keys() - before.keys() == {"tree.json"}
    assert_same_tree(chaid_sql.load(project / "tree.json"), example_tree())


def test_evaluate_prints_only_its_result_and_frees_the_database(command, project):
    code, out, _ = command("evaluate", project / "tree.json", "customers", "--max-drift", 0.01, "--format", "json")
    assert (code, json.loads(out)["n"], json.loads(out)["stability_index"]) == (0, 5000, 0)
    subprocess.run([sys.executable, "-c", "import duckdb; duckdb.connect('shop.duckdb')"], cwd=project, check=True)


@pytest.mark.parametrize(("name", "plan"), [("plans", "pro"), ("plans.v2", "plus")])
def test_ephemeral_and_versioned_models(command, project, name, plan):
    assert command("grow", name, "--target", "churned", "--save", "here.json")[0] == 0
    with duckdb.connect(project / "shop.duckdb", read_only=True) as conn:
        [(n,)] = conn.sql(f"SELECT COUNT(*) FROM customers WHERE months <= 12 AND plan = '{plan}'").fetchall()
    assert chaid_sql.load("here.json").model.root.n == n


def test_an_external_source(command):
    code, out, _ = command("grow", "files.titanic", "--target", "survived", "--format", "json")
    assert (code, json.loads(out)[0]["n"]) == (0, 2201)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["custmers"], "Did you mean 'customers'"),
        (["customer_segments", "--target", "churned"], "does not exist"),
        (["customers", "--dbt-target", "prod"], "does not have a target named 'prod'"),
        (["customers", "--dbt-target", "postgres"], "Env var required but not provided"),
        (["customers", "--profiles-dir", "nowhere"], "Cannot read"),
        (["customers", "--db", "other.duckdb"], "Leave --db out"),
    ],
)
def test_bad_input(command, arguments, message, monkeypatch):
    monkeypatch.delenv("SHOP_HOST", raising=False)
    code, out, err = command("grow", *arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_database_that_dbt_holds(project):
    with duckdb.connect(project / "shop.duckdb"):
        done = run_command("grow", "customers", "--project-dir", project)
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert "lock" in done.stderr


def test_without_dbt(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "dbt.adapters.factory", None)
    code, _, err = command("grow", "customers")
    assert code == 2
    assert "chaid-sql[dbt]" in err


@pytest.mark.parametrize(
    ("password", "expected"),
    [(90210777, 2), (["{{ env_var('PW') }}"], 2), ("90210777", 3)],
)
def test_a_faulty_profile_shows_no_password(command, tmp_path, monkeypatch, password, expected):
    monkeypatch.setenv("PW", "90210777")
    with socket.socket() as closed:  # ours, and refusing every connection
        closed.bind(("127.0.0.1", 0))
        server = {"host": "127.0.0.1", "port": closed.getsockname()[1], "user": "u", "dbname": "d", "retries": 0}
        write_profile(tmp_path, type="postgres", schema="s", password=password, **server)
        code, out, err = command("grow", "customers", "--profiles-dir", tmp_path)
    assert (code, out, err.count("\n")) == (expected, "", 1)
    assert "90210777" not in err


def test_profiles_that_are_not_yaml_show_no_password(command, tmp_path):
    (tmp_path / "profiles.yml").write_text("shop:\n  password: 90210777: x\n")
    code, _, err = command("grow", "customers", "--profiles-dir", tmp_path)
    assert code == 2
    assert "line 2" in err
    assert "90210777" not in err


def test_a_postgres_profile(command, project, postgres, tmp_path):
    import psycopg2

    run_dbt(project, "run", "--select", "customers", "--target", "postgres")
    code, out, err = command("grow", "customers", "--dbt-target", "postgres", "--max-depth", 2, "--save", "pg.json")
    assert (code, err) == (0, "")
    assert_same_tree(chaid_sql.load("pg.json"), example_tree())
    assert postgres["password"] not in out + (tmp_path / "pg.json").read_text()

    with closing(psycopg2.connect(**postgres)) as conn, conn:
        conn.cursor().execute("CREATE ROLE outsider")
    write_profile(tmp_path, type="postgres", schema="shop", role="outsider", **postgres)
    code, _, err = command("evaluate", "pg.json", "customers", "--profiles-dir", tmp_path)
    assert code != 0
    assert "permission denied" in err
