"""The printed tree, the words of rules, and the tables that the report is made from."""

import re
from datetime import date
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from chaid_sql.analysis.wording import condition_text
from chaid_sql.model.splits import Condition
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.report.appendix import settings_table
from chaid_sql.report.markets import market_table
from chaid_sql.report.scale import Scale
from chaid_sql.report.segments import segment_table
from chaid_sql.report.summary import verdict
from tests.report.trees import RECIPES, grown, of_customers, policies, tree_named, trial
from tests.support import customers, from_counts, predictors_and

AGE = Variable("age", ValueType.FLOAT, kind=Kind.CONTINUOUS, values=(25.0, 40.0))
DAY = Variable("day", ValueType.DATE, kind=Kind.CONTINUOUS, values=(date(2024, 1, 31),))
HOUR = Variable("hour", ValueType.INTEGER, kind=Kind.CONTINUOUS, values=(6, 8, 9))
VISITS = Variable("visits", ValueType.INTEGER, kind=Kind.ORDINAL, values=(0, 1, 2, 3, 4))
SHOP = Variable("shop", ValueType.TEXT, values=("a", "b", "c"), pooled=True)
SCALE = Variable(
    "q",
    ValueType.INTEGER,
    kind=Kind.ORDINAL,
    values=(1, 2, 3, 4, 5),
    label="Mood",
    value_labels=((1, "Awful"), (2, "Poor"), (3, "Poor"), (5, "Great")),
)


def prose(tree):
    return " ".join(str(tree).split())


def printed_row(tree, node):
    return next(line.split() for line in str(tree).splitlines() if line.split()[:1] == [str(node)])


def cells(table, heading):
    position = [column.heading for column in table.columns].index(heading)
    return [row[position] for row in table.rows]


@pytest.mark.parametrize(
    ("variable", "parts", "symbols", "words"),
    [
        (AGE, {"above": 25.0, "up_to": 40.0}, "25 < age <= 40", "age: over 25, up to 40"),
        (AGE, {"up_to": 25.0, "seen_missing": True}, "(age <= 25 or missing)", "age: up to 25, or missing"),
        (AGE, {"seen": (), "seen_missing": True}, "age is missing", "age: missing"),
        (AGE, {}, "age is not missing", "age: not missing"),
        (DAY, {"above": date(2024, 1, 31)}, "day > 2024-01-31", "day: after 2024-01-31"),
        (AGE, {"above": 35.44663927476621}, "age > 35.44663927476621", "age: over 35.447"),
        (AGE, {"up_to": 123456.78}, "age <= 123456.78", "age: up to 123456.78"),
        (HOUR, {"above": 6, "up_to": 8}, "6 < hour <= 8", "hour: 7 to 8"),
        (HOUR, {"above": 8, "up_to": 9}, "8 < hour <= 9", "hour: 9"),
        (HOUR, {"above": 9, "seen_missing": True}, "(hour > 9 or missing)", "hour: 10 or more, or missing"),
        (VISITS, {"above": 0, "up_to": 3}, "0 < visits <= 3", "visits: 1 to 3"),
        (VISITS, {"above": 2}, "visits > 2", "visits: 3 or more"),
        (VISITS, {"up_to": 0}, "visits = 0", "visits: 0"),
        (SHOP, {"seen": ("a", "b"), "seen_missing": True}, "(shop in {a, b} or missing)", "shop: a, b or missing"),
        (SHOP, {"seen": ("a",), "seen_pooled": True}, "shop in {a, <other>}", "shop: a or a rare value"),
        (SHOP, {"seen": (), "seen_pooled": True, "pooled_share": 1.0}, "shop = <other>", "shop: a rare value"),
        (SCALE, {"up_to": 3}, "Mood: Awful, Poor (2) or Poor (3)", "Mood: Awful, Poor (2) or Poor (3)"),
        (SCALE, {"above": 1}, "Mood: Poor (2) to Great", "Mood: Poor (2) to Great"),
    ],
)
def test_a_condition_in_symbols_and_in_words(variable, parts, symbols, words):
    condition = Condition(variable.name, **parts)
    assert (condition_text(condition, variable), condition_text(condition, variable, plain=True)) == (symbols, words)


@pytest.mark.parametrize("name", RECIPES)
def test_every_kind_of_tree_prints(name):
    tree = tree_named(name)
    assert not re.search(r"\b(nan|inf|None)\b", str(tree))
    assert all(printed_row(tree, node.id)[1] == f"{node.n:,}" for node in tree.model.nodes)


