"""Breaks are exact on every plan, and the default bins keep common values and tails apart."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from chaid_sql import grow
from chaid_sql.backends.duckdb.counting import DuckDBCounting
from chaid_sql.backends.duckdb.dialect import DUCKDB
from chaid_sql.binning.grids import Grid
from chaid_sql.model.values import ValueType
from chaid_sql.sql.counting.base import CountingSql
from chaid_sql.sql.expressions import internal_column
from tests.counting.plans import planned_as

ROWS = 6000


def breaks_by_hand(values, bins, *, isolates_common=False, tails=()):
    """Put each distinct value in a bin by its mid-rank, and return each bin's largest value but the last."""
    distinct, counts = np.unique(values[~pd.isna(values)], return_counts=True)
    is_common = (counts * bins >= counts.sum()) & isolates_common
    rest, shared = int(counts[~is_common].sum()), max(bins - int(is_common.sum()), 1)
    keys, through = [], 0
    for position, count in enumerate(counts.tolist()):
        if is_common[position]:
            keys.append(position)
            continue
        through += count
        rank = Fraction(2 * through - count + 1, 2)
        passed = sum(rank > rest * cut for tail in tails for cut in (Fraction(tail), 1 - Fraction(tail)))
        keys.append((is_common[:position].sum(), shared * rank // (rest + 1), passed))
    return [distinct[at] for at in range(len(keys) - 1) if keys[at] != keys[at + 1]]


def hard_columns(random):
    normal, share = random.normal(size=ROWS), random.random(ROWS)
    return {
        "skewed": np.exp(4 * normal),
        "both signs": np.where(share < 0.1, np.nan, normal**3),
        "mostly zero": np.where(share < 0.85, 0, random.exponential(100, ROWS)),
        "a common value among others": np.where(share < 0.3, 0.5, normal / 1000 + 0.5),
        "two common neighbours": np.where(share < 0.5, 1e6 + (share < 0.2) / 1024, 1e6 + normal),
        "a large offset": 1e7 + normal / 100,
        "negative": -73.9 + normal / 20,
        "infinite ends": np.where(share < 0.15, np.inf, np.where(share > 0.97, -np.inf, normal)),
        "tiny and huge": np.where(share < 0.5, normal * 1e-200, normal * 1e200 + 0.5),
        "nearly overflowing": np.where(share < 0.3, normal * 1e307, normal * 2.0**960),
        "subnormal": np.round(normal * 500) * 5e-324,
        "about powers of two": 2.0 ** np.round(normal) * (1 + np.round((share - 0.5) * 400) * 2.0**-53),
        "sorted": np.sort(random.exponential(size=ROWS)),
        "whole": random.geometric(0.05, ROWS),
        "moments": np.datetime64("2024-01-01", "us") + (share * 1e13).astype(int),
    }


PLANS = [("small", False, True), ("large", False, True), ("large", False, False), ("large", True, False)]


@pytest.mark.parametrize(("plan", "billed", "temp_tables"), PLANS)
@pytest.mark.parametrize("rule", ["spss", "balanced", "rare"])
def test_breaks_are_those_of_the_rule(plan, billed, temp_tables, rule):
    random = np.random.default_rng(len(rule))
    columns = hard_columns(random)
    frame = pd.DataFrame(columns).assign(y=random.random(ROWS) < (0.5 if rule == "balanced" else 0.03))
    preset = "spss" if rule == "spss" else None
    with planned_as(plan, billed=billed):
        tree = grow(None, frame, "y", predictors=list(columns), max_depth=0, preset=preset, temp_tables=temp_tables)
    # Only the tails of 2% have 50 cases.
    tails = ["0.02"] if rule == "rare" else []
    for name, values in columns.items():
        expected = breaks_by_hand(values, 10, isolates_common=rule != "spss", tails=tails)
        assert list(tree.model.variables[name].values) == [each.item() for each in expected], name


@pytest.mark.parametrize("plan", ["small", "large"])
def test_frequencies_give_the_breaks_of_the_expanded_table(plan):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.lognormal(size=2000), "f": random.integers(1, 9, 2000), "y": [0, 1] * 1000})
    with planned_as(plan):
        [variable] = grow(None, frame, "y", frequency="f", bins=7, max_depth=0).model.predictors
    assert list(variable.values) == breaks_by_hand(frame.x.repeat(frame.f).to_numpy(), 7)


