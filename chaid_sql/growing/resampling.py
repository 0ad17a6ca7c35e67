"""Search each split's node again in resamples of the source's rows, all from one scan."""

import numpy as np

from chaid_sql.analysis.branches import subtree, top_of
from chaid_sql.analysis.stability import Winners, searched_splits
from chaid_sql.backends.workspace import Workspace
from chaid_sql.counting.tabulating import Scan
from chaid_sql.growing.session import Session, check_size
from chaid_sql.model.cells import CASES, Cells
from chaid_sql.model.errors import InputError
from chaid_sql.model.tree import StopReason, TreeModel
from chaid_sql.scoring.evaluate import route_to_leaves, routing_predictors
from chaid_sql.splitting.floor import SizeFloor
from chaid_sql.splitting.splitter import Splitter
from chaid_sql.sql.counting.routes import BY_SIDE, DROP, Fork, Route

# The rows are dealt into this many groups, as into folds. A resample draws that many groups with replacement.
_GROUPS = 32
_DRAWS = 100


def winners_from_rows(workspace: Workspace, tree: TreeModel, where: str | None) -> dict[int, Winners]:
    """Return, for each split, the predictor that each resample of the training rows would choose at its node."""
    settings = tree.settings
    if settings.frequency:
        raise InputError(
            f"The cases of a row of counts ({settings.frequency!r}) cannot be resampled one by one in the database. "
            "Ask for the stability with no connection or source."
        )
    if not searched_splits(tree):
        return {}
    session = Session(workspace, tree, where, folds=_GROUPS)
    target = session.tabulator.target
    by_parent = _cells_by_parent(session, tree)
    generator = np.random.default_rng(settings.seed)
    repeats = generator.multinomial(_GROUPS, np.full(_GROUPS, 1 / _GROUPS), _DRAWS)
    splitter = Splitter(target, session.searched)
    winners: dict[int, Winners] = {}
    for node in searched_splits(tree):
        workspace.report(f"Resampling node {node.id}")
        by_group = np.sum([by_parent[each.id] for each in subtree(tree, node) if each.split], axis=0)
        check_size(node, round(by_group[CASES, :, :, : session.searched[0].size].sum()))
        floor = SizeFloor.of(target, top_of(tree, node).totals)
        outcomes = [splitter.choose(found) for found in splitter.evaluate(repeats @ by_group, [floor] * _DRAWS)]
        winners[node.id] = [None if isinstance(each, StopReason) else each.candidate.column for each in outcomes]
    return winners


def _cells_by_parent(session: Session, tree: TreeModel) -> dict[int, Cells]:
    """Tabulate, for each node that splits, the leaves just under it, as cells ``(measure, slice, group, code)``."""
    parents = [node.id for node in tree.nodes if node.split]
    held_out = (DROP,) if tree.root.test else ()
    by_group: dict[int | None, Route] = {}
    for position, parent in enumerate(parents):
        by_group[parent] = Fork(BY_SIDE, (*range(position * _GROUPS, (position + 1) * _GROUPS), *held_out))
    routing = routing_predictors(tree)
    tabulator = session.extended(routing)
    predictors = [*session.tabulator.predictors, *routing]
    route = route_to_leaves(tree, predictors, {leaf.id: by_group[leaf.parent] for leaf in tree.leaves})
    centres = (tabulator.target.centre(tree.root.totals),) * (len(parents) * _GROUPS)
    session.workspace.report("Tabulating groups of rows")
    cells = tabulator.scan(Scan(route, centres, only=tuple(range(len(session.searched)))))
    searched_codes = sum(each.size for each in session.searched)
    return dict(zip(parents, np.split(cells[..., :searched_codes], len(parents), axis=2), strict=True))
