"""Every predictor's merged groups at a node, with their weight of evidence and information value."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from chaid_sql.analysis.gains import Record
from chaid_sql.analysis.records import group_figures, ranked_candidates, response_column
from chaid_sql.analysis.wording import condition_text
from chaid_sql.model.cells import Totals
from chaid_sql.model.splits import Split, open_ended, split_from_codes
from chaid_sql.model.tree import Candidate, Grouping, Node, TreeModel
from chaid_sql.model.variables import Variable
from chaid_sql.targets.registry import target_of


@dataclass(frozen=True)
class PredictorGroups:
    """One predictor at one node: its test, the split that it would make, and each group's training totals.

    ``variable`` has a code for missing values and, if it is nominal, for the rest. ``split`` is None if its categories
    merge into one group. ``by_code`` holds each code's totals, where they were just counted.
    """

    variable: Variable
    candidate: Candidate
    split: Split | None
    totals: tuple[Totals, ...]
    by_code: tuple[Totals, ...] = ()


def described(
    tree: TreeModel, candidate: Candidate, grouping: Grouping, by_code: Sequence[Totals] = ()
) -> PredictorGroups:
    """Describe a grouping of codes in the predictor's own values."""
    variable = open_ended(tree.variables[grouping.column])
    split = None
    if len(grouping.totals) > 1:
        split = split_from_codes(variable, grouping.group_of_code, [each.n for each in by_code])
    return PredictorGroups(variable, candidate, split, grouping.totals, tuple(by_code))


def kept_groups(tree: TreeModel, node: Node) -> list[PredictorGroups] | None:
    """Return the groups that the tree kept for a node, the strongest first, or None if it kept none."""
    if not node.groupings:
        return None
    by_column = {each.column: each for each in node.groupings}
    candidates = [each for each in ranked_candidates(node.candidates) if each.column in by_column]
    return [described(tree, each, by_column[each.column]) for each in candidates]


def with_own_split(tree: TreeModel, node: Node, groups: Sequence[PredictorGroups]) -> list[PredictorGroups]:
    """Show the predictor that a node splits on by the node's branches, where no search chose them."""
    winner = node.winner
    if winner is None or not (node.by_hand or winner.column == tree.settings.by):
        return list(groups)
    totals = tuple(tree.nodes[child].totals for child in node.children)
    own = PredictorGroups(open_ended(tree.variables[winner.column]), winner, node.split, totals)
    return [own if each.variable.name == winner.column else each for each in groups]


def group_columns(tree: TreeModel) -> list[str]:
    """Name the columns that ``group_records`` always has."""
    return ["predictor", "group", "n", "share", response_column(tree)]


def group_records(tree: TreeModel, node: Node, groups: Sequence[PredictorGroups]) -> list[Record]:
    """Return a record for each group of each predictor."""
    records = []
    for predictor in with_own_split(tree, node, groups):
        whole = math.fsum(each.weight for each in predictor.totals)
        evidence = _evidence(tree, predictor.totals)
        for words, totals, figures in zip(_group_words(predictor), predictor.totals, evidence, strict=True):
            record = {
                "predictor": predictor.variable.name,
                "group": words,
                "n": totals.n,
                "share": totals.weight / whole,
            }
            record |= group_figures(tree, totals) | figures
            if tree.sampled:
                record["from_sample"] = sum(each.n for each in predictor.totals) != node.n
            records.append(record)
    return records


def _group_words(predictor: PredictorGroups) -> list[str]:
    if predictor.split is None:
        return ["all cases"]
    return [condition_text(each, predictor.variable) for each in predictor.split.conditions()]


def _evidence(tree: TreeModel, groups: Sequence[Totals]) -> list[Record]:
    """Return each group's weight of evidence and its part of the information value, if there are two outcomes.

    The event is the class in focus. As in credit scoring, the weight of evidence is negative where it is common.
    """
    target = target_of(tree)
    if (len(target.classes) != 2 and not isinstance(tree.focus, tuple)) or not target.classes:
        return [{} for _ in groups]
    events = [target.gain(each) for each in groups]
    others = [each.weight - event for each, event in zip(groups, events, strict=True)]
    half_a_case = 0.5 * math.fsum(each.weight for each in groups) / sum(each.n for each in groups)
    records = []
    for totals, event, other in zip(groups, events, others, strict=True):
        woe = part = 0.0
        if totals.n and min(sum(events), sum(others)) > 1e-9 * half_a_case:
            # A group of one outcome would have an infinite weight of evidence.
            padding = half_a_case if min(event, other) <= 1e-12 * totals.weight else 0.0
            event_share, other_share = (event + padding) / sum(events), (other + padding) / sum(others)
            woe = math.log(other_share / event_share)
            part = (other_share - event_share) * woe
        records.append({"woe": woe, "iv": part})
    whole = math.fsum(record["iv"] for record in records)
    return [record | {"information_value": whole} for record in records]