@pytest.mark.parametrize(("plan", "billed", "temp_tables"), PLANS)
@pytest.mark.parametrize("cases_a_row", [1000, 300_000, 10**9])
def test_breaks_are_the_same_for_millions_or_billions_of_cases(plan, billed, temp_tables, cases_a_row):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.lognormal(size=ROWS), "y": random.random(ROWS) < 0.03, "f": cases_a_row})
    with planned_as(plan, billed=billed):
        tree = grow(None, frame, "y", frequency="f", max_depth=0, temp_tables=temp_tables)
    ranks = [6, 30, 120, *range(600, ROWS, 600), ROWS - 120, ROWS - 30, ROWS - 6]
    assert list(tree.model.predictors[0].values) == [sorted(frame.x)[rank - 1] for rank in ranks]


@pytest.mark.parametrize("counting", [CountingSql, DuckDBCounting])
@pytest.mark.parametrize("fineness", [0.5, 100, 20_000])
def test_a_histograms_cell_never_falls_as_the_value_rises(conn, counting, fineness):
    random = np.random.default_rng(0)
    # Doubles of every size, a few last digits from the places where rounding to a few bits could go either way.
    digits = random.integers(1, 2**16, 50_000) >> random.integers(0, 16, 50_000)
    edges = np.ldexp(digits.astype(float), random.integers(-1074, 1008, 50_000))
    sizes = np.concatenate([edges + steps * np.spacing(edges) for steps in (-300, -1, 0, 1, 300)] + [[np.inf]])
    conn.register("points", pd.DataFrame({"x": np.sort(np.concatenate([sizes, -sizes]))}))
    cell = Grid(0.0, 1e-12, fineness).cell(counting(DUCKDB), internal_column("x"), ValueType.FLOAT)
    cells = conn.execute(f"SELECT {DUCKDB.render(cell)} AS cell FROM points ORDER BY x").fetchnumpy()["cell"]
    assert (cells[1:] >= cells[:-1]).all()
    assert len(set(cells)) < len(set(sizes))


def test_a_column_with_no_common_value_keeps_the_breaks_of_spss():
    frame = pd.DataFrame({"x": np.random.default_rng(0).integers(0, 40, 3000), "y": [0, 1] * 1500})
    ours, theirs = (grow(None, frame, "y", preset=preset).model.predictors for preset in (None, "spss"))
    assert ours == theirs


def test_a_mostly_zero_column_has_bins_for_its_other_values():
    rows = "SELECT if(i % 100 < 93, 0, 1 + i // 100) AS days, i % 7 < 3 AS y FROM range(9000) t(i)"
    assert grow(None, rows, "y").model.predictors[0].values == (0, 10, 20, 30, 40, 50, 60, 70, 80)
    assert len(grow(None, rows, "y", preset="spss").model.predictors[0].values) == 1


@pytest.mark.parametrize("plan", ["small", "large"])
@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        ("if(i % 10 = 0, -7 - i % 3, i % 84)", "i % 2", "In x, -9, -8, -7 look like codes"),
        ("i % 4", "if(i < 11, 88, i % 11)", "In y, 88 looks like a code"),
        ("if(i % 50 = 0, 9, 1 + i % 5)", "i % 2", "In x, 9 looks like a code"),
        ("i % 100", "i % 2", None),
        ("i % 21 - 10", "i % 11", None),
        ("i % 3 - 1", "i % 2", None),
    ],
)
def test_values_that_look_like_missing_codes_get_a_note(plan, x, y, expected):
    rows = f"SELECT {x} AS x, {y} AS y FROM range(1400) t(i)"
    with planned_as(plan):
        notes = grow(None, rows, "y").model.notes
    assert [note[: len(expected or "")] for note in notes] == ([expected] if expected else [])


def test_following_the_note_takes_the_codes_out():
    rows = "SELECT if(i % 10 = 0, -7 - i % 3, i % 84) AS x, i % 2 AS y FROM range(1400) t(i)"
    assert "missing={'x': [-9, -8, -7]}" in grow(None, rows, "y").model.notes[0]
    tree = grow(None, rows, "y", missing={"x": [-9, -8, -7]})
    assert not any("look like" in note for note in tree.model.notes)
    assert tree.model.predictors[0].has_missing
    assert min(tree.model.predictors[0].values) > 0
