"""The report, in a real browser."""

import re
from pathlib import Path

import pytest

from tests.report.trees import AWKWARD_COLUMN, RECIPES, SHOWN_VALUES, awkward_rows, tree_named
from tests.support import customers

COLLISIONS = Path(__file__).with_name("collisions.js").read_text()


def card(page, node):
    return page.locator(f'#drawing [data-node="{node}"]')


def shown(page, within="#drawing"):
    return page.locator(f"{within} .node:visible").evaluate_all("all => all.map(each => +each.dataset.node)")


def column(page, table, position):
    return page.locator(f"{table} tbody tr > :nth-child({position})").all_inner_texts()


def positions(page, picture):
    script = "all => all.map(each => each.transform.baseVal[0].matrix).map(matrix => [matrix.e, matrix.f])"
    return page.locator(f"{picture} .node").evaluate_all(script)


def chosen(page):
    return page.inner_text("#details-heading")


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
    for width in (1400, 400):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    page.set_content(tree._repr_html_())
    assert page.evaluate(COLLISIONS, "svg") == []
    assert positions(page, "svg") == in_report


def test_the_summary_and_the_tables_hold_the_titanic_figures(opened):
    page = opened(tree_named("titanic"), title="Who <b>survived</b>")
    assert page.inner_text("h1") == page.title() == "Who <b>survived</b>"
    # 141 of 145 women in first class, and 14 of 168 men in second.
    assert page.locator(".tile .figure").all_inner_texts()[:2] == ["97.2%", "8.3%"]
    assert page.inner_text(".tile.highest .rule") == "sex = female and class = 1st"
    assert column(page, "#importance", 1)[0].startswith("sex")
    assert column(page, "#risks", 3) + column(page, "#risks", 5) == [f"{477 / 2201:.2%}", f"{711 / 2201:.2%}"]
    assert "frequency people" in " ".join(page.inner_text("#settings").split())
    points = page.locator("polyline.training").first.get_attribute("points").split()
    (left, bottom), (x, y), (right, top) = (map(float, points[at].split(",")) for at in (0, 1, -1))
    assert ((x - left) / (right - left), (bottom - y) / (bottom - top)) == pytest.approx((145 / 2201, 141 / 711), 0.01)


def test_a_click_shows_the_rule_the_sql_and_the_predictors_that_lost(opened):
    page = opened(tree_named("titanic"), dialect="bigquery")
    card(page, 2).locator(".card").click(force=True)
    assert (chosen(page), page.inner_text("#details-rule")) == ("Node 2", "sex = male")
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
    expected = {value: f"{AWKWARD_COLUMN} = {text}" for value, text in SHOWN_VALUES.items()}
    assert found == expected | {None: f"{AWKWARD_COLUMN} is missing"}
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
    page.click("#segments th:has-text('Cases') button")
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
    assert (column(page, "#risks", 2)[1], column(page, "#risks", 6)[1]) == ("1,500", f"{error**0.5:.4g}")
    assert f"test: {later.spend.mean():.1f} in 1,500 cases" in card(page, 0).text_content()
    assert page.locator("polyline.test").count() == 2


def test_names_leaks_and_what_was_left_out_show(opened):
    page = opened(tree_named("edited"))
    assert page.locator("#segments .name").all_inner_texts() == ["Seniors & <co>"] * 2
    page = opened(tree_named("leaky"))
    assert page.inner_text(".warning").startswith("Likely leak: closed")
    assert page.inner_text("#left-out tbody").split("\t") == ["id", tree_named("leaky").left_out["id"]]
    assert "Dropped 800 rows with a missing target" in opened(tree_named("awkward_classes")).inner_text("#left-out")


@pytest.mark.parametrize("name", ["titanic", "hundred_leaves", "hr"])
def test_print_has_every_card_whole_on_a_page(name, opened):
    page = opened(tree_named(name))
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert shown(page) == []
    assert sorted(shown(page, "#sheets")) == list(tree_named(name).nodes().node)
    assert page.evaluate(COLLISIONS, "#sheets svg") == []
    assert all(sheet.bounding_box()["height"] <= 930 for sheet in page.locator("#sheets svg").all())
    assert page.pdf().startswith(b"%PDF")
