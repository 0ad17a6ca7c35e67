"""Log tail probabilities against mpmath's arbitrary precision."""

import math

import mpmath
import numpy as np
import pytest

from chaid_sql.targets.tails import log_chi2_tail, log_f_tail

pytestmark = pytest.mark.filterwarnings("error")


def log_tail(log_density, start):
    """Integrate a density from ``start`` up. mpmath's own incomplete functions do not converge at a huge df."""
    first = log_density(start)
    scale = 1 / (abs(mpmath.diff(log_density, start)) + mpmath.sqrt(abs(mpmath.diff(log_density, start, 2))))
    # Past the last step the density of log x has fallen by far more digits than a double holds.
    steps = [0, 2, 8, 30, 120, 500]
    area = mpmath.quad(lambda t: mpmath.exp(log_density(start + t * scale) - first), steps, method="gauss-legendre")
    return float(first + mpmath.log(area * scale))


@mpmath.workdps(35)
def exact_chi2(statistic, df):
    a = mpmath.mpf(df) / 2
    constant = mpmath.loggamma(a)
    return log_tail(lambda u: a * u - mpmath.exp(u) - constant, mpmath.log(mpmath.mpf(statistic) / 2))


@mpmath.workdps(35)
def exact_f(statistic, df, df_within):
    a, b = mpmath.mpf(df) / 2, mpmath.mpf(df_within) / 2
    constant = mpmath.log(mpmath.beta(a, b))
    return log_tail(lambda u: a * u - (a + b) * mpmath.log1p(mpmath.exp(u)) - constant, mpmath.log(statistic * a / b))


def test_the_integrals_agree_with_mpmaths_own_functions():
    assert exact_chi2(1500, 7) == pytest.approx(float(mpmath.log(mpmath.gammainc(3.5, 750, regularized=True))), 1e-13)
    assert exact_f(10, 4, 60) == pytest.approx(float(mpmath.log(mpmath.betainc(30, 2, 0, 0.6, True))), 1e-13)


@pytest.mark.parametrize("df", [1, 2, 3, 10, 255, 10**4, 10**6, 10**9])
def test_chi_square(df):
    # In standard deviations from the mean, on both sides of the point where p underflows.
    statistics = [df + math.sqrt(2 * df) * z for z in (-0.5, 0, 3, 30, 36, 60, 300, 1000)] + [2e9, 1e15]
    found = log_chi2_tail(np.array(statistics), np.full(len(statistics), float(df)))
    assert found == pytest.approx([exact_chi2(each, df) for each in statistics], rel=1e-8)


@pytest.mark.parametrize("df_within", [1, 5, 1000, 10**6, 10**9])
@pytest.mark.parametrize("df", [1, 2, 9, 999])
def test_f(df, df_within):
    statistics = np.array([1, 3.5, 200, 1400, 1e5, 1e9, 1e25])
    found = log_f_tail(statistics, np.full(7, float(df)), np.full(7, float(df_within)))
    assert found == pytest.approx([exact_f(each, df, df_within) for each in statistics.tolist()], rel=1e-8)


@pytest.mark.parametrize("df", [1.0, 2.0, 40.0, 999.0])
def test_tails_fall_steadily_through_every_change_of_method(df):
    statistics = np.geomspace(2 * df, 1e12, 5000)
    dfs = np.full_like(statistics, df)
    assert (np.diff(log_chi2_tail(statistics, dfs)) < 0).all()
    for df_within in (3.0, 500.0, 1e5, 1e9):
        assert (np.diff(log_f_tail(statistics / df, dfs, np.full_like(dfs, df_within))) < 0).all()


def test_the_ends():
    assert log_chi2_tail(np.array([0.0, 0.0, 5.0]), np.array([1.0, 4.0, 0.0])).tolist() == [0, 0, 0]
    assert log_f_tail(np.array([0.0, np.inf]), np.ones(2), np.array([5.0, 0.0])).tolist() == [0, -math.inf]
