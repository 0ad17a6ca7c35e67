"""The page, driven in Chromium as an analyst would use it."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

import chaid_sql
from tests.explorer.running import command, running, tree_made_by
from tests.report import conftest as report_fixtures
from tests.report.trees import tree_named

browser = report_fixtures.browser


@pytest.fixture
def open_page(browser):
    """Open an explorer's page. The test fails if a script fails, or if the page asks for anything from elsewhere."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(report_fixtures.PATIENCE_MILLISECONDS)
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    complaints = []

    def open_explorer(starting):
        explorer = stack.enter_context(starting)
        page = context.new_page()
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: request.url.startswith(explorer.url) or complaints.append(request.url))
        page.goto(explorer.url)
        settled(page, version=0)
        return page, explorer

    with ExitStack() as stack:
        yield open_explorer
        context.close()
    assert complaints == []


@pytest.fixture
def customers(open_page, data_file):
    return open_page(command(data_file, "--target", "churned", "--max-depth", 1, "--holdout", 0.25))


def settled(page, version, node=0):
    """Wait until both parts of the panel show that version of that node."""
    expect(page.locator(f'#panel [data-version="{version}"][data-node="{node}"]')).to_have_count(2)


def predictor(page, name):
    return page.locator(".predictor").filter(has=page.get_by_text(name, exact=True))


def category(page, name):
    return page.locator(".category").filter(has=page.get_by_text(name, exact=True))


def groups_shown(page):
    return [group.locator("label > span:first-of-type").all_inner_texts() for group in page.locator(".group").all()]


def test_a_tree_edited_by_mouse_is_the_one_that_its_copied_python_makes(customers):
    page, _ = customers
    predictor(page, "region").click()
    settled(page, 1)
    page.get_by_text("Move categories between groups").click()
    category(page, "north").drag_to(page.get_by_text("A new group"))
    settled(page, 2)
    category(page, "(missing)").get_by_role("checkbox").check()
    page.locator("#move-to-2").click()
    settled(page, 3)
    assert groups_shown(page) == [["east"], ["south", "west"], ["north", "(missing)"], []]

    page.locator('.node[data-node="2"]').click()
    settled(page, 3, node=2)
    predictor(page, "age").click()
    settled(page, 4, node=2)
    page.get_by_label("Break 1", exact=True).fill("33")
    page.get_by_label("A new break").fill("61.5")
    page.get_by_role("button", name="Apply").click()
    settled(page, 5, node=2)
    expect(page.locator("#drawing")).to_contain_text("over 33")
    page.locator('.node[data-node="1"]').click()
    settled(page, 5, node=1)
    page.locator("#grow").click()
    settled(page, 6, node=1)
    page.get_by_label("The node's name").fill("<b>East</b> & 'co'")
    page.get_by_role("button", name="Rename").click()
    expect(page.locator('.node[data-node="1"]')).to_contain_text("<b>East</b> & 'co'")

    with page.expect_download() as download:
        page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Python").click()
    page.get_by_role("button", name="Copy").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert tree_made_by(copied).to_json() == download.value.path().read_text(encoding="utf-8")


def test_the_figures_follow_each_edit_and_a_reload_loses_nothing(customers):
    page, explorer = customers
    first_curve = page.locator(".chart .curve.test").get_attribute("points")
    page.locator('.node[data-node="1"]').click()
    settled(page, 0, node=1)
    page.locator("#grow").click()
    settled(page, 1, node=1)
    holdout = tree_made_by(explorer.state["python"]).risk().iloc[1]
    expect(page.locator("#quality tr", has_text="test")).to_contain_text(f"{holdout.auc:.3f} was ")
    assert page.locator(".chart .curve.test").get_attribute("points") != first_curve

    page.get_by_role("button", name="Prune").click()
    settled(page, 2, node=1)
    page.get_by_role("button", name="Undo").click()
    settled(page, 3, node=1)
    drawn = page.locator("#drawing").text_content()
    page.reload()
    settled(page, 3, node=1)
    assert page.locator("#drawing").text_content() == drawn
    page.get_by_role("button", name="Redo").click()
    expect(page.locator("#node")).to_contain_text("removed by hand")


