"""Kass's third step, and the cuts in two that it shares with CART."""

import numpy as np
import pytest

from chaid_sql import grow
from chaid_sql.splitting.binary import MOST_ENUMERATED, halves, halvings
from tests.splitting.arrays import class_target, mean_target
from tests.support import from_counts


def every_cut(count):
    return np.array([[False, *(digit == "1" for digit in f"{n:0{count - 1}b}")] for n in range(1, 2 ** (count - 1))])


@pytest.mark.parametrize("count", [2, 3, 6])
def test_the_cuts_listed_are_exactly_those_allowed(count):
    cells = np.ones((1, 2, count))
    for ordered, floating in [(False, False), (True, False), (True, True)]:
        in_order = count - floating if ordered else 0
        allowed = [cut for cut in every_cut(count).tolist() if cut[:in_order] == sorted(cut[:in_order])]
        assert sorted(halvings(cells, class_target(2), ordered=ordered, floating=floating).tolist()) == allowed


@pytest.mark.parametrize("seed", range(5))
def test_past_the_bound_the_best_cut_is_still_found_for_two_classes_or_a_mean(seed):
    random, count = np.random.default_rng(seed), MOST_ENUMERATED + 2
    samples = [random.normal(random.normal(), 1, random.integers(2, 40)) for _ in range(count)]
    moments = np.array([[len(y), *((y**k).sum() for k in range(5))] for y in samples]).T[:, None]
    for target, cells in [(class_target(2), random.integers(1, 60, (1, 2, count)) * 1.0), (mean_target(), moments)]:
        test, cuts = target.test, halvings(cells, target, ordered=False)
        assert len(cuts) == count - 1
        best = test(halves(cells, every_cut(count))).statistic.max()
        assert test(halves(cells, cuts)).statistic.max() == pytest.approx(best)


def test_a_category_merged_too_early_is_moved(conn):
    frame = from_counts({"a": (10, 40), "b": (5, 40), "c": (10, 10), "d": (15, 35)})
    plain, resplit = (grow(conn, frame, "y", min_child=1, alpha_resplit=alpha).model.root for alpha in (None, 0.05))
    assert plain.split.groups == (("a", "b", "d"), ("c",))
    assert resplit.split.groups == (("a", "b"), ("c", "d"))
    assert resplit.winner.log_p < plain.winner.log_p


def test_it_ends_even_when_every_merge_would_be_undone(conn):
    random = np.random.default_rng(0)
    frame = from_counts({f"v{at:02}": random.integers(5, 30, 3) for at in range(40)})
    root = grow(conn, frame, "y", kinds={"y": "nominal"}, alpha_resplit=1, alpha_merge=0, first="x").model.root
    assert sum(map(len, root.split.groups)) == 40
    assert root.split.size == 2
