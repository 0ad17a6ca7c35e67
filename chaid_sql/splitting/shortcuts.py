"""Choose the shortcuts that suit a level's nominal predictors, and refuse a level that is too much work even so."""

from collections.abc import Sequence

import numpy as np

from chaid_sql.model.cells import CASES, Cells
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Method
from chaid_sql.model.variables import Variable
from chaid_sql.splitting.batches import MOST_NUMBERS, batches, category_counts
from chaid_sql.splitting.line import merge_neighbours
from chaid_sql.splitting.tables import Indices, add_up
from chaid_sql.splitting.wide import WIDE, head_start, twins
from chaid_sql.targets.base import AnyTarget, Shortcut
from chaid_sql.targets.tails import Floats

# With fewer pairs of categories in a level's wide tables, bounds cost more than they save.
_MANY_PAIRS = 30_000
# Pairs of categories in one level, times the cost of testing one. This is some minutes' work.
_MOST_WORK = 2e10


def first_merges(
    cells: Cells, predictors: Sequence[Variable], target: AnyTarget, least_log_p: Floats
) -> tuple[Cells, Indices | None]:
    """Make the merges that have a shortcut, in cells ``(measure, slice, node, code)``.

    ``least_log_p`` is the log p above which each node merges a pair. Returns the cells, with each group at its first
    code, and that first code for each ``(node, code)``; None if nothing was tried.
    """
    settings = target.settings
    is_plain = settings.method is Method.CHAID and settings.alpha_merge < 1 and not settings.alpha_resplit
    shortcut, joined = target.shortcut if is_plain else None, None
    if shortcut in (Shortcut.EXACT_LINE, Shortcut.LINE):
        joined = _along_lines(cells, predictors, target, least_log_p)
    elif target.merges_twins and (is_plain or settings.method is Method.EXHAUSTIVE):
        joined = twins(cells, predictors)
    cells = cells if joined is None else add_up(cells, joined)

    widths = category_counts(cells, predictors)
    if settings.method is not Method.CART:
        _refuse_too_much(widths, predictors, target.test_cost / (10 if shortcut is Shortcut.BOUNDS else 1))
    labels = _by_bounds(cells, widths, predictors, target, least_log_p) if shortcut is Shortcut.BOUNDS else None
    if labels is None:
        return cells, joined
    return add_up(cells, labels), labels if joined is None else np.take_along_axis(labels, joined, axis=1)


def _along_lines(
    cells: Cells, predictors: Sequence[Variable], target: AnyTarget, least_log_p: Floats
) -> Indices | None:
    narrow = 3 if target.shortcut is Shortcut.EXACT_LINE else WIDE
    predictor_of = np.repeat(np.arange(len(predictors)), [variable.size for variable in predictors])
    is_chosen = (category_counts(cells, predictors) > narrow) & [not variable.is_ordered for variable in predictors]
    nodes, codes = np.nonzero(cells[CASES].any(axis=0) & is_chosen[:, predictor_of])
    if not len(nodes):
        return None
    own = cells.reshape(*cells.shape[:2], -1).take(nodes * cells.shape[3] + codes, axis=2)
    tables = nodes * len(predictors) + predictor_of[codes]
    labels = _unmerged(cells)
    labels[nodes, codes] = codes[merge_neighbours(own, tables, target, np.repeat(least_log_p, len(predictors)))]
    return labels


def _by_bounds(
    cells: Cells, widths: Indices, predictors: Sequence[Variable], target: AnyTarget, least_log_p: Floats
) -> Indices | None:
    wide = np.flatnonzero((widths > WIDE) & [not variable.is_ordered for variable in predictors])
    if not len(wide) or (widths.flat[wide] ** 2).sum() < _MANY_PAIRS:
        return None
    labels = _unmerged(cells)
    # Bounds take a quarter of the room of doubles, and large batches share the fixed cost of each step.
    for batch in batches(cells, predictors, widths, wide, 20 * MOST_NUMBERS):
        own = head_start(batch.tables, target, least_log_p[batch.nodes])
        is_used = batch.places >= 0
        labels.flat[batch.places[is_used]] = np.take_along_axis(batch.places, own, axis=1)[is_used] % cells.shape[3]
    return labels


def _unmerged(cells: Cells) -> Indices:
    return np.tile(np.arange(cells.shape[3]), (cells.shape[2], 1))


def _refuse_too_much(widths: Indices, predictors: Sequence[Variable], cost: float) -> None:
    pairs = np.where([variable.is_ordered for variable in predictors], 3 * widths, widths**2).sum(axis=0)
    if pairs.sum() * cost > _MOST_WORK:
        widest = pairs.argmax()
        raise InputError(
            f"Merging would have to test {pairs.sum():,} pairs of categories in one level, which is past the limit for "
            f"this target. {predictors[widest].name!r} alone has {widths[:, widest].max():,} categories. Lower "
            "max_categories or max_depth, name fewer predictors, or give the target fewer classes."
        )
