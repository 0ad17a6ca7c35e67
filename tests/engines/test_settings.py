"""No setting of the user's session changes a tree, and no error shows a value from the rows."""

import traceback
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import chaid_sql
from chaid_sql.backends.errors import without_values
from tests.engines.checks import grow, loaded, on
from tests.support import assert_same_tree

# What sets each to an unusual value, and what puts it back.
SETTINGS = {
    "duckdb": [
        (f"SET {name} = {value}", f"RESET {name}")
        for name, value in {
            **{"default_order": "'desc'", "default_null_order": "'nulls_first'", "default_collation": "'nocase'"},
            **{"integer_division": True, "ieee_floating_point_ops": False, "preserve_insertion_order": False},
            **{"TimeZone": "'Asia/Kathmandu'", "Calendar": "'japanese'", "explain_output": "'optimized_only'"},
            **{"arrow_lossless_conversion": True, "arrow_large_buffer_size": True, "errors_as_json": True},
            **{"disable_timestamptz_casts": True, "preserve_identifier_case": "'uppercase'"},
        }.items()
    ],
    "sqlite": [
        (f"PRAGMA {name} = ON", f"PRAGMA {name} = OFF") for name in ("reverse_unordered_selects", "case_sensitive_like")
    ],
    "postgres": [
        (f"SET {name} = {value}", f"RESET {name}")
        for name, value in {
            **{"extra_float_digits": -10, "standard_conforming_strings": "off", "TimeZone": "'Asia/Kathmandu'"},
            **{"DateStyle": "'SQL, DMY'", "transform_null_equals": "on", "default_transaction_read_only": "on"},
        }.items()
    ],
    "mysql": [
        (f"SET {name} = {value}", f"SET {name} = DEFAULT")
        for name, value in {
            **{"sql_select_limit": 1, "div_precision_increment": 0, "max_sort_length": 64, "time_zone": "'+05:45'"},
            "sql_mode": "'ANSI,NO_BACKSLASH_ESCAPES,HIGH_NOT_PRECEDENCE,ONLY_FULL_GROUP_BY'",
        }.items()
    ],
    "clickhouse": [
        (f"SET {name} = {value}", f"SET {name} = DEFAULT")
        for name, value in {
            **{"join_use_nulls": 1, "group_by_use_nulls": 1, "prefer_column_name_to_alias": 1, "limit": 3},
            **{"cast_keep_nullable": 1, "transform_null_in": 1, "aggregate_functions_null_for_empty": 1},
            **{"session_timezone": "'Asia/Kathmandu'", "force_grouping_standard_compatibility": 0},
            **{"join_default_strictness": "'ANY'", "count_distinct_implementation": "'uniq'"},
        }.items()
    ],
    "spark": [
        (f"SET spark.sql.{name} = {value}", f"RESET spark.sql.{name}")
        for name, value in {
            **{"ansi.enabled": "false", "parser.escapedStringLiterals": "true", "caseSensitive": "true"},
            **{"legacy.exponentLiteralAsDecimal.enabled": "true", "groupByOrdinal": "false"},
            "session.timeZone": "Asia/Kathmandu",
        }.items()
    ],
}


def mixed_rows(db, count=3000):
    random = np.random.default_rng(0)
    long = "a label that differs from its neighbour only after many more than sixty-four bytes "
    frame = pd.DataFrame(
        {
            "amount": np.where(random.random(count) < 0.1, np.nan, random.lognormal(size=count) / 3),
            "label": random.choice(["a", "A", "it's", "back\\slash", long[:70] + "1", long[:70] + "2", None], count),
            "visits": random.integers(0, 40, count),
            "day": [datetime(2024, 1, 1).date() + timedelta(int(each)) for each in random.integers(0, 90, count)],
            "seen": [
                datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=int(h)) for h in random.integers(0, 999, count)
            ],
        }
    )
    frame["y"] = (random.random(count) < 0.2 + 0.3 * (frame.amount > 0.4) + 0.3 * (frame.label == "a")).astype(int)
    frame["seen"] = frame.seen.astype("datetime64[us, UTC]")
    types = {"day": "date32[day]", "seen": "timestamp[us, tz=UTC]"}
    return frame.drop(columns=[name for name, arrow in types.items() if arrow in db.lacks])


