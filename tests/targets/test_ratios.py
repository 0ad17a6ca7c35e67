"""per=, against statsmodels."""

import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from chaid_sql import InputError, grow
from tests.support import assert_same_tree

pytestmark = pytest.mark.filterwarnings("error")

ROWS = 20_000


def policies():
    """Return policies whose young drivers claim thrice as often. Short terms have fewer claims at the same rate."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"term": random.choice(["long", "short"], ROWS), "is_young": random.random(ROWS) < 0.1})
    frame["years"] = random.uniform(0.5, 1, ROWS) * np.where(frame.term == "long", 1, 0.1)
    frame["claims"] = random.poisson(frame.years * (0.2 + 0.4 * frame.is_young) * random.gamma(0.4, 2.5, ROWS))
    return frame


FRAME = policies()


def test_the_rate_splits_where_the_count_would_follow_the_exposure(conn):
    assert grow(conn, FRAME, "claims", exclude=["years"]).model.root.split.column == "term"
    nodes = grow(conn, FRAME, "claims", per="years", max_depth=1).nodes()
    sums = FRAME.groupby("is_young")[["claims", "years"]].sum()
    assert nodes.split[0] == "is_young"
    assert nodes.ratio[1:].tolist() == pytest.approx((sums.claims / sums.years).tolist())


def test_the_test_and_the_intervals_are_those_of_a_robust_regression(conn):
    tree = grow(conn, FRAME, "claims", per="years", max_depth=1)
    fit = smf.wls("I(claims / years) ~ 0 + is_young", FRAME, weights=FRAME.years).fit(cov_type="HC0")
    found, expected = tree.model.root.winner, fit.f_test([[1, -1]]).fvalue
    assert found.statistic == pytest.approx(expected)
    assert math.exp(found.log_p) == pytest.approx(stats.f.sf(expected, 1, ROWS - 1), rel=1e-6, abs=0)
    intervals = tree.nodes()[["ratio_low", "ratio_high"]][1:]
    assert intervals.to_numpy() == pytest.approx(fit.conf_int().to_numpy(), rel=1e-4)


def test_the_units_change_nothing(conn):
    rescaled = FRAME.assign(years=FRAME.years * 365, claims=FRAME.claims / 1000)
    assert_same_tree(*(grow(conn, frame, "claims", per="years") for frame in (FRAME, rescaled)))


def test_a_target_of_zeros_and_ones_is_added_up(conn):
    frame = FRAME.assign(claims=FRAME.claims.clip(upper=1))
    assert grow(conn, frame, "claims", per="years").nodes().ratio[0] == pytest.approx(
        frame.claims.sum() / frame.years.sum()
    )


def test_a_zero_denominator_counts_and_a_missing_one_drops_its_row(conn):
    frame = FRAME.assign(years=FRAME.years.mask(FRAME.index < 500, 0).mask(FRAME.index < 30))
    tree = grow(conn, frame, "claims", per="years")
    assert (tree.dropped.incomplete, tree.model.root.n) == (30, ROWS - 30)
    assert tree.nodes().ratio[0] == pytest.approx(frame.claims[30:].sum() / frame.years.sum())


def test_every_segment_has_a_denominator(conn):
    frame = FRAME.assign(years=FRAME.years * (FRAME.term == "long"))
    nodes = grow(conn, frame, "claims", per="years", alpha_split=1).nodes()
    assert len(nodes) > 1
    assert (nodes.denominator > 0).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"years": -FRAME.years}, "'years' has 20,000 negative"),
        ({"years": 0.0}, "'years' is zero in every case"),
        ({"years": "one"}, "The per column 'years' must hold numbers"),
        ({"claims": FRAME.term}, "'claims'"),
    ],
)
def test_what_is_no_ratio_is_refused(conn, change, message):
    with pytest.raises(InputError, match=message):
        grow(conn, FRAME.assign(**change), "claims", per="years")
