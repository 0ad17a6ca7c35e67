"""The kinds of target, and the way from a tree to its own."""

from typing import Any

from chaid_sql.model.settings import Settings
from chaid_sql.model.tree import TreeModel
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.targets.base import AnyTarget
from chaid_sql.targets.comparison import ComparisonTarget
from chaid_sql.targets.continuous import ContinuousTarget
from chaid_sql.targets.nominal import NominalTarget
from chaid_sql.targets.ordinal import OrdinalTarget
from chaid_sql.targets.ratio import RatioTarget

# A target that an option calls for. The first whose option is set wins.
_BY_OPTION: dict[str, type[AnyTarget]] = {
    "compare": ComparisonTarget,
    "per": RatioTarget,
}
_BY_KIND: dict[Kind, type[AnyTarget]] = {
    Kind.NOMINAL: NominalTarget,
    Kind.ORDINAL: OrdinalTarget,
    Kind.CONTINUOUS: ContinuousTarget,
}


def make_target(variable: Variable, settings: Settings, **fields: Any) -> AnyTarget:
    """Return the target that a column and the options call for. ``fields`` are the other fields of ``Target``."""
    kind, *inner = *_called_for(settings), _BY_KIND[variable.kind]
    return kind(variable, settings, inner=inner[0] if inner else None, **fields)


def needed_kind(settings: Settings) -> Kind | None:
    """Return the kind that the options need the target's column to be, if they need one."""
    return next((each.COLUMN_KIND for each in _called_for(settings) if each.COLUMN_KIND), None)


def target_of(tree: TreeModel) -> AnyTarget:
    """Return a grown tree's target, which gives the figures and the words for its nodes."""
    # Kept beside the tree's own cached properties, as tables and pictures ask for it at every node.
    cache = vars(tree)
    if "_target" not in cache:
        training = tuple(node.totals for node in tree.nodes)
        cache["_target"] = make_target(
            tree.target, tree.settings, focus=tree.focus, costs=tree.costs, compared=tree.compared, training=training
        )
    target: AnyTarget = cache["_target"]
    return target


def _called_for(settings: Settings) -> list[type[AnyTarget]]:
    return [kind for option, kind in _BY_OPTION.items() if getattr(settings, option)]
