"""What the report's panel shows when a node is chosen. It goes to the browser as JSON, which keeps SQL exact."""

from chaid_sql.analysis.gains import Record
from chaid_sql.analysis.records import ranked_candidates
from chaid_sql.analysis.wording import label, printable
from chaid_sql.export.statements import where_writer
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.report import captions
from chaid_sql.report.figures import figures_of, percent
from chaid_sql.report.notes import node_warnings
from chaid_sql.report.segments import figure_columns
from chaid_sql.targets.registry import target_of

Facts = list[tuple[str, str]]


def details(tree: TreeModel, dialect: str) -> list[Record]:
    """Return what holds for each node whichever class is in focus."""
    where = where_writer(tree, dialect)
    return [about(tree, node) | {"sql": where(node)} for node in tree.nodes]


def about(tree: TreeModel, node: Node) -> Record:
    """Return a node's heading, rule and classes, and what became of the predictors tried there."""
    name = tree.segment_name(node)
    return {
        "heading": f"Node {node.id}: {printable(name)}" if name else f"Node {node.id}",
        "rule": captions.rule(tree, node),
        "classes": _classes(tree, node),
        "outcome": outcome(tree, node),
        "warnings": node_warnings(tree, node),
        "candidates": _candidates(tree, node),
    }


def facts(tree: TreeModel) -> list[Facts]:
    """Return each node's figures, as pairs of a name and a text."""
    columns, figures = figure_columns(tree), figures_of(tree)
    by_node = []
    for node in tree.nodes:
        own = [(column.heading, cell(node).text) for column, cell in columns.items()]
        if (sd := figures.target.figures(node.totals).get("sd")) is not None:
            own.append(("Std. dev.", figures.scale.text(sd)))
        by_node.append(own)
    return by_node


def _classes(tree: TreeModel, node: Node) -> list[tuple[str, str, str]]:
    target = target_of(tree)
    if not target.classes:
        return []
    classes = zip(target.classes, node.totals.counts, target.probabilities(node.totals), strict=True)
    return [(label(value, tree.target), f"{count:,}", percent(share)) for value, count, share in classes]


def _candidates(tree: TreeModel, node: Node) -> list[Record]:
    return [
        {
            "predictor": captions.column_name(tree, each.column),
            "evidence": f"{each.groups} groups, {captions.evidence(tree, each)}" if each.groups > 1 else "no split",
            "chosen": each is node.winner,
        }
        for each in ranked_candidates(node.candidates)
    ]


def outcome(tree: TreeModel, node: Node) -> str:
    """Say what a node is split on, or why it is not split."""
    if node.split:
        return f"{captions.split_heading(tree, node)}."
    return f"Not split: {captions.STOP_REASONS[node.stop_reason]}." if node.stop_reason else "Not split."
