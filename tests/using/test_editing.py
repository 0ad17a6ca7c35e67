"""Splitting, growing on, pruning, naming and refreshing."""

import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency, f_oneway

import chaid_sql
from chaid_sql import InputError
from tests.support import assert_same_tree, customers, from_counts, predictors_and
from tests.using.agreement import assert_all_agree, assert_leaves_are_full, leaves_by_hand


@pytest.fixture(scope="module")
def stump(train):
    return chaid_sql.grow(None, train, "churned", max_depth=0)


def branches(tree, node=0):
    children = tree.nodes().query(f"parent == {node}")
    return list(zip(children["condition"], children["n"], strict=True))


@pytest.mark.parametrize("column", ["region", "visits", "age", "noise"])
def test_an_automatic_split_is_that_of_forcing_the_predictor(tree, train, column):
    assert_same_tree(tree.split(None, 0, column), chaid_sql.grow(None, train, "churned", first=column, max_depth=1))


@pytest.mark.parametrize(
    "options",
    [
        {"target": "churned"},
        {"target": "churned", "kinds": {"plan": ["pro", "basic", "plus"]}, "max_categories": 2, "where": "noise > 0.2"},
        {"target": "spend", "weight": "noise", "holdout": 0.3},
        {"target": "grade", "kinds": {"grade": "ordinal"}, "holdout": 0.3, "key": "noise"},
    ],
    ids=str,
)
def test_growing_on_restores_what_was_pruned(options):
    tree = chaid_sql.grow(None, predictors_and(customers(), options["target"]), **options)
    node = next(node for node in tree.model.nodes[1:] if node.split)
    cut = tree.prune(node.id)
    assert cut.nodes().loc[node.id, "stop_reason"] == "edited"
    assert len(cut.model.nodes) < len(tree.model.nodes)
    for regrown in (cut.grow_from(None, node.id, levels=2), tree.prune(0).grow_from(None, 0, levels=3)):
        assert_same_tree(regrown, tree)
        pd.testing.assert_frame_equal(regrown.risk(), tree.risk())


def test_a_predictor_may_be_named_in_another_case(stump):
    assert_same_tree(stump.split(None, 0, "REGION"), stump.split(None, 0, "region"))


def test_the_advice_for_a_node_too_small_to_split_works(tree):
    small = min(tree.model.leaves, key=lambda leaf: leaf.n)
    with pytest.raises(InputError, match="A lower min_child allows"):
        tree.split(None, small.id, "noise", min_child=small.n)
    assert tree.split(None, small.id, "noise", min_child=5).model.nodes[small.id].split.column == "noise"


def test_a_split_by_hand_leaves_the_other_predictors_groups_as_they_were(train):
    tree = chaid_sql.grow(None, train, "churned", max_depth=1, min_child=900)
    edited = tree.split(None, 0, "plan", groups=[["pro"]])
    before, after = (each.groups(0).query("predictor != 'plan'").reset_index(drop=True) for each in (tree, edited))
    pd.testing.assert_frame_equal(before, after)


def test_own_groups_come_in_the_order_given_with_an_unadjusted_test(stump, train):
    tree = stump.split(None, 0, "region", groups=[["west", None], "north"])
    group = np.select([train.region.isin(["west"]) | train.region.isna(), train.region == "north"], [0, 1], 2)
    conditions = ["(region = west or missing)", "region = north", "region in {east, south}"]
    assert branches(tree) == list(zip(conditions, np.bincount(group), strict=True))
    expected = chi2_contingency(pd.crosstab(group, train.churned))
    assert tree.nodes().loc[0, ["statistic", "df", "p_adjusted"]].tolist() == pytest.approx(
        [expected.statistic, expected.dof, expected.pvalue], rel=1e-9, abs=0
    )


def test_the_rest_takes_new_categories_though_it_is_small(stump, train):
    tree = stump.split(None, 0, "region", groups=[["north", "south", "east", None]])
    assert tree.predict([{"region": "moon"}, {"region": "west"}, {"region": None}])["chaid_node"].tolist() == [2, 2, 1]


def test_a_category_that_only_the_holdout_has_is_counted_with_the_rest():
    frame = from_counts({"a": (300, 100), "b": (50, 50), "c": (10, 10)})
    frame["held"] = frame.x == "c"
    tree = chaid_sql.grow(None, frame, "y", holdout="held", max_depth=0).split(None, 0, "x", groups=[["a"]])
    assert tree.predict([{"x": "c"}])["chaid_node"].tolist() == [2]
    assert tree.nodes()["test_n"].tolist() == [20, 0, 20]


def test_a_listed_value_keeps_its_group_though_the_node_lacks_it():
    frame = pd.DataFrame({"a": list("ppppqq") * 50, "b": list("xxxyzw") * 50, "y": [0, 1, 1] * 100})
    tree = chaid_sql.grow(None, frame, "y", max_depth=0).split(None, 0, "a", groups=["p", "q"])
    tree = tree.split(None, 1, "b", groups=[["x"], ["y", "z", None]])
    assert tree.predict(pd.DataFrame({"a": "p", "b": ["x", "y", "z", None]}))["chaid_node"].tolist() == [3, 4, 4, 4]


