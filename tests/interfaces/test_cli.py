"""The command, as a person and as a scheduled job use it."""

import csv
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import chaid_sql
from chaid_sql.cli import run
from chaid_sql.cli.show import Table
from tests.support import ROOT, awkward, customers, leaf_sizes, predictors_and, run_command

TITANIC = ["titanic.csv", "--target", "survived", "--frequency", "people"]
PEOPLE = ["people.parquet", "--target", "churned"]
COMMAND = [sys.executable, "-m", "chaid_sql"]


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    shutil.copy(ROOT / "examples" / "titanic.csv", folder)
    people = predictors_and(customers(), "churned").assign(w=lambda frame: frame.noise + 1)
    people.to_parquet(folder / "people.parquet")
    people.assign(region="space", visits=5, churned=1 - people.churned).to_parquet(folder / "moved.parquet")
    with duckdb.connect(folder / "shop.duckdb") as conn:
        conn.from_df(people).create("people")
    chaid_sql.grow(None, people, "churned").save(folder / "tree.json")
    return folder


@pytest.fixture(autouse=True)
def folder(template, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(template, tmp_path / "work"))
    monkeypatch.delenv("CHAID_SQL_DB", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


@pytest.fixture
def command(capsys):
    """Run in this process, insist on an exit code, and return stdout, or for a failure stderr."""

    def command(*arguments, code=0):
        found = run([str(each) for each in arguments])
        out, err = capsys.readouterr()
        assert found == code, err
        return err if code else out

    return command


@pytest.fixture
def tree():
    return chaid_sql.load("tree.json")


def test_help_loads_nothing_heavy():
    script = "import sys; from chaid_sql.cli import run; run(['grow', '--help']); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "--target" in done.stdout
    assert not {"duckdb", "pandas", "numpy", "sqlglot", "dbt", "yaml", "rich"} & set(done.stderr.split())


def test_help_and_version(command):
    for name in ("grow", "show", "explore", "report", "sql", "score", "evaluate", "dbt"):
        assert f"  {name} " in command("--help")
        assert "--config" in command(name, "-h")
    assert command("--version").startswith("chaid-sql 0.")


FLAGS = [
    ("--predictors region,age --predictors visits", "predictors = ['region', 'age', 'visits']"),
    ('--exclude ["age","w"]', "exclude = ['age', 'w']"),
    (
        "--kinds visits=nominal --kinds plan=pro,basic,plus",
        "kinds = {visits = 'nominal', plan = ['pro', 'basic', 'plus']}",
    ),
    ("--bins 4 --no-bonferroni --max-depth 2", "bins = 4\nbonferroni = false\nmax_depth = 2"),
    ("--bins age=30,50.5 --bins noise=3", "bins = {age = [30, 50.5], noise = 3}"),
    ("--costs 1=5 --focus 0", "costs = {1 = 5}\nfocus = 0"),
    ("--costs [[0,1],[3,0]]", "costs = [[0, 1], [3, 0]]"),
    ("--holdout 0.3 --key w --seed 2 --folds 2", "holdout = 0.3\nkey = 'w'\nseed = 2\nfolds = 2"),
    ("--where visits>1 --weight w --min-child 0.1", "where = 'visits>1'\nweight = 'w'\nmin_child = 0.1"),
    ("--method exhaustive --first plan --no-temp-tables", "method = 'exhaustive'\nfirst = 'plan'\ntemp_tables = false"),
]


@pytest.mark.parametrize(("flags", "toml"), FLAGS, ids=[flags for flags, _ in FLAGS])
def test_flags_and_toml_give_the_librarys_tree(command, flags, toml):
    import tomllib

    Path("job.toml").write_text(toml)
    expected = chaid_sql.grow(None, "people.parquet", "churned", **tomllib.loads(toml))
    for arguments in (flags.split(), ["--config", "job.toml"]):
        assert command("grow", *PEOPLE, *arguments, "--save", "new.json") == f"{expected}\n"
        assert leaf_sizes(chaid_sql.load("new.json")) == leaf_sizes(expected)


def test_grow_formats(command):
    assert "2,201 cases" in command("grow", *TITANIC)
    root = json.loads(command("grow", *TITANIC, "--format", "json"))[0]
    assert (root["n"], root["n_1"], root["split"], root["parent"]) == (2201, 711, "sex", None)
    root = next(csv.DictReader(io.StringIO(command("grow", *TITANIC, "--format", "csv"))))
    assert (root["n"], root["n_1"], root["split"], root["parent"]) == ("2201", "711", "sex", "")


def test_a_database_by_flag_url_or_environment(command, tree, monkeypatch):
    for db in ("shop.duckdb", "duckdb:///shop.duckdb"):
        assert command("grow", "people", "--target", "churned", "--db", db) == f"{tree}\n"
    monkeypatch.setenv("CHAID_SQL_DB", "shop.duckdb")
    assert command("grow", "SELECT * FROM people", "--target", "churned") == f"{tree}\n"


def test_reader_options(command):
    Path("na.csv").write_text(Path("titanic.csv").read_text().replace(",", ";") + "1st;male;adult;NA;7\n")
    out = command("grow", "na.csv", *TITANIC[1:], "--reader", "nullstr=NA", "--reader", "delim=;")
    assert "2,201 cases" in out


def test_a_saved_tree_reads_the_next_file_as_it_read_its_own(command, conn):
    people = pd.read_parquet("people.parquet")[["age", "visits", "churned"]]
    people.to_csv("coded.csv", index=False, na_rep="-99", sep="|")
    command("grow", "coded.csv", "--target", "churned", "--reader", "nullstr=-99", "--save", "coded.json")
    tree = chaid_sql.load("coded.json")
    assert leaf_sizes(tree) == leaf_sizes(chaid_sql.grow(None, people, "churned"))
    command("score", "coded.json", "coded.csv", "--into", "out.parquet")
    for scored in (f"({command('sql', 'coded.json', 'coded.csv')})", "'out.parquet'"):
        assert dict(conn.sql(f"SELECT chaid_node, COUNT(*) FROM {scored} GROUP BY 1").fetchall()) == leaf_sizes(tree)
    assert tree.evaluate(None, "coded.csv").stability_index == 0
    assert leaf_sizes(tree.refresh(None, "coded.csv")) == leaf_sizes(tree)
    assert leaf_sizes(tree.grow_from(None, 0, 3, source="coded.csv")) == leaf_sizes(tree)


def test_progress_stays_off_stdout(capsys):
    assert run(["grow", *TITANIC, "--progress", "--format", "json"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)
    assert "Opening the source" in err


@pytest.mark.parametrize("table", list(Table))
def test_every_table_in_every_format(command, table):
    if table is Table.DRIVERS:
        command("grow", *PEOPLE, "--by", "plan", "--max-depth", 1, "--save", "tree.json")
    records = json.loads(command("show", "tree.json", table, "--format", "json"), parse_constant=pytest.fail)
    rows = list(csv.DictReader(io.StringIO(command("show", "tree.json", table, "--format", "csv"))))
    assert [list(row) for row in rows] == [list(record) for record in records] != []
    assert len(command("show", "tree.json", table).splitlines()) > len(rows)


def test_the_options_of_show(command, tree):
    def shown(*arguments, file="tree.json"):
        return pd.DataFrame(json.loads(command("show", file, *arguments, "--format", "json")))

    assert list(shown("rules", "--top", 2, "--focus", 0).node) == list(tree.rules().node[::-1][:2])
    assert "`" in shown("rules", "--dialect", "bigquery")["where"][0]
    assert list(shown("candidates", "--node", 1).statistic) == list(tree.candidates(1).statistic)
    assert len(shown("percentiles", "--step", 25)) == 4
    assert list(shown("gains", "--profits", "1=9", "--profits", "0=-1")) == list(tree.gains(profits={1: 9, 0: -1}))
    held = chaid_sql.grow(None, "people.parquet", "churned", holdout=0.25)
    held.save("held.json")
    assert shown("confusion", "--sample", "holdout", file="held.json").iloc[:, 1:].sum().sum() == held.model.root.test.n


def test_csv_holds_no_formula_and_output_is_utf8_in_any_locale():
    chaid_sql.grow(None, awkward("=x"), "y", alpha_merge=1).save("odd.json")
    done = run_command("show", "odd.json", "rules", "--format", "csv", env={"PYTHONIOENCODING": "ascii"})
    rules = [row["rule"] for row in csv.DictReader(io.StringIO(done.stdout))]
    assert "'=x = 🎉" in rules
    assert not any(rule.startswith("=") for rule in rules)


def test_sql_runs(command, tree, conn):
    select = command("sql", "tree.json", "people.parquet")
    assert dict(conn.sql(f"SELECT chaid_node, COUNT(*) FROM ({select}) GROUP BY 1").fetchall()) == leaf_sizes(tree)
    case = command("sql", "tree.json", "--case", "node")
    assert dict(conn.sql(f"SELECT {case}, COUNT(*) FROM 'people.parquet' GROUP BY 1").fetchall()) == leaf_sizes(tree)
    assert "FROM `sales`.`people`" in command("sql", "tree.json", "sales.people", "--dialect", "bigquery")


@pytest.mark.parametrize(
    ("suffix", "mark"),
    [("html", "<html"), ("svg", "<svg"), ("dot", "digraph"), ("mmd", "flowchart"), ("pmml", "<PMML")],
)
def test_reports(command, suffix, mark):
    assert command("report", "tree.json", "-o", f"out.{suffix}") == f"Wrote out.{suffix}\n"
    assert mark in Path(f"out.{suffix}").read_text(encoding="utf-8")


@pytest.mark.parametrize(("suffix", "part"), [("pptx", "ppt/presentation.xml"), ("xlsx", "xl/workbook.xml")])
def test_files_for_a_client(command, suffix, part):
    command("report", "tree.json", "-o", f"out.{suffix}", "--title", "Churn in May", "--test", "moved.parquet")
    with zipfile.ZipFile(f"out.{suffix}") as file:
        assert part in file.namelist()
        assert any(b"Churn in May" in file.read(name) for name in file.namelist())


def test_a_report_takes_a_focus_and_a_direction(command, tree):
    command("report", "tree.json", "-o", "out.svg", "--focus", 0, "--direction", "down")
    assert Path("out.svg").read_text(encoding="utf-8") == tree.with_focus(0).to_svg(direction="down")
    assert len({tree.to_svg(), tree.to_svg(direction="down"), tree.with_focus(0).to_svg(direction="down")}) == 3


@pytest.mark.parametrize(("module", "suffix"), [("pptx", "pptx"), ("xlsxwriter", "xlsx")])
def test_a_missing_extra_gets_a_hint(module, suffix):
    script = f"import sys; sys.modules[{module!r}] = None; from chaid_sql.cli import main; main()"
    arguments = [sys.executable, "-c", script, "report", "tree.json", "-o", f"out.{suffix}"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "pip install 'chaid-sql[office]'" in done.stderr


def test_a_report_with_a_test(command, tree):
    command("report", "tree.json", "--title", "Churn in May", "--test", "moved.parquet")
    expected = tree.to_html(title="Churn in May", test=tree.evaluate(None, "moved.parquet"))
    assert Path("tree.html").read_text(encoding="utf-8") == expected


def test_score_into_a_file(command, tree):
    score = ["score", "tree.json", "people.parquet", "--into", "out.parquet"]
    assert command(*score) == "Wrote 4,000 rows to out.parquet\n"
    assert "already exists" in command(*score, "--where", "visits = 9", code=2)
    assert pd.read_parquet("out.parquet").chaid_node.value_counts().to_dict() == leaf_sizes(tree)
    assert json.loads(command(*score, "--replace", "--format", "json")) == {"into": "out.parquet", "rows": 4000}
    assert command(*score, "--replace", "--where", "visits = 9", "--format", "csv") == "into,rows\nout.parquet,0\n"


def test_score_into_a_table(command, tree):
    command("score", "tree.json", "people", "--db", "shop.duckdb", "--into", "scored")
    assert "exists" in command("score", "tree.json", "people", "--db", "shop.duckdb", "--into", "people", code=2)
    with duckdb.connect("shop.duckdb", read_only=True) as conn:
        assert dict(conn.sql("SELECT chaid_node, COUNT(*) FROM scored GROUP BY 1").fetchall()) == leaf_sizes(tree)
        # Scoring into a file only reads, so it shares the database.
        assert "4,000" in command("score", "tree.json", "people", "--db", "shop.duckdb", "--into", "out.csv")


LIMITS = {
    "risk": ["--max-risk", 0.4],
    "AUC": ["--min-auc", 0.7],
    "stability index": ["--max-drift", 0.1],
    "stability index of 'region'": ["--max-predictor-drift", 0.1],
    "unseen": ["--max-unseen", 0],
}


@pytest.mark.parametrize("name", LIMITS)
def test_evaluate_fails_a_run(command, name):
    assert "4,000" in command("evaluate", "tree.json", "people.parquet", *LIMITS[name])
    [line] = command("evaluate", "tree.json", "moved.parquet", *LIMITS[name], code=4).splitlines()
    assert name in line


def test_a_tree_on_shuffled_labels_fails_on_its_fit(command):
    people = customers().drop(columns="grade")
    people.assign(spend=people.spend[::-1].to_numpy()).to_parquet("shuffled.parquet")
    people.to_parquet("real.parquet")
    command("grow", "real.parquet", "--target", "spend", "--exclude", "churned", "--save", "spend.json")
    command("evaluate", "spend.json", "real.parquet", "--min-r-squared", 0.1)
    assert "R²" in command("evaluate", "spend.json", "shuffled.parquet", "--min-r-squared", 0.1, code=4)
    assert "has no AUC" in command("evaluate", "spend.json", "real.parquet", "--min-auc", 0.6, code=2)


def test_evaluate_without_the_target(command):
    pd.read_parquet("moved.parquet").drop(columns="churned").to_parquet("new.parquet")
    result = json.loads(command("evaluate", "tree.json", "new.parquet", "--format", "json"))
    assert (result["n"], result["risk"], result["auc"], result["drift"][0]["predictor"]) == (4000, None, None, "region")
    assert "stability index" in command("evaluate", "tree.json", "new.parquet", "--max-drift", 0.1, code=4)
    assert "needs the target" in command("evaluate", "tree.json", "new.parquet", "--max-risk", 0.5, code=2)
    assert "needs the target" in command("report", "tree.json", "--test", "new.parquet", code=2)


def test_the_groups_of_a_leaf_come_from_the_source(command, tree):
    show = ["show", "tree.json", "groups", "--node", tree.model.leaves[-1].id, "--format", "json"]
    assert "--source" in command(*show, code=2)
    groups = pd.DataFrame(json.loads(command(*show, "--source", "people", "--db", "shop.duckdb")))
    assert set(groups.groupby("predictor").n.sum()) == {tree.model.leaves[-1].n}


def test_evaluate_prints_its_figures_even_when_it_fails(command, tree, capsys):
    moved = pd.read_parquet("moved.parquet")
    risk = (tree.predict(moved).chaid_prediction != moved.churned).mean()
    assert run(["evaluate", "tree.json", "moved.parquet", "--max-risk", "0.1", "--format", "json"]) == 4
    result = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert (result["risk"], len(result["failures"])) == (pytest.approx(risk), 1)
    nodes = pd.read_csv(io.StringIO(command("evaluate", "tree.json", "moved.parquet", "--format", "csv")))
    assert (nodes.test_n[0], nodes.risk[0]) == (4000, pytest.approx(risk))


def test_one_toml_file_drives_a_job_and_flags_win(command):
    Path("dbt_project.yml").write_text("name: shop")
    Path("job.toml").write_text(
        "\ufeffdb = 'shop.duckdb'\nsource = 'people'\ntree = 'job.json'\nformat = 'csv'\n"
        "[grow]\ntarget = 'churned'\nsave = 'job.json'\nmax-depth = 1\nformat = 'json'\n"
        "[evaluate]\nmax-risk = 0.01\n[dbt]\nname = 'segments'\nref = 'people'\ndialect = 'duckdb'",
        encoding="utf-8",
    )
    assert json.loads(command("grow", "--config", "job.toml"))[-1]["depth"] == 1
    assert json.loads(command("grow", "--max-depth", 2, "--config", "job.toml"))[-1]["depth"] == 2
    assert "risk" in command("evaluate", "--config", "job.toml", code=4)
    assert command("evaluate", "--config", "job.toml", "--max-risk", 1).startswith("node,")
    command("dbt", "--config", "job.toml")
    assert "ref('people')" in Path("models/chaid/segments.sql").read_text()


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("max_dpeth = 2", "Did you mean 'max_depth'"),
        ("[evalute]\nmax-risk = 1", "Did you mean 'evaluate'"),
        ("[evaluate]\nmax-rsik = 1", "Did you mean 'max_risk'"),
        ("[grow]\nmax-risk = 1", "no option"),
        ("max_depth = 'deep'", "--max-depth"),
        ("max_depth = 2.5", "--max-depth"),
        ("kinds = ['a']", "NAME=VALUE"),
        ("max_depth =", "line 1"),
    ],
)
def test_bad_toml(command, toml, message):
    Path("job.toml").write_text(toml + "\n")
    assert message in command("grow", *PEOPLE, "--config", "job.toml", code=2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("grow people.parquet", "--target"),
        ("grow peple.parquet --target churned", "Did you mean"),
        ("grow people.parquet --target chruned", "Did you mean 'churned'"),
        ("grow people.parquet --target churned --kinds visits", "NAME=VALUE"),
        ("grow people.parquet --target churned --kinds visits=ordnal", "Did you mean 'ordinal'"),
        ("grow people.parquet --target churned --kinds age=nominal --kinds age=ordinal", "two values"),
        ("grow people.parquet --target churned --reader sep=; --reader sep=,", "two values"),
        ("grow people.parquet --target churned --value-labels plan=Basic", "CODE:LABEL"),
        ("grow people.parquet --target churned --bins age=x,y", "'x'"),
        ("grow people.parquet --target churned --bins 2.5", "--bins"),
        ("grow people.parquet --target churned --costs [1,", "costs"),
        ("grow people.parquet --target churned --costs 1=lots", "lots"),
        ("grow people.parquet --target churned --alpha-split nan", "alpha_split"),
        ("grow people.parquet --target churned --holdout 30", "holdout"),
        ("grow people.parquet --target churned --where nope>1", "nope"),
        ("grow people.parquet --target churned --config nope.toml", "No such file"),
        ("grow people.parquet --target churned --save no/tree.json", "no such folder"),
        ("grow people.parquet --target churned --save .", "not a regular file"),
        ("grow people.parquet --target churned --save people.parquet", "not a saved tree"),
        (f"grow people.parquet --target churned --save {'x' * 300}", "too long"),
        ("grow people --target churned --db nope.duckdb", "no database file"),
        ("grow peple --target churned --db shop.duckdb", "people"),
        ("grow people --target churned --project-dir .", "not a dbt project"),
        ("show nope.json", "Cannot read"),
        ("show titanic.csv", "not a saved tree"),
        ("show tree.json candidates --node 99", "no node 99"),
        ("show tree.json gains --sample holdout", "no holdout"),
        ("sql tree.json", "--case node"),
        ("sql tree.json people --dialect postgress", "Did you mean 'postgres'"),
        ("report tree.json -o tree.pdf", "kind of report"),
        ("report tree.json -o tree.svg --test people.parquet", "HTML"),
        ("score tree.json people.parquet --into scored", ".parquet or .csv"),
        ("score tree.json titanic.csv --into out.csv", "'region'"),
        ("evaluate tree.json people.parquet --max-drift nan", "--max-drift"),
        ("evaluate tree.json people.parquet --max-unseen 5", "share"),
        ("dbt tree.json segments --ref people", "not a dbt project"),
    ],
    ids=lambda text: text[-50:],
)
def test_bad_input_gets_one_line_and_changes_nothing(command, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    [error] = command(*line.split(), code=2).splitlines()
    assert message in error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "line", ["gorw", "grow a.csv --traget y", "grow a.csv --max-depth x", "show tree.json rulez", "score tree.json a"]
)
def test_bad_flags(command, line):
    assert "Error: " in command(*line.split(), code=2)


