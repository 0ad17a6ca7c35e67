"""The tables of one node, kept in parts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chaid_sql.growing.spec import Use
from chaid_sql.model.cells import CASES, Cells
from chaid_sql.splitting.tables import Indices


@dataclass(frozen=True)
class Parts:
    """A node's cells, of shape ``(measure, slice, part, code)``, summed about ``centre``. Each part has a ``Use``.

    Parts finer than the node let its children's tables be added up without another scan.
    """

    cells: Cells
    uses: Indices
    centre: float

    def table(self, codes: slice = slice(None), use: Use = Use.TRAINING) -> Cells:
        """Add up the parts that have one use, into cells of shape ``(measure, slice, code)``."""
        table: Cells = self.cells[:, :, self.uses == use, codes].sum(axis=2)
        return table

    def divided(self, codes: slice, child_of_code: Sequence[int], children: int) -> list["Parts"] | None:
        """Deal the parts out to the children of a split, or return None if any part lies across two."""
        part_has_code = self.cells[CASES, :, :, codes].any(axis=0)
        code_is_in_child = np.equal.outer(child_of_code, np.arange(children))
        part_reaches_child = part_has_code @ code_is_in_child
        part_reaches_child[self.uses == Use.NONE] = False
        if (part_reaches_child.sum(axis=1) > 1).any():
            return None
        return [Parts(self.cells[:, :, own], self.uses[own], self.centre) for own in part_reaches_child.T]
