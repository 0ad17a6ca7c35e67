import re
import runpy
from itertools import pairwise
from xml.etree import ElementTree

import pytest

import chaid_sql
from chaid_sql.report.typeset import shortened, width_of, wrapped
from tests.report.trees import AWKWARD_COLUMN, RECIPES, SHOWN_VALUES, tree_named
from tests.support import ROOT, customers


def cards(tree):
    """Read each node's card back from the picture."""
    picture = ElementTree.fromstring(tree.to_svg())
    return {int(card.get("data-node")): card for card in picture.iterfind(".//*[@data-node]")}


def texts(element):
    return [text.text for text in element.iterfind(".//{*}text")]


def words(name, node):
    return texts(cards(tree_named(name))[node])


def bars(card):
    return [float(box.get("width")) for box in card.iterfind("{*}rect[@height='7']")]


@pytest.mark.parametrize("name", RECIPES)
def test_every_kind_of_tree_is_xml_with_a_card_a_node(name):
    tree = tree_named(name)
    assert sorted(cards(tree)) == list(tree.nodes().node)
    assert not re.search(r"\b(nan|inf|None)\b", tree.to_svg())
    assert tree.to_svg() in tree._repr_html_()
    assert chaid_sql.Tree.from_json(tree.to_json()).to_svg() == tree.to_svg()


def test_a_card_shows_its_branch_size_rate_lift_and_split():
    # 344 of the 470 women survived, and 711 of all 2,201 people.
    *figures, test = words("titanic", 1)
    assert figures == ["sex: female", "73.2%", "lift 2.27", "470 cases · 21.4% of all", "#1", "Split on class"]
    assert test.startswith("χ²(2) = 130.7, p = ")
    track, survived, died = bars(cards(tree_named("titanic"))[1])
    assert (survived / track, died / track) == pytest.approx((344 / 470, 126 / 470), abs=0.001)


def test_the_top_down_picture_has_a_row_a_depth_and_parents_over_their_children():
    tree = tree_named("titanic")
    picture = ElementTree.fromstring(tree.to_svg(direction="down"))
    corners = {
        int(card.get("data-node")): [float(each) for each in re.findall(r"[\d.]+", card.get("transform"))]
        for card in picture.iterfind(".//*[@data-node]")
    }
    assert len({(node.depth, corners[node.id][1]) for node in tree.model.nodes}) == 4
    for node in tree.model.nodes:
        if node.children:
            (left, below), (right, _) = corners[node.children[0]], corners[node.children[-1]]
            assert corners[node.id][0] == (left + right) / 2
            assert corners[node.id][1] < below
    assert "rankdir=TB" in tree.to_dot(direction="down")
    assert tree.to_mermaid(direction="down").startswith("flowchart TB")
    with pytest.raises(chaid_sql.InputError, match=r"direction.*dwon.*down"):
        tree.to_svg(direction="dwon")


def test_a_continuous_target_shows_means_and_f():
    rows = customers()
    shown = words("negative_means", 0)
    assert f"{rows.spend.mean() - 105:.1f}" in shown
    assert shown[-1].startswith("F(")
    assert not any(text.startswith("lift") for text in shown)


def test_weights_move_the_rate_but_not_the_count_and_costs_show_the_prediction():
    rows = customers()
    rate = (rows.churned * rows.noise).sum() / rows.noise.sum()
    assert rate < 0.5
    assert {f"{rate:.1%}", "4,000 cases", f"predicts 1 ({rate:.1%})"} <= set(words("weights_and_costs", 0))


def test_twenty_classes_each_get_a_column():
    tree = tree_named("twenty_classes")
    counts = tree.nodes().filter(like="n_class").iloc[0]
    columns = [box for box in cards(tree)[0].iterfind("{*}rect") if 5 < float(box.get("width")) < 10]
    heights = [float(box.get("height")) for box in columns]
    assert [height / max(heights) for height in heights] == pytest.approx(list(counts / counts.max()), abs=0.005)
    assert all(float(left.get("x")) < float(right.get("x")) for left, right in pairwise(columns))


@pytest.mark.parametrize(
    ("name", "node", "start"),
    [
        ("cart", 0, "Gini decrease 0."),
        ("root_only", 0, "no predictor is significant"),
        ("continuous", 1, "test: "),
        ("empty_nodes", 1, "0 cases"),
        ("edited", 0, "Split by hand on age"),
        ("edited", 3, "Split on"),
        ("edited", 1, "the split was removed by hand"),
        ("edited", 2, "age: over 30, up to 60"),
        ("edited", 3, "Seniors & <co>"),
        ("leaky", 0, "Likely leak: closed"),
        ("labelled", 0, "Split on Sex"),
        ("labelled", 1, "Sex: Male"),
        ("markets", 0, "A tree for each plan"),
        ("compared", 1, "95% interval: "),
        ("compared", 1, "of the change: mix "),
    ],
)
def test_what_is_particular_to_a_node_shows(name, node, start):
    assert any(text.startswith(start) for text in words(name, node))


def test_awkward_values_stay_themselves_and_apart():
    titles = [card.find("{*}title").text.split(": ", 1)[1] for card in cards(tree_named("awkward")).values()]
    expected = [f"{AWKWARD_COLUMN}: {shown}" for shown in SHOWN_VALUES.values()]
    assert sorted(titles[1:]) == sorted([*expected, f"{AWKWARD_COLUMN}: missing"])


def test_long_labels_that_differ_only_at_the_end_stay_apart():
    root = tree_named("long_labels").model.root
    for child, group in zip(root.children, root.split.groups, strict=True):
        title = " ".join(words("long_labels", child)).split("%")[0]
        assert re.findall(r"variant \d", title) == [value[-9:] for value in group]


@pytest.mark.parametrize("text", ["word " * 30 + "end", "W" * 200 + "end", "東京" * 50 + "end"])
def test_text_is_fitted_with_its_end_kept(text):
    assert "".join(wrapped(text, 12, 100)).replace(" ", "") == text.replace(" ", "")
    for lines in (wrapped(text, 12, 100), wrapped(text, 12, 100, 3), [shortened(text, 12, 100)]):
        assert max(width_of(line, 12) for line in lines) <= 100.001
        assert "".join(lines).endswith("end")


def test_the_readme_picture_is_up_to_date(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples/titanic_picture.py"))
    assert "<h1>Who survived the Titanic</h1>" in (tmp_path / "titanic.html").read_text("utf-8")
    fresh, committed = (path.read_text("utf-8") for path in (tmp_path / "titanic.svg", ROOT / "docs/titanic.svg"))
    assert fresh == committed, "Run examples/titanic_picture.py, and copy titanic.svg to docs/."
