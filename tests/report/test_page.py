"""The report, in a real browser."""

import math
import re
from pathlib import Path

import pytest

from tests.report.reading import COLLISIONS, card, chosen, column, headed, positions, shown
from tests.report.trees import AWKWARD_COLUMN, RECIPES, SHOWN_VALUES, awkward_rows, tree_named
from tests.support import customers


@pytest.mark.parametrize("name", RECIPES)
def test_nothing_overlaps_or_is_cut_off(name, opened):
    tree = tree_named(name)
    page = opened(tree)
    assert len(shown(page)) == len(tree.model.nodes)
    assert len(column(page, "#segments", 1)) == len(tree.model.leaves)
    assert not re.search(r"\b(nan|inf|None|undefined)\b", page.inner_text("body") + page.text_content("#node-details"))
    assert page.evaluate(COLLISIONS, "#drawing, .chart") == []
    in_report = positions(page, "#drawing")
    page.click("#fold-all")
    assert page.evaluate(COLLISIONS, "#drawing") == []
    for width in (1400, 390):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    page.set_content(tree._repr_html_())
    assert page.evaluate(COLLISIONS, "svg") == []
    assert positions(page, "svg") == in_report


@pytest.mark.parametrize("name", ["long_labels", "compared"])
def test_nothing_overlaps_from_the_top_down(name, opened):
    page = opened(tree_named("one_row"))
    page.set_content(tree_named(name).to_svg(direction="down"))
    assert page.evaluate(COLLISIONS, "svg") == []


def test_the_summary_and_the_tables_hold_the_titanic_figures(opened):
    page = opened(tree_named("titanic"), title="Who <b>survived</b>")
    assert page.inner_text("h1") == page.title() == "Who <b>survived</b>"
    # 141 of 145 women in first class, and 14 of 168 men in second.
    assert page.locator(".tile .figure").all_inner_texts()[:2] == ["97.2%", "8.3%"]
    assert page.inner_text(".tile.highest .rule") == "sex: female and class: 1st"
    assert column(page, "#importance", 1)[0].startswith("sex")
    assert column(page, "#risks", 3) + column(page, "#risks", 5) == [f"{477 / 2201:.2%}", f"{711 / 2201:.2%}"]
    assert "frequency people" in " ".join(page.inner_text("#settings").split())
    points = page.locator("polyline.training").first.get_attribute("points").split()
    (left, bottom), (x, y), (right, top) = (map(float, points[at].split(",")) for at in (0, 1, -1))
    assert ((x - left) / (right - left), (bottom - y) / (bottom - top)) == pytest.approx((145 / 2201, 141 / 711), 0.01)


def test_a_click_shows_the_rule_the_sql_and_the_predictors_that_lost(opened):
    page = opened(tree_named("titanic"), dialect="bigquery")
    card(page, 2).locator(".card").click(force=True)
    assert (chosen(page), page.inner_text("#details-rule")) == ("Node 2", "sex: male")
    assert "`sex`" in page.inner_text("#details-sql")
    winner, loser = page.locator("#details-candidates li").all_inner_texts()[:2]
    assert winner == page.inner_text("#details-candidates .chosen")
    assert winner.startswith("age\n2 groups, χ²(1) = 23.1")
    assert loser.startswith("class\n")
    assert column(page, "#details", 2) == ["1,364", "367"]


def test_awkward_values_show_as_text_and_their_copied_sql_finds_their_rows(opened, conn):
    tree = tree_named("awkward")
    page = opened(tree)
    conn.register("cases", awkward_rows())
    found = {}
    for leaf in tree.model.leaves:
        card(page, leaf.id).dispatch_event("click")
        page.click("#copy")
        page.locator("#copy", has_text="Copied").wait_for()
        where = page.evaluate("navigator.clipboard.readText()")
        [(value,)] = conn.execute(f"SELECT DISTINCT COLUMNS('<b>') FROM cases WHERE {where}").fetchall()
        found[value] = page.inner_text("#details-rule")
    expected = {value: f"{AWKWARD_COLUMN}: {text}" for value, text in SHOWN_VALUES.items()}
    assert found == expected | {None: f"{AWKWARD_COLUMN}: missing"}
    assert sorted(column(page, "#segments", 2)) == sorted(found.values())


def test_folding_hides_a_branch_and_a_link_opens_it_again(opened):
    page = opened(tree_named("titanic"))
    before = positions(page, "#drawing")
    card(page, 2).locator(".fold").click()
    assert shown(page) == [0, 1, 3, 4, 5, 2]
    assert card(page, 2).get_attribute("aria-expanded") == "false"
    page.click('#segments [data-show="9"]')
    assert (chosen(page), positions(page, "#drawing")) == ("Node 9", before)
    page.click("#fold-all")
    assert (shown(page), chosen(page)) == ([0, 1, 2], "Node 2")
    page.click("#unfold-all")
    assert len(shown(page)) == 12


