"""A tree in the languages of Graphviz and Mermaid."""

import math
import re

from chaid_sql.analysis.importance import likely_leaks
from chaid_sql.analysis.wording import printable, response_name
from chaid_sql.model.checks import choice
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.report import captions
from chaid_sql.report.colours import LINE, Tone, node_tone
from chaid_sql.report.figures import figures_of
from chaid_sql.report.layout import Direction
from chaid_sql.report.notes import sample_notes
from chaid_sql.report.typeset import wrapped

_FLOWS = {Direction.RIGHT: "LR", Direction.DOWN: "TB"}
_MOST_CATEGORIES = 12
_LINE_EMS, _MOST_LINES = 24, 8
# Anything else may be Mermaid's syntax, or the Markdown, HTML, icons and formulas that it reads inside a label.
_SPECIAL_IN_MERMAID = re.compile(r"[^\w ,.=()/'·≤²-]|(?<![^\W_])_|_(?![^\W_])|^-|(?<=\d)[.)](?= )")


def dot(tree: TreeModel, direction: str = Direction.RIGHT) -> str:
    """Return the tree in Graphviz's language."""
    title = _dot_label([captions.heading(tree)])
    lines = [
        "digraph tree {",
        f"  graph [rankdir={_FLOWS[choice(Direction, direction)]}, fontname=Helvetica, labelloc=t, label={title}];",
        f'  node [shape=box, style="rounded,filled", color="{LINE}", fontname=Helvetica, fontsize=11];',
        f'  edge [color="{LINE}", fontname=Helvetica, fontsize=11];',
    ]
    for node, text in _node_texts(tree):
        fill, ink = node_tone(tree, node)
        lines.append(f'  n{node.id} [label={_dot_label(text)}, fillcolor="{fill}", fontcolor="{ink}"];')
        if node.parent is not None:
            lines.append(f"  n{node.parent} -> n{node.id} [label={_dot_label(_branch_text(tree, node))}];")
    return "\n".join([*lines, "}", ""])


def mermaid(tree: TreeModel, direction: str = Direction.RIGHT) -> str:
    """Return the tree as a Mermaid flowchart."""
    lines = [f"flowchart {_FLOWS[choice(Direction, direction)]}"]
    by_tone: dict[Tone, list[str]] = {}
    for node, text in _node_texts(tree):
        lines.append(f"  n{node.id}({_mermaid_label(text)})")
        if node.parent is not None:
            lines.append(f"  n{node.parent} -->|{_mermaid_label(_branch_text(tree, node))}| n{node.id}")
        by_tone.setdefault(node_tone(tree, node), []).append(f"n{node.id}")
    for number, ((fill, ink), nodes) in enumerate(by_tone.items()):
        lines.append(f"  classDef tone{number} fill:{fill},color:{ink},stroke:{LINE}")
        lines.append(f"  class {','.join(nodes)} tone{number}")
    return "\n".join([*lines, ""])


def _node_texts(tree: TreeModel) -> list[tuple[Node, list[str]]]:
    figures, leaks = figures_of(tree), {leak.column for leak in likely_leaks(tree)}
    subject = f"difference in {response_name(tree)}" if figures.is_comparison else response_name(tree)
    texts = []
    for node in tree.nodes:
        lines = [f"Node {node.id} · {printable(node.name)}" if node.name else f"Node {node.id}"]
        lines.append(f"{subject}: {figures.response(node.totals)}")
        if not math.isnan(figures.target.lift(node.totals)):
            lines.append(f"lift {figures.lift(node.totals)}")
        lines += [*captions.comparison_lines(tree, node), captions.size(tree, node), *captions.remarks(tree, node)]
        if captions.is_blocked(node):
            lines.append(captions.BLOCKED)
        if node.split:
            lines.append(captions.split_heading(tree, node, is_leak=node.split.column in leaks))
            lines += captions.split_evidence(tree, node)
        if node.parent is None:
            lines += sample_notes(tree)
        texts.append((node, lines))
    return texts


def _branch_text(tree: TreeModel, node: Node) -> list[str]:
    return [captions.branch(tree, node, _MOST_CATEGORIES)]


def _narrow(lines: list[str]) -> list[str]:
    return [part for line in lines for part in wrapped(line, 1, _LINE_EMS, _MOST_LINES)]


def _dot_label(lines: list[str]) -> str:
    # Graphviz reads HTML entities even in a plain label.
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in _narrow(lines))
    return '"' + "\\n".join(escaped) + '"'


def _mermaid_label(lines: list[str]) -> str:
    escaped = (_SPECIAL_IN_MERMAID.sub(lambda match: f"#{ord(match[0])};", line) for line in _narrow(lines))
    return '"' + "<br>".join(escaped) + '"'
