"""Settle which rows are cases: drop the unusable ones, refuse faulty ones, and find the design of the rest."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import InputError
from chaid_sql.model.roles import number_column
from chaid_sql.model.settings import Settings
from chaid_sql.model.tree import Dropped, Focus, TreeModel
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Column, Variable, find_column
from chaid_sql.sql.relations import Rows
from chaid_sql.targets.base import AnyTarget
from chaid_sql.targets.columns import TargetColumns
from chaid_sql.targets.design import Design
from chaid_sql.targets.groups import find_groups, in_order_of
from chaid_sql.targets.registry import make_target
from chaid_sql.targets.rounding import short_centre
from chaid_sql.targets.units import Unit, deal, list_units

# Weights are rounded to a common step only if that leaves the least of them this many steps.
_FEWEST_WEIGHT_STEPS = 2**16


@dataclass(frozen=True)
class Population:
    """The usable rows of a source. ``n`` counts cases, and ``mean`` lies near a numeric target's mean.

    ``compared`` is the column of a comparison with the values found in it, and ``units`` are the clusters or strata,
    if they are few. ``ones`` counts the cases of 1, if the census shows that the target holds just 0 and 1.
    """

    rows: Rows
    cases: TargetColumns
    row_count: int
    n: int
    mean: float
    dropped: Dropped
    design: Design
    compared: Variable | None = None
    units: tuple[Unit, ...] = ()
    ones: int | None = None

    def target(self, variable: Variable, focus: Focus | None = None) -> AnyTarget:
        """Return the target to count these cases by, once the kind and the classes of its column are known."""
        target = self._target(variable, focus, self.compared)
        target.check()
        if self.cases.cluster and self.units and len(self.units) == len({each.stratum_hash for each in self.units}):
            where = f" in each stratum of {self.cases.strata.name!r}" if self.cases.strata else ""
            raise InputError(f"{self.cases.cluster.name!r} has only one cluster{where}, and a test needs several.")
        return target

    def target_for(self, tree: TreeModel, *, open_ended: bool = False) -> AnyTarget:
        """Return the target to count these cases by for a grown tree. ``open_ended`` allows for new classes."""
        variable = self.cases.target
        compared = self.compared and tree.compared and in_order_of(tree.compared, self.compared)
        return self._target(replace(variable, pooled=open_ended and bool(variable.values)), tree.focus, compared)

    def _target(self, variable: Variable, focus: Focus | None, compared: Variable | None) -> AnyTarget:
        target = make_target(variable, self.cases.settings, design=self.design, focus=focus, compared=compared)
        if not (self.cases.cluster or self.cases.strata):
            return target
        slots = deal(self.units, self.cases, self.row_count, target.slices)
        return replace(target, design=replace(self.design, units=slots))


def cases_of(workspace: Workspace, target: Variable, settings: Settings, columns: Sequence[Column]) -> TargetColumns:
    """Find the columns that the options name beside the target."""

    def variable(name: str | None) -> Variable | None:
        return None if name is None else find_column(columns, name).as_variable()

    return TargetColumns(
        workspace.dialect,
        target,
        frequency=number_column(columns, settings.frequency, "frequency"),
        weight=number_column(columns, settings.weight, "weight"),
        settings=settings,
        per=number_column(columns, settings.per, "per"),
        compare=variable(settings.compare),
        cluster=variable(settings.cluster),
        strata=variable(settings.strata),
    )


def count_cases(workspace: Workspace, rows: Rows, cases: TargetColumns, what: str = "The source") -> Population:
    """Take the census of some rows. ``what`` names them in an error."""
    workspace.report("Counting cases")
    statement = cases.census(rows)
    [fetched] = workspace.fetch(statement)
    names = (each.alias.removeprefix("chaid_") for each in statement.expressions)
    found = dict(zip(names, fetched, strict=True))
    found.setdefault("usable", found["with_target"])
    _refuse_faults(found, cases, what)

    total, usable = found["rows"], found["usable"]
    weighed = found.get("weighed", usable)
    rows = rows if usable == total else rows.where(cases.usable())
    n = int(found["cases"]) if cases.frequency else usable
    mean, least, most = (float(found.get(name) or 0) for name in ("mean", "least", "most"))
    is_flag = cases.target.value_type is ValueType.INTEGER and (least, most) == (0, 1)
    return Population(
        rows,
        cases,
        row_count=usable,
        n=n,
        # The span of a billion cases can be ten thousand standard deviations.
        mean=short_centre(mean, (most - least) / math.sqrt(usable)),
        dropped=Dropped(total - found["with_target"], found["with_target"] - weighed, weighed - usable),
        design=_design(found, cases, n),
        compared=cases.compare and find_groups(workspace, rows, cases.compare, cases.settings.baseline),
        units=list_units(workspace, rows, cases, usable) if cases.cluster or cases.strata else (),
        ones=round(mean * usable) if is_flag and not cases.frequency else None,
    )


def _refuse_faults(found: Mapping[str, Any], cases: TargetColumns, what: str) -> None:
    target, total = cases.target.name, found["rows"]
    if not total:
        raise InputError(f"{what} is empty: it has no rows, or none that pass the filter.")
    if not found["with_target"]:
        raise InputError(f"The target {target!r} is missing in all {total:,} rows.")
    for variable, figure in ((cases.frequency, "bad_frequency"), (cases.weight, "bad_weight"), (cases.per, "bad_per")):
        if variable and found[figure]:
            noun = "values" if variable is cases.per else "weights"
            raise InputError(
                f"Column {variable.name!r} has {found[figure]:,} negative, infinite or absurdly large {noun}."
            )
    if cases.frequency and found["fractions"] and not cases.settings.rules.rounds_frequencies:
        name = cases.frequency.name
        raise InputError(
            f"A frequency counts cases, but {name!r} is not a whole number in {found['fractions']:,} rows. Use "
            f"weight={name!r} for survey weights, or per={name!r} for an exposure. preset='spss' rounds, as SPSS does."
        )
    if found.get("huge_target"):
        raise InputError(f"The target {target!r} is infinite, or beyond 1e60, in {found['huge_target']:,} rows.")
    if not found.get("weighed", found["usable"]):
        raise InputError(f"{what} has no case: every row's weight or frequency is missing or zero.")
    if not found["usable"]:
        names = " or ".join(repr(each.name) for each in (cases.per, cases.compare, cases.cluster, cases.strata) if each)
        raise InputError(f"{what} has no case: every row lacks a value of {names}.")
    if cases.per and not found["with_per"]:
        raise InputError(f"{what} has no ratio: the denominator {cases.per.name!r} is zero in every case.")


def _design(found: Mapping[str, Any], cases: TargetColumns, n: int) -> Design:
    # Equal weights add no variance, and SPSS's influence weights ignore what they add.
    weights_matter = bool(found.get("weight_span")) and not cases.settings.rules.influence_weights
    is_complex = weights_matter or bool(cases.cluster or cases.strata)
    step = None
    if cases.weight:
        # A double holds 2**53 steps exactly. The margin keeps a total of 1 or 1,024 clear of the boundary.
        step = math.ldexp(1, math.frexp(1.1 * float(found["weight"]))[1] - 53)
        step = step if 1e-200 < step < float(found["least_weight"]) / _FEWEST_WEIGHT_STEPS else None
    return Design(
        has_frequency=cases.frequency is not None,
        has_weight=cases.weight is not None,
        is_complex=is_complex,
        cases=n if is_complex else 0,
        weight_step=step,
    )
