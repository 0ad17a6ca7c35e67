"""A target of ordered classes."""

import numpy as np

from chaid_sql.model.cells import Cells, ClassTotals
from chaid_sql.model.tree import Focus
from chaid_sql.targets import rao_scott, significance
from chaid_sql.targets.base import Shortcut
from chaid_sql.targets.estimates import estimate_for_test
from chaid_sql.targets.nominal import NominalTarget
from chaid_sql.targets.significance import Outcome


class OrdinalTarget(NominalTarget):
    """Ordered classes, tested for a shift along the scale by Goodman's row-effects model."""

    def chosen_focus(self, root: ClassTotals) -> Focus:
        """Return the focus that was asked for, or else the top class."""
        return self.default_code if self.focus is None else self.focus

    def test(self, cells: Cells) -> Outcome:
        if not self.design.is_complex:
            return significance.row_effects(cells)
        # The score test of the row-effects model compares the groups' mean ranks.
        ranks = self.score_sums(cells, np.arange(self.variable.size, dtype=float))
        return rao_scott.compare_means(estimate_for_test(ranks, self.design), self.design)

    @property
    def test_cost(self) -> float:
        return super().test_cost if self.design.is_complex else 10 * super().test_cost

    @property
    def shortcut(self) -> Shortcut | None:
        return Shortcut.LINE if self.design.is_complex else super().shortcut

    @property
    def merges_twins(self) -> bool:
        return False

    @property
    def unused_options(self) -> tuple[str, ...]:
        return ("statistic",)
