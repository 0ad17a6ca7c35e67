"""A target of ordered classes."""

from chaid_sql.model.cells import Cells, ClassTotals
from chaid_sql.model.tree import Focus
from chaid_sql.targets import significance
from chaid_sql.targets.nominal import NominalTarget
from chaid_sql.targets.significance import Outcome


class OrdinalTarget(NominalTarget):
    """Ordered classes, tested for a shift along the scale by Goodman's row-effects model."""

    def chosen_focus(self, root: ClassTotals) -> Focus:
        """Return the focus that was asked for, or else the top class."""
        return len(self.classes) - 1 if self.focus is None else self.focus

    def test(self, cells: Cells) -> Outcome:
        return significance.row_effects(cells)
