"""ID3 and C4.5 against the textbook, and CART against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from chaid_sql import grow
from tests.support import from_counts

pytestmark = pytest.mark.filterwarnings("error")

UNLIMITED = {"min_parent": 2, "min_child": 1, "max_depth": 10}
# The weather data of Quinlan, "Induction of Decision Trees" (1986).
TENNIS = pd.DataFrame(
    map(
        str.split,
        [
            *["sunny hot high weak no", "sunny hot high strong no", "overcast hot high weak yes"],
            *["rain mild high weak yes", "rain cool normal weak yes", "rain cool normal strong no"],
            *["overcast cool normal strong yes", "sunny mild high weak no", "sunny cool normal weak yes"],
            *["rain mild normal weak yes", "sunny mild normal strong yes", "overcast mild high strong yes"],
            *["overcast hot normal weak yes", "rain mild high strong no"],
        ],
    ),
    columns=["outlook", "temperature", "humidity", "wind", "play"],
)


def gains(tree, node=0):
    return tree.candidates(node).set_index("predictor").gain.to_dict()


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("id3", {"outlook": 0.247, "temperature": 0.029, "humidity": 0.152, "wind": 0.048}),
        ("c45", {"outlook": 0.156, "temperature": 0.019, "humidity": 0.152, "wind": 0.049}),
    ],
)
def test_the_play_tennis_tree_and_gains(conn, method, expected):
    tree = grow(conn, TENNIS, "play", method=method, **UNLIMITED)
    assert gains(tree) == pytest.approx(expected, abs=0.0005)
    assert dict(tree.rules()[["rule", "prediction"]].to_numpy()) == {
        "outlook = overcast": "yes",
        "outlook = rain and wind = weak": "yes",
        "outlook = rain and wind = strong": "no",
        "outlook = sunny and humidity = normal": "yes",
        "outlook = sunny and humidity = high": "no",
    }


def test_id3s_gains_under_sunny(conn):
    tree = grow(conn, TENNIS, "play", method="id3", **UNLIMITED)
    assert gains(tree, 3) == pytest.approx({"humidity": 0.971, "temperature": 0.571, "wind": 0.020}, abs=0.0005)


def test_c45_passes_over_a_high_ratio_with_less_than_average_gain(conn):
    frame = from_counts({"a": (80, 20), "b": (20, 80), "c": (80, 20), "d": (20, 80)})
    tree = grow(conn, frame.assign(rare=frame.index < 20), "y", method="c45", **UNLIMITED)
    assert gains(tree)["rare"] > gains(tree)["x"]
    assert tree.model.root.split.column == "x"


def test_c45_cuts_a_number_in_two_where_id3_takes_every_value(conn):
    frame = from_counts({1: (50, 0), 2: (45, 5), 3: (5, 45), 4: (0, 50)})
    assert grow(conn, frame, "y", method="c45", **UNLIMITED).model.root.split.breaks == (2,)
    assert grow(conn, frame, "y", method="id3", **UNLIMITED).model.root.split.breaks == (1, 2, 3)


@pytest.mark.parametrize("method", ["id3", "c45", "cart"])
def test_no_gain_no_split(conn, method):
    tree = grow(conn, from_counts({"a": (30, 10), "b": (90, 30)}), "y", method=method, **UNLIMITED)
    assert tree.model.root.stop_reason == "no gain"


def pessimistic_errors(counts, confidence):
    """The cases times the error rate at which so few errors would have only that probability."""
    cases, wrong = sum(counts), sum(counts) - max(counts)
    return cases * optimize.brentq(lambda rate: stats.binom.cdf(wrong, cases, rate) - confidence, 0, 1)


def test_pessimistic_pruning_on_a_worked_example(conn):
    # As leaves: 6 (1 - 0.25^(1/6)) + 9 (1 - 0.25^(1/9)) + 0.75 = 3.273 errors. As one leaf, 16 x 0.160 = 2.554.
    counts = {"n": (6, 0), "y": (9, 0), "u": (0, 1)}
    assert sum(pessimistic_errors(each, 0.25) for each in counts.values()) == pytest.approx(3.273, abs=0.001)
    assert pessimistic_errors((15, 1), 0.25) == pytest.approx(2.554, abs=0.001)
    assert grow(conn, from_counts(counts), "y", method="c45", **UNLIMITED).model.root.stop_reason == "pruned"
    assert grow(conn, from_counts(counts), "y", method="c45", confidence=0, **UNLIMITED).model.root.split.size == 3


def test_pessimistic_pruning_sets_in_at_the_calculated_confidence(conn):
    counts = {"a": (12, 3), "b": (9, 2), "c": (2, 4)}

    def saving(confidence):
        return pessimistic_errors((23, 9), confidence) - sum(pessimistic_errors(c, confidence) for c in counts.values())

    turn = optimize.brentq(saving, 0.001, 0.5)
    for confidence, nodes in [(turn * 0.999, 1), (turn * 1.001, 4)]:
        tree = grow(conn, from_counts(counts), "y", method="c45", confidence=confidence, **UNLIMITED)
        assert len(tree.model.nodes) == nodes


@pytest.mark.parametrize("is_pruned", [False, True])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("classes", [2, 4, None])
def test_cart_is_scikit_learns_tree_on_binned_data(conn, classes, is_weighted, is_pruned):
    random = np.random.default_rng(classes or 0)
    x = pd.DataFrame(random.integers(0, 10, (3000, 4)), columns=list("abcd"))
    score = np.sin(x.a) + 0.2 * x.b * (x.c > 4) + random.normal(size=3000)
    y = pd.qcut(score, classes, labels=False) if classes else score
    weights = random.lognormal(0, 0.5, 3000) if is_weighted else np.ones(3000)
    learner = DecisionTreeClassifier if classes else DecisionTreeRegressor
    theirs = learner(max_depth=4, min_samples_split=80, min_samples_leaf=30, random_state=0)
    alphas = theirs.cost_complexity_pruning_path(x, y, weights).ccp_alphas
    complexity = alphas[6:8].mean() if is_pruned else 0
    theirs.set_params(ccp_alpha=complexity).fit(x, y, weights)

    options = {"kinds": {"y": "nominal" if classes else "continuous"}, "weight": "w" if is_weighted else None}
    options |= {"max_depth": 4, "min_parent": 80, "min_child": 30, "complexity": complexity}
    tree = grow(conn, x.assign(y=y, w=weights), "y", predictors=list(x), method="cart", **options)
    mine = tree.predict(x)
    pairs = set(zip(mine.chaid_node, theirs.apply(x), strict=True))
    assert len(pairs) == len(tree.model.leaves) == theirs.get_n_leaves() > 3
    if classes:
        assert mine.filter(like="probability").to_numpy() == pytest.approx(theirs.predict_proba(x))
    else:
        assert mine.chaid_prediction.to_numpy() == pytest.approx(theirs.predict(x))
    assert tree.importance().set_index("predictor").importance[list(x)].tolist() == pytest.approx(
        theirs.feature_importances_
    )


def test_cart_groups_categories_and_places_missing_where_it_fits(conn):
    nominal = from_counts({"a": (90, 10), "b": (10, 90), "c": (80, 20), None: (15, 85)})
    split = grow(conn, nominal, "y", method="cart").model.root.split
    assert (split.groups, split.missing) == ((("a", "c"), ("b",)), 1)
    for missing, expected in [((90, 10), ((1,), 0)), ((60, 40), ((1,), 1)), ((0, 100), ((), 1))]:
        split = grow(conn, from_counts({1: (90, 10), 2: (60, 40), None: missing}), "y", method="cart").model.root.split
        assert (split.breaks, split.missing) == expected
