"""Every example and every code block of the manual runs, and its links and options are real."""

import doctest
import inspect
import os
import re
import runpy
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import chaid_sql
from chaid_sql.model import limits
from docs.generate import PAGES as PAGES_FROM_CODE
from tests.support import ROOT, skip_outside_ci

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEEDS = {"dbt.md": "dbt"}


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in found if language in languages]


@pytest.fixture
def printed(tmp_path, monkeypatch, capfd):
    """Work in an empty folder with the command on the path, and give a function that returns what has been printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("PYTHONUTF8", "1")
    return lambda: capfd.readouterr().out


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python", "sh")], ids=lambda page: page.name)
def test_the_code_of_a_page_runs(page, tmp_path, printed):
    if page.name in NEEDS and not find_spec(NEEDS[page.name]):
        skip_outside_ci(f"{NEEDS[page.name]} is not installed")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    names = {}
    for language, code in blocks(page, "python", "sh"):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)
    if page.name == "README.md":
        assert blocks(page, "text")[0][1] in printed()


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda example: example.name)
def test_an_example_runs(example, tmp_path, printed):
    runpy.run_path(str(example), run_name="__main__")
    assert printed() or list(tmp_path.iterdir())


def test_the_packages_own_example_runs():
    assert doctest.testmod(chaid_sql) == (0, 3)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("name", PAGES_FROM_CODE)
def test_a_page_made_from_the_code_is_current(name):
    assert (ROOT / "docs" / name).read_text(encoding="utf-8") == PAGES_FROM_CODE[name](), "run python docs/generate.py"


def test_every_option_and_limit_is_documented():
    text = (ROOT / "docs" / "options.md").read_text(encoding="utf-8")
    assert [name for name in inspect.signature(chaid_sql.grow).parameters if f"`{name}`" not in text] == []
    for most in (limits.MAX_PREDICTORS, limits.MAX_CLASSES, limits.MAX_CATEGORIES, limits.MAX_DEPTH, limits.MAX_FOLDS):
        assert f"| {most:,} |" in text