def test_people_see_labels_everywhere_and_sql_keeps_the_codes():
    tree = tree_named("labelled")
    assert "Sex: Male and Income: High or Highest" in set(tree.rules().rule)
    for text in (str(tree), tree.to_svg(), tree.to_dot(), tree.to_html(), tree.to_mermaid().replace("#58;", ":")):
        assert "Sex: Male" in text
        assert "Credit rating = Bad" in text
    assert "Male" not in tree.to_case()


def test_a_branch_of_mostly_pooled_cases_says_so():
    tree = tree_named("pooled")
    assert "shop in {mostly <other>, kiosk, stall}" in str(tree)
    assert "shop: mostly rare values; also kiosk or stall" in tree.to_html()


def test_means_that_differ_print_differently():
    frame = pd.DataFrame({"size": np.repeat(["a", "b", "c"], 300), "y": np.repeat([1.6, 2.4, 5000], 300)})
    frame["y"] += np.tile([-0.1, 0, 0.1], 300)
    tree = grown(frame, "y", kinds={"y": "continuous"})
    assert sorted(float(printed_row(tree, leaf.id)[2].replace(",", "")) for leaf in tree.model.leaves) == [
        1.6,
        2.4,
        5000,
    ]


@pytest.mark.parametrize("seed", range(20))
def test_siblings_and_figures_far_apart_never_print_alike(seed):
    random = np.random.default_rng(seed)
    is_share = seed % 2 == 0
    values = (random.beta(0.3, 0.3, 12) if is_share else random.normal(0, 1, 12) ** 3 * 10.0 ** (seed - 9)).tolist()
    values[2] = abs(values[1] - 3e-4) if is_share else values[1] * (1 - 1e-4)
    scale = Scale(values, [values[1:3]], is_share=is_share, is_change=False)
    assert scale.text(values[1]) != scale.text(values[2])
    for a, b in combinations(values, 2):
        assert scale.text(a) != scale.text(b) or a == pytest.approx(b, rel=0.05)


def test_an_interval_from_zero_has_the_decimals_of_its_upper_end():
    assert Scale([0.13, 0.0], [], is_share=True, is_change=False).span(0.0, 0.00147) == "0.00% to 0.15%"


def test_a_mean_near_zero_has_no_lift():
    frame = predictors_and(customers(), "spend")
    tree = grown(frame.assign(spend=frame.spend - frame.spend.mean() + 0.01), "spend")
    assert "lift" not in str(tree) + tree.to_svg()
    assert "Lift" not in [column.heading for column in segment_table(tree.model).columns]


def test_the_fit_of_each_sample_stands_beside_its_risk():
    tree = of_customers(holdout=0.3, folds=3)
    for row in tree.risk().itertuples():
        assert f"{row.sample} {row.risk:.4g} (SE {row.standard_error:.2g}), no tree {row.baseline_risk:.4g}" in prose(
            tree
        )
        assert f"{row.sample} {row.auc:.3f} (Gini {row.gini:.3f}, KS {row.ks:.3f})" in prose(tree)
    rows, tree = customers(), of_customers("spend")
    explained = 1 - (rows.spend - tree.predict(rows).chaid_prediction).var() / rows.spend.var()
    assert f"R²: training {explained:.3f}" in str(tree)
    assert f"explain {explained:.0%} of the variation in spend" in verdict(tree.model)


def test_settings_are_only_those_that_bear_on_the_tree():
    def options(name):
        return {cell.text for cell in cells(settings_table(tree_named(name).model), "Option")}

    assert {"statistic", "alpha_split", "frequency"} <= options("titanic")
    assert not {"seed", "confidence", "rules"} & options("titanic")
    assert "statistic" not in options("continuous") | options("ordinal") | options("cart") | options("compared")


def test_weighted_segments_have_an_interval_and_an_effective_base():
    tree, rows = tree_named("weights_and_costs"), customers()
    table = segment_table(tree.model)
    weights = rows.noise[tree.predict(rows).chaid_node == table.rows[0][0].value]
    assert cells(table, "Effective base")[0].text == f"{weights.sum() ** 2 / (weights**2).sum():,.0f}"
    best = tree.rules().iloc[0]
    assert cells(table, "95% interval")[0].text == f"{best.rate_low:.1%} to {best.rate_high:.1%}"


def test_a_top_two_box_names_both_classes():
    assert "rate = share with grade = 2 or 3" in str(tree_named("top_two"))
    assert printed_row(tree_named("top_two"), 0)[2] == f"{(customers().grade >= 2).mean():.1%}"


