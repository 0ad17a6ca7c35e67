"""evaluate before the outcome is known."""

import numpy as np
import pandas as pd
import pytest

import chaid_sql
from tests.support import customers, predictors_and


def stability_index(before, after):
    shares = pd.concat([each.value_counts(normalize=True, dropna=False) for each in (before, after)], axis=1)
    old, new = shares.iloc[:, 0].fillna(0.5 / len(before)), shares.iloc[:, 1].fillna(0.5 / len(after))
    return ((new - old) * np.log(new / old)).sum()


@pytest.fixture(scope="module")
def later():
    frame = predictors_and(customers(3000, seed=1), "churned")
    return frame.assign(age=frame.age + 10, region=frame.region.replace("west", "moon"))


@pytest.mark.parametrize("outcome", ["known", "absent", "empty"])
def test_the_drift_of_segments_and_of_each_predictor(tree, train, later, outcome):
    sources = {"known": later, "absent": later.drop(columns="churned"), "empty": later.assign(churned=np.nan)}
    edited = chaid_sql.Tree.from_json(tree.split(None, 1, "age", breaks=[33.33]).to_json())
    result = edited.evaluate(None, sources[outcome])
    leaves = [edited.predict(each)["chaid_node"] for each in (train, later)]
    assert (result.n, result.stability_index) == pytest.approx((3000, stability_index(*leaves)))
    assert (result.risk is None) == (outcome != "known") == ("test_rate" not in result.nodes())

    drift = result.drift().set_index("predictor")
    breaks = [-np.inf, *tree.model.variables["age"].values, np.inf]
    expected = {
        "age": stability_index(pd.cut(train.age, breaks), pd.cut(later.age, breaks)),
        "region": stability_index(train.region, later.region),
        "visits": stability_index(train.visits, later.visits),
    }
    assert drift["stability_index"][list(expected)].to_dict() == pytest.approx(expected)
    assert drift.index[:2].tolist() == ["region", "age"]
    assert drift.loc["age", "test_missing"] == pytest.approx(later.age.isna().mean())
    assert drift.loc["region", "new_values"] == (later.region == "moon").sum()


@pytest.mark.parametrize(
    "options",
    [{"weight": "noise"}, {"per": "noise"}, {"compare": "arm"}, {"kinds": {"plan": ["pro", "basic", "plus"]}}],
    ids=str,
)
def test_the_training_rows_have_not_drifted(options):
    frame = predictors_and(customers(), "spend").assign(arm=np.arange(4000) % 2)
    tree = chaid_sql.grow(None, frame, "spend", first="plan", **options)
    needed = [each.name for each in tree.model.used_predictors] + ["noise"]
    result = tree.evaluate(None, frame[list(set(needed))])
    assert [result.stability_index, *result.drift()["stability_index"]] == pytest.approx([0] * len(needed), abs=1e-12)
