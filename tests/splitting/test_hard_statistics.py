"""Tables on which other CHAID tools give a wrong tree."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from chaid_sql import grow
from tests.support import assert_same_tree, customers, from_counts, predictors_and, shared

pytestmark = pytest.mark.filterwarnings("error")


def counted(counts):
    """Turn {category: (cases of each class)} into a row a cell, to be grown with frequency="f"."""
    rows = [(value, y, n) for value, by_class in counts.items() for y, n in enumerate(by_class)]
    return pd.DataFrame(rows, columns=["x", "y", "f"])


def test_pure_noise_splits_in_at_most_one_seed_of_twenty(conn):
    # Each column is a seed of its own: all are tested at the root, and none depends on the target.
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 12, (2000, 60))).add_prefix("x").assign(y=random.integers(0, 2, 2000))
    candidates = grow(conn, frame, "y", kinds=dict.fromkeys(frame, "nominal"), max_depth=1).candidates()
    assert len(candidates) == 60
    assert (candidates.p_adjusted <= 0.05).mean() <= 0.05


def test_a_continuous_target_splits_on_means_and_not_on_spread(conn):
    x, noise = np.repeat(["a", "b"], 500), np.random.default_rng(0).normal(size=1000)
    apart = pd.DataFrame({"x": x, "y": noise + 100 * (x == "b")})
    assert grow(conn, apart, "y").model.root.winner.statistic == pytest.approx(
        stats.f_oneway(apart.y[:500], apart.y[500:]).statistic
    )
    wider = pd.DataFrame({"x": x, "y": noise * np.where(x == "b", 5, 1)})
    assert grow(conn, wider, "y").model.root.stop_reason == "not significant"


def test_a_small_category_joins_its_nearest_and_the_node_still_splits(conn):
    tree = grow(
        conn, from_counts({"a": (0, 5), "b": (400, 100), "c": (250, 250)}), "y", min_child=50, kinds={"x": "nominal"}
    )
    assert tree.model.root.split.groups == (("a", "c"), ("b",))
    assert tree.nodes().n.tolist() == [1005, 505, 500]


def test_weights_of_one_give_the_unweighted_statistic(conn):
    tree = grow(conn, from_counts({"a": (100, 0), "b": (50, 50)}).assign(w=1.0), "y", weight="w")
    assert tree.model.root.winner.statistic == pytest.approx(200 / 3)


@pytest.mark.parametrize(("target", "kind"), [("churned", "nominal"), ("grade", "ordinal"), ("spend", "continuous")])
def test_the_scale_of_the_weights_changes_nothing(conn, target, kind):
    frame, weights = predictors_and(customers(), target), np.random.default_rng(1).lognormal(size=4000)
    trees = [
        grow(conn, frame.assign(w=weights * scale), target, weight="w", kinds={target: kind})
        for scale in (1, 1000, 1e-9)
    ]
    assert len(trees[0].model.leaves) > 4
    assert_same_tree(trees[0], trees[1])
    assert_same_tree(trees[0], trees[2])


@pytest.mark.parametrize("target", ["churned", "spend"])
def test_frequencies_give_the_tree_of_the_expanded_table(conn, target):
    frame = predictors_and(customers(1500), target)
    times = np.random.default_rng(1).integers(0, 5, 1500)
    assert_same_tree(
        grow(conn, frame.assign(f=times * 1.0), target, frequency="f"),
        grow(conn, frame.loc[frame.index.repeat(times)], target),
    )


@pytest.mark.parametrize("codes", [[10, 20, 30, 40], [0.0, 0.25, 0.3, 0.99], [-7, 0, 1, 10**12]])
def test_only_the_order_of_ordinal_codes_matters(conn, codes):
    counts = [(180, 20), (175, 25), (100, 100), (178, 22)]
    plain, recoded = (grow(conn, from_counts(dict(zip(c, counts, strict=True))), "y") for c in ([1, 2, 3, 4], codes))
    assert recoded.model.root.split.breaks == tuple(codes[1:3])
    assert recoded.model.root.candidates == plain.model.root.candidates


def test_exhaustive_keeps_three_distinct_groups(conn):
    frame = from_counts({"a": (900, 100), "b": (500, 500), "c": (100, 900)})
    winner = grow(conn, frame, "y", method="exhaustive").model.root.winner
    assert (winner.groups, winner.statistic) == (3, pytest.approx(1280))


def test_rows_without_a_target_are_dropped_and_counted():
    tree = grow(None, shared("data/titanic.csv"), "age")
    assert (round(tree.model.root.totals.mean, 2), tree.dropped.missing_target) == (29.88, 263)
    assert "Dropped 263 rows" in str(tree)


@pytest.mark.parametrize("ones", [500, 100])
@pytest.mark.parametrize("options", [{}, {"kinds": {"x": "continuous"}}, {"kinds": {"x": "continuous"}, "bins": 2}])
def test_a_rare_flag_survives_binning(conn, ones, options):
    tree = grow(conn, from_counts({0: (5000 - ones, 0), 1: (0, ones)}), "y", **options)
    assert tree.nodes().n.tolist() == [5000, 5000 - ones, ones]


@pytest.mark.parametrize(("gap", "winner"), [(1, "two"), (2000, "four")])
def test_predictors_are_ranked_after_p_underflows(conn, gap, winner):
    # "four" refines "two", so its statistic is the larger; with a small gap that does not pay for its df.
    by_four = {0: (80_000, 20_000), 1: (80_000 - gap, 20_000 + gap), 2: (20_000, 80_000), 3: (20_001, 79_999)}
    frame = counted(by_four).rename(columns={"x": "four"}).assign(two=lambda rows: rows.four // 2)
    found = grow(conn, frame, "y", frequency="f", alpha_merge=1).candidates().set_index("predictor")
    assert found.p_adjusted.tolist() == [0, 0]
    assert found.statistic["four"] > found.statistic["two"]
    assert found.chosen.idxmax() == found.log10_p_adjusted.idxmin() == winner


def test_merging_is_right_with_a_statistic_past_a_billion(conn):
    rates = {"a": 0.1, "b": 0.9, "c": 0.1, "d": 0.5, "e": 0.52}
    frame = counted({value: (round(1e9 * rate), round(1e9 * (1 - rate))) for value, rate in rates.items()})
    root = grow(conn, frame, "y", frequency="f", max_children=3).model.root
    assert root.split.groups == (("a", "c"), ("b",), ("d", "e"))
    assert root.winner.statistic > 1e9
    assert root.winner.log_p_adjusted == pytest.approx(-root.winner.statistic / 2 + math.log(25), abs=1e-3)


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 2.0**-130), (0, 2.0**130)])
def test_the_level_and_the_unit_of_a_continuous_target_change_nothing(conn, shift, scale):
    frame = predictors_and(customers(), "spend")
    frame["spend"] = (frame.spend * 8).round() / 128  # exact in a double, even beside 1e9
    moved = frame.assign(spend=frame.spend * scale + shift)
    assert_same_tree(grow(conn, frame, "spend"), grow(conn, moved, "spend"))


def test_a_rare_class_is_shown_by_rate_and_lift_and_costs_change_predictions(conn):
    frame = from_counts({"a": (1450, 50), "b": (1350, 150)})
    plain, costly = grow(conn, frame, "y"), grow(conn, frame, "y", costs={1: 14})
    assert plain.nodes().prediction.tolist() == [0, 0, 0]
    assert "node n rate lift" in " ".join(str(plain).split())
    assert plain.rules()[["rate", "lift"]].to_numpy() == pytest.approx(np.array([[0.1, 1.5], [1 / 30, 0.5]]))
    assert costly.nodes().prediction.tolist()[1:] == [0, 1]
    assert_same_tree(plain, costly)


def test_no_row_is_dropped_for_missing_predictors(conn):
    frame = pd.DataFrame({"a": ["p", None, None] * 100, "b": [None, 1.5, None] * 100, "y": [0, 0, 1] * 100})
    assert [leaf.totals.counts for leaf in grow(conn, frame, "y").model.leaves] == [(100, 0), (100, 0), (0, 100)]


def test_250_levels_merge_into_their_true_groups(conn):
    counts = {f"v{level:03}": [(90, 10), (50, 50), (10, 90)][level % 3] for level in range(250)}
    groups = grow(conn, counted(counts), "y", frequency="f").model.root.split.groups
    assert groups == tuple(tuple(counts)[start::3] for start in range(3))


@pytest.mark.parametrize(
    "counts", [{"a": (1, 1), "b": (1, 1), "c": (1, 1)}, {"a": (2, 0), "b": (1, 1), "c": (0, 2)}], ids=["0", "4"]
)
def test_textbook_tables_under_the_critical_value_do_not_split(conn, counts):
    tree = grow(conn, from_counts(counts), "y", min_parent=1, min_child=1, alpha_merge=1)
    assert tree.model.root.stop_reason == "not significant"


def test_ties_go_to_the_first_predictor_and_the_first_class(conn):
    frame = from_counts({"a": (150, 50), "b": (50, 150)}).assign(twin=lambda rows: rows.x.map({"a": "z", "b": "k"}))
    for order in (["x", "twin"], ["twin", "x"]):
        root = grow(conn, frame, "y", predictors=order).nodes().iloc[0]
        assert (root.split, root.prediction) == (order[0], 0)