def test_the_keyboard_alone_is_enough(customers):
    page, explorer = customers

    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reached {selector}")

    tab_to(".node")
    page.keyboard.press("ArrowDown")
    settled(page, 0, node=1)
    tab_to("#predictor-0")
    page.keyboard.press("Enter")
    settled(page, 1, node=1)
    tab_to("summary")
    page.keyboard.press("Enter")
    tab_to("#category-0")
    page.keyboard.press("Space")
    tab_to("#move-to-new")
    page.keyboard.press("Enter")
    settled(page, 2, node=1)
    expect(page.locator("#category-0")).to_be_focused()
    for version, keys in enumerate(["Control+z", "Control+Shift+z"], 3):
        page.keyboard.press(keys)
        settled(page, version, node=1)
    python = explorer.state["python"]
    tab_to("#finish")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("has stopped")
    assert explorer.finish() == 0
    assert tree_made_by(python).model.nodes[1].split.groups[-1] == ("east",)


def test_a_refusal_is_shown_and_another_tabs_edit_is_taken_up(customers):
    page, explorer = customers
    predictor(page, "age").click()
    settled(page, 1)
    page.get_by_text("Set the breaks").click()
    page.get_by_label("A new break").fill("old")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("'old' is not a valid")
    explorer.edit("rename", node=0, name="Everyone")
    page.get_by_role("button", name="Prune").click()
    expect(page.get_by_role("alert")).to_contain_text("had changed")
    expect(page.get_by_label("The node's name")).to_have_value("Everyone")


def test_a_slow_edit_shows_progress_across_a_reload_and_can_be_cancelled(customers, monkeypatch):
    page, explorer = customers

    def endless(tree, session, node, levels):
        workspace = session.rows.workspace
        workspace.report("Counting for ever")
        workspace.engine.run("SELECT count(*) FROM range(10000000000000) WHERE hash(range) = 0")

    with monkeypatch.context() as patch:
        patch.setattr(chaid_sql.Tree, "grow_from", endless)
        page.locator("#grow").click()
        expect(page.locator("#progress")).to_contain_text("Counting for ever")
        page.reload()
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator("#progress")).to_be_hidden()
    assert explorer.state["version"] == 0
    page.locator("#grow").click()
    settled(page, 1)


def test_long_labels_leave_every_control_in_reach_and_the_key_and_the_notes_show(open_page):
    tree = tree_named("long_labels")
    page, _ = open_page(running(tree.explore))
    for control in ("#focus", "#undo", "#finish"):
        expect(page.locator(control)).to_be_in_viewport(ratio=1)
    assert page.locator("header").bounding_box()["height"] < 60
    assert page.locator("#legend .key li").count() == 3
    page.get_by_text("Each class's share").click()
    assert page.locator("#classes dd").all_inner_texts() == [
        f"{cases / tree.model.root.n:.1%}" for cases in tree.model.root.totals.counts
    ]
    page.get_by_role("button", name="on this tree").click()
    expect(page.locator("#notes")).to_be_visible()


def test_awkward_text_stays_text_and_another_class_can_be_picked(open_page):
    page, _ = open_page(running(tree_named("awkward").explore))
    page.get_by_text("Move categories between groups").click()
    assert {"</script>", "<img src=x>", "<!--"} <= {name for group in groups_shown(page) for name in group}
    assert page.locator("#panel").evaluate("panel => panel.scrollWidth <= panel.clientWidth")
    page.get_by_label("Rates of").select_option("0")
    expect(page.locator("#figures")).to_contain_text("y = 0")
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Report").click()
    assert download.value.suggested_filename == "tree.html"
