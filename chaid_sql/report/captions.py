"""The words and figures on a node, which every picture and the report share."""

import math
from collections.abc import Callable
from dataclasses import replace

from chaid_sql.analysis.wording import condition_text, label, printable, response_text, statistic_text
from chaid_sql.model.cells import Totals
from chaid_sql.model.splits import Condition
from chaid_sql.model.tree import Candidate, Node, StopReason, TreeModel
from chaid_sql.report.notes import METHOD_NAMES, counted

Trim = Callable[[str], str]

STOP_REASONS = {
    StopReason.PURE: "every case has the same outcome",
    StopReason.CONSTANT: "no predictor varies here",
    StopReason.MAX_DEPTH: "the depth limit was reached",
    StopReason.MIN_PARENT: "too few cases",
    StopReason.MIN_CHILD: "a branch would be too small",
    StopReason.NOT_SIGNIFICANT: "no predictor is significant",
    StopReason.NO_GAIN: "no predictor brings a gain",
    StopReason.MIN_EFFECT: "the effect is too small",
    StopReason.PRUNED: "the split was pruned",
    StopReason.EDITED: "the split was removed by hand",
}


def heading(tree: TreeModel) -> str:
    return f"{METHOD_NAMES[tree.settings.method]} tree for {printable(tree.target.name)}"


def figure(value: float, pattern: str) -> str:
    """Format a number, or show a dash where there is none."""
    return "-" if math.isnan(value) else pattern.format(value)


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else figure(share, "{:.1%}")


def lift_text(lift: float) -> str:
    return figure(lift, "{:.2f}" if abs(lift) < 100 else "{:,.0f}" if abs(lift) < 1e5 else "{:.0e}")


def response(tree: TreeModel, totals: Totals) -> str:
    return response_text(tree, tree.response(totals))


def share_of_cases(tree: TreeModel, node: Node) -> float:
    return node.totals.weight / tree.root.totals.weight


def size(tree: TreeModel, node: Node) -> str:
    cases = counted(node.n, "case")
    return f"{cases} · {percent(share_of_cases(tree, node))} of all" if node.id else cases


def phrase(tree: TreeModel, condition: Condition, most: int | None = None, trim: Trim | None = None) -> str:
    """Word a condition, with at most ``most`` categories. ``trim`` shortens them and the column's name."""
    variable = tree.variables[condition.column]
    if trim:
        seen = condition.seen and tuple(trim(each) if isinstance(each, str) else each for each in condition.seen)
        condition, variable = replace(condition, seen=seen), replace(variable, name=trim(variable.name))
    text = condition_text(condition, variable, most=most)
    # Only an interval's "<=" is ours: a category may be called "<= 50K".
    return text.replace(" <= ", " ≤ ") if condition.seen is None and "<=" not in variable.name else text


def branch(tree: TreeModel, node: Node, most: int | None = None, trim: Trim | None = None) -> str:
    """Word the step from a node's parent. Standing alone, it needs no brackets around "or missing"."""
    if node.parent is None:
        return "All cases"
    text = phrase(tree, tree.branches[node.id], most, trim)
    return text[1:-1] if text.endswith(" or missing)") and tree.branches[node.id].seen_missing else text


def rule(tree: TreeModel, node: Node, most: int | None = None) -> list[str]:
    """Word each condition on the way from the root."""
    return [phrase(tree, each, most) for each in tree.path(node)] or ["All cases"]


def prediction(tree: TreeModel, node: Node) -> str:
    return label(tree.prediction(node), tree.target)


def shows_prediction(tree: TreeModel) -> bool:
    """Whether the predicted class says something that the rate does not."""
    return not tree.is_regression and (len(tree.target.values) > 2 or tree.costs is not None)


def remarks(tree: TreeModel, node: Node) -> list[str]:
    """Return the short lines that only some trees or nodes have."""
    lines = []
    if shows_prediction(tree):
        share = f" ({percent(tree.probabilities(node)[tree.predicted_class(node)])})" if node.n else ""
        lines.append(f"predicts {prediction(tree, node)}{share}")
    if node.test:
        lines.append(
            f"test: {response(tree, node.test)} in {counted(node.test.n, 'case')}" if node.test.n else "no test case"
        )
    if node.stop_reason and (node.stop_reason is StopReason.EDITED or node.parent is None):
        lines.append(STOP_REASONS[node.stop_reason])
    return lines


def split_heading(node: Node, leaks: set[str]) -> str:
    assert node.split
    verb = "Split by hand on" if node.by_hand else "Split on"
    return f"{'Likely leak:' if node.split.column in leaks else verb} {printable(node.split.column)}"


def evidence(tree: TreeModel, candidate: Candidate | None) -> str:
    """Word the test behind a split. A refresh that leaves a node empty leaves it none."""
    return statistic_text(tree, candidate).replace("chi2", "χ²") if candidate else "no case to test"
