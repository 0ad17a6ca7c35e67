"""Trees grown by SPSS Statistics and SPSS Modeler, reproduced from their data."""

import math

import pytest

import chaid_sql
from tests.support import SPSS_TREES, spss_case


def assert_matches(tree, node, expected):
    assert node.totals.counts == tuple(expected["counts"].values())
    assert str(tree.prediction(node)) == expected["predicted"]
    assert len(node.children) == len(expected["children"])
    if not node.split:
        return
    assert node.split.column == expected["children"][0]["field"]
    assert node.winner.statistic == pytest.approx(expected["chiSquare"], rel=1e-9)
    assert node.winner.df == expected["df1"]
    assert math.exp(node.winner.log_p_adjusted) == pytest.approx(expected["adjPValue"], rel=1e-5, abs=0)
    if node.split.breaks is not None:
        assert node.split.breaks == pytest.approx([child["le"] for child in expected["children"][:-1]], rel=1e-12)
    # SPSS lists a nominal split's children in an order of its own.
    theirs = {tuple(child["counts"].values()): child for child in expected["children"]}
    for position, child in enumerate(tree.nodes[each] for each in node.children):
        match = theirs[child.totals.counts]
        assert match["default_child"] == (position == node.split.default)
        if node.split.groups:
            assert set(map(str, node.split.groups[position])) == set(match["values"])
        assert_matches(tree, child, match)


@pytest.mark.parametrize("name", SPSS_TREES)
def test_every_node_and_the_risk_are_those_of_spss(name):
    case, path, options = spss_case(name)
    tree = chaid_sql.grow(None, path, **options)
    assert_matches(tree.model, tree.model.root, case["tree"])
    risk = tree.risk().iloc[0]
    assert (risk["risk"], risk["standard_error"]) == pytest.approx((case["risk"], case["risk_se"]), rel=1e-9)
