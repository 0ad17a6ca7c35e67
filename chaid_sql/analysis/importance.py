"""Which predictors the tree leans on, and whether one of them is too good to be true."""

from chaid_sql.analysis.branches import subtree
from chaid_sql.analysis.gains import Record
from chaid_sql.model.tree import Candidate, Node, TreeModel
from chaid_sql.targets.registry import target_of

# Cramér's V or eta at the root from which a predictor all but decides the target.
LEAK_EFFECT = 0.9


def importance(tree: TreeModel, top: Node | None = None) -> list[Record]:
    """Share out the fall in impurity, in the whole tree or under ``top``, among the predictors that made it."""
    impurity = target_of(tree).impurity
    falls, splits = dict.fromkeys(tree.variables, 0.0), dict.fromkeys(tree.variables, 0)
    for node in subtree(tree, top or tree.root):
        if node.split:
            remaining = sum(impurity(tree.nodes[child].totals) for child in node.children)
            falls[node.split.column] += max(impurity(node.totals) - remaining, 0)
            splits[node.split.column] += 1
    whole = sum(falls.values()) or 1.0
    ranked = sorted(falls, key=lambda column: -falls[column])
    return [{"predictor": column, "importance": falls[column] / whole, "splits": splits[column]} for column in ranked]


def likely_leaks(tree: TreeModel) -> list[Candidate]:
    """Return the predictors that alone all but decide the target, as one recorded after the outcome would."""
    return [each for each in tree.root.candidates if each.effect >= LEAK_EFFECT and each.column != tree.settings.by]
