"""Apply a tree to rows, inside the database."""

import numpy as np
from numpy.typing import NDArray

from chaid_sql.backends.workspace import Workspace
from chaid_sql.backends.writing import write_rows
from chaid_sql.model.errors import InputError
from chaid_sql.model.roles import bind
from chaid_sql.model.tree import TreeModel
from chaid_sql.scoring.scorer import Scorer
from chaid_sql.sources.opening import OpenSource, open_source
from chaid_sql.sources.paths import file_format
from chaid_sql.sql.expressions import SOURCE
from chaid_sql.targets.outputs import NODE, outputs


def scorer_for(workspace: Workspace, tree: TreeModel, opened: OpenSource) -> Scorer:
    """Return the writer of a tree's SQL for the columns of one source."""
    variables = {variable.name: bind(variable, opened.columns) for variable in tree.used_predictors}
    return Scorer(tree, workspace.dialect, variables, SOURCE)


def score(workspace: Workspace, tree: TreeModel, into: str, *, where: str | None, replace: bool) -> int:
    """Write the scored rows to a table, or on DuckDB to a file, and return how many there are."""
    opened = open_source(workspace, where, tree=tree)
    if taken := [column.name for column in opened.columns if column.name.casefold() in outputs(tree)]:
        raise InputError(f"The source already has a column {taken[0]!r}. Score a SELECT that leaves it out.")
    scored = scorer_for(workspace, tree, opened).select(opened.rows.relation)
    workspace.report("Scoring")
    return write_rows(workspace, scored, into, file_format(into), replace=replace)


def leaves_in_order(workspace: Workspace, tree: TreeModel) -> NDArray[np.intp]:
    """Return the leaf of each row of a local frame. DuckDB runs the scoring SQL, so the two cannot disagree."""
    opened = open_source(workspace, None)
    leaves = workspace.run(opened.rows.select({NODE: scorer_for(workspace, tree, opened).case()}))
    return np.asarray(leaves.column(0).to_numpy(), dtype=np.intp)