@contextmanager
def unusual(db, settings):
    try:
        for change, _ in settings:
            db.run(change)
        yield
    finally:
        for _, undo in settings:
            db.run(undo)


@on("duckdb", "sqlite", "postgres", "mariadb", "mysql", "clickhouse", "spark")
@pytest.mark.parametrize("options", [{}, {"holdout": 0.3}])
def test_unusual_settings_give_the_same_tree(db, options):
    loaded(db, "mixed", mixed_rows(db))
    expected = grow(db, "mixed", "y", max_depth=2, **options)
    with unusual(db, SETTINGS[db.dialect]):
        tree = grow(db, "mixed", "y", max_depth=2, **options)
    assert_same_tree(tree, expected)
    assert tree.model.predictors == expected.model.predictors


@on("duckdb")
def test_unusual_settings_give_the_same_breaks_on_a_large_table(db):
    db.run(
        "CREATE OR REPLACE TABLE large AS SELECT NULLIF(hash(i) % 100000000 / 1e6, 5) AS x, i % 977 AS k, "
        "'l' || hash(i, 2) % 400 AS label, (hash(i, 1) % 100 < x)::INT AS y FROM range(450000) AS r(i)"
    )
    expected = grow(db, "large", "y", max_depth=1)
    with unusual(db, SETTINGS["duckdb"]):
        tree = grow(db, "large", "y", max_depth=1)
    assert_same_tree(tree, expected)
    assert tree.model.predictors == expected.model.predictors


@on("duckdb", "postgres", "clickhouse", "trino", "spark", "connect", "snowflake")
@pytest.mark.parametrize("secret", ["Zelda O'Brien", 'Zelda "Z"\nO\'Brien', "4111 1111"])
def test_an_error_shows_no_value_of_a_row(db, secret):
    loaded(db, "people", pd.DataFrame({"name": [secret] * 4, "y": [0, 1] * 2}))
    with pytest.raises(chaid_sql.ChaidError, match="<value>") as caught:
        grow(db, "people", "y", where=f"CAST({db.quoted('name')} AS INT) > 0")
    shown = "".join(traceback.format_exception(caught.value))
    assert not any(word in shown for word in ("Zelda", "Brien", "4111"))


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("400 Bad int64 value: Zelda; reason: invalidQuery", "400 Bad int64 value: <value>"),
        ("400 Invalid date: '2020-13-45'", "400 Invalid date: <value>"),
        ("100038 (22018): Numeric value 'Zelda' is not recognized", "Numeric value <value> is not recognized"),
        ("1292: Truncated incorrect DOUBLE value: 'Zelda'", "1292: Truncated incorrect DOUBLE value: <value>"),
        ("Type INT64 with value 41111111111 can't be cast to INT32", "Type INT64 with value <value> can't be cast"),
        ('Could not parse string "Zelda" according to "%Y"\nZelda\n^', "Could not parse string <value>"),
        ("CSV Error on Line: 30002\nOriginal Line: Zelda,123-45", "CSV Error on Line: 30002"),
        ("duplicate key violates a constraint\nDETAIL: Key (name)=(Zelda) exists", "duplicate key violates"),
        ("Invalid digit, Value 'Z', Pos 0, Type: Integer\nDETAIL: Zelda", "Invalid digit, Value <value>"),
        ("Failed to parse input string Zelda", "Failed to parse input string"),
        ("Value cannot be cast to date: Zelda", "Value cannot be cast to date: <value>"),
        ('permission denied for table "forecasts"', 'permission denied for table "forecasts"'),
        ('column "broadcast" does not exist', 'column "broadcast" does not exist'),
    ],
)
def test_each_vendors_wording_loses_its_value_and_keeps_its_sense(message, shown):
    hidden = without_values(Exception(message), "SELECT strptime(name, '%Y') FROM people")
    assert shown in hidden
    assert not any(value in hidden for value in ("Zelda", "4111", "2020"))
