"""The estimators keep scikit-learn's contract and give the trees of grow."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_estimator,
    check_regressors_train,
)

import chaid_sql
from chaid_sql.sklearn import ChaidClassifier, ChaidRegressor
from tests.support import assert_same_tree, customers
from tests.using.agreement import leaves_by_hand

FRAME = customers(2000)
X = FRAME[["region", "plan", "visits", "age", "noise"]]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [ChaidClassifier(), ChaidRegressor()], ids=str)
def test_scikit_learns_own_checks(estimator):
    assert {each["status"] for each in check_estimator(estimator)} <= {"passed", "skipped"}
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_small_segments_pass_the_check_of_a_regressors_fit():
    check_regressors_train("ChaidRegressor", ChaidRegressor(min_parent=2, min_child=1))


def test_the_classifier_gives_the_tree_of_grow():
    y = FRAME.churned.map({0: "stays", 1: "leaves"})
    options = {"max_depth": 2, "costs": {"leaves": 2}, "first": "plan"}
    fitted = ChaidClassifier(**options).fit(X, y)
    tree = chaid_sql.grow(None, X.assign(churned=y), "churned", **options)
    assert_same_tree(fitted.tree_, tree)
    assert repr(fitted.tree_) == repr(tree)
    leaves = leaves_by_hand(tree, X)
    rates = FRAME.churned.groupby(leaves).transform("mean")
    assert fitted.apply(X).tolist() == leaves.tolist()
    assert_allclose(fitted.predict_proba(X), np.c_[rates, 1 - rates])
    assert fitted.predict(X).tolist() == np.where(rates >= 1 / 3, "leaves", "stays").tolist()
    assert_allclose(fitted.feature_importances_, tree.importance().set_index("predictor")["importance"][list(X)])
    assert_allclose(pickle.loads(pickle.dumps(fitted)).predict_proba(X), fitted.predict_proba(X))


def test_the_regressor_predicts_leaf_means_even_of_two_values():
    fitted = ChaidRegressor().fit(X.assign(constant=1), FRAME.churned)
    assert_allclose(
        fitted.predict(X.assign(constant=1)), FRAME.churned.groupby(leaves_by_hand(fitted.tree_, X)).transform("mean")
    )
    assert (fitted.feature_importances_[-1], fitted.feature_importances_.sum()) == pytest.approx((0, 1))


@pytest.mark.parametrize("form", [pl.from_pandas, pd.DataFrame.to_numpy, lambda frame: frame.to_numpy().tolist()])
def test_text_and_missing_values_in_other_containers(form):
    expected = ChaidClassifier().fit(X, FRAME.grade).predict_proba(X)
    fitted = ChaidClassifier().fit(form(X), FRAME.grade.tolist())
    assert_allclose(fitted.predict_proba(form(X)), expected)
    assert_allclose(fitted.predict_proba(form(X.head(1))), expected[:1])


def test_classes_keep_their_columns_when_reordered_or_weightless():
    y = FRAME.grade.map(dict(enumerate(["poor", "fair", "good", "best"])))
    weights = y != "fair"
    fitted = ChaidClassifier(kinds={"grade": ["poor", "good", "best"]}).fit(X, y, sample_weight=weights)
    shares = pd.crosstab(fitted.apply(X), y, weights, aggfunc="sum", normalize="index").loc[fitted.apply(X)]
    assert_allclose(fitted.predict_proba(X), shares[fitted.classes_])
    assert fitted.predict(X).tolist() == shares[["poor", "good", "best"]].idxmax(axis=1).tolist()


@pytest.mark.parametrize(
    ("weighting", "weights", "role"),
    [("auto", FRAME.visits + 1, "frequency"), ("auto", FRAME.noise, "weight"), ("weight", FRAME.visits + 1, "weight")],
)
def test_sample_weight(weighting, weights, role):
    fitted = ChaidRegressor(weighting=weighting).fit(X, FRAME.spend, sample_weight=weights)
    assert_same_tree(fitted.tree_, chaid_sql.grow(None, X.assign(y=FRAME.spend, w=weights), "y", **{role: "w"}))


def test_features_may_have_the_names_of_the_target_and_the_weight():
    renamed = X.rename(columns={"visits": "Y", "region": "sample_weight"})
    fitted = ChaidClassifier().fit(renamed, FRAME.churned.to_numpy(), sample_weight=np.ones(len(X)))
    assert fitted.apply(renamed).tolist() == ChaidClassifier().fit(X, FRAME.churned).apply(X).tolist()


@pytest.mark.parametrize(
    ("estimator", "target"), [(ChaidClassifier(), "churned"), (ChaidRegressor(), "spend")], ids=str
)
def test_a_grid_search_over_a_pipeline(estimator, target):
    impute = make_column_transformer((SimpleImputer(), ["noise"]), remainder="passthrough")
    pipeline = make_pipeline(impute.set_output(transform="pandas"), estimator)
    depth = f"{pipeline.steps[-1][0]}__max_depth"
    search = GridSearchCV(pipeline, {depth: np.array([0, 2])}, cv=3, error_score="raise").fit(X, FRAME[target])
    assert search.best_params_ == {depth: 2}
    assert search.predict(X.assign(region="moon")).shape == (len(X),)
