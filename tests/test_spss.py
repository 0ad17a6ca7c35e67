"""Trees grown by SPSS Statistics and SPSS Modeler, reproduced from their data with a preset."""

import csv
import gzip
import json
import math

import pyarrow as pa
import pytest

import chaid_sql
from chaid_sql.targets.outputs import prediction
from tests.support import shared

# What each tree's author changed from the program's defaults.
OPTIONS = {
    "spss_iris": {"preset": "spss", "max_depth": 4, "min_parent": 2, "min_child": 1},
    "spss_credit_force_age": {"preset": "spss", "first": "age"},
    "spss_car_crt": {"preset": "spss", "method": "cart"},
    "modeler_hr": {"preset": "modeler"},
    "modeler_bank": {"preset": "modeler"},
    "modeler_telco": {"preset": "modeler"},
}


def as_modeler_reads(path, kinds):
    """Read a file in which an empty number is missing, while an empty label is a category."""
    with gzip.open(path, "rt", encoding="utf-8") as file:
        names, *rows = csv.reader(file)
    columns = dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
    for name, kind in kinds.items():
        if kind != "nominal":
            columns[name] = [float(text) if text else None for text in columns[name]]
    return pa.table(columns)


def size(expected):
    return tuple(expected["counts"].values()) if "counts" in expected else (expected["n"],)


def assert_same_test(tree, node, expected):
    if "improvement" in expected:
        assert node.winner.gain * node.n / tree.root.n == pytest.approx(expected["improvement"], rel=1e-9)
        return
    assert node.winner.statistic == pytest.approx(expected["chiSquare"], rel=1e-9)
    assert node.winner.df == expected["df1"]
    assert math.exp(node.winner.log_p_adjusted) == pytest.approx(expected["adjPValue"], rel=1e-5, abs=0)


def assert_matches(tree, node, expected):
    assert node.totals.counts == size(expected)
    if "mean" in expected:
        assert (prediction(tree, node), node.totals.sd) == pytest.approx((expected["mean"], expected["stdDev"]), 1e-9)
    else:
        assert str(prediction(tree, node)) == expected["predicted"]
    assert len(node.children) == len(expected["children"])
    if not node.split:
        return
    assert node.split.column == expected["children"][0]["field"]
    assert_same_test(tree, node, expected)
    # CRT puts a threshold midway between two values, where ours is the lower of them.
    if node.split.breaks is not None and "mean" not in expected:
        breaks = [child["le"] for child in expected["children"] if child.get("le") is not None]
        assert node.split.breaks == pytest.approx(breaks, rel=1e-12)
    # SPSS lists a nominal split's children in an order of its own.
    theirs = {size(child): child for child in expected["children"]}
    for position, child in enumerate(tree.nodes[each] for each in node.children):
        match = theirs[child.totals.counts]
        if "mean" not in expected:
            assert match["default_child"] == (position == node.split.default)
        if node.split.groups:
            assert set(map(str, node.split.groups[position])) == set(match["values"])
        assert_matches(tree, child, match)


@pytest.mark.parametrize("name", OPTIONS)
def test_every_node_and_the_risk_are_those_of_spss(name):
    case = json.loads(shared(f"spss/{name}.json").read_text(encoding="utf-8"))
    source, kinds = shared(case["data"]), case["predictors"]
    if name in ("modeler_bank", "modeler_telco"):
        source = as_modeler_reads(source, kinds)
    tree = chaid_sql.grow(None, source, case["target"], predictors=list(kinds), kinds=kinds, **OPTIONS[name])
    assert_matches(tree.model, tree.model.root, case["tree"])
    risk = tree.risk().iloc[0]
    assert (risk["risk"], risk["standard_error"]) == pytest.approx((case["risk"], case["risk_se"]), rel=1e-9)