def test_ordinal_groups_need_only_cover_the_node(stump, train):
    tree = stump.split(None, 0, "visits", breaks=[0, 4]).split(None, 2, "visits", groups=[range(3, 5), [1, 2, None]])
    sizes = [train.visits.between(1, 2).sum(), train.visits.between(3, 4).sum()]
    assert branches(tree, 2) == list(zip(["(visits <= 2 or missing)", "visits > 2"], sizes, strict=True))


def test_own_breaks_need_not_be_those_of_the_bins():
    frame = predictors_and(customers(), "spend")
    tree = chaid_sql.grow(None, frame, "spend", max_depth=0).split(None, 0, "age", breaks=[33.33, 65])
    parts = [part for _, part in frame.spend.groupby(pd.cut(frame.age, [-99, 33.33, 65, 999]).cat.codes % 4)]
    conditions = ["age <= 33.33", "33.33 < age <= 65", "age > 65", "age is missing"]
    assert branches(tree) == list(zip(conditions, map(len, parts), strict=True))
    assert tree.nodes()["mean"][1:].tolist() == pytest.approx([part.mean() for part in parts])
    assert tree.nodes()["statistic"][0] == pytest.approx(f_oneway(*parts).statistic)


def test_names_and_edits_survive_saving_and_reach_every_export(conn, run_pmml, train, tmp_path):
    conn.from_df(train).create("t")
    tree = chaid_sql.grow(conn, "t", "churned", max_depth=0).split(conn, 0, "age", breaks=40.05)
    tree = tree.rename(1, "Macy's <young>").rename(2, "older").split(conn, 1, "region", groups=[["north", None]])
    tree = tree.grow_from(conn, 2, levels=2).rename(4, "northern")
    tree.save(tmp_path / "tree.json")
    loaded = chaid_sql.load(tmp_path / "tree.json")
    assert loaded.model == tree.model
    assert_leaves_are_full(loaded, assert_all_agree(conn, loaded, "t", run_pmml))
    is_young, is_northern = train.age <= 40.05, (train.region == "north") | train.region.isna()
    names = np.select(
        [is_young & is_northern, is_young, train.age > 40.05], ["northern", "Macy's <young>", "older"], ""
    )
    assert loaded.predict(train)["chaid_segment"].fillna("").tolist() == names.tolist()
    assert loaded.rules().groupby("name")["n"].sum().to_dict() == pd.Series(names[names != ""]).value_counts().to_dict()
    assert "chaid_segment" not in loaded.prune(0).predict(train)


def test_an_edit_leaves_the_old_tree_and_the_other_nodes_alone(tree):
    before = tree.to_json()
    edited = tree.rename(2, "kept").split(None, 1, "plan")
    assert tree.to_json() == before
    others = tree.rules().query("not rule.str.startswith('visits = 0')")
    assert set(zip(others["where"], others["n"], strict=True)) < set(edited.rules()[["where", "n"]].itertuples(False))
    assert edited.rename(2, None).nodes()["name"].isna().all()


def test_only_the_nodes_rows_are_tabulated(conn, train):
    conn.from_df(train).create("t")
    tree = chaid_sql.grow(conn, "t", "churned", max_depth=0).split(conn, 0, "visits", breaks=[0])
    # Outside node 1, text stands where a number must be read.
    spoiled = train.astype({"age": "string"}).assign(age=lambda f: f.age.where(f.visits == 0, "unreadable"))
    assert_same_tree(tree.grow_from(None, 1, source=spoiled), tree.grow_from(conn, 1))
    with pytest.raises(InputError, match=r"Could not convert .* column age"):
        tree.grow_from(None, 2, source=spoiled)


def test_a_loaded_tree_never_runs_sql_from_its_file(conn, train):
    conn.from_df(train).create("t")
    tree = chaid_sql.grow(conn, "t", "churned", where="visits < 5", max_depth=1)
    document = json.loads(tree.to_json())
    document["settings"]["where"] = "error('from the file')"
    loaded = chaid_sql.Tree.from_json(json.dumps(document))
    with pytest.raises(InputError, match="does not know its data"):
        loaded.grow_from(conn, 0)
    with pytest.raises(InputError, match="but this source gives it 4,000"):
        loaded.grow_from(conn, 0, source="t")
    edited = loaded.grow_from(conn, 1, source="t", where="visits < 5").grow_from(conn, 2)
    assert_same_tree(edited, tree.grow_from(conn, 1).grow_from(conn, 2))
    for result in (edited, loaded.refresh(conn, "t"), loaded.evaluate(conn, "t")):
        assert not any("from the file" in query.sql for query in result.queries)
    assert loaded.score(conn, "t", into="scored") == 4000


