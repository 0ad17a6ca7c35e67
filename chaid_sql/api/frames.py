"""Results as pandas frames. pandas is imported only when one is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from chaid_sql.analysis import risk
from chaid_sql.analysis.classes import named_focus, profit_by_class
from chaid_sql.analysis.gains import Record, gains_by_node, gains_by_percentile
from chaid_sql.backends.workspace import Access, open_workspace
from chaid_sql.model.checks import number_within
from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.frames import library_of, to_arrow
from chaid_sql.model.roles import needed_column
from chaid_sql.model.tree import TreeModel
from chaid_sql.model.variables import Column
from chaid_sql.scoring.score import leaves_in_order
from chaid_sql.targets.outputs import outputs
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
    if by == "node":
        return frame_of(gains_by_node(tree, totals, by_class))
    if by == "percentile":
        return frame_of(gains_by_percentile(tree, totals, number_within("step", step, 0.01, 100), by_class))
    raise unknown_name("kind of gains table", by, ["node", "percentile"])


def confusion_frame(tree: TreeModel, totals: risk.ByNode) -> "DataFrame":
    import pandas as pd

    target = target_of(tree)
    if not target.classes:
        raise InputError(f"A confusion matrix needs classes, and this tree predicts a {target.words.prediction}.")
    matrix, classes = risk.confusion(tree, totals), list(target.classes)
    frame = pd.DataFrame(matrix, pd.Index(classes, name="actual"), pd.Index(classes, name="predicted"))
    return frame if tree.settings.weight else frame.astype(np.int64)


def focused(tree: TreeModel, focus: object) -> TreeModel:
    """Return the tree with its rates about another class, or as it is if ``focus`` is None."""
    codes = named_focus(tree.target, focus)
    if codes is None or codes == tree.focus:
        return tree
    if tree.compared:
        raise InputError("A comparison's splits depend on its focus. Grow another tree with that focus=.")
    return replace(tree, focus=codes)


def predictions(tree: TreeModel, frame: Any) -> "DataFrame":
    import pandas as pd

    names = [variable.name for variable in tree.used_predictors]
    if isinstance(frame, list) and all(isinstance(row, Mapping) for row in frame):
        frame = pd.DataFrame(frame, columns=None if frame else names, dtype=object)
    if isinstance(frame, pd.Series) or not (
        isinstance(frame, dict) or library_of(frame) & {"pandas", "polars"} or hasattr(frame, "__arrow_c_stream__")
    ):
        raise InputError(
            f"predict takes a pandas, Polars or Arrow frame, or a list of dicts, not a {type(frame).__name__}. "
            "For a table or a file, use score."
        )
    table = to_arrow(frame, names or None)
    for name in names:
        needed_column([Column(each, "", None) for each in table.column_names], name, "The tree needs")
    if names:
        # A column with no value has whatever type its library gives to nothing. As text it converts to any.
        columns = [pa.nulls(len(each), pa.string()) if each.null_count == len(each) else each for each in table.columns]
        with open_workspace(Access(None, pa.table(columns, table.column_names), shows_values=True)) as workspace:
            leaves = leaves_in_order(workspace, tree)
    else:
        leaves = np.zeros(table.num_rows, dtype=np.intp)
    positions = np.searchsorted([leaf.id for leaf in tree.leaves], leaves)
    by_leaf = pd.DataFrame({name: list(values.values()) for name, values in outputs(tree).items()})
    return by_leaf.take(positions).set_axis(frame.index if isinstance(frame, pd.DataFrame) else range(len(leaves)))
