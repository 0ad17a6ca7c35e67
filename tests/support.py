"""Data and comparisons that many tests share."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"

SPSS_TREES = ["spss_iris", "spss_credit_force_age", "modeler_hr"]

AWKWARD_VALUES = [
    *["Macy's", 'a"b', "back\\slash", "100%", "%s", "?", ":x", "${x}", "{{promo}}", "</script>", "=1+1"],
    *["line\nbreak", "🎉", "", "NULL", "missing", "other"],
]
AWKWARD_NAMES = ["order", "Total Spend", "a.b", 'a"b', "node", "n", "count", "größe"]


def skip_outside_ci(reason):
    """Skip a test that lacks something, except in .ci/run, which must run them all."""
    if os.environ.get("CHAID_SQL_RUN_ALL"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def shared(name):
    """Return the path of reference data that cannot be redistributed, and so lies beside the checkout."""
    if not (SHARED / name).exists():
        skip_outside_ci(f"no reference data {name} beside the checkout")
    return SHARED / name


def spss_case(name):
    """Return an SPSS tree, the path of its data, and the options that grow it."""
    case = json.loads(shared(f"spss/{name}.json").read_text())
    settings = case["settings"]
    options = {
        key: settings[key] for key in ("alpha_split", "alpha_merge", "bins", "max_depth", "min_parent", "min_child")
    }
    options |= {"target": case["target"], "predictors": list(case["predictors"]), "kinds": case["predictors"]}
    return case, shared(case["data"]), options | {"first": settings["force_first"]}


def from_counts(counts, name="x"):
    """Expand {category: (cases of class 0, of class 1, ...)} into rows."""
    rows = [(value, y) for value, by_class in counts.items() for y, n in enumerate(by_class) for _ in range(n)]
    return pd.DataFrame(rows, columns=[name, "y"])


def customers(rows=4000, seed=0):
    """Text, ordinal and continuous predictors with missing values, and three targets that depend on them."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "region": random.choice(["north", "south", "east", "west", None], rows, p=[0.3, 0.3, 0.2, 0.15, 0.05]),
            "plan": random.choice(["basic", "plus", "pro"], rows),
            "visits": random.integers(0, 6, rows),
            "age": np.where(random.random(rows) < 0.1, np.nan, random.normal(45, 14, rows).round(1)),
            "noise": random.random(rows),
        }
    )
    score = 1.2 * frame.region.isin(["north", "east"]) + 0.35 * frame.visits + 1.0 * (frame.age > 50) - 2
    score += 0.9 * ((frame.plan == "pro") & (frame.visits > 2)) + random.logistic(size=rows)
    return frame.assign(churned=(score > 0).astype(int), spend=100 + 20 * score, grade=np.digitize(score, [-1, 0, 1.5]))


def predictors_and(frame, target):
    """Keep one of the targets of ``customers``."""
    return frame.drop(columns=[each for each in ("churned", "spend", "grade") if each != target])


def awkward(column="x", values=AWKWARD_VALUES):
    """Rows in which each awkward category, and real missing, has a rate of y far from every other's."""
    values = [*values, None]
    ones = np.linspace(10, 790, len(values)).round().astype(int)
    return from_counts({value: (800 - n, n) for value, n in zip(values, ones, strict=True)}, column)


def assert_same_tree(one, other):
    """Compare splits and sizes exactly, and statistics to nine digits."""
    assert [(node.n, node.split) for node in one.model.nodes] == [(node.n, node.split) for node in other.model.nodes]
    for mine, theirs in zip(one.model.nodes, other.model.nodes, strict=True):
        if mine.winner:
            assert math.isclose(mine.winner.statistic, theirs.winner.statistic, rel_tol=1e-9)
            assert math.isclose(mine.winner.log_p_adjusted, theirs.winner.log_p_adjusted, rel_tol=1e-9, abs_tol=1e-9)


def leaf_sizes(tree):
    return {leaf.id: leaf.n for leaf in tree.model.leaves}


def run_command(*arguments, **options):
    """Run chaid-sql as a user would."""
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | options.pop("env", {})
    command = [sys.executable, "-m", "chaid_sql", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=environment, check=False, **options)
