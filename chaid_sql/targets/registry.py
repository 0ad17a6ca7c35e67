"""The kinds of target, and the way from a tree to its own."""

from chaid_sql.model.settings import Settings
from chaid_sql.model.tree import TreeModel
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.targets.base import AnyTarget
from chaid_sql.targets.continuous import ContinuousTarget
from chaid_sql.targets.nominal import NominalTarget
from chaid_sql.targets.ordinal import OrdinalTarget

_BY_KIND: dict[Kind, type[AnyTarget]] = {
    Kind.NOMINAL: NominalTarget,
    Kind.ORDINAL: OrdinalTarget,
    Kind.CONTINUOUS: ContinuousTarget,
}


def target_class(variable: Variable, settings: Settings) -> type[AnyTarget]:
    """Return the class of target that a column and the options call for."""
    return _BY_KIND[variable.kind]


def target_of(tree: TreeModel) -> AnyTarget:
    """Return a grown tree's target, which gives the figures and the words for its nodes."""
    # Kept beside the tree's own cached properties, as tables and pictures ask for it at every node.
    cache = vars(tree)
    if "_target" not in cache:
        cache["_target"] = target_class(tree.target, tree.settings)(
            tree.target,
            tree.settings,
            focus=tree.focus,
            costs=tree.costs,
            compared=tree.compared,
            training=tuple(node.totals for node in tree.nodes),
        )
    target: AnyTarget = cache["_target"]
    return target
