"""Predictions for a frame in memory."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from chaid_sql.backends.workspace import Access, open_workspace
from chaid_sql.model.errors import InputError
from chaid_sql.model.frames import is_frame, to_arrow
from chaid_sql.model.roles import needed_column
from chaid_sql.model.tree import TreeModel
from chaid_sql.model.variables import Column
from chaid_sql.scoring.score import leaves_in_order
from chaid_sql.targets.outputs import outputs

if TYPE_CHECKING:
    from pandas import DataFrame


def predictions(tree: TreeModel, frame: Any) -> "DataFrame":
    """Return the scored columns for a frame or a list of dicts, with the frame's index if it has one."""
    import pandas as pd

    names = [variable.name for variable in tree.used_predictors]
    if isinstance(frame, list) and all(isinstance(row, Mapping) for row in frame):
        frame = pd.DataFrame(frame, columns=None if frame else names, dtype=object)
    if isinstance(frame, pd.Series) or not is_frame(frame):
        raise InputError(
            f"predict takes a pandas, Polars or Arrow frame, or a list of dicts, not a {type(frame).__name__}. "
            "For a table or a file, use score."
        )
    leaves = _leaves(tree, to_arrow(frame, names or None))
    positions = np.searchsorted([leaf.id for leaf in tree.leaves], leaves)
    by_leaf = pd.DataFrame({name: list(values.values()) for name, values in outputs(tree).items()})
    return by_leaf.take(positions).set_axis(frame.index if isinstance(frame, pd.DataFrame) else range(len(leaves)))


def _leaves(tree: TreeModel, table: pa.Table) -> NDArray[np.intp]:
    if not tree.used_predictors:
        return np.zeros(table.num_rows, dtype=np.intp)
    present = [Column(name, "", None) for name in table.column_names]
    for variable in tree.used_predictors:
        needed_column(present, variable.name, "The tree needs")
    # A column with no value has whatever type its library gives to nothing. As text it converts to any.
    columns = [pa.nulls(len(each), pa.string()) if each.null_count == len(each) else each for each in table.columns]
    with open_workspace(Access(None, pa.table(columns, table.column_names), shows_values=True)) as workspace:
        return leaves_in_order(workspace, tree)
