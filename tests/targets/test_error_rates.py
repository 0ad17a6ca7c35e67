"""How often one predictor splits a node, in 1,000 seeded runs: on noise, and on a real effect."""

import numpy as np
import pytest
from scipy import stats

from chaid_sql.model.variables import Kind
from tests.splitting.arrays import class_target, clustered, compared, mean_target, share_that_split, weighted

pytestmark = pytest.mark.filterwarnings("error")

ROWS, PEOPLE, SLOTS = 2000, 200, 32
UNEVEN = [0.5, 0.25, 0.15, 0.06, 0.04]


def categories(random, shares, count=ROWS):
    return np.searchsorted(np.cumsum(shares[:-1]), random.random(count))


def survey(outcome):
    """Rows with log-normal weights, whose effective base is about a third of their number."""

    def draw(random, shares):
        x = categories(random, shares)
        return {"x": x, "y": outcome(random, x), "weight": random.lognormal(0, 1, ROWS)}

    return draw


def panel(outcome):
    """Ten rows a person, who has one category and a level of their own."""

    def draw(random, shares):
        person = np.repeat(np.arange(PEOPLE), 10)
        x = categories(random, shares, PEOPLE)[person]
        score = random.normal(size=PEOPLE)[person] + random.normal(size=len(person))
        return {"x": x, "y": outcome(score, x), "slot": person % SLOTS}

    return draw


def shoppers(random, shares):
    """A few of 500 people have most of the rows, as a shop's best customers do."""
    person = np.repeat(np.arange(500), np.ceil(2 * random.pareto(1.2, 500)).clip(max=400).astype(int))
    y = random.normal(size=500)[person] + random.normal(size=len(person)) > 0.3
    return {"x": categories(random, shares, 500)[person], "y": y.astype(int), "slot": person % SLOTS}


def claims(random, shares):
    """Counts whose variance is well above their mean, over unequal exposures."""
    years = random.uniform(0.05, 1, ROWS)
    counts = random.poisson(0.5 * years * random.gamma(0.3, 1 / 0.3, ROWS))
    return {"x": categories(random, shares), "y": counts.astype(float), "per": years}


def experiment(outcome, treated=0.5):
    """The predictor moves the level fourfold and the arm moves it too, but by the same amount everywhere."""

    def draw(random, shares):
        x, arm = categories(random, shares), (random.random(ROWS) < treated).astype(int)
        return {"x": x, "arm": arm, **outcome(random, 0.1 + 0.3 * x / len(shares) + 0.03 * arm)}

    return draw


def flags(random, rate):
    return (random.random(ROWS) < rate).astype(int)


def grades(random, x):
    return categories(random, [0.5, 0.3, 0.15, 0.05])


NOISE = {
    "weights, two classes": (class_target(2, weighted(ROWS)), survey(lambda random, x: flags(random, 0.3))),
    "weights, a 3% class": (class_target(2, weighted(ROWS)), survey(lambda random, x: flags(random, 0.03))),
    "weights, four classes": (class_target(4, weighted(ROWS)), survey(grades)),
    "weights, ordered classes": (class_target(4, weighted(ROWS), Kind.ORDINAL), survey(grades)),
    "weights, a mean": (mean_target(weighted(ROWS)), survey(lambda random, x: random.normal(size=ROWS))),
    "clusters, two classes": (class_target(2, clustered(SLOTS)), panel(lambda score, x: (score > 0.5).astype(int))),
    "clusters, a mean": (mean_target(clustered(SLOTS)), panel(lambda score, x: score)),
    "clusters of very unequal sizes": (class_target(2, clustered(SLOTS)), shoppers),
    "a ratio": (mean_target(per="years"), claims),
    "compared rates": (compared(class_target(2)), experiment(lambda random, rate: {"y": flags(random, rate)})),
    "compared rates, a small arm": (
        compared(class_target(2)),
        experiment(lambda random, rate: {"y": flags(random, rate)}, treated=0.15),
    ),
    "compared rates, weights": (
        compared(class_target(2, weighted(ROWS))),
        experiment(lambda random, rate: {"y": flags(random, rate), "weight": random.lognormal(0, 1, ROWS)}),
    ),
    "compared skewed means": (
        compared(mean_target()),
        experiment(lambda random, level: {"y": 5 * level + random.lognormal(0, 1, ROWS)}),
    ),
    "compared ratios": (
        compared(mean_target(per="years")),
        experiment(lambda random, rate: {"y": random.poisson(2 * rate).astype(float), "per": random.random(ROWS)}),
    ),
}


@pytest.mark.parametrize("design", NOISE)
@pytest.mark.parametrize("shares", [[0.5, 0.5], UNEVEN], ids=["even", "uneven"])
def test_noise_splits_in_at_most_7_percent_of_runs(design, shares):
    target, draw = NOISE[design]
    # The lower bound catches a test that has lost its power.
    assert 0.01 <= share_that_split(target, shares, draw) <= 0.07


@pytest.mark.parametrize(
    ("kind", "shares"),
    [(Kind.NOMINAL, [0.7, 0.2, 0.094, 0.005, 0.001]), (Kind.ORDINAL, [0.001, 0.004, 0.015, 0.48, 0.48, 0.015, 0.005])],
)
@pytest.mark.parametrize("rows", [30_000, 300_000, 3_000_000])
def test_noise_seldom_splits_a_target_of_three_in_a_thousand(rows, kind, shares):
    def draw(random, shares):
        return random.multinomial(rows, np.outer([0.997, 0.003], shares).ravel()).reshape(1, 2, -1).astype(float)

    assert share_that_split(class_target(2), shares, draw, kind=kind) <= 0.07


def test_a_real_effect_is_found_as_often_as_the_variance_under_weights_allows():
    draw = survey(lambda random, x: random.normal(0.2 * x))
    # Log-normal weights with a sigma of 1 multiply the variance by e.
    standard_error = np.sqrt(4 * np.e / ROWS)
    power = stats.norm.cdf(0.2 / standard_error - 1.96)
    assert share_that_split(mean_target(weighted(ROWS)), [0.5, 0.5], draw) == pytest.approx(power, abs=0.04)


def test_a_real_effect_is_found_as_often_as_the_variance_between_clusters_allows():
    draw = panel(lambda score, x: score + 0.4 * x)
    standard_error = np.sqrt(4 * (1 + 1 / 10) / PEOPLE)
    power = stats.nct.sf(stats.t.ppf(0.975, SLOTS - 1), SLOTS - 1, 0.4 / standard_error)
    assert share_that_split(mean_target(clustered(SLOTS)), [0.5, 0.5], draw) == pytest.approx(power, abs=0.04)
