"""Only aggregates leave the database."""

import numpy as np
import pandas as pd
import pytest

from chaid_sql.backends.base import Engine
from tests.engines.backends import REAL, rows
from tests.engines.checks import grow, loaded, on


@pytest.fixture
def fetched(monkeypatch):
    """Every row that any statement returns."""
    found, run = [], Engine.run

    def recording(self, sql):
        table = run(self, sql)
        # A list, such as that of ClickHouse's settings, is taken as its text.
        found.extend(tuple(str(v) if isinstance(v, list) else v for v in row) for row in rows(table))
        return table

    monkeypatch.setattr(Engine, "run", recording)
    return found


def people(count):
    at = np.arange(count)
    identifiers = {
        "customer_id": 7_000_000_001 + 13 * at,
        "email": [f"person{each}@example.com" for each in at],
        "token": [f"t{each * 7919:x}" for each in at],
    }
    facts = {"region": np.array(["north", "south", "east"])[at % 3], "income": 1000.25 + at * 7 % count}
    return pd.DataFrame(identifiers | facts | {"y": ((at % 3 == 0) | (at % 5 == 0)).astype(int)})


@on(*REAL)
def test_no_row_or_identifier_comes_back_and_the_amount_does_not_grow(db, fetched):
    amounts = []
    for count in (600, 6000):
        frame = people(count)
        loaded(db, "private", frame)
        fetched.clear()
        tree = grow(db, "private", "y", max_depth=1)
        values = {str(value) for row in fetched for value in row}
        assert {each.column for each in tree.model.left_out} == {"customer_id", "email", "token"}
        assert "north" in values
        assert not values & {str(each) for column in ("customer_id", "email", "token") for each in frame[column]}
        # The ends of the ten bins are the only incomes seen, and none shares a row with a region.
        incomes = set(frame.income)
        assert sum(value in incomes for row in fetched for value in row) == 10
        assert not [row for row in fetched if incomes & set(row) and {"north", "south", "east"} & set(row)]
        assert sum(query.rows for query in tree.queries) <= len(fetched) < 80
        assert all(query.sql.startswith("/* chaid_sql */") for query in tree.queries)
        amounts.append(len(fetched))
    assert amounts[0] == amounts[1]
