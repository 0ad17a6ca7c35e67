"""Keep each predictor's merged groups at a node, so that they can be shown without the database."""

from collections.abc import Sequence

import numpy as np

from chaid_sql.growing.spec import TreeSpec
from chaid_sql.model.cells import Cells
from chaid_sql.model.splits import open_ended_codes
from chaid_sql.model.tree import Grouping
from chaid_sql.splitting.splitter import SplitCandidate

# About how many numbers a tree may keep, which bounds the size of its file and the time taken to sum them up.
_MOST_NUMBERS = 150_000
# What one group's totals cost besides their counts, in numbers.
_NUMBERS_A_GROUP = 10


class GroupKeeper:
    """Makes a tree's groupings, from the root down, until the tree has as many as it may keep."""

    def __init__(self, spec: TreeSpec) -> None:
        self._spec = spec
        self._room = _MOST_NUMBERS if spec.keeps_groups else 0

    def keep(self, table: Cells, found: Sequence[SplitCandidate], centre: float) -> tuple[Grouping, ...]:
        """Return the groupings of one node, or none if there is no room left."""
        if self._room <= 0:
            return ()
        groupings = tuple(grouping_of(self._spec, table, each, centre) for each in found)
        for each in groupings:
            self._room -= len(each.group_of_code) + len(each.totals) * (_NUMBERS_A_GROUP + len(each.totals[0].counts))
        return groupings


def grouping_of(spec: TreeSpec, table: Cells, found: SplitCandidate, centre: float) -> Grouping:
    """Total one predictor's groups, from a node's cells ``(measure, slice, code)``."""
    variable = spec.predictors[found.predictor]
    membership = np.equal.outer(found.children, np.arange(found.children.max() + 1))
    by_group = table[:, :, spec.codes(found.predictor)] @ membership
    totals = spec.target.totals_by_group(by_group, centre)
    return Grouping(variable.name, open_ended_codes(variable, found.children.tolist(), -1), totals)
