"""compare=, against statsmodels and scipy."""

import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.meta_analysis import combine_effects, effectsize_2proportions
from statsmodels.stats.proportion import confint_proportions_2indep
from statsmodels.stats.weightstats import CompareMeans

from chaid_sql import InputError, grow
from tests.support import assert_same_tree

pytestmark = pytest.mark.filterwarnings("error")

PREDICTORS = ["member", "age", "country", "device"]
UNMERGED = {"predictors": ["device"], "compare": "arm", "max_depth": 1, "alpha_merge": 1, "alpha_split": 1}


def visitors(rows):
    """Return visitors whose chance to buy depends strongly on membership, age and country, and on nothing else."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "arm": pd.Categorical.from_codes(random.integers(0, 2, rows), ["control", "treated"]),
            "device": pd.Categorical.from_codes(random.integers(0, 3, rows), ["android", "ios", "web"]),
            "country": pd.Categorical.from_codes(random.integers(0, 10, rows), list("ABCDEFGHIJ")),
            "age": random.integers(18, 80, rows),
            "member": random.random(rows) < 0.3,
            "luck": random.random(rows),
            "visits": random.integers(1, 6, rows),
            "w": random.lognormal(0, 0.5, rows),
        }
    )
    return frame.assign(chance=0.05 + 0.1 * frame.member + 0.001 * frame.age + 0.06 * frame.country.isin(list("ABC")))


def experiment(rows, effect):
    """Let the treatment add ``effect`` on iOS and cost as much on Android."""
    frame = visitors(rows)
    sign = (frame.device == "ios").astype(int) - (frame.device == "android")
    chance = frame.chance + effect * sign * (frame.arm == "treated")
    spend = -100 * chance * np.log(frame.luck)
    return frame.assign(bought=(frame.luck < chance).astype(int), spend=spend, revenue=spend * frame.visits)


FRAME = experiment(12_000, 0.07)


def by_device_and_arm(column, figure):
    return FRAME.groupby(["device", "arm"])[column].agg(figure).unstack()


def test_two_points_on_one_device_are_found_among_stronger_main_effects(conn):
    frame = experiment(200_000, 0.02)
    assert grow(conn, frame, "bought", predictors=PREDICTORS, max_depth=1).model.root.split.column == "member"
    nodes = grow(conn, frame, "bought", predictors=PREDICTORS, compare="arm", bonferroni="all").nodes()[1:]
    assert nodes.condition.tolist() == ["device = android", "device = ios", "device = web"]
    assert nodes.difference.tolist() == pytest.approx([-0.02, 0.02, 0], abs=0.008)


def test_conversion_that_halves_on_one_device_in_two_countries_is_a_segment(conn):
    frame = visitors(200_000)
    is_hit = (frame.device == "ios") & frame.country.isin(["B", "F"])
    month = np.where(frame.arm == "treated", 6, 5)
    frame = frame.assign(month=month, bought=frame.luck < frame.chance * np.where(is_hit & (month == 6), 0.5, 1))
    tree = grow(conn, frame, "bought", predictors=PREDICTORS, compare="month", max_depth=2)
    nodes = tree.nodes()
    worst = nodes.loc[nodes.difference.idxmin()]
    assert ((tree.predict(frame).chaid_node == worst.node) == is_hit).all()
    assert worst.compared_rate / worst.baseline_rate == pytest.approx(0.5, abs=0.05)


def test_rates_are_tested_by_cochrans_q_and_have_newcombes_interval(conn):
    tree = grow(conn, FRAME, "bought", **UNMERGED)
    hits, cases = by_device_and_arm("bought", "sum"), by_device_and_arm("bought", "size")
    counts = [each.to_numpy() for each in (hits.treated, cases.treated, hits.control, cases.control)]
    differences, variances = effectsize_2proportions(*counts, statistic="diff")
    expected, found = combine_effects(differences, variances).test_homogeneity(), tree.model.root.winner
    assert [found.statistic, found.df, math.exp(found.log_p)] == pytest.approx([expected.statistic, 2, expected.pvalue])
    for node, difference, *own in zip(tree.nodes()[1:].itertuples(), differences, *counts, strict=True):
        interval = confint_proportions_2indep(*own, method="newcomb", compare="diff")
        assert [node.difference, node.difference_low, node.difference_high] == pytest.approx([difference, *interval])


@pytest.mark.parametrize(
    ("target", "options", "weights"),
    [("spend", {}, 1), ("spend", {"weight": "w"}, FRAME.w), ("revenue", {"per": "visits"}, FRAME.visits)],
)
def test_means_and_ratios_get_the_robust_wald_test_of_the_interaction(conn, target, options, weights):
    tree = grow(conn, FRAME, target, **UNMERGED, **options)
    fit = smf.wls("spend ~ device * arm", FRAME, weights=weights).fit(cov_type="HC0")
    expected = fit.wald_test_terms(scalar=True).table.statistic["device:arm"]
    # With weights the variance has the factor n / (n - 1), as in R's survey package.
    assert tree.model.root.winner.statistic == pytest.approx(expected, rel=1e-4 if "weight" in options else 1e-7)
    assert tree.nodes().difference[1] == pytest.approx(fit.params["arm[T.treated]"])


def test_a_difference_of_means_has_welchs_interval(conn):
    root = grow(conn, FRAME, "spend", **UNMERGED).nodes().iloc[0]
    groups = CompareMeans.from_data(FRAME.spend[FRAME.arm == "treated"], FRAME.spend[FRAME.arm == "control"])
    expected = groups.tconfint_diff(usevar="unequal")
    assert (root.difference_low, root.difference_high) == pytest.approx(
        expected, abs=2e-4 * groups.std_meandiff_separatevar * 2
    )


@pytest.mark.parametrize(
    ("target", "options"), [("bought", {}), ("spend", {"weight": "w"}), ("revenue", {"per": "visits"})]
)
def test_mix_and_rate_effects_add_up_to_the_overall_change(conn, target, options):
    # The second group has fewer members and fewer people on iOS, so the mix changes too.
    frame = FRAME[(FRAME.arm == "control") | (FRAME.visits > 2) | ~(FRAME.member | (FRAME.device == "ios"))]
    nodes = grow(conn, frame, target, **UNMERGED | {"predictors": PREDICTORS, "max_depth": 2}, **options).nodes()
    leaves, root = nodes[nodes.split.isna()], nodes.iloc[0]
    assert len(leaves) > 3
    assert leaves.mix_effect.abs().sum() > 0.01 * leaves.rate_effect.abs().sum()
    assert leaves.mix_effect.sum() + leaves.rate_effect.sum() == pytest.approx(root.difference, rel=1e-8)
    assert leaves.change_share.sum() == pytest.approx(1, rel=1e-8)
    parts = ["mix_effect", "rate_effect"]
    assert nodes.groupby("parent")[parts].sum().to_numpy() == pytest.approx(
        nodes[nodes.split.notna()][parts].to_numpy()
    )


def test_a_change_of_mix_alone_has_no_rate_effect(conn):
    counts = {("before", "a"): (900, 100), ("before", "b"): (500, 500), ("after", "a"): (450, 50)}
    counts["after", "b"] = (750, 750)
    rows = [(*key, y, n) for key, by_class in counts.items() for y, n in enumerate(by_class)]
    frame = pd.DataFrame(rows, columns=["period", "x", "y", "n"])
    nodes = grow(conn, frame, "y", compare="period", frequency="n", first="x").nodes()
    assert nodes.difference.tolist() == pytest.approx([0.1, 0, 0])
    assert nodes.rate_effect.tolist() == pytest.approx([0, 0, 0])
    # A quarter of the cases moved from a rate 0.25 under the mean of both periods to one 0.15 above it.
    assert nodes.mix_effect.tolist() == pytest.approx([0.1, 0.25 * 0.25, 0.25 * 0.15])


def test_min_child_holds_in_each_group(conn):
    frame = FRAME[(FRAME.arm == "control") | (FRAME.visits == 1)]
    options = UNMERGED | {"predictors": PREDICTORS, "max_depth": 3}
    nodes = grow(conn, frame, "bought", **options, min_child=150).nodes()
    assert len(nodes) > 4
    assert 150 <= nodes.compared_n.min() < 300


def test_the_baseline_turns_the_sign_and_not_the_tree(conn):
    tree, turned = (grow(conn, FRAME, "bought", **UNMERGED, baseline=each) for each in (None, "treated"))
    assert_same_tree(tree, turned)
    assert tree.nodes().difference.tolist() == pytest.approx((-turned.nodes().difference).tolist())


def test_a_holdout_gives_the_differences_of_its_own_rows(conn):
    frame = FRAME.assign(held=FRAME.visits == 1)
    nodes = grow(conn, frame, "bought", **UNMERGED, holdout="held").nodes()[1:]
    rates = frame[frame.held].groupby(["device", "arm"]).bought.mean().unstack()
    assert nodes.test_difference.tolist() == pytest.approx((rates.treated - rates.control).tolist())


def test_a_category_that_only_one_group_has_joins_others_and_leaves_the_test_sound(conn):
    frame = FRAME.astype({"device": str})
    frame.loc[(frame.arm == "treated") & (frame.device == "web") & (frame.visits == 1), "device"] = "watch"
    tree = grow(conn, frame, "bought", predictors=["device"], compare="arm", max_depth=1)
    found = tree.model.root.winner
    assert ("watch",) not in tree.model.root.split.groups
    assert tree.nodes().difference.notna().all()
    assert found.log_p == pytest.approx(stats.chi2.logsf(found.statistic, found.groups - 1))


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("bought", {"compare": "device"}, "'device' has 3 values. Keep two with where="),
        ("bought", {"compare": "arm", "where": "arm = 'control'"}, "every case has control in 'arm'"),
        ("bought", {"compare": "arm", "baseline": "controls"}, "controls"),
        ("device", {"compare": "arm"}, "has 3 classes. Name the one whose rate is to be compared with focus="),
    ],
)
def test_what_cannot_be_compared_is_refused(conn, target, options, message):
    with pytest.raises(InputError, match=message):
        grow(conn, FRAME, target, predictors=["member"], **options)


def test_the_advice_of_the_refusals_works(conn):
    two = grow(conn, FRAME, "bought", predictors=["member"], compare="device", where="device <> 'web'")
    rates = FRAME.groupby("device").bought.mean()
    assert two.nodes().difference[0] == pytest.approx(rates.ios - rates.android)
    shares = (FRAME.device == "ios").groupby(FRAME.arm).mean()
    focused = grow(conn, FRAME, "device", predictors=["member"], compare="arm", focus="ios")
    assert focused.nodes().difference[0] == pytest.approx(shares.treated - shares.control)
