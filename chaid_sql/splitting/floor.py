"""How large a node must be to split, and a group to become a node.

The plain floor is a number of cases. Where the target is rare, a small group may hold much of it, while a large one
may expect too few events for a chi-square to be trusted. The default floor then counts events too: those that a group
holds, or would hold at its parent's rate, whichever is more.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from chaid_sql.model.cells import Cells, Totals
from chaid_sql.model.settings import Settings
from chaid_sql.model.tree import StopReason
from chaid_sql.splitting.tables import Flags, Indices, log_alpha
from chaid_sql.targets.base import AnyTarget
from chaid_sql.targets.expected import ratio
from chaid_sql.targets.tails import Floats

# A group with this share of all events is large enough, given these numbers of events and of cases.
_EVENT_SHARE, _FEWEST_STRONG_EVENTS, _FEWEST_STRONG_CASES = 0.0025, 10, 50
# No test is trusted on a group with fewer events than this, or is worth a remark on fewer cases.
_FEWEST_EVENTS, _FEWEST_CASES = 5, 10
# Past this many events the default alpha_merge falls in proportion, or faint differences would take all the segments.
_AMPLE_EVENTS = 100


@dataclass(frozen=True)
class SizeFloor:
    """The least sizes of a parent and of a child in one tree.

    If the target is rare, an event is a case outside the class ``common``. A child needs ``min_child`` cases and
    ``min_events`` events, or else ``strong_cases`` and ``strong_events``. Two groups merge if their log p is above
    ``merge_log_p``.
    """

    target: AnyTarget
    root_weight: float
    min_parent: float
    min_child: float
    merge_log_p: float = 0.0
    common: int | None = None
    min_events: float = 0.0
    strong_cases: float = np.inf
    strong_events: float = np.inf

    @staticmethod
    def of(target: AnyTarget, root: Totals, share: float = 1.0) -> "SizeFloor":
        """Return the floor of a tree with that root. A pilot's root holds only ``share`` of the real tree's cases."""
        settings, common = target.settings, target.common_class(root)
        min_parent, min_child = (size * share for size in settings.size_limits(root.n / share))
        plain = SizeFloor(target, root.weight, min_parent, min_child, log_alpha(settings.alpha_merge), common)
        if common is None or settings.min_child is not None or settings.rules.plain_size_floor:
            return plain
        events, alpha_merge = root.n - root.counts[common], settings.alpha_merge
        if alpha_merge == Settings.alpha_merge and events > _AMPLE_EVENTS * share:
            alpha_merge *= _AMPLE_EVENTS * share / events
        return replace(
            plain,
            merge_log_p=log_alpha(alpha_merge),
            min_events=_FEWEST_EVENTS * share,
            strong_cases=_FEWEST_STRONG_CASES * share,
            strong_events=max(_EVENT_SHARE * events, _FEWEST_STRONG_EVENTS * share),
        )

    def stop_reason(self, totals: Totals) -> StopReason | None:
        """Return the reason why a node is too small to split, if it is."""
        events = 0 if self.common is None else totals.n - totals.counts[self.common]
        is_strong = totals.n >= 2 * self.strong_cases and events >= 2 * self.strong_events
        if totals.n < self.min_parent and not (is_strong and self.target.settings.min_parent is None):
            return StopReason.MIN_PARENT
        return None if is_strong or self.target.size(totals) >= 2 * self.min_child else StopReason.MIN_CHILD


class Floors(NamedTuple):
    """The floors of a batch of tables, as arrays of shape ``(table, 1)``. ``common`` is -1 where nothing is rare."""

    common: Indices
    root_weight: Floats
    merge_log_p: Floats
    min_child: Floats
    min_events: Floats
    strong_cases: Floats
    strong_events: Floats

    @staticmethod
    def of(floors: Sequence[SizeFloor]) -> "Floors":
        common = np.array([[-1 if floor.common is None else floor.common] for floor in floors])
        return Floors(common, *(np.array([[getattr(floor, name)] for floor in floors]) for name in Floors._fields[1:]))

    def take(self, tables: Indices) -> "Floors":
        return Floors._make(each[tables] for each in self)

    def tallies(self, cells: Cells, target: AnyTarget) -> Floats:
        """Return what the floors count in cells ``(measure, slice, table, group)``, along a new first axis.

        The target's own tallies come first, and the events last. They add up as groups merge.
        """
        tallies = target.tallies(cells)
        events = np.zeros(tallies.shape[1:])
        if (self.common >= 0).any():
            events = tallies[0] - target.class_cases(cells)[self.common[:, 0], np.arange(len(events))]
        return np.concatenate([tallies, events[None]])

    def admit(self, tallies: Floats) -> Flags:
        """Say which of each table's groups are large enough."""
        cases, events = tallies[:-1].min(axis=0), _events(tallies)
        is_large: Flags = (cases >= np.maximum(self.min_child, 1e-9)) & (events >= self.min_events)
        is_strong: Flags = (cases >= self.strong_cases) & (events >= self.strong_events)
        return is_large | is_strong

    def trust(self, tallies: Floats) -> Flags:
        """Say which groups are large enough for a test of them to mean something."""
        has_events = (self.common < 0) | (_events(tallies) >= _FEWEST_EVENTS)
        is_trusted: Flags = (tallies[:-1].min(axis=0) >= _FEWEST_CASES) & has_events
        return is_trusted


def _events(tallies: Floats) -> Floats:
    whole = tallies.sum(axis=2, keepdims=True)
    events: Floats = np.maximum(tallies[-1], ratio(tallies[0] * whole[-1], whole[0]))
    return events
