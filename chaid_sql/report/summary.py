"""What a tree found and how good it is, for a reader who knows no statistics."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from chaid_sql.analysis.branches import change_parts
from chaid_sql.analysis.gains import gains_by_percentile, ranked_leaves
from chaid_sql.analysis.wording import label, name_of, response_name
from chaid_sql.model.tree import Node, Risk, TreeModel
from chaid_sql.report import captions
from chaid_sql.report.charts import has_gains
from chaid_sql.report.figures import amount, counted, figures_of, lift_text, percent
from chaid_sql.report.samples import last_sample, risks
from chaid_sql.targets.registry import target_of

# A tile says what this percentage of the cases holds.
_TOP_PERCENT = 20
# Words for a figure, by the least value that earns each.
_AUC_WORDS = {0.9: "very well", 0.8: "well", 0.7: "fairly well", 0.6: "only weakly", 0: "little better than chance"}
_TESTED_ON = {
    "training": "on the cases that it was grown on, so expect new cases to do somewhat worse",
    "test": "on the test cases",
    "cross-validation": "by cross-validation",
}


@dataclass(frozen=True)
class Tile:
    """A large figure with its title. It is about a ``node``, whose rule is its text, or else has a ``text``."""

    title: str
    figure: str
    text: str
    notes: list[str]
    node: Node | None = None


def headline(tree: TreeModel) -> str:
    """Say what holds overall, and how the tree divides the cases."""
    root = tree.root
    if root.split:
        first = captions.column_name(tree, root.split.column)
        outcome = f"The tree divides them into {counted(len(tree.leaves), 'segment')}, first by {first}."
    elif root.stop_reason:
        outcome = f"The tree does not divide them: {captions.STOP_REASONS[root.stop_reason]}."
    else:
        outcome = "The tree does not divide them."
    return f"{_overall(tree)} {outcome}"


def verdict(tree: TreeModel) -> str:
    """Say how good a tree is, on the cases that flatter it least. A tree with no split gets no sentence."""
    by_sample = risks(tree)
    sample = "test" if "test" in by_sample else list(by_sample)[-1]
    for name, value in by_sample[sample].fit.items():
        if tree.root.split and name in _VERDICTS and math.isfinite(value):
            return f"{_VERDICTS[name](tree, by_sample[sample])} This was measured {_TESTED_ON[sample]}."
    return ""


def tiles(tree: TreeModel) -> list[Tile]:
    """Return the highest and the lowest segment, and what the top cases hold or what made most of a change."""
    target = target_of(tree)
    occupied = [leaf for leaf in ranked_leaves(tree) if not math.isnan(target.response(leaf.totals))]
    if len(occupied) < 2:
        return []
    found = [_segment_tile(tree, "Highest", occupied[0]), _segment_tile(tree, "Lowest", occupied[-1])]
    sample, totals = last_sample(tree)
    top = gains_by_percentile(tree, totals, _TOP_PERCENT)[0]
    if has_gains(tree) and top["index"] > 0:
        title = f"The top {_TOP_PERCENT}% of cases hold"
        note = f"{lift_text(top['index'])} times a random pick, on the {sample} cases"
        found.append(Tile(title, percent(top["gain_share"]), f"of {target.gain_name(name_of, label)}", [note]))
    if figures_of(tree).is_comparison and figures_of(tree).has_clear_change:
        found.append(_change_tile(tree, occupied))
    return found


def _overall(tree: TreeModel) -> str:
    figures, totals = figures_of(tree), tree.root.totals
    cases = counted(totals.n, "training case" if tree.root.test else "case")
    response = figures.response(totals) + (" (weighted)" if tree.settings.weight else "")
    if comparison := figures.target.comparison(totals):
        baseline, other = captions.compared_groups(tree)
        before, after = map(figures.group_scale.text, comparison.responses)
        return (
            f"In {cases}, the {captions.measured(tree)} is {before} for {baseline} and {after} for {other}: "
            f"a difference of {response} (95% interval {figures.interval(totals)})."
        )
    if figures.target.words.is_share:
        return f"Of {cases}, {response} have {response_name(tree)}."
    return f"The {response_name(tree)} of {cases} is {response}."


def _segment_tile(tree: TreeModel, rank: str, node: Node) -> Tile:
    figures = figures_of(tree)
    title = f"{rank} {figures.target.words.response}"
    notes = [captions.size(tree, node), *captions.comparison_lines(tree, node), *captions.remarks(tree, node)]
    return Tile(title, figures.response(node.totals), " and ".join(captions.rule(tree, node)), notes, node)


def _change_tile(tree: TreeModel, segments: list[Node]) -> Tile:
    figures = figures_of(tree)
    whole = figures.target.response(tree.root.totals)
    parts = {node.id: sum(change_parts(tree, node)) for node in segments}
    node = max(segments, key=lambda each: parts[each.id] / whole)
    mix, rate = map(figures.part_of_change, change_parts(tree, tree.root))
    notes = [captions.size(tree, node), f"Over all segments, mix makes {mix} of the change and rate {rate}."]
    rule = " and ".join(captions.rule(tree, node))
    return Tile("Largest part of the change", figures.part_of_change(parts[node.id]), rule, notes, node)


def _auc_verdict(tree: TreeModel, risk: Risk) -> str:
    auc = risk.fit["auc"]
    how = next(words for least, words in _AUC_WORDS.items() if auc >= least)
    if len(target_of(tree).classes) == 2 or isinstance(tree.focus, tuple):
        pair = f"one case with {response_name(tree)} and one without"
    else:
        pair = "one case in a class and one outside it"
    return (
        f"The tree tells the cases apart {how}: given {pair}, it ranks them rightly {auc:.0%} of the time, "
        f"where guessing gives 50% (AUC {auc:.2f})."
    )


def _r_squared_verdict(tree: TreeModel, risk: Risk) -> str:
    explained = risk.fit["r_squared"]
    share = f"{explained:.0%}" if explained >= 0.01 else "almost none"
    text = f"The segments explain {share} of the variation in {name_of(tree.target)} (R² {explained:.2f})."
    if "rmse" not in risk.fit or risk.baseline is None:
        return text
    error, without = amount(risk.fit["rmse"]), amount(math.sqrt(risk.baseline))
    return f"{text} A prediction is typically off by {error} (RMSE), against {without} with no tree."


def _qini_verdict(tree: TreeModel, risk: Risk) -> str:
    qini = risk.fit["qini"]
    how = "more" if qini > 0 else "no more"
    baseline, other = captions.compared_groups(tree)
    return (
        f"The segments that the tree ranks first hold {how} of what {other} adds over {baseline} "
        f"than as many cases picked at random (Qini {qini:.2g}, where 0 is random)."
    )


# By the name of the figure that each explains.
_VERDICTS: dict[str, Callable[[TreeModel, Risk], str]] = {
    "auc": _auc_verdict,
    "r_squared": _r_squared_verdict,
    "qini": _qini_verdict,
}
