"""Rules that decide a split in place of the search: ``first=`` and ``by=``."""

from dataclasses import replace

import numpy as np

from chaid_sql.growing.spec import SplitRule, TreeSpec
from chaid_sql.model.cells import CASES, Cells
from chaid_sql.model.errors import InputError
from chaid_sql.model.tree import StopReason
from chaid_sql.splitting.splitter import SplitCandidate, Splitter


def split_on(column: str, *, required: bool) -> SplitRule:
    """Force a predictor, with its usual grouping, significant or not."""

    def rule(found: list[SplitCandidate], table: Cells) -> SplitCandidate | StopReason:
        for each in found:
            if each.candidate.column == column and each.candidate.groups > 1:
                return each
        if required:
            raise InputError(
                f"Cannot split on {column!r}: its categories do not make two groups of min_child cases. "
                "A lower min_child allows smaller groups."
            )
        return StopReason.MIN_CHILD

    return rule


def branch_for_each_value(spec: TreeSpec, table: Cells) -> SplitCandidate | StopReason:
    """Split on ``spec.by`` without merging. A listed value has a branch even if training has no case of it."""
    assert spec.by is not None
    variable, cells = spec.predictors[spec.by], table[:, :, spec.codes(spec.by)]
    has_branch = cells[CASES].any(axis=0)
    has_branch[: len(variable.values)] = True
    if has_branch.sum() < 2:
        return StopReason.CONSTANT
    tested = Splitter(spec.target, spec.predictors).evaluate_grouping(cells, spec.by, range(variable.size))
    return replace(tested, children=np.where(has_branch, has_branch.cumsum() - 1, -1))
