"""The report on paper, and the cutting of a large tree into parts."""

import re
from collections import Counter

import pytest

from chaid_sql.report.parts import cut
from chaid_sql.report.typeset import width_of
from tests.report.reading import COLLISIONS, shown
from tests.report.trees import tree_named

# The width of A4 within the page's margins, in pixels.
PAGE_WIDTH = 688


def printed(opened, name):
    page = opened(tree_named(name))
    page.set_viewport_size({"width": PAGE_WIDTH, "height": 900})
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= PAGE_WIDTH
    return page


@pytest.mark.parametrize("direction", ["right", "down"])
@pytest.mark.parametrize("name", ["large", "awkward", "hr", "root_only"])
def test_parts_fit_hold_each_branch_once_and_say_where_it_continues(name, direction):
    tree = tree_named(name).model
    parts = {part.number: part for part in cut(tree, 900, 500, direction, unit="slide", first_number=3)}
    links = Counter((link.parent, link.child) for part in parts.values() for link in part.layout.links)
    assert links == {(node.parent, node.id): 1 for node in tree.nodes[1:]}
    for part in parts.values():
        assert part.layout.width <= 900
        assert part.layout.height <= 500
        assert part.number == 3 or part.top.id in parts[part.comes_from].layout.cards
        for placed in part.layout.cards.values():
            last_child = placed.node.children[-1:]
            assert bool(placed.note) == any(child not in part.layout.cards for child in last_child)
            if placed.note:
                following = parts[int(placed.note.split("slide ")[1])]
                assert (following.top, following.comes_from) == (placed.node, part.number)


@pytest.mark.parametrize("name", ["titanic", "hundred_leaves", "hr"])
def test_print_has_every_card_whole_and_legible_on_a_page(name, opened):
    page = printed(opened, name)
    assert shown(page) == []
    assert set(shown(page, "#sheets")) == set(tree_named(name).nodes().node)
    widths = page.locator("#sheets .card").evaluate_all("all => all.map(each => each.getBoundingClientRect().width)")
    # A card is 212 wide and its small text 11 pixels high, so this is over 7.5 points.
    assert min(widths) > 195
    assert page.evaluate(COLLISIONS, "#sheets svg") == []
    assert all(part.bounding_box()["height"] <= 930 for part in page.locator("#sheets .part").all())
    assert page.pdf().startswith(b"%PDF")


def test_no_line_runs_through_a_note():
    layouts = [part.layout for part in cut(tree_named("hundred_leaves").model, 900, 500, "down")]
    checked = 0
    for layout in layouts:
        noted = [each for each in layout.cards.values() if each.note]
        for placed, note in zip(noted, layout.notes.texts, strict=True):
            for link in (each for each in layout.links if each.parent == placed.node.id):
                left = note.x - (width_of(note.text, note.size) if note.anchor == "end" else 0)
                assert left > link.points[0][0]
                checked += 1
    assert checked


def test_small_subtrees_share_a_part():
    # Each of the 25 nodes on the second level has four leaves, and two such families fit.
    assert len(cut(tree_named("hundred_leaves").model, 1083, 520, compact=True)) <= 16


def test_print_gives_whole_rules(opened):
    page = printed(opened, "many_towns")
    for section in ("#summary", "#segments", "#sheets"):
        assert set(re.findall(r"Town\d+", page.inner_text(section))) == {f"Town{each:02}" for each in range(60)}


@pytest.mark.parametrize("name", ["eight_classes", "twenty_classes"])
def test_print_gives_the_whole_confusion_table(name, opened):
    page = printed(opened, name)
    cells = page.locator("#confusion td.number").all_inner_texts()
    assert sorted(cells) == sorted(f"{cases:,.0f}" for cases in tree_named(name).confusion().to_numpy().flat)
    heights = page.locator("#confusion tr").evaluate_all("all => all.map(each => each.offsetHeight)")
    assert max(heights) < 100


@pytest.mark.parametrize("name", ["compared", "markets", "long_labels"])
def test_a_table_of_many_columns_fits_the_page(name, opened):
    edges = printed(opened, name).locator("table").evaluate_all("all => all.map(each => each.offsetWidth)")
    assert max(edges) <= PAGE_WIDTH
