"""Cut a level's cells into batches of tables, each holding only the categories that its node has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from chaid_sql.model.cells import CASES, Cells
from chaid_sql.model.variables import Variable
from chaid_sql.splitting.tables import Indices, Tables

# A batch holds about this many numbers at most. Under the lesser figure, padding costs less than another batch.
MOST_NUMBERS = 2_000_000
_FEW_NUMBERS = 60_000


@dataclass(frozen=True)
class Batch:
    """Some tables, with the node and the predictor of each, and where each of its categories came from.

    ``places`` index the level's ``(node, code)`` pairs, flattened; -1 marks padding.
    """

    tables: Tables
    nodes: Indices
    predictors: Indices
    places: Indices


def code_starts(predictors: Sequence[Variable]) -> Indices:
    """Return where each predictor's codes start, and where the last one's end."""
    return np.cumsum([0, *(variable.size for variable in predictors)])


def category_counts(cells: Cells, predictors: Sequence[Variable]) -> Indices:
    """Count the categories that have cases, as ``(node, predictor)``."""
    return np.add.reduceat(cells[CASES].any(axis=0), code_starts(predictors)[:-1], axis=1, dtype=np.intp)


def batches(
    cells: Cells, predictors: Sequence[Variable], widths: Indices, chosen: Indices, most_numbers: int = MOST_NUMBERS
) -> Iterator[Batch]:
    """Batch the ``chosen`` tables, widest first. They are numbered as ``widths``, their category counts, flattened."""
    present, widths = cells[CASES].any(axis=0), widths.ravel()
    occupied, firsts = np.flatnonzero(present), widths.cumsum() - widths
    ordered = np.array([variable.is_ordered for variable in predictors])
    may_float = ordered & [variable.has_missing for variable in predictors]
    floating = (present[:, code_starts(predictors)[1:] - 1] & may_float).ravel()
    by_place = cells.reshape(*cells.shape[:2], -1)
    waiting = chosen[np.argsort(-widths[chosen], kind="stable")]
    while len(waiting):
        width = widths[waiting[0]]
        numbers = width * (width + cells.shape[0] * cells.shape[1])
        count = max((widths[waiting] > 0.6 * width).sum(), _FEW_NUMBERS // numbers)
        mine, waiting = np.split(waiting, [max(1, min(count, most_numbers // numbers))])
        # The categories come first, then any padding, and a floating category last.
        columns = np.arange(width)
        is_used = columns < (widths - floating)[mine, None]
        places = np.where(is_used, occupied[np.where(is_used, firsts[mine, None] + columns, 0)], -1)
        places[:, -1] = np.where(floating[mine], occupied[firsts[mine] + widths[mine] - 1], places[:, -1])
        own_cells = by_place.take(places, axis=2)
        own_cells *= places >= 0
        nodes, indices = np.divmod(mine, len(predictors))
        yield Batch(Tables(own_cells, ordered[indices], floating[mine]), nodes, indices, places)
