"""Results as pandas frames. pandas is imported only when one is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from chaid_sql.analysis import risk
from chaid_sql.analysis.classes import named_focus, profit_by_class
from chaid_sql.analysis.gains import Record, gains_by_node, gains_by_percentile
from chaid_sql.model.checks import number_within
from chaid_sql.model.errors import unknown_name
from chaid_sql.model.tree import TreeModel
from chaid_sql.targets.registry import target_of

if TYPE_CHECKING:
    from pandas import DataFrame

# Columns that are null for some nodes keep one type whatever the tree.
_TYPES = dict.fromkeys(["parent", "blocked_n"], "Int64") | dict.fromkeys(
    ["statistic", "p_adjusted", "log10_p_adjusted", "effect", "blocked_log10_p_adjusted"], "float"
)


def frame_of(records: Sequence[Record], columns: list[str] | None = None) -> "DataFrame":
    import pandas as pd

    frame = pd.DataFrame(list(records), columns=columns)
    types = {name: each for name, each in _TYPES.items() if name in frame}
    if "df" in frame:
        # Only a design-based test has fractional degrees of freedom.
        types["df"] = "float" if (frame["df"].dropna() % 1).any() else "Int64"
    return frame.astype(types)


def gains_frame(
    tree: TreeModel, totals: risk.ByNode, by: str, focus: object, profits: Mapping[Any, float] | None, step: float
) -> "DataFrame":
    tree, by_class = focused(tree, focus), None if profits is None else profit_by_class(tree.target, profits)
    if by_class:
        risk.require_classes(target_of(tree), "profits")
    if by == "node":
        return frame_of(gains_by_node(tree, totals, by_class))
    if by == "percentile":
        return frame_of(gains_by_percentile(tree, totals, number_within("step", step, 0.01, 100), by_class))
    raise unknown_name("kind of gains table", by, ["node", "percentile"])


def confusion_frame(tree: TreeModel, totals: risk.ByNode) -> "DataFrame":
    import pandas as pd

    target = target_of(tree)
    risk.require_classes(target, "A confusion matrix")
    matrix, classes = risk.confusion(tree, totals), list(target.classes)
    frame = pd.DataFrame(matrix, pd.Index(classes, name="actual"), pd.Index(classes, name="predicted"))
    return frame if tree.settings.weight else frame.astype(np.int64)


def focused(tree: TreeModel, focus: object) -> TreeModel:
    """Return the tree with its rates about another class, or as it is if ``focus`` is None."""
    codes = named_focus(tree.target, focus)
    if codes is None or codes == tree.focus:
        return tree
    target_of(tree).check_refocusing()
    folds = tree.cross_validation
    if folds and (isinstance(codes, tuple) or isinstance(tree.focus, tuple)):
        # With several classes in focus the AUC is theirs, and the folds' trees are gone.
        folds = replace(folds, fit={})
    return replace(tree, focus=codes, cross_validation=folds)
