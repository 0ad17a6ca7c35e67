"""No identifier's value, and no label of a handful of cases, is ever fetched."""

import re

import pandas as pd
import pytest

from chaid_sql import grow
from chaid_sql.backends.base import Engine
from tests.counting.plans import planned_as

CARD = "4000000000000000 + (hash(i) % 900000000000000)::BIGINT"

# A column, the pattern of its private values, and the start of the reason to leave it out, if there is one.
PRIVATE = {
    "rare phones": ("if(i % 100 = 7, '+1-555-' || (1000000 + i), '')", r"555-\d{7}", None),
    "rare names": ("if(i % 100 = 7, 'Person_' || i // 500, if(i % 4 > 1, 'web', 'shop'))", r"Person_\d", None),
    "a few addresses": ("if(i % 2000 = 7, 'u' || i || '@corp.com', NULL)", "@corp", "identifier-like"),
    "addresses in runs": ("'u' || i // 50 || '@corp.com'", "@corp", "e-mail addresses"),
    "names of four rows": ("'Person_' || i // 4", r"Person_\d", "identifier-like"),
    "phones as integers": ("4150000000 + (hash(i) % 9000000)::BIGINT * 97", r"\b4\d{9}\b", "identifier-like: long"),
    "cards": (CARD, r"\b4\d{15}\b", "identifier-like: long"),
    "cards as doubles": (f"if(i % 9 > 0, {CARD}, NULL)::DOUBLE", r"\b4\d{15}\b", "identifier-like: long"),
    "cards as decimals": (f"({CARD})::DECIMAL(20, 0)", r"\b4\d{15}\b", "identifier-like: long"),
    "cards among zeros": (f"if(i % 100 = 7, {CARD}, 0)", r"\b4\d{15}\b", "identifier-like: long"),
    "five cards": (f"if(i % 4000 = 7, {CARD}, NULL)", r"\b4\d{15}\b", "identifier-like: long"),
    "hashes": ("(hash(i) >> 1)::BIGINT - 2 ** 62", r"\d{17}|e\+1[78]", "identifier-like: long"),
    "times as text": ("(TIMESTAMP '2024-01-01' + to_minutes(i))::TEXT", "2024-", "dates or times stored as text"),
    "days as text": ("(DATE '2024-01-01' + i::INT % 700)::TEXT", "2024-", "dates or times stored as text"),
}


@pytest.fixture
def fetched(monkeypatch):
    """The text of every result."""
    found, run = [], Engine.run

    def recording(self, sql):
        table = run(self, sql)
        # A span or a mean is no one's value.
        found.append(str(table.drop_columns([each for each in table.column_names if "span" in each]).to_pydict()))
        return table

    monkeypatch.setattr(Engine, "run", recording)
    return found


@pytest.mark.parametrize("plan", ["small", "large"])
@pytest.mark.parametrize("name", PRIVATE)
def test_private_values_stay_in_the_database(conn, fetched, plan, name):
    column, pattern, reason = PRIVATE[name]
    conn.execute(f"CREATE TABLE t AS SELECT i % 4 AS plan, {column} AS x, i % 4 > i % 7 AS y FROM range(20000) t(i)")
    with planned_as(plan):
        tree = grow(conn, "t", "y", max_depth=1)
    assert not re.search(pattern, "".join(fetched))
    if reason:
        assert tree.left_out["x"].startswith(reason)
    else:
        assert tree.model.variables["x"].pooled


@pytest.mark.parametrize(
    "column",
    [
        "exp(11 + i % 1000 / 100)::BIGINT + i",
        "if(i % 100 = 0, 999999999, i % 7)",
        "1e9 + sqrt(i + 0.5)",
        "20240101 + i % 28",
    ],
)
def test_large_amounts_and_long_codes_are_no_identifiers(conn, column):
    assert grow(conn, f"SELECT {column} AS x, i % 2 AS y FROM range(5000) t(i)", "y").left_out == {}


@pytest.mark.parametrize("plan", ["small", "large"])
@pytest.mark.parametrize("options", [{"kinds": {"x": "nominal"}}, {"kinds": {"x": "ordinal"}}, {"preset": "spss"}])
def test_a_kind_or_a_preset_keeps_rare_labels(conn, plan, options):
    rows = "SELECT if(i < 3, 'rare' || i, 'v' || i % 2) AS x, i % 3 = 0 AS y FROM range(120000) t(i)"
    with planned_as(plan):
        assert grow(conn, rows, "y", **options).model.predictors[0].values == ("rare0", "rare1", "rare2", "v0", "v1")


def test_a_textbook_table_keeps_all_its_labels():
    frame = pd.DataFrame({"outlook": ["sun"] * 5 + ["cloud"] * 4 + ["rain"] * 4 + ["fog"], "play": [0, 1] * 7})
    [outlook] = grow(None, frame, "play").model.predictors
    assert (outlook.values, outlook.pooled) == (("cloud", "fog", "rain", "sun"), False)


def test_times_as_text_are_used_once_cast(conn):
    rows = "SELECT (TIMESTAMP '2024-01-01' + to_minutes(i))::TEXT AS x, i > 300 AS y FROM range(1000) t(i)"
    assert "cast the column to a timestamp" in grow(conn, rows, "y").left_out["x"]
    assert grow(conn, f"SELECT x::TIMESTAMP AS x, y FROM ({rows})", "y").model.root.split.column == "x"
