"""The classes that a page's picker offers."""

from chaid_sql.analysis.wording import label, listed
from chaid_sql.model.tree import Focus, TreeModel
from chaid_sql.targets.registry import target_of

# The tree is drawn once for each class in the picker, so a large tree is offered fewer classes.
_MOST_CARDS, _MOST_CHOICES = 10_000, 50


def focus_choices(tree: TreeModel) -> list[Focus]:
    """Return what the picker offers: the tree's own focus, and the commonest classes in their own order."""
    weights = target_of(tree).class_weights(tree.root.totals)
    most = min(_MOST_CHOICES, max(2, _MOST_CARDS // len(tree.nodes)))
    commonest = sorted(range(len(weights)), key=lambda code: -weights[code])[:most]
    if isinstance(tree.focus, tuple):
        return [tree.focus, *sorted(commonest)]
    return [*sorted({tree.focus, *commonest})]


def focus_name(tree: TreeModel, focus: Focus) -> str:
    codes = focus if isinstance(focus, tuple) else (focus,)
    return listed([label(tree.target.values[code], tree.target) for code in codes], "or")