def test_the_keyboard_reaches_moves_and_folds_the_tree(opened):
    page = opened(tree_named("titanic"))
    page.focus("#unfold-all")
    page.keyboard.press("Tab")
    steps = ["ArrowRight", 1, "ArrowDown", 3, "ArrowLeft", 1, "ArrowLeft", 1, "ArrowDown", 2, "End", 7, "Home", 0]
    for key, node in zip(steps[::2], steps[1::2], strict=True):
        page.keyboard.press(key)
        assert (chosen(page), page.evaluate("document.activeElement.dataset.node")) == (f"Node {node}", str(node))
    page.keyboard.press("Enter")
    assert shown(page) == [0]
    width = card(page, 0).bounding_box()["width"]
    page.keyboard.press("+")
    assert card(page, 0).bounding_box()["width"] == pytest.approx(width * 1.25, 0.01)


def test_dragging_pans_and_fit_shows_everything(opened):
    page = opened(tree_named("hundred_leaves"))
    page.locator("#viewport").scroll_into_view_if_needed()
    start = card(page, 1).bounding_box()
    page.mouse.move(start["x"] + 60, start["y"] + 30)
    page.mouse.down()
    page.mouse.move(start["x"] + 60, start["y"] - 170, steps=5)
    page.mouse.up()
    assert card(page, 1).bounding_box()["y"] == pytest.approx(start["y"] - 200, abs=1)
    assert chosen(page) == "Node 0"
    page.click("#zoom-fit")
    assert page.locator("#drawing").bounding_box()["height"] <= page.locator("#viewport").bounding_box()["height"]


def test_segments_sort_as_numbers_with_the_empty_last(opened):
    page = opened(tree_named("titanic"))
    sizes = ["862", "462", "196", "175", "168", "145", "129", "64"]
    page.click("#segments th button:text-is('Cases')")
    assert column(page, "#segments", 3) == sizes
    page.keyboard.press("Enter")
    assert column(page, "#segments", 3) == sizes[::-1]

    page = opened(tree_named("empty_nodes"))
    page.click("#segments th:has-text('Rate') button")
    rates = [text.strip("%") for text in column(page, "#segments", 5)]
    known = sorted((rate for rate in rates if rate != "-"), key=float)
    assert rates == known + ["-"] * (len(rates) - len(known))


def test_an_evaluation_stands_beside_training_in_place_of_the_holdout(opened):
    tree, later = tree_named("continuous"), customers(1500, seed=7)
    page = opened(tree, test=tree.evaluate(None, later))
    error = ((later.spend - tree.predict(later).chaid_prediction) ** 2).mean()
    assert column(page, "#risks", 1) == ["training", "test", "cross-validation"]
    assert (headed(page, "#risks", "Cases")[1], headed(page, "#risks", "RMSE")[1]) == ("1,500", f"{error**0.5:.4g}")
    assert f"test: {later.spend.mean():.1f} in 1,500 cases" in card(page, 0).text_content()
    assert page.locator("polyline.test").count() == 2


def test_names_leaks_and_what_was_left_out_show(opened):
    page = opened(tree_named("edited"))
    assert page.locator("#segments .name").all_inner_texts() == ["Seniors & <co>"] * 2
    page = opened(tree_named("leaky"))
    assert page.inner_text(".warning").startswith("Likely leak: closed")
    assert page.inner_text("#left-out tbody").split("\t") == ["id", tree_named("leaky").left_out["id"]]
    assert "Dropped 800 rows with a missing target" in opened(tree_named("awkward_classes")).inner_text("#notes")


def test_the_picker_redraws_every_figure_for_another_class(opened):
    tree = tree_named("ordinal")
    parts = ["#summary", "#tree [data-redrawn]", "#drawing", "#segments", "#gains", "#risk", "#details", "#sheets"]
    page = opened(tree, focus=1)
    assert page.input_value("#focus") == "1"
    card(page, 1).dispatch_event("click")
    expected = [page.text_content(part) for part in parts]

    page = opened(tree)
    card(page, 1).locator(".fold").click()
    folded = shown(page)
    assert page.inner_text("#segments th.main small") == "grade = 3"
    page.select_option("#focus", "1")
    page.get_by_text("The rate is the share with grade = 1").wait_for()
    assert [page.text_content(part) for part in parts] == expected
    assert (shown(page), chosen(page)) == (folded, "Node 1")
    rows = customers()
    best = (rows.grade == 1).groupby(tree.predict(rows).chaid_node).mean()
    assert (column(page, "#segments", 1)[0], headed(page, "#segments", "Rate")[0]) == (
        str(best.idxmax()),
        f"{best.max():.1%}",
    )
    page.click("#segments tbody tr:last-child [data-show]")
    assert chosen(page) == f"Node {best.idxmin()}"


