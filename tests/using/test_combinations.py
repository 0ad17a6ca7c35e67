"""Options in combination on small odd tables, against figures worked out from the rows."""

import numpy as np
import pytest

import chaid_sql
from tests.support import assert_same_tree
from tests.using.combinations import assert_figures_are_right, assert_tree_is_right, odd_options, odd_table

QUESTIONS = [
    {"target": "flag", "compare": "arm", "by": "market", "holdout": "held"},
    {"target": "claims", "per": "years", "by": "market", "weight": "w"},
    {"target": "claims", "per": "years", "compare": "arm", "by": "market", "frequency": "times"},
    {"target": "spend", "compare": "arm", "cluster": "person", "sample": 0.8},
]


def cases():
    """Yield each of the questions on a table of fair size, and then tables and options drawn at random."""
    for options in QUESTIONS:
        sizes = {"predictors": ["shop", "visits", "age"], "max_depth": 2, "min_parent": 10, "min_child": 5}
        yield odd_table(np.random.default_rng(0), 1500), options | sizes
    for seed in range(5):
        random = np.random.default_rng(seed)
        yield odd_table(random, random.choice([12, 60, 400])), odd_options(random)


@pytest.mark.parametrize(("frame", "options"), list(cases()), ids=lambda each: ",".join(each)[-60:])
def test_a_tree_keeps_right_figures_through_every_use(conn, frame, options):
    conn.from_df(frame).create("t")
    tree = chaid_sql.grow(conn, "t", **options)
    assert_tree_is_right(tree, frame, options)
    assert all(export() for export in (tree.to_html, tree.to_pmml, tree.to_dot))

    tested = tree.evaluate(conn, "t", where="member")
    assert_figures_are_right(tested.nodes(), tree, frame[frame.member], options, "test_")
    assert_tree_is_right(tree.prune(against=tested), frame, options)

    fresh = tree.refresh(conn, "t", where="visits <> 1")
    assert_tree_is_right(fresh, frame[frame.visits != 1], options | {"holdout": None})

    with tree.session(conn) as session:
        edited = tree.split(session, 0, "age", breaks=[44.44], missing_with=0).grow_from(session, 1)
        assert_tree_is_right(edited, frame, options)
        if not {"sample", "first"} & set(options):
            assert_same_tree(tree.prune(0).grow_from(session, 0, levels=options["max_depth"]), tree)


def test_the_gains_of_a_comparison_are_the_qini_curve():
    frame = odd_table(np.random.default_rng(1), 6000).dropna(subset="arm")
    tree = chaid_sql.grow(None, frame, "flag", compare="arm", predictors=["age", "visits"], holdout="held")
    held = frame[frame.held]
    by_arm = held.flag.groupby([tree.predict(held)["chaid_node"], held.arm]).agg(["sum", "size"]).unstack()
    extra = by_arm["sum", "test"] - by_arm["sum", "control"] * by_arm["size", "test"] / by_arm["size", "control"]
    gains = tree.gains(sample="holdout")
    assert gains["node"].tolist() == tree.rules()["node"].tolist()
    np.testing.assert_allclose(gains["cumulative_gain"], extra[gains["node"]].cumsum())
    curve = [0, *(gains["cumulative_gain"] / (held.arm == "test").sum())]
    area = np.trapezoid(curve, [0, *gains["cumulative_share"]]) - curve[-1] / 2
    assert tree.risk()["qini"][1] == pytest.approx(area)
    assert area > 0.03
    expected = tree.rules().set_index("node")["difference"]
    scored = tree.predict(held)
    np.testing.assert_allclose(scored["chaid_prediction"], expected[scored["chaid_node"]])


def test_a_comparison_shows_both_sides_of_its_groups_and_has_no_costs_or_profits():
    frame = odd_table(np.random.default_rng(1), 1500)
    options = {"compare": "arm", "by": "member", "predictors": ["age"]}
    tree = chaid_sql.grow(None, frame, "flag", **options)
    expected = frame.pivot_table("flag", "member", "arm")
    np.testing.assert_allclose(tree.drivers()[["baseline_rate", "compared_rate"]], expected)
    groups = tree.groups(0).query("predictor == 'member'")
    np.testing.assert_allclose(groups[["baseline_rate", "compared_rate"]], expected)
    for call in (
        lambda: tree.gains(profits={1: 5}),
        lambda: tree.with_costs({1: 5}),
        lambda: chaid_sql.grow(None, frame, "flag", costs={1: 5}, **options),
    ):
        with pytest.raises(chaid_sql.InputError, match="predicts each segment's expected difference"):
            call()


def test_a_comparison_needs_both_groups_to_predict_from():
    frame, options = odd_table(np.random.default_rng(1), 400), {"compare": "arm", "predictors": ["age"]}
    with pytest.raises(chaid_sql.InputError, match="takes a whole compared group"):
        chaid_sql.grow(None, frame.assign(held=frame.arm == "test"), "flag", holdout="held", **options)
    with pytest.raises(chaid_sql.InputError, match="One fold holds a whole compared group"):
        chaid_sql.grow(None, frame.assign(person=frame.arm), "flag", folds=20, key="person", **options)
    with pytest.raises(chaid_sql.InputError, match="a compared group is absent"):
        chaid_sql.grow(None, frame, "flag", **options).refresh(None, frame[frame.arm == "test"])


@pytest.mark.parametrize("cluster", [None, "person"])
def test_markets_that_each_hold_one_compared_group_give_a_tree_that_opens(cluster):
    frame = odd_table(np.random.default_rng(1), 400).assign(market=lambda rows: rows.arm)
    tree = chaid_sql.grow(None, frame, "flag", compare="arm", by="market", cluster=cluster, predictors=["age"])
    assert chaid_sql.Tree.from_json(tree.to_json()).model == tree.model
