"""Which predictors the tree leans on, and whether one of them is too good to be true."""

from chaid_sql.analysis.gains import Record
from chaid_sql.analysis.pruning import impurity
from chaid_sql.model.tree import Candidate, TreeModel

# Cramér's V or eta at the root from which a predictor all but decides the target.
LEAK_EFFECT = 0.9


def importance(tree: TreeModel) -> list[Record]:
    """Share out the tree's whole fall in Gini index or variance among the predictors whose splits made it."""
    falls, splits = dict.fromkeys(tree.variables, 0.0), dict.fromkeys(tree.variables, 0)
    for node in tree.nodes:
        if node.split:
            falls[node.split.column] += max(impurity(node) - sum(impurity(tree.nodes[c]) for c in node.children), 0)
            splits[node.split.column] += 1
    whole = sum(falls.values()) or 1.0
    ranked = sorted(falls, key=lambda column: -falls[column])
    return [{"predictor": column, "importance": falls[column] / whole, "splits": splits[column]} for column in ranked]


def likely_leaks(tree: TreeModel) -> list[Candidate]:
    """Return the predictors that alone all but decide the target, as one recorded after the outcome would."""
    return [candidate for candidate in tree.root.candidates if candidate.effect >= LEAK_EFFECT]