def test_a_pickled_tree_forgets_its_data(tree):
    copy = pickle.loads(pickle.dumps(tree))
    assert copy.model == tree.model
    with pytest.raises(InputError, match="does not know its data"):
        copy.grow_from(None, 1)


def test_a_ban_on_scratch_tables_outlives_a_refresh(train, tmp_path):
    train.to_csv(tmp_path / "t.csv", index=False)
    tree = chaid_sql.grow(None, tmp_path / "t.csv", "churned", temp_tables=False)
    edited = tree.refresh(None, tmp_path / "t.csv").grow_from(None, 1)
    assert not any("CREATE" in query.sql for query in edited.queries)


@pytest.mark.parametrize("target", ["churned", "spend"])
def test_refresh_keeps_the_shape_and_takes_new_figures(target):
    tree = chaid_sql.grow(None, predictors_and(customers(), target), target, holdout=0.2, folds=3).rename(1, "few")
    new = customers(3000, seed=1)
    fresh, leaves = tree.refresh(None, new), leaves_by_hand(tree, new)
    assert (fresh.to_case(), fresh.to_case("segment")) == (tree.to_case(), tree.to_case("segment"))
    assert_leaves_are_full(fresh, leaves)
    response = fresh.rules().set_index("node")["rate" if target == "churned" else "mean"]
    assert response.to_dict() == pytest.approx(new[target].groupby(leaves).mean().to_dict())
    assert fresh.risk()["sample"].tolist() == ["training"]
    child = leaves_by_hand(tree.prune(tree.model.root.children), new)
    if target == "churned":
        expected = chi2_contingency(pd.crosstab(child, new.churned), correction=False)
    else:
        expected = f_oneway(*(part for _, part in new.spend.groupby(child)))
    assert fresh.model.root.winner.statistic == pytest.approx(expected.statistic)
    assert fresh.model.root.winner.log_p_adjusted == pytest.approx(math.log(expected.pvalue))


@pytest.mark.parametrize("target", ["churned", "spend"])
def test_a_leaf_that_a_refresh_empties_predicts_as_its_ancestor(conn, run_pmml, target):
    frame = predictors_and(customers(1500), target)
    conn.from_df(frame).create("t")
    fresh = chaid_sql.grow(conn, "t", target, first="visits").refresh(conn, "t", where="visits = 0")
    assert_all_agree(conn, fresh, "t", run_pmml)
    estimate = fresh.predict(frame[frame.visits == 5]).iloc[:, -1]
    assert estimate.to_numpy() == pytest.approx(frame[target][frame.visits == 0].mean())
    assert (fresh.rules()["n"] > 0).is_monotonic_decreasing
    assert fresh.gains("percentile")["gain_share"].iloc[-1] == fresh.gains()["cumulative_share"].iloc[-1] == 1
    assert np.isfinite(fresh.importance()["importance"]).all()
    with pytest.raises(InputError, match="has no case"):
        fresh.grow_from(conn, fresh.model.root.children[-1])


def test_a_refreshed_tree_is_edited_on_data_with_new_values(conn, train):
    tree = chaid_sql.grow(None, train, "churned", kinds={"plan": ["basic", "plus", "pro"]}, max_depth=0)
    new = train.astype({"visits": "Int64"})
    new.loc[:199, "region"], new.loc[200:299, "plan"] = "moon", "gold"
    new.loc[300:399, "visits"], new.loc[400:499, "visits"] = 9, None
    conn.from_df(new).create("t")
    fresh = tree.refresh(conn, "t")
    grown = fresh.grow_from(conn, 0, levels=3)
    assert {"region", "visits"} <= {each.name for each in grown.model.used_predictors}
    assert len(assert_all_agree(conn, grown.refresh(conn, "t"), "t")) == 4000
    assert_leaves_are_full(grown, grown.predict(new)["chaid_node"])
    with pytest.raises(InputError, match="'plan' now holds a value that is not in its order"):
        fresh.split(conn, 0, "plan")


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ("regoin", {}, "Did you mean 'region'"),
        ("region", {"groups": [["sooth"]]}, "Did you mean 'south'"),
        ("region", {"groups": [["south"], ["south", "east"]]}, "more than one group"),
        ("region", {"groups": []}, "only one branch"),
        ("region", {"breaks": ["m"]}, "either groups or"),
        ("visits", {"groups": [[0, 5], [1, 2, 3, 4]]}, "run of neighbouring values"),
        ("age", {"groups": [[1], [2]]}, "give breaks"),
        ("age", {"breaks": [50, 30]}, "must rise"),
        ("age", {"breaks": [30, 500]}, "Branch 3 .* would have no case"),
        ("age", {"min_child": 3000}, "Cannot split on 'age'|min_child"),
        ("age", {"max_depth": 2}, "cannot take max_depth"),
    ],
)
def test_a_bad_split_is_explained(stump, column, options, message):
    with pytest.raises(InputError, match=message):
        stump.split(None, 0, column, **options)
