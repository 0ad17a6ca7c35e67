"""The description of one tree to grow: its target and predictors, its limits, and which rows it sees."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from chaid_sql.model.cells import Cells, Totals
from chaid_sql.model.tree import StopReason
from chaid_sql.model.variables import Variable
from chaid_sql.splitting.batches import code_starts
from chaid_sql.splitting.splitter import SplitCandidate
from chaid_sql.targets.base import AnyTarget

# Chooses a node's split in place of the usual rule, from the predictors' candidates and the node's cells.
SplitRule = Callable[[list[SplitCandidate], Cells], SplitCandidate | StopReason]


class Use(IntEnum):
    """What a tree does with the rows of one side, which is a fold or the holdout."""

    TRAINING = 0
    TEST = 1
    NONE = 2


@dataclass(frozen=True)
class Step:
    """One split on the way to a node: the predictor's number, and for each of its codes whether it leads there."""

    predictor: int
    leads_on: tuple[bool, ...]


@dataclass(frozen=True)
class TreeSpec:
    """What to grow. A *top* is a node that depth and sizes are measured from: the root, or each branch of ``by``."""

    target: AnyTarget
    # The tabulator's predictors. The last ``unsearched`` of them only route rows, or are split on by a rule.
    predictors: tuple[Variable, ...]
    max_depth: int
    # A value near the target's mean, to sum the root's cases about.
    centre: float
    # The use of each side of the rows.
    uses: tuple[Use, ...] = (Use.TRAINING,)
    # The number of the predictor that gives the root a branch for each of its values.
    by: int | None = None
    top_rule: SplitRule | None = None
    # Whether the rule is applied even to a top that is under the size limits.
    splits_small_top: bool = False
    # The branch for what a user's groups do not list. If the split has it, unseen values go there too.
    rest_branch: int | None = None
    # The rows are this share of those that the size limits speak of.
    share: float = 1.0
    # The totals that size limits are taken from, where they are not those of the top.
    sized_by: Totals | None = None
    # The way to this tree's root, where it is a node of a larger tree.
    path: tuple[Step, ...] = ()
    unsearched: int = 0
    # Whether the nodes keep every predictor's merged groups.
    keeps_groups: bool = False

    @property
    def levels(self) -> int:
        """The most levels of splits, that of ``by`` included."""
        return self.max_depth + (self.by is not None)

    @property
    def searched(self) -> tuple[Variable, ...]:
        """The predictors that compete for each split."""
        return self.predictors[: len(self.predictors) - self.unsearched]

    @cached_property
    def starts(self) -> list[int]:
        """Where each predictor's codes start in a node's cells, and where the last one's end."""
        starts: list[int] = code_starts(self.predictors).tolist()
        return starts

    def codes(self, predictor: int) -> slice:
        """Return the place of one predictor's codes in a node's cells."""
        return slice(self.starts[predictor], self.starts[predictor + 1])


def uses_of_sides(folds: int | None, has_holdout: bool, tested_fold: int | None = None) -> tuple[Use, ...]:
    """Return the use of each fold and then of the holdout: for the main tree, or the one grown without a fold."""
    uses = [Use.TEST if fold == tested_fold else Use.TRAINING for fold in range(folds or 1)]
    if has_holdout:
        uses.append(Use.TEST if tested_fold is None else Use.NONE)
    return tuple(uses)
