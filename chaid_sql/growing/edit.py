"""What a session does at a node: show its groups, split it, or grow on from it."""

from dataclasses import replace

from chaid_sql.analysis.groups import PredictorGroups, described
from chaid_sql.analysis.records import ranked_candidates
from chaid_sql.binning.kinds import with_breaks
from chaid_sql.growing.choice import Choice, own_rule
from chaid_sql.growing.forced import split_on
from chaid_sql.growing.groupings import grouping_of
from chaid_sql.growing.grower import grow_trees
from chaid_sql.growing.growing_tree import GrowingTree
from chaid_sql.growing.session import Session
from chaid_sql.growing.spec import TreeSpec
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.splitting.floor import SizeFloor
from chaid_sql.splitting.splitter import Splitter


def groups_at(session: Session, tree: TreeModel, node: Node, settings: Settings) -> list[PredictorGroups]:
    """Merge and test every predictor that varies at a node, and return them with the strongest first."""
    _, spec, parts = session.open_node(tree, node, settings)
    table = parts.table(slice(spec.starts[len(spec.searched)]))
    floor = SizeFloor.of(spec.target, spec.sized_by or node.totals)
    [found] = Splitter(spec.target, spec.searched).evaluate(table[:, :, None], [floor])
    groups = {}
    for each in found:
        by_code = spec.target.totals_by_group(table[:, :, spec.codes(each.predictor)], parts.centre)
        grouping = grouping_of(spec, table, each, parts.centre)
        groups[grouping.column] = described(tree, each.candidate, grouping, by_code)
    return [groups[each.column] for each in ranked_candidates(each.candidate for each in found)]


def regrown(
    session: Session, tree: TreeModel, node: Node, settings: Settings, choice: Choice | None = None
) -> TreeModel:
    """Replace what is under a node with up to ``settings.max_depth`` new levels, from that node's rows alone."""
    own_breaks = None
    if choice:
        choice = choice.checked(tree)
        if choice.breaks is not None:
            own_breaks = with_breaks(tree.variables[choice.column], choice.breaks)
    tabulator, spec, parts = session.open_node(tree, node, settings, own_breaks)
    if choice:
        spec = _with_choice(spec, choice)
    elif node.parent is None and settings.by in tree.variables:
        spec = replace(spec, by=list(tree.variables).index(settings.by), sized_by=None)

    growing = GrowingTree(spec)
    growing.root.parts = parts
    grow_trees(tabulator, [growing])
    top = replace(growing.nodes[0], totals=node.totals, test=node.test, name=node.name)
    if choice:
        if top.split is None:
            raise InputError(f"Node {node.id} cannot be split: it is {top.stop_reason}.")
        top = replace(top, by_hand=True)
    return _grafted(tree, node, growing.nodes | {0: top})


def _with_choice(spec: TreeSpec, choice: Choice) -> TreeSpec:
    names = [each.name for each in spec.searched]
    if choice.column not in names:
        raise InputError(f"{choice.column!r} now holds a value that is not in its order. Grow a new tree to use it.")
    predictor = names.index(choice.column) if choice.breaks is None else len(spec.predictors) - 1
    rule = own_rule(choice, spec, predictor) if choice.is_own else split_on(choice.column, required=True)
    rest = None if choice.groups is None or spec.predictors[predictor].is_ordered else len(choice.groups)
    return replace(spec, top_rule=rule, splits_small_top=True, rest_branch=rest)


def _grafted(tree: TreeModel, node: Node, branch: dict[int, Node]) -> TreeModel:
    """Put a branch, numbered from 0, in place of a node and all that is under it."""
    shift = len(tree.nodes)
    grafts = {
        shift + number: replace(each, children=tuple(shift + child for child in each.children))
        for number, each in branch.items()
    }
    grafts[node.id] = grafts.pop(shift)
    return replace(tree.with_nodes(grafts), cross_validation=None)
