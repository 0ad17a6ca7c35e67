"""Which groups are large enough, and which splits are marked as blocked or as chance."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from chaid_sql import grow
from chaid_sql.splitting.floor import SizeFloor
from chaid_sql.splitting.splitter import SplitCandidate, Splitter
from tests.splitting.arrays import class_target, coded

pytestmark = pytest.mark.filterwarnings("error")


def grown(conn, counts, **options):
    """Grow a tree from {category: (cases of class 0, of class 1)}."""
    rows = [(x, y, n) for x, by_class in counts.items() for y, n in enumerate(by_class)]
    return grow(conn, pd.DataFrame(rows, columns=["x", "y", "n"]), "y", frequency="n", **options)


@pytest.mark.parametrize(
    ("small", "options", "is_segment"),
    [
        ((160, 40), {}, True),
        ((160, 40), {"preset": "modeler"}, False),
        ((160, 40), {"min_child": 1000}, False),
        ((191, 9), {}, False),
        ((9, 40), {}, False),
    ],
)
def test_a_small_group_is_a_segment_if_it_holds_much_of_a_rare_target(conn, small, options, is_segment):
    tree = grown(conn, {"common": (99_700, 300), "small": small}, **options)
    assert (tree.model.root.split is not None) == is_segment


def test_a_few_events_in_a_large_group_are_not_trusted(conn):
    counts = {"common": (97_990, 10), "other": (1997, 3)}
    assert grown(conn, counts, preset="spss").model.root.split
    assert grown(conn, counts).model.root.split is None


def test_a_much_stronger_split_under_the_size_limit_is_reported(conn):
    counts = {"a": (5200, 4800), "b": (4900, 5100), "c": (0, 150)}
    found = grown(conn, counts).candidates(0).iloc[0]
    assert (found.groups, found.blocked_n) == (2, 150)
    expected = stats.chi2_contingency(list(counts.values())).pvalue
    assert found.blocked_log10_p_adjusted == pytest.approx(math.log10(expected))
    allowed = grown(conn, counts, min_child=150).candidates(0).iloc[0]
    assert allowed.groups == 3
    assert pd.isna(allowed.blocked_n)


def noise_outcomes(**options):
    """Return what 1,000 roots do with 20 flags of pure noise: the winning candidate, or None."""
    target, random = class_target(2, **options), np.random.default_rng(0)
    first_halves = random.binomial(1000, 0.5, (2, 1000, 20))
    cells = np.stack([first_halves, 1000 - first_halves], axis=3).reshape(1, 2, 1000, 40).astype(float)
    splitter = Splitter(target, [coded(2, name=f"x{number}") for number in range(20)])
    floor = SizeFloor.of(target, target.totals(cells[:, :, 0, :2].sum(axis=2)))
    outcomes = map(splitter.choose, splitter.evaluate(cells, [floor] * 1000))
    return [each.candidate if isinstance(each, SplitCandidate) else None for each in outcomes]


def test_splits_that_owe_their_p_to_many_predictors_are_marked_or_left_out():
    plain, strict = noise_outcomes(), noise_outcomes(bonferroni="all")
    assert np.mean([each is not None for each in plain]) == pytest.approx(1 - 0.95**20, abs=0.05)
    survives = [each is not None for each in strict]
    assert 0.03 <= np.mean(survives) <= 0.07
    assert [each is not None and not each.may_be_chance for each in plain] == survives