def test_the_charts_and_the_deciles_say_what_the_top_cases_hold(opened):
    page = opened(tree_named("titanic"))
    # The women, the boys, and then men in first class, of whom 57 in 175 survived.
    reached = (344 + 29 + (0.3 * 2201 - 470 - 64) * 57 / 175) / 711
    assert headed(page, ".deciles", "Top")[2] == "30%"
    assert headed(page, ".deciles", "Reached")[2] == f"{reached:.1%}"
    gains, lift = (chart.locator(".value").all_text_contents() for chart in page.locator(".chart").all())
    assert (gains[2], lift[2]) == (f"{reached:.0%}", f"{round(reached / 0.3, 2):g}×")


def is_legible_and_in_view(page, node):
    box, frame = card(page, node).bounding_box(), page.locator("#viewport").bounding_box()
    is_across = frame["x"] <= box["x"] <= frame["x"] + frame["width"] - box["width"]
    bottom = min(frame["y"] + frame["height"], page.viewport_size["height"])
    return box["width"] > 175 and is_across and max(frame["y"], 0) <= box["y"] <= bottom - box["height"]


def test_a_large_tree_stays_legible_through_fit_links_folding_and_reset(opened):
    tree = tree_named("large")
    assert len(tree.model.nodes) > 318
    page = opened(tree)
    page.click("#zoom-fit")
    assert page.locator("#drawing").bounding_box()["width"] > 150
    link = page.locator("#segments [data-show]").nth(100)
    node = int(link.inner_text())
    link.click()
    assert chosen(page) == f"Node {node}"
    assert is_legible_and_in_view(page, node)
    page.click("#zoom-fit")
    page.click("#fold-all")
    assert is_legible_and_in_view(page, int(chosen(page).split()[1]))
    link.click()
    assert is_legible_and_in_view(page, node)
    page.click("#zoom-fit")
    page.click("#reset")
    assert (chosen(page), len(shown(page))) == ("Node 0", len(tree.model.nodes))
    assert is_legible_and_in_view(page, 0)


def test_back_returns_to_the_row_and_the_panel_starts_at_its_top(opened):
    page = opened(tree_named("hundred_leaves"))
    page.set_viewport_size({"width": 1400, "height": 500})
    page.evaluate("document.getElementById('details').scrollTop = 1e4")
    assert page.evaluate("document.getElementById('details').scrollTop") > 0
    for position in (40, 80):
        link = page.locator("#segments [data-show]").nth(position)
        link.click()
        assert page.evaluate("document.getElementById('details').scrollTop") == 0
    page.go_back()
    page.wait_for_function(f"() => document.activeElement.dataset.show == {link.inner_text()}")
    assert 0 < link.bounding_box()["y"] < 500
    page.go_forward()
    assert is_legible_and_in_view(page, int(link.inner_text()))


@pytest.mark.parametrize("name", ["hr", "compared"])
def test_a_phone_shows_each_rule_beside_its_figure_and_breaks_no_word(name, opened):
    page = opened(tree_named(name))
    page.set_viewport_size({"width": 390, "height": 800})
    rule, main = (page.locator(f"#segments td.{part}").first.bounding_box() for part in ("rule", "main"))
    assert rule["x"] + rule["width"] <= main["x"] <= 390 - main["width"]
    assert main["y"] == pytest.approx(rule["y"], abs=6)
    assert page.evaluate(Path(__file__).with_name("broken_words.js").read_text()) == []


@pytest.mark.parametrize("name", ["markets", "continuous"])
def test_a_phone_hides_no_figure_of_the_drivers_or_the_accuracy(name, opened):
    page = opened(tree_named(name))
    page.set_viewport_size({"width": 390, "height": 800})
    cells = page.locator("#markets td, #risks td")
    assert max(cells.evaluate_all("all => all.map(each => each.getBoundingClientRect().right)")) <= 390


def test_the_report_speaks_plainly(opened):
    tree = tree_named("hr")
    page = opened(tree)
    assert not set("".join(column(page, "#segments", 2))) & set("{}≤")
    auc = tree.risk().set_index("sample").auc["holdout"]
    assert f"ranks them rightly {auc:.0%} of the time" in page.inner_text("#verdict")
    settings = dict(zip(column(page, "#settings", 1), column(page, "#settings", 2), strict=True))
    assert settings["min_parent"] == f"{math.ceil(0.02 * tree.model.root.n)} cases"
    assert "Predictors tried here" in page.inner_text("#details")
    untried = next(leaf for leaf in tree.model.leaves if not leaf.candidates)
    card(page, untried.id).dispatch_event("click")
    assert "Not split: " in page.inner_text("#details")
    assert "Predictors tried here" not in page.inner_text("#details")
