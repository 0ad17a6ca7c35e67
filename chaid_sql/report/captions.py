"""The words and figures on a node, which the printed tree, every picture and the report share."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from chaid_sql.analysis.branches import change_parts, is_by_split
from chaid_sql.analysis.wording import condition_text, label, name_of, printable, response_name
from chaid_sql.model.settings import Method
from chaid_sql.model.splits import Condition
from chaid_sql.model.tree import Candidate, Node, StopReason, TreeModel
from chaid_sql.model.variables import Variable
from chaid_sql.report.figures import counted, figures_of, p_text, percent
from chaid_sql.report.typeset import shortened
from chaid_sql.targets.registry import target_of

Trim = Callable[[str], str]

METHOD_NAMES = {
    Method.CHAID: "CHAID",
    Method.EXHAUSTIVE: "Exhaustive CHAID",
    Method.CART: "CART",
    Method.ID3: "ID3",
    Method.C45: "C4.5",
}
STOP_REASONS = {
    StopReason.PURE: "every case has the same outcome",
    StopReason.CONSTANT: "no predictor varies here",
    StopReason.MAX_DEPTH: "the depth limit was reached",
    StopReason.MIN_PARENT: "too few cases",
    StopReason.MIN_CHILD: "a branch would be too small",
    StopReason.NOT_SIGNIFICANT: "no predictor is significant",
    StopReason.NO_GAIN: "no predictor brings a gain",
    StopReason.MIN_EFFECT: "the effect is too small",
    StopReason.MAX_SEGMENTS: "the tree has enough segments",
    StopReason.PRUNED: "the split was pruned",
    StopReason.EDITED: "the split was removed by hand",
}
MAY_BE_CHANCE = "may be chance"
BLOCKED = "size limit blocked a stronger split"
# The most ems that a compared group's name takes as the heading of a column, or on a card.
_GROUP_EMS = 8


class GroupFigures(NamedTuple):
    """One of two compared groups at a node, as text."""

    name: str
    response: str
    cases: str


def heading(tree: TreeModel) -> str:
    return f"{METHOD_NAMES[tree.settings.method]} tree for {name_of(tree.target)}"


def column_name(tree: TreeModel, column: str) -> str:
    """Return the name by which people know a predictor."""
    return name_of(tree.variables[column]) if column in tree.variables else printable(column)


def measured(tree: TreeModel) -> str:
    """Say what is measured in a segment, as in "share with churned = yes" or "mean spend"."""
    name = response_name(tree)
    return f"share with {name}" if target_of(tree).words.is_share else name


def compared_groups(tree: TreeModel, *, brief: bool = False) -> list[str]:
    """Name the two groups that a tree compares, the baseline first; none if it compares none."""
    if tree.compared is None:
        return []
    names = [label(value, tree.compared) for value in tree.compared.values]
    if all(len(name) < 3 or name in ("True", "False") for name in names):
        # A bare 0 or 1 would pass for a figure.
        names = [f"{name_of(tree.compared)} {name}" for name in names]
    return [shortened(name, 1, _GROUP_EMS) for name in names] if brief else names


def share_of_cases(tree: TreeModel, node: Node) -> float:
    return node.totals.weight / tree.root.totals.weight


def size(tree: TreeModel, node: Node) -> str:
    cases = counted(node.n, "case")
    return f"{cases} · {percent(share_of_cases(tree, node))} of all" if node.id else cases


def phrase(tree: TreeModel, condition: Condition, most: int | None = None, trim: Trim | None = None) -> str:
    """Word a condition plainly, with at most ``most`` categories. ``trim`` shortens them and the column's name."""
    variable = tree.variables[condition.column]
    if trim:
        variable = _trimmed(variable, condition, trim)
    return condition_text(condition, variable, most=most, plain=True)


def branch(tree: TreeModel, node: Node, most: int | None = None, trim: Trim | None = None) -> str:
    """Word the step from a node's parent."""
    return "All cases" if node.parent is None else phrase(tree, tree.branches[node.id], most, trim)


def rule(tree: TreeModel, node: Node, most: int | None = None) -> list[str]:
    """Word each condition on the way from the root."""
    return [phrase(tree, each, most) for each in tree.path(node)] or ["All cases"]


def prediction(tree: TreeModel, node: Node) -> str:
    """Name the class that a node predicts."""
    return label(target_of(tree).prediction(tree.estimate(node)), tree.target)


def shows_prediction(tree: TreeModel) -> bool:
    """Whether the predicted class says something that the rate does not."""
    return len(target_of(tree).classes) > 2 or tree.costs is not None


