import json
import re
import shutil
import subprocess

import pytest

from tests.report.trees import AWKWARD_COLUMN, RECIPES, SHOWN_VALUES, tree_named
from tests.support import skip_outside_ci

AWKWARD_BRANCHES = sorted([*(f"{AWKWARD_COLUMN}: {v}" for v in SHOWN_VALUES.values()), f"{AWKWARD_COLUMN}: missing"])


def through_graphviz(tree):
    if not shutil.which("dot"):
        skip_outside_ci("Graphviz is not installed")
    done = subprocess.run(["dot", "-Tjson"], input=tree.to_dot(), capture_output=True, encoding="utf-8", check=True)
    assert done.stderr == ""
    return json.loads(done.stdout)


def drawn_text(part):
    return [step["text"] for step in part["_ldraw_"] if step["op"] == "T"]


def links(tree):
    return sorted((node.parent, node.id) for node in tree.model.nodes[1:])


@pytest.mark.parametrize("name", RECIPES)
def test_graphviz_draws_the_tree(name):
    graph = through_graphviz(tree_named(name))
    ids = [int(node["name"][1:]) for node in graph["objects"]]
    assert len(ids) == len(tree_named(name).model.nodes)
    assert sorted((ids[edge["tail"]], ids[edge["head"]]) for edge in graph.get("edges", [])) == links(tree_named(name))


def test_graphviz_shows_the_figures():
    women = drawn_text(through_graphviz(tree_named("titanic"))["objects"][1])
    assert women[:5] == ["Node 1", "survived = 1: 73.2%", "lift 2.27", "470 cases · 21.4% of all", "Split on class"]


def test_graphviz_shows_awkward_values_as_text():
    edges = through_graphviz(tree_named("awkward"))["edges"]
    assert sorted(" ".join(drawn_text(edge)) for edge in edges) == AWKWARD_BRANCHES


@pytest.mark.parametrize("name", RECIPES)
def test_mermaid_has_the_links_and_no_syntax_inside_a_label(name):
    text = tree_named(name).to_mermaid()
    found = re.findall(r'^  n(\d+) -->\|"[^"]+"\| n(\d+)$', text, re.MULTILINE)
    assert sorted((int(parent), int(child)) for parent, child in found) == links(tree_named(name))
    for label in re.findall(r'"([^"]*)"', text):
        assert not set(re.sub(r"<br>|#\d+;", "", label)) & set("<>&#;`*$%:|\\\n")


def test_mermaid_escapes_decode_to_the_awkward_values():
    labels = re.findall(r'-->\|"([^"]+)"\|', tree_named("awkward").to_mermaid())
    decoded = [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label.replace("<br>", " ")) for label in labels]
    assert sorted(decoded) == AWKWARD_BRANCHES