def test_the_advice_on_a_blocked_split_works():
    frame = from_counts({"usual": (2500, 2500), "odd": (0, 40)})
    [size] = re.findall(r"blocked a much stronger split on x at node 0 .* min_child=(\d+)", prose(grown(frame, "y")))
    assert "size limit blocked a stronger split" in grown(frame, "y").to_svg()
    assert grown(frame, "y", min_child=int(size)).model.root.split.column == "x"


def test_a_split_that_may_be_chance_is_marked_and_the_advice_works():
    frame = from_counts({"a": (500, 500), "b": (447, 553)})
    frame = frame.assign(**{f"twin{n}": frame.x for n in range(9)})
    tree = grown(frame, "y")
    assert ", may be chance]" in str(tree)
    assert "may be chance" in tree.to_svg()
    assert 'bonferroni="all"' in str(tree)
    assert len(grown(frame, "y", bonferroni="all").model.nodes) == 1


def test_a_split_on_a_date_has_a_note():
    days = pd.date_range("2024-01-01", periods=200).repeat(10)
    tree = grown(pd.DataFrame({"signup": days, "y": (days.month > 3) ^ (np.arange(2000) % 4 == 0)}), "y")
    assert "a point in time (signup)" in prose(tree)
    assert "a point in time (signup)" in tree.to_html()


def test_what_was_taken_as_missing_is_said(tmp_path):
    rows = [f"{n % 2},{'n/a' if n % 50 == 0 else n % 17 + 0.5}" for n in range(400)]
    (tmp_path / "rows.csv").write_text("\n".join(["y,x", *rows]))
    tree = grown(tmp_path / "rows.csv", "y")
    assert "n/a" in prose(tree)
    assert "n/a" in tree.to_html()


def test_a_sample_is_named_wherever_the_tree_is_shown():
    tree = tree_named("sampled")
    assert f"a sample of {tree.model.sampled:,} cases. Sizes and rates are exact, from all 4,000." in prose(tree)
    assert all("come from a" in text for text in (tree.to_svg(), tree.to_html(), tree.to_dot(), tree.to_mermaid()))


def test_a_comparison_prints_both_groups_the_difference_and_parts_that_add_up():
    rows = trial()
    tree = grown(rows, "bought", compare="arm", baseline="control")
    assert "diff = treated minus control in the share with bought = 1, in points" in str(tree)
    ios = rows[rows.device == "iOS"].groupby("arm").bought
    (control, treated), margin = ios.mean(), 1.96 * (ios.var() / ios.count()).sum() ** 0.5
    expected = [f"{control:.1%}", f"{treated:.1%}", f"{100 * (treated - control):+.1f}", f"{100 * margin:.1f}"]
    assert printed_row(tree, 2)[2:6] == expected
    table = segment_table(tree.model)
    assert sum(cell.value for cell in cells(table, "From mix") + cells(table, "From rate")) == pytest.approx(1)
    root, *leaves = ([int(each.strip("%")) for each in printed_row(tree, node)[6:8]] for node in range(3))
    assert root == pytest.approx(np.sum(leaves, axis=0), abs=1)
    assert "Qini curve" in tree.to_html()


def test_no_share_is_given_of_a_change_that_may_be_nothing():
    parts = cells(segment_table(tree_named("no_overall_change").model), "Part of the change")
    assert [re.sub(r"\d", "0", cell.text) for cell in parts] == ["+0.0 pts", "-0.0 pts"]


def test_a_ratio_prints_as_a_sum_over_a_sum():
    rows, tree = policies(), tree_named("ratio")
    assert "ratio = claims per years" in str(tree)
    assert float(printed_row(tree, 0)[2]) == pytest.approx(rows.claims.sum() / rows.years.sum(), abs=0.001)


def test_each_market_has_the_drivers_of_a_tree_of_its_own():
    tree, rows = tree_named("markets"), predictors_and(customers(), "churned")
    alone = grown(rows[rows.plan == "pro"], "churned", max_depth=2).importance().set_index("predictor").importance
    assert cells(market_table(tree.model), "visits")[2].value == pytest.approx(alone["visits"], abs=0.05)
    assert re.search(r"plan = pro +visits \d+%", str(tree))


def test_an_evaluation_without_the_target_gives_only_drift():
    tree, later = of_customers(), customers(1500, seed=3)
    text = str(tree.evaluate(None, later.drop(columns="churned").assign(visits=later.visits // 2)))
    assert "There is no churned to check" in text
    assert not re.search("Risk|AUC|rate", text)
    assert text.split("predictor\n")[1].splitlines()[0].endswith("visits")
    assert "AUC: 0." in str(tree.evaluate(None, later))
