"""Public data sets, and small files that each copy a fault of a published one, need no option but the target."""

import pytest

from chaid_sql import InputError, grow
from tests.support import shared


def test_real_files_need_no_option_but_the_target():
    titanic = grow(None, shared("data/titanic.csv"), "survived")
    assert list(titanic.left_out) == ["name", "ticket", "cabin"]
    assert titanic.likely_leaks == ["boat"]
    jobs = grow(None, shared("data/hr_job_change.csv"), "target")
    assert (jobs.model.root.split.column, jobs.left_out) == ("city_development_index", {})


@pytest.mark.parametrize(
    ("name", "target"),
    [
        *(
            (name, "left")
            for name in ("cp1252.csv", "blank_last_line.csv", "double_cr.csv", "plain.data", "spaces.txt")
        ),
        ("comma_space.csv", "left"),
        ("na_target.csv", "left"),
        ("two_headers.csv", "Did you leave?"),
        ("two_headers_multiselect.csv", "Did you leave?"),
        ("three_headers.csv", "Q3"),
    ],
)
def test_a_published_fault_gives_the_plan_tree(name, target, conn):
    path = shared(f"files/{name}")
    tree = grow(None, path, target, max_depth=1)
    assert tree.evaluate(None, path).n == 400
    assert conn.sql(f"SELECT DISTINCT chaid_node FROM ({tree.to_sql(path)}) ORDER BY 1").fetchall() == [(1,), (2,)]
    assert tree.model.target.values == ("no", "yes")
    assert tree.model.variables[tree.model.root.split.column].values == ("basic", "plus")
    assert [leaf.totals.counts for leaf in tree.model.leaves] == [(80, 120), (160, 40)]


def test_the_tree_says_how_its_file_was_read():
    def model(name, target="left", **options):
        return grow(None, shared(f"files/{name}.csv"), target, max_depth=1, **options).model

    assert "'NA' in left" in model("na_target").notes[0]
    assert model("na_target", reader={"keep": "NA"}).target.values == ("NA", "no", "yes")
    assert model("three_headers", "Q3").target.label == "Did you leave?"
    assert "Which apps do you use?: Maps" in model("two_headers_multiselect", "Did you leave?").variables
    assert model("comma_space", where="plan = 'basic'").root.n == 200
    assert "12” shelf" in model("cp1252", kinds={"item": "nominal"}).variables["item"].values
    for name, threshold, n in (("blank_number", 109.5, 204), ("marker_few_values", -1.8, 300), ("percent", 49.9, 500)):
        grown = model(name)
        assert (grown.root.split.breaks, grown.leaves[0].n) == ((threshold,), n)
    with pytest.raises(InputError, match="Line 102"):
        model("wider_later")
