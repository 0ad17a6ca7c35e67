"""The workbook, read back by another library: numbers are exact numbers, and users' text is only ever text."""

from io import BytesIO

import duckdb
import openpyxl
import pandas as pd
import pytest

from chaid_sql.office.number_formats import number_format
from tests.report.trees import LOOSE, grown, tree_named
from tests.support import awkward, customers, predictors_and

RISKY = [
    "=1+1",
    "+SUM(A1)",
    "-2+3",
    "@cmd",
    "007",
    "1-2",
    "1e5",
    "TRUE",
    "http://x.test/a",
    "<r><t>x</t></r>",
    "_x0041_",
]


def sheets_of(tree, **options):
    return pd.read_excel(BytesIO(tree.to_xlsx(**options)), sheet_name=None, engine="openpyxl")


def test_the_tables_hold_the_trees_own_figures_unrounded():
    tree = tree_named("titanic")
    sheets, rules, deciles = sheets_of(tree), tree.rules(), tree.gains("percentile")
    segments = sheets["Segments"]
    assert segments[["Node", "Cases"]].to_numpy().tolist() == rules[["node", "n"]].to_numpy().tolist()
    assert segments["Rate (survived = 1)"].tolist() == pytest.approx(rules.rate.tolist(), rel=1e-14)
    assert sheets["Deciles"]["Reached"].tolist() == pytest.approx(deciles.gain_share.tolist(), rel=1e-14)
    assert sheets["Gains"]["Cumulative lift"].tolist() == pytest.approx(tree.gains().cumulative_index.tolist())
    assert sheets["Nodes"].iloc[0, -2:].tolist() == [1490, 711]
    assert sheets["Predictions"].iloc[:, 1:].to_numpy().tolist() == tree.confusion().to_numpy().tolist()


def test_each_segments_sql_selects_its_cases():
    frame = predictors_and(customers(), "churned")
    for _, row in sheets_of(grown(frame, "churned"))["Segments"].iterrows():
        assert len(duckdb.from_df(frame).filter(row["SQL condition (duckdb)"])) == row["Cases"]


def test_text_that_looks_like_a_formula_a_number_a_link_or_markup_stays_text():
    tree = grown(awkward("=HYPERLINK(0)", RISKY), "y", **LOOSE)
    for leaf, name in zip(tree.model.leaves, RISKY, strict=False):
        tree = tree.rename(leaf.id, name)
    book = openpyxl.load_workbook(BytesIO(tree.to_xlsx(title="=2+2")))
    assert book["Summary"]["A1"].value == "=2+2"
    names = [cell for cell in book["Segments"]["C"][1:] if cell.value]
    assert sorted(cell.value for cell in names) == sorted(RISKY)
    assert all(cell.data_type == "s" and cell.quotePrefix and not cell.hyperlink for cell in names)
    assert [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"] == []


def test_a_test_on_other_cases_gets_sheets_of_its_own():
    tree = grown(predictors_and(customers(), "churned"), "churned")
    test = tree.evaluate(None, predictors_and(customers(1000, seed=1), "churned"))
    sheets = sheets_of(tree, test=test)
    assert sheets["Segments"]["Test cases"].sum() == sheets["Deciles (test)"]["Cases"].iloc[-1] == 1000


def test_every_class_has_its_weighted_share():
    rows, nodes = customers(), sheets_of(tree_named("weights_and_costs"))["Nodes"]
    assert nodes["Weighted share: 0"][0] == pytest.approx(rows.noise[rows.churned == 0].sum() / rows.noise.sum())


def test_a_row_is_as_tall_as_its_wrapped_text():
    sheet = openpyxl.load_workbook(BytesIO(tree_named("many_towns").to_xlsx()))["Segments"]
    rule = sheet["B2"]
    least_lines = len(rule.value) / sheet.column_dimensions["B"].width
    assert least_lines > 3
    assert sheet.row_dimensions[2].height > least_lines * rule.font.size * 1.2


def test_all_the_classes_share_one_sheet():
    assert sheets_of(tree_named("twenty_classes"))["Predictions"].shape == (20, 21)


def test_sql_that_no_cell_can_hold_is_not_cut_short():
    frame = pd.DataFrame({"note": [f"{number} {'x' * 400}" for number in range(200)] * 40, "y": [0, 1] * 4000})
    conditions = sheets_of(grown(frame, "y", kinds={"note": "nominal"}))["Segments"]["SQL condition (duckdb)"]
    assert all(each.startswith("This is too long for a cell") for each in conditions)


@pytest.mark.parametrize(
    "name", ["one_row", "empty_nodes", "negative_means", "awkward_classes", "compared", "ratio", "markets", "labelled"]
)
def test_an_unusual_tree_has_a_row_for_each_node(name):
    tree = tree_named(name)
    sheets = sheets_of(tree)
    assert sheets["Nodes"]["Cases"].tolist() == [node.n for node in tree.model.nodes]
    assert ("Drivers" in sheets) == (name == "markets")


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (["1,204", "-"], "#,##0"),
        (["12.5%", "0.031%"], "#,##0.000%"),
        (["1.5e-05"], "#,##0.000000"),
        (["+2.0 pts", "-1.5 pts"], "+#,##0.0%;-#,##0.0%;#,##0.0%"),
    ],
)
def test_a_number_is_formatted_as_the_report_shows_it(shown, expected):
    assert number_format(shown) == expected
