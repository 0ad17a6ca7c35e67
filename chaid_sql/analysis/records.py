"""A tree's tables as plain records, for frames, JSON, CSV and reports alike."""

import math
from collections.abc import Callable, Iterable

from chaid_sql.analysis.branches import change_parts
from chaid_sql.analysis.gains import Record, ranked_leaves
from chaid_sql.analysis.risk import ByNode, holdout_totals, risk, training_totals
from chaid_sql.analysis.wording import branch_text, rule_text
from chaid_sql.model.cells import Totals
from chaid_sql.model.tree import Candidate, Node, Risk, TreeModel
from chaid_sql.targets.outputs import prediction
from chaid_sql.targets.registry import target_of

TEST_COLUMNS = ("statistic", "df", "p_adjusted", "log10_p_adjusted", "effect")
CANDIDATE_COLUMNS = (
    *("predictor", "groups", *TEST_COLUMNS, "chosen"),
    *("may_be_chance", "blocked_n", "blocked_log10_p_adjusted"),
)


def response_column(tree: TreeModel) -> str:
    """Return the name of the figure that segments are judged by, such as "rate" or "mean"."""
    return target_of(tree).words.response


def response_figures(tree: TreeModel, totals: Totals, prefix: str = "") -> Record:
    """Return some cases' response, with the ends of its 95% interval."""
    target, name = target_of(tree), prefix + response_column(tree)
    low, high = target.interval(totals)
    return {name: target.response(totals), f"{name}_low": low, f"{name}_high": high}


def group_figures(tree: TreeModel, totals: Totals) -> Record:
    """Return ``response_figures``, after the size and the response of each side if the tree compares two."""
    figures = target_of(tree).figures(totals)
    sides = {name: figure for name, figure in figures.items() if name.startswith(("baseline_", "compared_"))}
    return sides | response_figures(tree, totals)


def node_records(tree: TreeModel) -> list[Record]:
    """List the nodes breadth-first, each with its split, its test and its figures."""
    return [
        {
            "node": node.id,
            "parent": node.parent,
            "depth": node.depth,
            "condition": branch_text(tree, node),
            "n": node.n,
            "prediction": prediction(tree, node),
            "split": node.split and node.split.column,
            **_test_figures(tree, node.winner),
            "may_be_chance": bool(node.winner and node.winner.may_be_chance),
            "stop_reason": node.stop_reason and node.stop_reason.value,
            **_segment_figures(tree, node),
        }
        for node in tree.nodes
    ]


def ranked_candidates(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Put the strongest candidate first, and those that cannot split last."""
    return sorted(candidates, key=lambda each: (each.groups < 2, -(each.gain or 0), each.log_p_adjusted))


def candidate_records(tree: TreeModel, node: Node) -> list[Record]:
    """List every predictor that varied at a node, the strongest first."""
    return [
        {
            "predictor": each.column,
            "groups": each.groups,
            **_test_figures(tree, each),
            "chosen": each is node.winner,
            "may_be_chance": each.may_be_chance,
            "blocked_n": each.blocked and each.blocked.cases,
            "blocked_log10_p_adjusted": each.blocked and each.blocked.log_p_adjusted / math.log(10),
        }
        for each in ranked_candidates(node.candidates)
    ]


def rule_records(tree: TreeModel, where: Callable[[Node], str] | None = None) -> list[Record]:
    """List the leaves by falling response. ``where`` writes a node's condition in SQL."""
    records = []
    for leaf in ranked_leaves(tree):
        record: Record = {"node": leaf.id, "rule": rule_text(tree, leaf)}
        if where:
            record["where"] = where(leaf)
        records.append(record | {"n": leaf.n, "prediction": prediction(tree, leaf)} | _segment_figures(tree, leaf))
    return records


def top_rules(records: list[Record], top: int | None, share: float | None, min_lift: float | None) -> list[Record]:
    """Keep the first ``top`` rules, those needed to cover ``share`` of the cases, and those with that much lift."""
    kept, covered = [], 0.0
    for record in records[:top]:
        if (share is None or covered < share - 1e-12) and (min_lift is None or record["lift"] >= min_lift):
            kept.append(record)
        covered += record["share"]
    return kept


def risks(tree: TreeModel) -> dict[str, Risk]:
    """Return the risk in training, and on any holdout and cross-validation."""
    by_sample = {"training": risk(tree, training_totals(tree))}
    if held_out := holdout_totals(tree):
        by_sample["holdout"] = risk(tree, held_out)
    if tree.cross_validation:
        by_sample["cross-validation"] = tree.cross_validation
    return by_sample


def risk_records(tree: TreeModel) -> list[Record]:
    """List each sample's risk, its baseline with no tree, and its figures of fit. An unknown figure is NaN."""
    by_sample = risks(tree)
    return [
        {
            "sample": sample,
            "risk": each.estimate,
            "standard_error": math.nan if each.standard_error is None else each.standard_error,
            "n": each.n,
            "baseline_risk": math.nan if each.baseline is None else each.baseline,
            **{name: each.fit.get(name, math.nan) for name in by_sample["training"].fit},
        }
        for sample, each in by_sample.items()
    ]


def comparison_records(tree: TreeModel, test: ByNode, *, has_target: bool = True) -> list[Record]:
    """Set each node's training figures beside a test's. A test without the target has only sizes."""
    target, response = target_of(tree), response_column(tree)
    records = []
    for node in tree.nodes:
        tested = test[node.id]
        record = {
            "node": node.id,
            "condition": branch_text(tree, node),
            "is_leaf": node.split is None,
            "train_n": node.n,
            "train_share": node.totals.weight / tree.root.totals.weight,
            f"train_{response}": target.response(node.totals),
            "test_n": tested.n,
            "test_share": tested.weight / test[0].weight,
        }
        if has_target:
            record |= response_figures(tree, tested, "test_")
        records.append(record)
    return records


def _segment_figures(tree: TreeModel, node: Node) -> Record:
    target = target_of(tree)
    figures = target.figures(node.totals) | {"share": node.totals.weight / tree.root.totals.weight}
    figures |= response_figures(tree, node.totals) | {"lift": target.lift(node.totals)}
    if "mix_effect" in figures:
        figures["mix_effect"], figures["rate_effect"] = change_parts(tree, node)
    if tree.settings.weight:
        figures["effective_n"] = target.effective_base(node.totals)
    if node.test:
        figures |= {"test_n": node.test.n} | response_figures(tree, node.test, "test_")
    return {**figures, "name": tree.segment_name(node)}


def _test_figures(tree: TreeModel, candidate: Candidate | None) -> Record:
    figures: Record = dict.fromkeys(TEST_COLUMNS)
    if candidate:
        log_p = min(candidate.log_p_adjusted, 0.0)
        values = candidate.statistic, candidate.df, math.exp(log_p), log_p / math.log(10), candidate.effect
        figures = dict(zip(TEST_COLUMNS, values, strict=True))
    if not tree.settings.method.is_chaid:
        figures["gain"] = candidate and candidate.gain
    return figures
