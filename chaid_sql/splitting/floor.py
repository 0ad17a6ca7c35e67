"""How large a node must be to split, and a group to become a node."""

from dataclasses import dataclass

from chaid_sql.model.cells import Totals
from chaid_sql.model.tree import StopReason
from chaid_sql.targets.base import AnyTarget


@dataclass(frozen=True)
class SizeFloor:
    """The least sizes of a parent and of a child in one tree, in cases."""

    target: AnyTarget
    min_parent: float
    min_child: float

    @staticmethod
    def of(target: AnyTarget, root: Totals, share: float = 1.0) -> "SizeFloor":
        """Return the floor of a tree with that root. A pilot's root holds only ``share`` of the real tree's cases."""
        min_parent, min_child = target.settings.size_limits(root.n / share)
        return SizeFloor(target, min_parent * share, min_child * share)

    def stop_reason(self, totals: Totals) -> StopReason | None:
        """Return the reason why a node is too small to split, if it is."""
        if totals.n < self.min_parent:
            return StopReason.MIN_PARENT
        return StopReason.MIN_CHILD if self.target.size(totals) < 2 * self.min_child else None
