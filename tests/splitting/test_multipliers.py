"""Bonferroni multipliers against a count of the groupings themselves."""

import math
from collections import Counter

import mpmath
import pytest

from chaid_sql.splitting.multipliers import log_multiplier


def multiplier(categories, groups, ordered=False, floating=False, exhaustive=False):
    return math.exp(log_multiplier(categories, groups, ordered=ordered, floating=floating, exhaustive=exhaustive))


def groupings(categories):
    """List every partition, as the group of each category, with groups numbered by their first member."""
    found = [[0]]
    for _ in range(categories - 1):
        found = [[*each, group] for each in found for group in range(max(each) + 2)]
    return found


@pytest.mark.parametrize("categories", range(2, 9))
@pytest.mark.parametrize(("ordered", "floating"), [(False, False), (True, False), (True, True)])
def test_it_counts_the_allowed_groupings(categories, ordered, floating):
    in_order = categories - floating if ordered else 0
    allowed = (each for each in groupings(categories) if each[:in_order] == sorted(each[:in_order]))
    ways = Counter(max(each) + 1 for each in allowed)
    for groups in range(2, categories + 1):
        assert multiplier(categories, groups, ordered, floating) == pytest.approx(ways[groups])


def test_floating_multipliers_seen_in_spss_output():
    assert [multiplier(i, r, True, True) for i, r in [(11, 2), (11, 3), (8, 2)]] == pytest.approx([19, 117, 13])


def test_exhaustive_multipliers_ignore_the_number_of_groups():
    for groups in (2, 5):
        assert multiplier(6, groups, exhaustive=True) == pytest.approx(105)
        assert multiplier(6, groups, ordered=True, exhaustive=True) == pytest.approx(15)
        assert multiplier(6, groups, ordered=True, floating=True, exhaustive=True) == pytest.approx(15)


@pytest.mark.parametrize(("categories", "groups"), [(257, 20), (1002, 3), (1002, 400)])
def test_past_the_largest_double(categories, groups):
    exact = mpmath.log(mpmath.stirling2(categories, groups, exact=True))
    assert exact > math.log(1e308)
    found = log_multiplier(categories, groups, ordered=False, floating=False, exhaustive=False)
    assert found == pytest.approx(float(exact), rel=1e-14)
