"""The tests of association against scipy, statsmodels and the textbook."""

import math
import warnings

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats

from chaid_sql.targets.expected import independence
from chaid_sql.targets.significance import cramers_v, eta, likelihood_ratio, one_way_f, pearson, row_effects

pytestmark = pytest.mark.filterwarnings("error")


def cells(counts, mean_weights=None):
    """Make a batch of one from a table with a row a group."""
    counts = np.array(counts, dtype=float)
    measures = [counts] if mean_weights is None else [counts, counts * mean_weights]
    return np.array(measures).transpose(0, 2, 1)[..., None]


def moment_cells(samples, weights=None):
    weights = weights or [np.ones(len(y)) for y in samples]
    sums = [[len(y), *(w @ np.power(y, k) for k in range(5))] for y, w in zip(samples, weights, strict=True)]
    return np.array(sums).T[:, None, :, None]


def outcome(test, batch):
    return [each.item() for each in test(batch)[:3]]


def random_table(seed):
    """Counts with some empty cells but no empty margin, and a mean weight for each cell."""
    random = np.random.default_rng(seed)
    shape = random.integers(2, 7, 2)
    counts = random.poisson(random.lognormal(2, 1.5, shape))
    counts[0] += 1
    counts[:, 0] += 1
    return counts, random.lognormal(0, 1, shape)


def poisson_glm(counts, mean_weights=None, scores=None):
    """Fit independence, or with scores the row-effects model, and return the expected counts."""
    counts = np.array(counts, dtype=float)
    group, of_class = np.indices(counts.shape).reshape(2, -1)
    groups, classes = np.eye(counts.shape[0])[group], np.eye(counts.shape[1])[of_class]
    slopes = [] if scores is None else [groups[:, 1:] * np.array(scores)[of_class, None]]
    weights = np.ones_like(counts) if mean_weights is None else mean_weights
    offset = -np.log(np.where(counts > 0, weights, np.average(weights, weights=counts))).ravel()
    design = np.hstack([groups, classes[:, 1:], *slopes])
    with warnings.catch_warnings(action="ignore"):
        fit = sm.GLM(counts.ravel(), design, sm.families.Poisson(), offset=offset).fit(tol=1e-12)
    return fit.mu.reshape(counts.shape)


def deviance_difference(counts, mean_weights=None, scores=None):
    scores = range(len(counts[0])) if scores is None else scores
    fits = poisson_glm(counts, mean_weights), poisson_glm(counts, mean_weights, scores)
    return 2 * (special.kl_div(counts, fits[0]) - special.kl_div(counts, fits[1])).sum()


@pytest.mark.parametrize(
    ("counts", "statistic", "df"), [([[3, 0], [0, 3]], 6, 1), ([[1, 1]] * 3, 0, 2), ([[2, 0], [1, 1], [0, 2]], 4, 2)]
)
def test_textbook_tables(counts, statistic, df):
    assert outcome(pearson, cells(counts)) == pytest.approx([statistic, df, stats.chi2.logsf(statistic, df)])


@pytest.mark.parametrize("seed", range(15))
def test_chi_squares_and_cramers_v_are_scipys(seed):
    counts, _ = random_table(seed)
    with_empty_margins = cells(np.pad(counts, 1))
    for test, power in ((pearson, 1), (likelihood_ratio, 0)):
        theirs = stats.chi2_contingency(counts, correction=False, lambda_=power)
        statistic, df, log_p = outcome(test, with_empty_margins)
        assert [statistic, df, math.exp(log_p)] == pytest.approx([theirs.statistic, theirs.dof, theirs.pvalue], 1e-9)
    assert cramers_v(with_empty_margins[0]).item() == pytest.approx(stats.contingency.association(counts))


@pytest.mark.parametrize("test", [pearson, likelihood_ratio, row_effects])
@pytest.mark.parametrize("counts", [[[4, 9], [0, 0]], [[4, 0], [9, 0]], [[0, 0], [0, 0]]])
@pytest.mark.parametrize("mean_weights", [None, 2.5])
def test_under_two_groups_or_classes_p_is_one(test, counts, mean_weights):
    statistic, _, log_p = outcome(test, cells(counts, mean_weights))
    assert (statistic, log_p) == (0, 0)


@pytest.mark.parametrize("test", [pearson, likelihood_ratio, row_effects])
@pytest.mark.parametrize("scale", [1, 12_345, 987_654_321])
def test_equal_shares_give_zero_at_any_size(test, scale):
    assert outcome(test, cells(np.outer([3, 7, 11], [13, 1, 29]) * scale))[::2] == [0, 0]


@pytest.mark.parametrize("seed", range(15))
def test_weighted_expected_counts_are_a_glm_with_offsets(seed):
    counts, weights = random_table(seed)
    expected = poisson_glm(counts, weights)
    assert pytest.approx(expected, rel=1e-8) == independence(cells(counts, weights))[:, :, 0].T
    assert outcome(pearson, cells(counts, weights))[0] == pytest.approx(((counts - expected) ** 2 / expected).sum())
    assert outcome(likelihood_ratio, cells(counts, weights))[0] == pytest.approx(
        2 * special.xlogy(counts, counts / expected).sum()
    )