def test_a_tree_that_cannot_be_saved_is_still_printed(tree, capsys, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert run(["grow", *TITANIC, "--save", "tree.json"]) == 1
    out, err = capsys.readouterr()
    assert "2,201 cases" in out
    assert "No space left" in err
    assert chaid_sql.load("tree.json").to_json() == tree.to_json()


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_failed_write_of_scores_is_not_bad_input(name):
    resource = pytest.importorskip("resource")
    Path(name).write_text("old")
    score = ["score", "tree.json", "people.parquet", "--into", name, "--replace"]
    # Under the limit, Python would leave its cached bytecode cut short.
    no_cache = {"PYTHONDONTWRITEBYTECODE": "1"}
    done = run_command(*score, env=no_cache, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    assert (done.returncode, Path(name).read_text()) == (3, "old")
    assert "too large" in done.stderr.splitlines()[0]


def test_a_locked_or_damaged_database_is_a_database_failure(command):
    with duckdb.connect("shop.duckdb"):
        done = run_command("grow", "people", "--target", "churned", "--db", "shop.duckdb")
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert "lock" in done.stderr
    Path("bad.duckdb").write_text("not a database" * 1000)
    assert "bad.duckdb" in command("grow", "people", "--target", "churned", "--db", "bad.duckdb", code=3)


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_is_quiet_and_the_tree_is_saved(unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    arguments, environment = [*COMMAND, "grow", *TITANIC, "--save", "new.json"], {"PYTHONUNBUFFERED": unbuffered}
    done = subprocess.run(arguments, stdout=writer, stderr=subprocess.PIPE, env=os.environ | environment, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")
    assert chaid_sql.load("new.json").model.root.n == 2201


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_under_stdout_fails_the_run():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COMMAND, "show", "tree.json"], stdout=full, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)


def test_a_stopped_job_cleans_up():
    scratch = Path("scratch").resolve()
    scratch.mkdir()
    endless = "SELECT i % 2 AS y, i % 3 AS x FROM range(1000000000000) AS t(i)"
    arguments = [*COMMAND, "grow", endless, "--target", "y", "--progress", "--no-temp-tables"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, env=os.environ | {"TMPDIR": str(scratch)}) as job:
        try:
            job.stderr.readline()
            job.send_signal(signal.SIGTERM)
            # Stopped inside an import, Python ends by the signal itself, which a shell shows as 130 too.
            assert job.wait(60) in (130, -signal.SIGINT)
        finally:
            job.kill()
        assert b"Traceback" not in job.stderr.read()
    assert not list(scratch.iterdir())
