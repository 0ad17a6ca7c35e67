"""A tree's tables as plain records, for frames, JSON, CSV and reports alike."""

import math
from collections.abc import Callable

from chaid_sql.analysis.gains import Record, ranked_leaves
from chaid_sql.analysis.risk import ByNode, holdout_totals, risk, training_totals
from chaid_sql.analysis.wording import branch_text, rule_text
from chaid_sql.model.cells import Moments
from chaid_sql.model.tree import Candidate, Node, TreeModel

TEST_COLUMNS = ("statistic", "df", "p_adjusted", "log10_p_adjusted", "effect")


def response_column(tree: TreeModel) -> str:
    return "mean" if tree.is_regression else "rate"


def node_records(tree: TreeModel) -> list[Record]:
    records = []
    for node in tree.nodes:
        record = {
            "node": node.id,
            "parent": node.parent,
            "depth": node.depth,
            "condition": branch_text(tree, node),
            "n": node.n,
            "prediction": tree.prediction(node),
            "split": node.split and node.split.column,
            **_test_figures(tree, node.winner),
            "stop_reason": node.stop_reason and node.stop_reason.value,
        }
        if isinstance(node.totals, Moments):
            record |= {"mean": tree.response(node.totals), "sd": node.totals.sd}
        else:
            record |= {f"n_{value}": n for value, n in zip(tree.target.values, node.totals.counts, strict=True)}
        records.append(record | _segment_figures(tree, node))
    return records


def candidate_records(tree: TreeModel, node: Node) -> list[Record]:
    """List every predictor that varied at a node, the strongest first."""
    ranked = sorted(node.candidates, key=lambda each: (each.groups < 2, -(each.gain or 0), each.log_p_adjusted))
    return [
        {"predictor": each.column, "groups": each.groups, **_test_figures(tree, each), "chosen": each is node.winner}
        for each in ranked
    ]


def rule_records(tree: TreeModel, where: Callable[[Node], str] | None = None) -> list[Record]:
    """List the leaves by falling response. ``where`` writes a node's condition in SQL."""
    return [
        {"node": leaf.id, "rule": rule_text(tree, leaf)}
        | ({"where": where(leaf)} if where else {})
        | {"n": leaf.n, "prediction": tree.prediction(leaf)}
        | _segment_figures(tree, leaf)
        for leaf in ranked_leaves(tree)
    ]


def top_rules(records: list[Record], top: int | None, share: float | None, min_lift: float | None) -> list[Record]:
    """Keep the first ``top`` rules, those needed to cover ``share`` of the cases, and those with that much lift."""
    kept, covered = [], 0.0
    for record in records[:top]:
        if (share is None or covered < share - 1e-12) and (min_lift is None or record["lift"] >= min_lift):
            kept.append(record)
        covered += record["share"]
    return kept


def risk_records(tree: TreeModel) -> list[Record]:
    held_out = holdout_totals(tree)
    risks = {
        "training": risk(tree, training_totals(tree)),
        "holdout": held_out and risk(tree, held_out),
        "cross-validation": tree.cross_validation,
    }
    return [
        {"sample": sample, "risk": each.estimate, "standard_error": each.standard_error, "n": each.n}
        for sample, each in risks.items()
        if each
    ]


def comparison_records(tree: TreeModel, test: ByNode) -> list[Record]:
    """Set each node's training figures beside a test's."""
    records = []
    for node in tree.nodes:
        record: Record = {"node": node.id, "condition": branch_text(tree, node), "is_leaf": node.split is None}
        for side, totals in (("train", training_totals(tree)), ("test", test)):
            own = totals[node.id]
            record |= {f"{side}_n": own.n, f"{side}_share": own.weight / totals[0].weight}
            record[f"{side}_{response_column(tree)}"] = tree.response(own)
        records.append(record)
    return records


def _segment_figures(tree: TreeModel, node: Node) -> Record:
    figures = {
        "share": node.totals.weight / tree.root.totals.weight,
        response_column(tree): tree.response(node.totals),
        "lift": tree.lift(node),
    }
    if node.test:
        figures |= {"test_n": node.test.n, f"test_{response_column(tree)}": tree.response(node.test)}
    return figures | {"name": tree.segment_name(node)}


def _test_figures(tree: TreeModel, candidate: Candidate | None) -> Record:
    figures: Record = dict.fromkeys(TEST_COLUMNS)
    if candidate:
        log_p = min(candidate.log_p_adjusted, 0.0)
        values = candidate.statistic, candidate.df, math.exp(log_p), log_p / math.log(10), candidate.effect
        figures = dict(zip(TEST_COLUMNS, values, strict=True))
    return figures if tree.settings.method.is_chaid else figures | {"gain": candidate and candidate.gain}
