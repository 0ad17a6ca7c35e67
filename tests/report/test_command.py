"""``chaid-sql report`` picks the format by the file's ending."""

import openpyxl
import pytest
from pptx import Presentation

from chaid_sql import cli
from tests.report.trees import tree_named
from tests.support import customers


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Run the command on a saved tree, and return its exit code."""
    monkeypatch.chdir(tmp_path)
    tree_named("edited").save("tree.json")
    return lambda *arguments: cli.run(["report", "tree.json", *arguments])


@pytest.mark.parametrize("suffix", ["svg", "dot", "mmd", "html", "pmml"])
def test_the_command_writes_what_the_library_does(suffix, report, tmp_path):
    assert report("-o", f"tree.{suffix}") == 0
    expected = getattr(tree_named("edited"), f"to_{suffix.replace('mmd', 'mermaid')}")()
    assert (tmp_path / f"tree.{suffix}").read_text("utf-8") == expected


def test_the_focus_and_the_direction_reach_the_picture(report, tmp_path):
    assert report("-o", "TREE.SVG", "--focus", "0", "--direction", "down") == 0
    assert (tmp_path / "TREE.SVG").read_text("utf-8") == tree_named("edited").with_focus(0).to_svg(direction="down")


def test_the_title_the_focus_and_a_test_reach_the_deck_and_the_workbook(report):
    customers(500, seed=1).to_parquet("later.parquet")
    for name in ("tree.pptx", "tree.xlsx"):
        assert report("-o", name, "--title", "Who stays", "--focus", "0", "--test", "later.parquet") == 0
    title = Presentation("tree.pptx").slides[0].shapes.title.text
    book = openpyxl.load_workbook("tree.xlsx")
    assert title == book["Summary"]["A1"].value == "Who stays"
    assert "have churned = 0" in book["Summary"]["B3"].value
    assert book["Deciles (test)"]["B11"].value == 500


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "tree.docx"], ".pptx, .xlsx"),
        (["-o", "tree.svg", "--direction", "up"], "down"),
        (["--direction", "down"], "Only a picture"),
        (["-o", "tree.svg", "--test", "later.csv"], "has room for --test"),
        (["--focus", "maybe"], "maybe"),
    ],
)
def test_what_cannot_be_done_is_refused_and_writes_nothing(arguments, message, report, tmp_path, capsys):
    assert report(*arguments) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["tree.json"]
