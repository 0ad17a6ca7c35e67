"""Keep a tree's splits, and take its figures from a new source."""

from dataclasses import replace

import numpy as np

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.cells import cells_of
from chaid_sql.model.redaction import redacted
from chaid_sql.model.tree import Candidate, Node, TreeModel
from chaid_sql.model.variables import Kind
from chaid_sql.scoring.evaluate import count_by_node
from chaid_sql.sources.opening import open_source
from chaid_sql.splitting.splitter import Splitter
from chaid_sql.targets.registry import target_of


def refresh(workspace: Workspace, tree: TreeModel, where: str | None) -> TreeModel:
    """Keep the splits and the names, and take every figure from all the rows of a new source."""
    opened = open_source(workspace, where, settings=tree.settings, reading=tree.reading)
    counted = count_by_node(workspace, tree, opened.rows, opened.columns)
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
    return replace(fresh, nodes=tuple(replace(node, candidates=_retested(fresh, node)) for node in nodes))


def _retested(tree: TreeModel, node: Node) -> tuple[Candidate, ...]:
    """Test a split on its children's totals. The groups were not chosen on these cases, so p needs no adjustment."""
    if node.split is None or not node.n:
        return ()
    target = target_of(tree)
    cells = np.stack(
        [cells_of(tree.nodes[child].totals, target.centre(node.totals)) for child in node.children], axis=2
    )
    branches = replace(tree.variables[node.split.column], kind=Kind.NOMINAL, values=node.children)
    branches = replace(branches, pooled=False, has_missing=False)
    return (Splitter(target, [branches]).evaluate_grouping(cells, 0, range(len(node.children))).candidate,)