def group_figures(tree: TreeModel, node: Node) -> list[GroupFigures]:
    """Return a node's figures in each of the groups that a tree compares; none if it compares none."""
    figures = figures_of(tree)
    comparison = figures.target.comparison(node.totals)
    if comparison is None or not node.n:
        return []
    groups = zip(compared_groups(tree, brief=True), comparison.responses, comparison.cases, strict=True)
    return [GroupFigures(name, figures.group_scale.text(response), counted(n, "case")) for name, response, n in groups]


def comparison_lines(tree: TreeModel, node: Node) -> list[str]:
    """Word a difference's interval and its two groups, for wherever they are not drawn."""
    lines = [f"{name}: {response} in {cases}" for name, response, cases in group_figures(tree, node)]
    return [interval_line(tree, node), *lines] if lines else []


def interval_line(tree: TreeModel, node: Node) -> str:
    return f"95% interval: {figures_of(tree).interval(node.totals)}"


def remarks(tree: TreeModel, node: Node) -> list[str]:
    """Return the short lines that only some trees or nodes have."""
    lines = [_part_of_change(tree, node)] if figures_of(tree).is_comparison and node.n else []
    if shows_prediction(tree):
        lines.append(f"predicts {prediction(tree, node)}{_predicted_share(tree, node)}")
    if node.test and node.test.n:
        lines.append(f"test: {figures_of(tree).response(node.test)} in {counted(node.test.n, 'case')}")
    elif node.test:
        lines.append("no test case")
    if node.stop_reason and (node.stop_reason is StopReason.EDITED or node.parent is None):
        lines.append(STOP_REASONS[node.stop_reason])
    return lines


def is_blocked(node: Node) -> bool:
    """Whether the size limit ruled out a much stronger split of a node."""
    return any(each.blocked for each in node.candidates)


def flags(candidate: Candidate) -> list[str]:
    """Return the marks that a predictor's test carries."""
    marks = {MAY_BE_CHANCE: candidate.may_be_chance and candidate.groups > 1, BLOCKED: candidate.blocked}
    return [mark for mark, applies in marks.items() if applies]


def split_heading(tree: TreeModel, node: Node, *, is_leak: bool = False) -> str:
    assert node.split
    if is_by_split(tree, node):
        verb = "A tree for each"
    elif is_leak:
        verb = "Likely leak:"
    else:
        verb = "Split by hand on" if node.by_hand else "Split on"
    return f"{verb} {column_name(tree, node.split.column)}"


def split_evidence(tree: TreeModel, node: Node) -> list[str]:
    """Word the test behind a node's split, and any doubt about it. A refresh that empties a node leaves it no test."""
    if is_by_split(tree, node):
        return ["never merged"]
    if node.winner is None:
        return ["no case to test"]
    text = evidence(tree, node.winner)
    return [text, MAY_BE_CHANCE] if node.winner.may_be_chance else [text]


def evidence(tree: TreeModel, candidate: Candidate) -> str:
    """Word a predictor's test for a page, where Greek letters are safe."""
    return statistic_text(tree, candidate).replace("chi2", "χ²")


def statistic_text(tree: TreeModel, candidate: Candidate) -> str:
    """Word the test behind a split, or the criterion of a method that has no test."""
    words = target_of(tree).words
    if candidate.gain is not None:
        criteria = {Method.ID3: "information gain", Method.C45: "gain ratio"}
        criterion = criteria.get(tree.settings.method, f"{words.impurity.removesuffix(' index')} decrease")
        return f"{criterion} {candidate.gain:.3g}"
    if candidate.df_within is None:
        test = f"{words.statistic}({_degrees(candidate.df)})"
    else:
        test = f"F({_degrees(candidate.df)}, {_degrees(candidate.df_within)})"
    decimals = 1 if candidate.statistic < 1000 else 0
    return f"{test} = {candidate.statistic:,.{decimals}f}, p = {p_text(candidate.log_p_adjusted)}"


def _degrees(df: float) -> str:
    return f"{df:.0f}" if df >= 100 else f"{round(df, 1):g}"


def _part_of_change(tree: TreeModel, node: Node) -> str:
    figures = figures_of(tree)
    mix, rate = map(figures.part_of_change, change_parts(tree, node))
    return f"of the change: mix {mix}, rate {rate}" if figures.has_clear_change else f"adds mix {mix}, rate {rate}"


def _predicted_share(tree: TreeModel, node: Node) -> str:
    if not node.n:
        return ""
    target = target_of(tree)
    predicted = target.classes.index(target.prediction(node.totals))
    return f" ({percent(target.probabilities(node.totals)[predicted])})"


def _trimmed(variable: Variable, condition: Condition, trim: Trim) -> Variable:
    """Give a variable, and the categories that a condition names, labels that are short enough."""
    labels = dict(variable.value_labels)
    for value in condition.seen or ():
        if isinstance(value, str):
            labels.setdefault(value, value)
    short = tuple((value, trim(words)) for value, words in labels.items())
    return replace(variable, label=trim(variable.display_name), value_labels=short)
