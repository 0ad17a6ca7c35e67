"""What a reader should know beside a tree, in sentences that the printed tree and the report share."""

from chaid_sql.analysis.importance import likely_leaks
from chaid_sql.analysis.wording import listed, name_of, printable
from chaid_sql.model.tree import Blocked, Dropped, Node, StopReason, TreeModel
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Variable
from chaid_sql.report.captions import MAY_BE_CHANCE, column_name
from chaid_sql.report.figures import counted, p_text
from chaid_sql.targets.registry import target_of

_MOMENTS = (ValueType.DATE, ValueType.TIMESTAMP, ValueType.TIMESTAMPTZ)
_MOST_NAMED_NODES = 8


def tree_notes(tree: TreeModel) -> list[str]:
    """Say how the source was read, which rows were dropped, and whether a sample or a limit shaped the tree."""
    return [*map(printable, tree.notes), *dropped_notes(tree, tree.dropped), *sample_notes(tree), *_limit_notes(tree)]


def warnings(tree: TreeModel) -> list[str]:
    """Return the reasons to distrust a tree, the gravest first."""
    return [*leak_notes(tree), *doubts(tree)]


def doubts(tree: TreeModel) -> list[str]:
    """Return the lesser reasons to grow a tree again with other options."""
    return [*_blocked_notes(tree), *_time_notes(tree), *_chance_notes(tree)]


def node_warnings(tree: TreeModel, node: Node) -> list[str]:
    """Return the doubts about one node's split."""
    sentences = [_blocked_text(tree, each.column, each.blocked, "") for each in node.candidates if each.blocked]
    if node.winner and node.winner.may_be_chance:
        sentences.append(f"This split {MAY_BE_CHANCE}: it is not significant, given how many predictors were tried.")
    return sentences


def dropped_notes(tree: TreeModel, dropped: Dropped) -> list[str]:
    settings = tree.settings
    needed = [printable(name) for name in (settings.per, settings.compare, settings.cluster, settings.strata) if name]
    reasons = {
        "a missing target": dropped.missing_target,
        "a missing or zero weight": dropped.no_weight,
        f"no usable {listed(needed, 'or')}": dropped.incomplete,
    }
    return [f"Dropped {counted(rows, 'row')} with {reason}." for reason, rows in reasons.items() if rows]


def sample_notes(tree: TreeModel) -> list[str]:
    if tree.sampled is None:
        return []
    return [
        f"The splits and their tests come from a sample of {counted(tree.sampled, 'case')}. "
        f"Sizes and {target_of(tree).words.response}s are exact, from all {tree.root.n:,}."
    ]


def leak_notes(tree: TreeModel) -> list[str]:
    return [
        f"Likely leak: {_both_names(tree.variables[leak.column])} alone all but decides {name_of(tree.target)} "
        f"({target_of(tree).words.effect} {leak.effect:.2f}). Exclude it if it is not known before the outcome."
        for leak in likely_leaks(tree)
    ]


def _both_names(variable: Variable) -> str:
    """Name a column that the reader may want to exclude, which takes its stored name."""
    return f"{name_of(variable)} ({printable(variable.name)})" if variable.label else name_of(variable)


def _limit_notes(tree: TreeModel) -> list[str]:
    if not any(leaf.stop_reason is StopReason.MAX_SEGMENTS for leaf in tree.leaves):
        return []
    return ["The weakest splits were left out to keep the tree readable. Give min_child to keep them all."]


def _blocked_notes(tree: TreeModel) -> list[str]:
    """Point out the strongest split that the size limit blocked, and name the nodes that have one too."""
    found = [(node, each.column, each.blocked) for node in tree.nodes for each in node.candidates if each.blocked]
    if not found:
        return []
    node, column, blocked = min(found, key=lambda each: each[2].log_p_adjusted)
    text = _blocked_text(tree, column, blocked, f" at node {node.id}")
    others = sorted({each.id for each, _, _ in found} - {node.id})
    if not others:
        return [text]
    named = [str(each) for each in others[:_MOST_NAMED_NODES]]
    if rest := others[_MOST_NAMED_NODES:]:
        named.append(counted(len(rest), "other"))
    return [f"{text} It also blocked one at {'nodes' if len(others) > 1 else 'node'} {listed(named)}."]


def _blocked_text(tree: TreeModel, column: str, blocked: Blocked, where: str) -> str:
    return (
        f"The size limit blocked a much stronger split on {column_name(tree, column)}{where} "
        f"(p = {p_text(blocked.log_p_adjusted)}). min_child={blocked.cases} would allow it."
    )


def _time_notes(tree: TreeModel) -> list[str]:
    times = [each for each in tree.used_predictors if each.has_thresholds and each.value_type in _MOMENTS]
    names = [_both_names(each) for each in times if each.name != tree.settings.by]
    if not names:
        return []
    return [
        f"The tree splits on a point in time ({listed(names)}), so every later case will take the last branch. "
        "To score future cases, exclude it or use a duration instead."
    ]


def _chance_notes(tree: TreeModel) -> list[str]:
    doubtful = sum(1 for node in tree.nodes if node.winner and node.winner.may_be_chance and not node.by_hand)
    if not doubtful:
        return []
    return [
        f"{counted(doubtful, 'split')} {MAY_BE_CHANCE}, given how many predictors were tried. "
        'bonferroni="all" leaves such splits out.'
    ]
