"""Small odd tables, options drawn at random, and the figures that any tree of them must have."""

import numpy as np
import pandas as pd

import chaid_sql

PREDICTORS = ["shop", "visits", "age", "day", "member"]


def odd_table(random, rows):
    """Draw a table with missing values, a market that lacks a group, and rows of no exposure."""
    frame = pd.DataFrame(
        {
            "shop": random.choice(["a", "b", "c", "d", None], rows, p=[0.4, 0.3, 0.2, 0.02, 0.08]),
            "visits": random.integers(0, 4, rows),
            "age": np.where(random.random(rows) < 0.1, np.nan, random.normal(45, 14, rows).round(1)),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 40, rows), "D"),
            "member": random.random(rows) < 0.3,
            "market": random.choice(["de", "fr", "li", None], rows, p=[0.55, 0.35, 0.03, 0.07]),
            "arm": random.choice(["control", "test", None], rows, p=[0.5, 0.48, 0.02]),
            "years": random.choice([0, 0.5, 1, 2.5], rows, p=[0.05, 0.3, 0.4, 0.25]),
            "w": random.lognormal(0, 0.5, rows).round(2) * (random.random(rows) > 0.02),
            "times": random.integers(0, 4, rows),
            "person": random.integers(0, max(rows // 4, 4), rows),
            "layer": random.integers(0, 2, rows),
            "held": random.random(rows) < 0.3,
        }
    )
    frame.loc[frame.market == "li", "arm"] = "control"
    score = frame.visits / 2 + (frame.shop == "a") + 2 * (frame.arm == "test") * (frame.age > 45) - 1.5
    score += random.logistic(size=rows)
    targets = {
        "flag": (score > 0).astype(int),
        "rare": score > 3.5,
        "grade": np.digitize(score, [-1, 0, 2]),
        "spend": 1000 + 20 * score,
        "claims": random.poisson(frame.years * np.exp(score.clip(-2, 2))),
    }
    return frame.assign(**targets)


def odd_options(random):
    """Draw options that go together."""

    def maybe(chance):
        return random.random() < chance

    target = str(random.choice(["flag", "rare", "grade", "spend", "claims"]))
    options = {"target": target, "predictors": PREDICTORS, "max_depth": int(random.integers(1, 4))}
    if target == "claims":
        options["per"] = "years"
    if target == "grade":
        options |= {"focus": [2, 3], "kinds": {"grade": str(random.choice(["nominal", "ordinal"]))}}
    choices = [
        (0.45, {"compare": "arm", "baseline": "control"}),
        (0.4, {"by": "market"}),
        (0.3, {"weight": "w"}),
        (0.15, {"cluster": "person"}),
        (0.1, {"strata": "layer"}),
        (0.6, {"min_parent": 10, "min_child": 5}),
        (0.2, {"holdout": "held"}),
        (0.1, {"first": "visits"}),
        (0.2, {"method": str(random.choice(["exhaustive", "cart"]))}),
        (0.1, {"preset": "spss"}),
        (0.15, {"missing": {"visits": [3]}}),
        (0.15, {"max_categories": 2}),
        (0.15, {"temp_tables": False}),
    ]
    if maybe(0.15):
        options["frequency"] = "times"
    else:
        choices += [(0.2, {"holdout": 0.3}), (0.15, {"folds": 3}), (0.2, {"sample": 0.6})]
    for chance, chosen in choices:
        if maybe(chance):
            options |= chosen
    return options


def figures_by_hand(tree, frame, options):
    """Return each leaf's cases, and its rate, mean, ratio or difference, from the rows that ``predict`` sends there."""
    cases = frame[options["frequency"]] if "frequency" in options else pd.Series(1, frame.index)
    weight = cases * (frame[options["weight"]] if "weight" in options else 1.0)
    outcome, model = frame[options["target"]], tree.model
    if model.target.values:
        outcome = outcome.isin([model.target.values[code] for code in np.atleast_1d(model.focus)])
    base = weight * (frame[options["per"]] if "per" in options else 1)
    sums = pd.DataFrame({"n": cases, "amount": weight * outcome, "base": base})[weight > 0]
    leaf = tree.predict(frame)["chaid_node"]

    def by_leaf(rows):
        totals = sums[rows[sums.index]].groupby(leaf).sum().reindex([each.id for each in model.leaves], fill_value=0)
        return totals.n, totals.amount / totals.base

    if "compare" not in options:
        return by_leaf(weight > 0)
    (n_before, before), (n_after, after) = (by_leaf(frame.arm == arm) for arm in ("control", "test"))
    return n_before + n_after, after - before


def assert_figures_are_right(table, tree, frame, options, prefix=""):
    """Check the leaves of a table of nodes, whose columns have that prefix, against the rows."""
    [response] = [name for name in ("rate", "mean", "ratio", "difference") if prefix + name in table]
    cases, responses = figures_by_hand(tree, frame, options)
    own = table.set_index("node").loc[cases.index]
    assert own[prefix + "n"].tolist() == cases.tolist()
    np.testing.assert_allclose(own[prefix + response], responses, rtol=1e-7, atol=1e-7)


def assert_tree_is_right(tree, frame, options):
    """Check a tree's figures against its rows, and that every table and export of it can be made."""
    nodes = tree.nodes()
    if options.get("holdout") == "held":
        assert_figures_are_right(nodes, tree, frame[~frame.held], options)
        assert_figures_are_right(nodes, tree, frame[frame.held], options, "test_")
    elif not options.get("holdout"):
        assert_figures_are_right(nodes, tree, frame, options)
    if "compare" in options:
        np.testing.assert_allclose(tree.rules()["contribution"].sum(), nodes["difference"][0], atol=1e-7)
    assert tree.gains("percentile")["n"].iloc[-1] == tree.gains()["n"].sum() == tree.rules()["n"].sum() == nodes["n"][0]
    assert tree.risk()["risk"].notna().all()
    assert round(tree.importance()["importance"].sum(), 9) in (0, 1)
    loaded = chaid_sql.Tree.from_json(tree.to_json())
    assert (loaded.model, repr(loaded), loaded.to_sql("t")) == (tree.model, repr(tree), tree.to_sql("t"))
