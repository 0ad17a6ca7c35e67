"""The ways to cut a set of categories in two, for re-splitting and for binary trees."""

import numpy as np

from chaid_sql.model.cells import Cells
from chaid_sql.splitting.tables import Flags
from chaid_sql.targets.base import AnyTarget

# Up to here every subset is tried: 2,047 of them.
MOST_ENUMERATED = 12


def halvings(cells: Cells, target: AnyTarget, *, ordered: bool, floating: bool = False) -> Flags:
    """List the cuts of cells ``(measure, slice, category)`` as ``(cut, category)``, true for the second half.

    The first category is always in the first half. A floating last category may go to either half, or be one alone.
    """
    count = cells.shape[2]
    if floating:
        cuts = np.arange(count - 1) >= np.arange(1, count)[:, None]
        with_last = np.pad(cuts, ((0, 0), (0, 1)), constant_values=True)
        return np.vstack([np.pad(cuts[:-1], ((0, 0), (0, 1))), with_last])
    if not ordered and count <= MOST_ENUMERATED:
        return (np.arange(2, 2**count, 2)[:, None] >> np.arange(count)) & 1 > 0
    ranks = np.arange(count) if ordered else np.argsort(np.argsort(target.positions(cells), kind="stable"))
    cuts = ranks >= np.arange(1, count)[:, None]
    turned: Flags = cuts ^ cuts[:, :1]
    return turned


def halves(cells: Cells, cuts: Flags) -> Cells:
    """Return the two-group table of each cut, as ``(measure, slice, 2, cut)``."""
    return np.stack([cells @ ~cuts.T, cells @ cuts.T], axis=2)
