"""Keep a tree's splits, and take its figures from a new source."""

from dataclasses import replace

import numpy as np

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import InputError
from chaid_sql.model.redaction import redacted
from chaid_sql.model.tree import Candidate, Node, TreeModel
from chaid_sql.model.variables import Kind
from chaid_sql.scoring.evaluate import LeafTables, count_source
from chaid_sql.sources.opening import open_source
from chaid_sql.splitting.splitter import Splitter


def refresh(workspace: Workspace, tree: TreeModel, where: str | None) -> TreeModel:
    """Keep the splits and the names, and take every figure from all the rows of a new source."""
    opened = open_source(workspace, where, settings=tree.settings, tree=tree)
    tables = count_source(workspace, tree, opened.rows, opened.columns)
    counted = tables.counted()
    if not counted.totals[0].has_estimate:
        raise InputError("This source has too little to predict from: a compared group is absent, or per= is all zero.")
    nodes = tuple(replace(node, totals=counted.totals[node.id], test=None, groupings=()) for node in tree.nodes)
    fresh = replace(
        tree,
        settings=replace(tree.settings, where=where and redacted(where), holdout=None, folds=None, sample=None),
        nodes=nodes,
        dropped=counted.dropped,
        cross_validation=None,
        distributions=counted.distributions,
        sampled=None,
        notes=opened.notes,
    )
    return replace(fresh, nodes=tuple(replace(node, candidates=_retested(fresh, node, tables)) for node in nodes))


def _retested(tree: TreeModel, node: Node, tables: LeafTables) -> tuple[Candidate, ...]:
    """Test a split on its children's cells. The groups were not chosen on these cases, so p needs no adjustment."""
    if node.split is None or not node.n:
        return ()
    target = tables.target
    cells = np.stack([tables.cells(tree.nodes[child], target.centre(node.totals)) for child in node.children], axis=2)
    branches = replace(tree.variables[node.split.column], kind=Kind.NOMINAL, values=node.children)
    branches = replace(branches, pooled=False, has_missing=False)
    return (Splitter(target, [branches]).evaluate_grouping(cells, 0, range(len(node.children))).candidate,)
