"""Settle which rows are cases: drop unusable rows, and refuse bad weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import InputError
from chaid_sql.model.roles import number_column
from chaid_sql.model.settings import Settings
from chaid_sql.model.tree import Dropped, Focus, TreeModel
from chaid_sql.model.variables import Column, Variable
from chaid_sql.sql.relations import Rows
from chaid_sql.targets.base import AnyTarget
from chaid_sql.targets.columns import TargetColumns
from chaid_sql.targets.design import Design
from chaid_sql.targets.registry import target_class


@dataclass(frozen=True)
class Population:
    """The usable rows of a source. ``n`` counts cases, and ``mean`` is a numeric target's."""

    rows: Rows
    cases: TargetColumns
    row_count: int
    n: int
    mean: float
    dropped: Dropped
    design: Design
    compared: Variable | None = None

    def target(self, variable: Variable, focus: Focus | None = None) -> AnyTarget:
        """Return the target to count these cases by, once the kind and the classes of its column are known."""
        settings = self.cases.settings
        assert settings
        return target_class(variable, settings)(variable, settings, self.design, focus, compared=self.compared)

    def target_for(self, tree: TreeModel, *, open_ended: bool = False) -> AnyTarget:
        """Return the target to count these cases by for a grown tree. ``open_ended`` allows for new classes."""
        variable = self.cases.target
        return self.target(replace(variable, pooled=True) if open_ended and variable.values else variable, tree.focus)


def cases_of(workspace: Workspace, target: Variable, settings: Settings, columns: Sequence[Column]) -> TargetColumns:
    """Find the columns that the options name beside the target."""
    frequency = number_column(columns, settings.frequency, "frequency")
    weight = number_column(columns, settings.weight, "weight")
    return TargetColumns(workspace.dialect, target, frequency, weight, settings)


def count_cases(workspace: Workspace, rows: Rows, cases: TargetColumns, what: str = "The source") -> Population:
    workspace.report("Counting cases")
    [(total, no_target, usable, n, bad_frequency, bad_weight, huge_target, mean)] = workspace.fetch(cases.census(rows))
    target = cases.target.name
    if not total:
        raise InputError(f"{what} is empty: it has no rows, or none that pass the filter.")
    if no_target == total:
        raise InputError(f"The target {target!r} is missing in all {total:,} rows.")
    for variable, bad in ((cases.frequency, bad_frequency), (cases.weight, bad_weight)):
        if variable and bad:
            raise InputError(f"Column {variable.name!r} has {bad:,} negative, infinite or absurdly large weights.")
    if huge_target:
        raise InputError(f"The target {target!r} is infinite, or beyond 1e60, in {huge_target:,} rows.")
    if not usable:
        raise InputError(f"{what} has no case: every row's weight or frequency is missing or zero.")
    dropped = Dropped(no_target, total - no_target - usable)
    rows = rows if usable == total else rows.where(cases.usable())
    design = Design(cases.frequency is not None, cases.weight is not None)
    return Population(rows, cases, usable, int(n) if cases.frequency else usable, float(mean or 0), dropped, design)
