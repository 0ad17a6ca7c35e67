"""With only a target, a tree finds what is there and says what a reader should know."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import chaid_sql
from benchmarks.quality import fraud
from tests.support import run_command, shared


def printed(tree):
    return " ".join(repr(tree).split())


@pytest.fixture
def answers():
    """Answers from 0 to 10, which are two points higher in one group."""
    random = np.random.default_rng(0)
    group = random.choice(list("abc"), 1400)
    return pd.DataFrame({"group": group, "answer": random.integers(0, 9, 1400) + 2 * (group == "a")})


def test_a_column_of_mostly_zeros_keeps_bins_for_the_rest():
    best = chaid_sql.grow(None, shared("files/mostly_zero.csv"), "rich").rules().iloc[0]
    assert best["rule"].startswith("gain > ")
    assert best["rate"] >= 0.9


def test_small_strong_groups_of_a_rare_target_are_segments():
    table, is_risky = fraud()
    tree = chaid_sql.grow(None, table, "y", holdout=0.3)
    risky = tree.rules(min_lift=10)
    assert {each.name for each in tree.model.used_predictors} == {"amount", "shop", "chargebacks"}
    assert (tree.predict(table)["chaid_node"].isin(risky["node"]) != is_risky).sum() < 0.02 * is_risky.sum()
    true_auc = (is_risky[table.y == 1].mean() + 1 - is_risky[table.y == 0].mean()) / 2
    assert tree.risk()["auc"].tolist() == pytest.approx([true_auc] * 2, abs=0.03)


def test_special_codes_get_a_note_whose_advice_takes_them_out():
    path = shared("files/special_codes.csv")
    assert "pass missing={'months': [-9, -8, -7]}" in printed(chaid_sql.grow(None, path, "bad"))
    tree = chaid_sql.grow(None, path, "bad", missing={"months": [-9, -8, -7]})
    assert min(tree.model.variables["months"].values) >= 0
    assert "look like codes" not in printed(tree)


def test_a_code_in_the_target_gets_the_same_note(answers):
    answers.loc[:10, "answer"] = 88
    assert "88 looks like a code" in printed(chaid_sql.grow(None, answers, "answer"))
    tree = chaid_sql.grow(None, answers, "answer", missing={"answer": [88]})
    assert tree.dropped.missing_target == 11
    assert tree.nodes()["mean"][0] == pytest.approx(answers.answer[11:].mean())


def test_small_means_beside_a_large_one_print_differently():
    text = printed(chaid_sql.grow(None, shared("files/small_means.csv"), "profit"))
    assert re.findall(r"200 ([\d,.]+) ", text) == ["1.6", "2.4", "1,050"]


def test_a_mean_near_zero_has_no_lift(answers):
    tree = chaid_sql.grow(None, answers.assign(answer=answers.answer - answers.answer.mean() + 0.001), "answer")
    assert "lift" not in printed(tree)
    assert tree.rules()["lift"].isna().all()
    assert tree.gains()["index"].isna().all()


def test_an_ordered_target_is_about_its_top_class_in_every_country(answers):
    for country in (answers, answers.assign(answer=10 - answers.answer)):
        tree = chaid_sql.grow(None, country, "answer", kinds={"answer": "ordinal"})
        assert tree.nodes()["rate"][0] == pytest.approx((country.answer == 10).mean())


def test_several_classes_in_focus_count_as_one(answers):
    tree = chaid_sql.grow(None, answers, "answer", kinds={"answer": "ordinal"}, focus=[9, 10])
    joined = chaid_sql.grow(None, answers.assign(answer=answers.answer >= 9), "answer")
    figures = ["n", "rate", "rate_low", "rate_high", "lift"]
    np.testing.assert_allclose(tree.rules()[figures], joined.rules()[figures])
    np.testing.assert_allclose(tree.risk()[["auc", "gini", "ks"]], joined.risk()[["auc", "gini", "ks"]])
    np.testing.assert_allclose(tree.groups()["woe"], joined.groups()["woe"])


def test_the_auc_of_the_folds_does_not_outlive_its_focus(answers):
    tree = chaid_sql.grow(None, answers, "answer", kinds={"answer": "ordinal"}, folds=3)
    assert tree.with_focus(0).risk()["auc"].notna().all()
    assert tree.with_focus([9, 10]).risk()["auc"].isna().tolist() == [False, True]


def test_a_split_on_a_timestamp_gets_a_note(answers):
    moments = pd.Timestamp("2024-01-01") + pd.to_timedelta(answers.answer * 24 + answers.index % 48, "h")
    assert "every later case" in printed(chaid_sql.grow(None, answers.assign(group=moments), "answer"))


def test_a_share_without_its_zero_is_a_share(answers, tmp_path):
    answers.to_csv(tmp_path / "answers.csv", index=False)
    done = run_command("grow", "answers.csv", "--target", "answer", "--holdout", ".3", "--save", "t.json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "t.json").read_text())["settings"]["holdout"] == 0.3


def test_a_default_tree_has_at_most_a_hundred_segments():
    random = np.random.default_rng(0)
    codes = random.integers(0, 10, (200_000, 3))
    table = pd.DataFrame(codes, columns=list("abc")).assign(y=random.random(200_000) < 0.3 * (codes % 2).prod(axis=1))
    table["y"] |= random.random(200_000) < 0.1 * (codes.sum(axis=1) % 2)
    tree = chaid_sql.grow(None, table, "y")
    assert 50 < len(tree.model.leaves) <= 100
    assert "The weakest splits were left out" in printed(tree)
    assert len(chaid_sql.grow(None, table, "y", min_parent=100, min_child=50).model.leaves) > 100
