"""SPSS, Stata, SAS and Excel files give their frame's tree, with what the file knows of its columns."""

import struct
import sys
from datetime import date, timedelta

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt

from chaid_sql import ChaidError, InputError, grow, load
from tests.support import assert_same_tree, leaf_sizes, shared

SCALE = {1: "Poor", 2: "Fair", 3: "Good", 9: "Don't know"}


@pytest.fixture(scope="module")
def survey():
    random, n = np.random.default_rng(0), 1500
    frame = pd.DataFrame(
        {
            "town": random.choice(["a town with a long name", "Süd"], n),
            "sex": random.integers(1, 3, n),
            "rating": random.choice(list(SCALE), n),
            "spend": random.integers(1000, 9999, n) / 1000,
            "wt": random.uniform(0.5, 2, n).round(4),
        }
    )
    odds = 3 * frame.rating.isin([1, 9]) + 1.5 * (frame.sex == 1) + 1.5 * (frame.spend > 5) - 3
    return frame.assign(left=(odds + random.logistic(size=n) > 0).astype(int))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("s.sav", pyreadstat.write_sav),
        ("s.ZSAV", lambda frame, path: pyreadstat.write_sav(frame, path, compress=True)),
        ("s.dta", pyreadstat.write_dta),
        ("s.xpt", pyreadstat.write_xport),
    ],
)
def test_a_file_gives_its_frames_tree(survey, tmp_path, name, write):
    write(survey, str(tmp_path / name))
    tree = grow(None, tmp_path / name, "left")
    assert_same_tree(tree, grow(None, survey, "left"))
    assert tree.score(None, tmp_path / name, into=str(tmp_path / "out.csv")) == len(survey)


@pytest.fixture
def labelled(survey, tmp_path):
    pyreadstat.write_sav(
        survey,
        str(tmp_path / "s.sav"),
        column_labels={"rating": "How was it?", "sex": "Sex"},
        variable_value_labels={"sex": {1: "Male", 2: "Female"}, "rating": SCALE},
        missing_ranges={"rating": [{"lo": 8, "hi": 99}]},
        variable_measure={"rating": "ordinal", "sex": "nominal", "spend": "nominal"},
    )
    return tmp_path / "s.sav"


def test_labels_levels_and_missing_values_come_from_the_file(survey, labelled):
    tree = grow(None, labelled, "left")
    kinds = {each.name: each.kind for each in tree.model.predictors}
    assert (kinds["rating"], kinds["sex"], kinds["spend"]) == ("ordinal", "nominal", "continuous")
    assert tree.model.variables["rating"].values == (1, 2, 3)
    assert all(words in str(tree) for words in ("How was it?", "Poor", "Male"))
    # "Don't know" floats to the end of the scale that it resembles.
    assert tree.model.nodes[1].n == sum(survey.rating.isin([1, 9]))
    assert grow(None, labelled, "left", missing={"rating": []}).model.variables["rating"].values == (1, 2, 3, 9)


@pytest.mark.parametrize("source", ["file", "options"])
def test_sql_uses_the_stored_names_and_codes(survey, labelled, conn, tmp_path, source):
    options = {"labels": {"SEX": "Sex"}, "value_labels": {"sex": {"1": "Male"}}, "missing": {"rating": [9]}}
    tree = grow(None, labelled, "left") if source == "file" else grow(None, survey, "left", **options)
    tree.save(tmp_path / "tree.json")
    tree = load(tmp_path / "tree.json")
    conn.from_df(survey).create("survey")
    sql = tree.to_sql("survey")
    assert "Male" in str(tree)
    assert "Male" not in sql
    assert "'1'" not in sql
    assert dict(conn.sql(f"SELECT chaid_node, COUNT(*) FROM ({sql}) GROUP BY 1").fetchall()) == leaf_sizes(tree)


def test_a_missing_code_drops_a_target_and_a_bad_one_is_named(survey):
    assert grow(None, survey, "rating", missing={"rating": [9]}).model.dropped.missing_target == sum(survey.rating == 9)
    with pytest.raises(InputError, match="missing for column 'sex'"):
        grow(None, survey, "left", missing={"sex": ["none"]})


def test_the_files_weight_is_named(labelled):
    content = bytearray(labelled.read_bytes())
    # The town takes three slots of eight bytes, so the weight is in the seventh.
    struct.pack_into("<i", content, 76, 7)
    labelled.write_bytes(content)
    assert "weight='wt'" in grow(None, labelled, "left").model.notes[0]
    assert grow(None, labelled, "left", weight="wt").model.notes == ()


def test_spss_sample_file():
    tree = grow(None, shared("data/tree_credit.sav"), "Valoración_credito", preset="spss", first="Edad")
    twin = grow(
        None, shared("data/tree_credit.csv"), "credit_rating", preset="spss", first="age", kinds={"income": "ordinal"}
    )
    assert sorted(leaf_sizes(tree).values()) == sorted(leaf_sizes(twin).values())
    assert "Nivel de ingresos" in str(tree)


def test_a_damaged_file_and_a_missing_extra_get_one_line(labelled, tmp_path, monkeypatch):
    for name in ("cut.sav", "cut.xlsx"):
        (tmp_path / name).write_bytes(labelled.read_bytes()[:300])
        with pytest.raises(InputError, match=f"Cannot read .*{name}"):
            grow(None, tmp_path / name, "left")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(ChaidError, match=r"\[files\]"):
        grow(None, labelled, "left")


@pytest.fixture(scope="module")
def dated(survey):
    return survey.assign(day=[date(2024, 1, 1) + timedelta(int(each * 20)) for each in survey.spend + survey.left])


@pytest.fixture(scope="module")
def workbook(dated, tmp_path_factory):
    book = openpyxl.Workbook()
    book.active.title = "About"
    book.active.append(["left", "Whether the customer left"])
    sheet = book.create_sheet("Data")
    for row in (["Customer survey"], [], dated.columns, *dated.values.tolist(), [], ["Source: made up"]):
        sheet.append([None, *row])
    half = book.create_sheet("2023")
    for row in (dated.columns, *dated[:50].values.tolist()):
        half.append(list(row))
    path = tmp_path_factory.mktemp("excel") / "survey.xlsx"
    book.save(path)
    return path


def test_a_workbook_gives_its_frames_tree(dated, workbook):
    tree = grow(None, workbook, "left")
    assert_same_tree(tree, grow(None, dated, "left"))
    assert "day" in [each.name for each in tree.model.used_predictors]
    assert "'Data'" in tree.model.notes[0]
    assert tree.left_out == {}


def test_a_sheet_can_be_chosen(workbook):
    for sheet in ("2023", 3):
        assert grow(None, workbook, "left", sheet=sheet).model.root.n == 50
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        grow(None, workbook, "left", sheet="Date")


def test_an_old_workbook(survey, tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for row, cells in enumerate([survey.columns, *survey.values.tolist()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(tmp_path / "s.xls")
    assert_same_tree(grow(duckdb.connect(), str(tmp_path / "s.xls"), "left"), grow(None, survey, "left"))
