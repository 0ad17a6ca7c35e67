"""A column is profiled from a sample only if the source holds no other value."""

import pytest

from chaid_sql import grow
from tests.counting.plans import planned_as

# The first 200 rows are the sample.
COLUMNS = {
    "the same throughout": "'abc'[i % 3 + 1]",
    "a late label": "if(i > 1900, 'd', 'abc'[i % 3 + 1])",
    "a late rare label": "if(i = 1999, 'd', 'abc'[i % 3 + 1])",
    "an early rare label": "if(i = 5, 'd', 'abc'[i % 3 + 1])",
    "a late missing label": "if(i = 1999, NULL, 'abc'[i % 3 + 1])",
    "an early missing label": "if(i = 5, NULL, 'abc'[i % 3 + 1])",
    "missing at first": "if(i < 500, NULL, 'abc'[i % 3 + 1])",
    "a label in other capitals": "if(i > 1900, 'A', 'abc'[i % 3 + 1]) COLLATE NOCASE",
    "few numbers": "i % 3",
    "a number between two others": "if(i = 1999, 1, i % 3 * 2)",
    "a late missing number": "nullif(i % 3 + (i = 1999)::INT * 9, 10)",
    "more numbers later": "if(i > 1000, i % 40, i % 3)",
    "a code for no answer": "if(i % 7 = 0, 99, i % 3)",
    "a late truth": "i > 1900",
}


@pytest.fixture
def grown(conn):
    def grown(column, plan, form="TABLE"):
        rows = f"SELECT {column} AS x, i % 3 > i % 2 AS y FROM range(2000) t(i)"
        conn.execute(f"CREATE OR REPLACE {form} t_{form} AS {rows}")
        with planned_as(plan):
            return grow(conn, f"t_{form}", "y", max_depth=1, temp_tables=form == "TABLE")

    return grown


@pytest.mark.parametrize("name", COLUMNS)
def test_a_guess_never_changes_a_variable(grown, name):
    plain = grown(COLUMNS[name], "small").model
    for form in ("TABLE", "VIEW"):
        guessed = grown(COLUMNS[name], "large", form).model
        assert (guessed.predictors, guessed.notes) == (plain.predictors, plain.notes)


@pytest.mark.parametrize("name", ["the same throughout", "few numbers"])
def test_a_confirmed_column_is_not_grouped_in_the_source(grown, name):
    reads = [query.sql for query in grown(COLUMNS[name], "large").queries if "t_TABLE" in query.sql]
    assert not [sql for sql in reads if '"x"' in sql and "GROUP BY" in sql and "chaid_slot" not in sql]
