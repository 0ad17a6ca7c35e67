"""What the report shows when a node is chosen. It goes to the browser as JSON, which keeps SQL exact."""

from typing import Any

from chaid_sql.analysis.gains import Record
from chaid_sql.analysis.records import candidate_records, response_column
from chaid_sql.analysis.wording import label, printable, response_text
from chaid_sql.export.statements import where_writer
from chaid_sql.model.cells import ClassTotals, Moments
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.report import captions


def details(tree: TreeModel, dialect: str) -> dict[str, Any]:
    where = where_writer(tree, dialect)
    return {
        "classes": [] if tree.is_regression else [label(value, tree.target) for value in tree.target.values],
        "nodes": [_about(tree, node) | {"sql": where(node)} for node in tree.nodes],
    }


def _about(tree: TreeModel, node: Node) -> Record:
    name, totals = tree.segment_name(node), node.totals
    return {
        "heading": f"Node {node.id}" + (f": {printable(name)}" if name else ""),
        "rule": captions.rule(tree, node),
        "facts": _facts(tree, node),
        "counts": [f"{count:,}" for count in totals.counts] if isinstance(totals, ClassTotals) else [],
        "shares": list(map(captions.percent, totals.shares)) if isinstance(totals, ClassTotals) else [],
        "outcome": _outcome(node),
        "candidates": _candidates(tree, node),
    }


def _candidates(tree: TreeModel, node: Node) -> list[Record]:
    evidence = {each.column: captions.evidence(tree, each) for each in node.candidates}
    return [
        {
            "predictor": printable(row["predictor"]),
            "evidence": f"{row['groups']} groups, {evidence[row['predictor']]}" if row["groups"] > 1 else "no split",
            "chosen": row["chosen"],
        }
        for row in candidate_records(tree, node)
    ]


def _facts(tree: TreeModel, node: Node) -> list[tuple[str, str]]:
    measure = response_column(tree)
    facts = [
        ("Cases", f"{node.n:,}"),
        (measure.capitalize(), captions.response(tree, node.totals)),
        ("Lift", captions.lift_text(tree.lift(node))),
    ]
    if node.test:
        facts += [("Test cases", f"{node.test.n:,}"), (f"Test {measure}", captions.response(tree, node.test))]
    if isinstance(node.totals, Moments):
        return [*facts, ("Std. dev.", response_text(tree, node.totals.sd))]
    return [*facts, ("Predicts", captions.prediction(tree, node))]


def _outcome(node: Node) -> str:
    if node.split:
        return f"{captions.split_heading(node, set())}."
    return f"Not split: {captions.STOP_REASONS[node.stop_reason]}." if node.stop_reason else "Not split."
