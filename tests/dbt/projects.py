"""Copies of the example project, and real runs of dbt in them."""

import json
import shutil
import subprocess
import sys
from functools import cache
from importlib.util import find_spec

import jinja2

import chaid_sql
from tests.support import ROOT, skip_outside_ci

EXAMPLE = ROOT / "examples" / "dbt"


def need_dbt():
    if not (find_spec("dbt") and find_spec("dbt.adapters.duckdb") and find_spec("dbt.adapters.postgres")):
        skip_outside_ci("dbt-duckdb and dbt-postgres are not installed")


@cache
def example_tree():
    """Grow, without dbt, the tree that the example's hints and chaid.toml describe."""
    rows = jinja2.Template((EXAMPLE / "models" / "customers.sql").read_text()).render(var=lambda name, default: default)
    hints = {"kinds": {"plan": ["starter", "plus", "pro"]}, "bins": {"months": [6, 12, 24, 36]}}
    return chaid_sql.grow(None, rows, "churned", exclude=["customer_id"], max_depth=2, **hints)


def copy_of_example(folder):
    project = shutil.copytree(EXAMPLE, folder / "shop", ignore=shutil.ignore_patterns("*.duckdb*", "target", "logs"))
    example_tree().save(project / "tree.json")
    return project


def run_dbt(project, *arguments):
    """Run dbt as a user would, insist that it succeeds with no deprecation, and return its results by name."""
    command = [sys.executable, "-c", "from dbt.cli.main import cli; cli()", *arguments]
    done = subprocess.run(command, cwd=project, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0 and "DeprecationsSummary" not in done.stdout, done.stdout + done.stderr
    results = json.loads((project / "target" / "run_results.json").read_text())["results"]
    return {result["unique_id"].split(".")[2]: result for result in results}


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
