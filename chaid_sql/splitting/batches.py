"""Cut a level's cells into batches of tables, each holding only the categories that its node has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from chaid_sql.model.cells import CASES, Cells
from chaid_sql.model.variables import Variable
from chaid_sql.splitting.tables import Indices, Tables, add_up
from chaid_sql.targets.tails import Floats

# A batch holds about this many numbers at most. Under the lesser figure, padding costs less than another batch.
_MOST_NUMBERS = 2_000_000
_FEW_NUMBERS = 60_000
_WIDE = 16


@dataclass(frozen=True)
class Batch:
    """For each table: its node, its predictor, its count of categories, and where each column came from.

    ``places`` index the level's ``(node, code)`` pairs, flattened; -1 marks padding.
    """

    tables: Tables
    nodes: Indices
    predictors: Indices
    categories: Indices
    places: Indices


def code_starts(predictors: Sequence[Variable]) -> Indices:
    """Return where each predictor's codes start, and where the last one's end."""
    return np.cumsum([0, *(variable.size for variable in predictors)])


def twins(cells: Cells, predictors: Sequence[Variable]) -> Indices:
    """Label, at each node, a wide nominal predictor's categories by the first that has the same class shares.

    Such pairs have p = 1, so merging would join them before any other, one at a time. Sparse tables are full of them.
    """
    counts, starts = cells[CASES], code_starts(predictors)
    labels = np.tile(np.arange(starts[-1]), (counts.shape[1], 1))
    for variable, start in zip(predictors, starts, strict=False):
        if variable.is_ordered or variable.size < _WIDE:
            continue
        for node in range(len(labels)):
            codes = start + np.flatnonzero(counts[:, node, start : start + variable.size].any(axis=0))
            shares = (counts[:, node, codes] / counts[:, node, codes].sum(axis=0)).T.tolist()
            firsts: dict[tuple[float, ...], int] = {}
            heads = [firsts.setdefault(tuple(each), code) for each, code in zip(shares, codes.tolist(), strict=True)]
            if len(firsts) > 1:
                labels[node, codes] = heads
    return labels


def batches(cells: Cells, labels: Indices | None, predictors: Sequence[Variable], min_child: Floats) -> Iterator[Batch]:
    """Batch the tables that have two categories or more, widest first, after joining the codes that share a label."""
    starts = code_starts(predictors)
    categories = np.add.reduceat(cells[CASES].any(axis=0), starts[:-1], axis=1, dtype=np.intp).ravel()
    cells = cells if labels is None else add_up(cells, labels)
    present = cells[CASES].any(axis=0)
    widths = np.add.reduceat(present, starts[:-1], axis=1, dtype=np.intp).ravel()
    occupied, firsts = np.flatnonzero(present), widths.cumsum() - widths
    ordered = np.array([variable.is_ordered for variable in predictors])
    floating = (present[:, starts[1:] - 1] & ordered & [variable.has_missing for variable in predictors]).ravel()
    by_place = cells.reshape(*cells.shape[:2], -1)
    waiting = np.argsort(-widths, kind="stable")[: (widths > 1).sum()]
    while len(waiting):
        width = widths[waiting[0]]
        numbers = width * (width + cells.shape[0] * cells.shape[1])
        count = max((widths[waiting] > 0.6 * width).sum(), _FEW_NUMBERS // numbers)
        mine, waiting = np.split(waiting, [max(1, min(count, _MOST_NUMBERS // numbers))])
        columns = np.arange(width)
        is_used = columns < (widths - floating)[mine, None]
        places = np.where(is_used, occupied[np.where(is_used, firsts[mine, None] + columns, 0)], -1)
        places[:, -1] = np.where(floating[mine], occupied[firsts[mine] + widths[mine] - 1], places[:, -1])
        nodes, indices = np.divmod(mine, len(predictors))
        tables = Tables(
            by_place.take(places, axis=2) * (places >= 0), ordered[indices], floating[mine], min_child[nodes]
        )
        yield Batch(tables, nodes, indices, categories[mine], places)