@pytest.mark.parametrize("spread", [1e2, 1e4, 1e6])
def test_weights_far_apart_still_fit_the_margins(spread):
    counts, weights = np.array([[501, 20], [20, 500]]), np.array([[1, spread], [spread, 1]])
    assert pytest.approx(poisson_glm(counts, weights), rel=1e-6) == independence(cells(counts, weights))[:, :, 0].T


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("is_weighted", [False, True])
def test_row_effects_are_the_deviance_difference_of_two_glms(seed, is_weighted):
    counts, weights = random_table(seed)
    weights = weights if is_weighted else None
    statistic, df, _ = outcome(row_effects, cells(counts, weights))
    assert (statistic, df) == pytest.approx((deviance_difference(counts, weights), len(counts) - 1), rel=1e-7)


def test_an_absent_class_keeps_its_rank():
    counts = np.array([[30, 12, 5], [10, 25, 9], [4, 20, 30]])
    statistic = outcome(row_effects, cells(np.insert(counts, [1, 1], 0, axis=1)))[0]
    assert statistic == pytest.approx(deviance_difference(counts, scores=[0, 3, 4]), rel=1e-9)
    assert statistic != pytest.approx(deviance_difference(counts), rel=1e-3)


@pytest.mark.parametrize("scale", [1, 1e3, 1e9])
@pytest.mark.parametrize(
    "counts",
    [[[9, 0], [0, 4]], np.eye(4) * 5, [[7, 3, 0, 0], [0, 2, 6, 0], [0, 0, 0, 1]], np.eye(30) + np.eye(30, k=1)],
)
def test_separated_groups_reach_the_saturated_model(counts, scale):
    counts = np.array(counts) * scale
    saturated = stats.chi2_contingency(counts, correction=False, lambda_=0).statistic
    assert outcome(row_effects, cells(counts))[0] == pytest.approx(saturated, rel=1e-8)


@pytest.mark.parametrize("seed", range(5))
def test_row_effects_grow_in_proportion_to_huge_counts(seed):
    counts, _ = random_table(seed)
    assert outcome(row_effects, cells(counts * 1e8))[0] == pytest.approx(1e8 * deviance_difference(counts), rel=1e-8)


@pytest.mark.parametrize("big", [1e4, 1e7, 1e10])
def test_a_tiny_group_beside_a_huge_one(big):
    counts = [[big, 2 * big, big], [1, 3, 9]]
    # The huge group fixes the class shares at 1:2:1, so the tiny one's slope is that of a binomial of two draws.
    limit = 2 * (21 * math.log(21 / 13) + 5 * math.log(5 / 13))
    assert outcome(row_effects, cells(counts))[0] == pytest.approx(limit, rel=10 / big + 1e-8)


@pytest.mark.parametrize("test", [pearson, likelihood_ratio, row_effects])
def test_a_table_is_not_affected_by_its_batch(test):
    random = np.random.default_rng(0)
    counts = random.poisson(random.lognormal(0, 3, (4, 3, 200))).astype(float)
    batch = np.array([counts, counts * random.lognormal(0, 1, counts.shape)])
    alone = [outcome(test, batch[..., [at]])[0] for at in range(0, 200, 5)]
    assert test(batch).statistic[::5] == pytest.approx(alone, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_f_is_scipys_and_with_weights_that_of_weighted_least_squares(seed):
    random = np.random.default_rng(seed)
    samples = [random.normal(random.normal(), 2, random.integers(2, 40)) for _ in range(random.integers(2, 7))]
    theirs = stats.f_oneway(*samples)
    expected = [theirs.statistic, len(samples) - 1, math.log(theirs.pvalue)]
    assert outcome(one_way_f, moment_cells([*samples, np.array([])])) == pytest.approx(expected, rel=1e-9)

    weights = [random.lognormal(0, 1, len(each)) for each in samples]
    design = np.repeat(np.eye(len(samples)), list(map(len, samples)), axis=0)
    fit = sm.WLS(np.concatenate(samples), design, np.concatenate(weights)).fit()
    batch = moment_cells(samples, weights)
    assert outcome(one_way_f, batch) == pytest.approx([fit.fvalue, fit.df_model, math.log(fit.f_pvalue)], rel=1e-9)
    assert eta(batch).item() ** 2 == pytest.approx(fit.rsquared)


def test_f_without_variance_within_groups():
    assert outcome(one_way_f, moment_cells([[0.1] * 7, [0.3] * 9])) == [math.inf, 1, -math.inf]
    assert outcome(one_way_f, moment_cells([[0.1], [0.3]])) == [math.inf, 1, -math.inf]
    assert outcome(one_way_f, moment_cells([[0.1] * 7, [0.1] * 9])) == [0, 1, 0]
