"""The cells of a column's histogram: narrow ranges that widen with their distance from an origin."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import Expr

from chaid_sql.binning.requests import ProfileRequest
from chaid_sql.binning.values import Counted, counted_values, distinct_in, shape_for
from chaid_sql.counting.plan import Plan
from chaid_sql.model.values import ValueType
from chaid_sql.sql.counting.base import CountingSql
from chaid_sql.sql.counting.totals import ITEM, VALUE, Shape
from chaid_sql.sql.expressions import internal_column, number, operand, plus
from chaid_sql.sql.templates import fill, template

_MOST_FINENESS = 20_000
_SAMPLE_ROWS = 4096
_FEW_TO_GROUP = 1000
# The origin is rounded to this part of the values' typical distance from it.
_ORIGIN_STEPS = 64


@dataclass(frozen=True)
class Grid:
    """About ``fineness`` cells span each factor of e from the origin. Within ``width`` of it they need not narrow."""

    origin: float
    width: float
    fineness: float
    # How many distinct values a sample suggests, if there was one.
    distinct: float | None = None
    # Whether the column is likely to be quicker to group by cell than by value.
    has_many_values: bool = False

    def cell(self, counting: CountingSql, value: Expr, value_type: ValueType) -> Expr:
        """Return the cell of a value."""
        position = counting.position(value, value_type)
        constants = [number(each) for each in counting.cell_constants(self.width, self.fineness)]
        return counting.cell(plus(position, -self.origin) if self.origin else position, constants, value_type)


def cell_by_item(counting: CountingSql, grids: Sequence[Grid], value_type: ValueType) -> Expr:
    """Return the cell of a counted value, in the grid of its item."""
    position = counting.position(internal_column(VALUE), value_type)
    by_grid = [(grid.origin, *counting.cell_constants(grid.width, grid.fineness)) for grid in grids]
    origin, *constants = (counting.lookup(internal_column(ITEM), numbers) for numbers in zip(*by_grid, strict=True))
    return counting.cell(fill(":position - :origin", position=position, origin=origin), constants, value_type)


def grids_for(plan: Plan, requests: Sequence[ProfileRequest], *, may_sample: bool) -> dict[str, Grid]:
    """Fit a grid to each column from a sample. Without one, a finer grid about zero suits nearly any column."""
    grids = {each.name: _about_zero(plan) for each in requests}
    if may_sample:
        most = plan.workspace.dialect.most_items
        for start in range(0, len(requests), most):
            grids |= _fitted(plan, requests[start : start + most])
    return grids


def _fitted(plan: Plan, requests: Sequence[ProfileRequest]) -> dict[str, Grid]:
    workspace = plan.workspace
    names = [each.name for each in requests]
    sample, half = plan.sample(names, _SAMPLE_ROWS), plan.sample(names, _SAMPLE_ROWS // 2)
    if sample is None or half is None:
        return {}
    positions = [
        Counted(workspace.counting.position(operand(each.variable, workspace.dialect), each.variable.value_type))
        for each in requests
    ]
    seen_in_half = distinct_in(plan, half, positions, ValueType.FLOAT)
    values = counted_values(plan, sample, positions, ValueType.FLOAT)
    grids = {}
    for row in workspace.fetch(template("spread", counted_values=values, steps=number(_ORIGIN_STEPS))):
        item, seen, mean_log, mean_square_log, origin_in_steps = row
        value_type = requests[item].variable.value_type
        distinct = _likely_distinct(seen_in_half.get(item, 0), seen, plan.population.row_count, value_type)
        grid = _about_zero(plan) if mean_log is None else _to_suit(plan, mean_log, mean_square_log, origin_in_steps)
        has_many = distinct > _many_values(plan, value_type)
        grids[requests[item].name] = replace(grid, distinct=distinct, has_many_values=has_many)
    return grids


def _to_suit(plan: Plan, mean_log: float, mean_square_log: float, origin_in_steps: float) -> Grid:
    """Return the grid for a row of spread.sql."""
    spread = max(math.sqrt(max(mean_square_log - mean_log**2, 0)), 1)
    return Grid(
        origin=float(origin_in_steps) * math.exp(mean_log) / _ORIGIN_STEPS,
        width=max(math.exp(mean_log - 2 * spread), 1e-300),
        # Then there are about as many cells as there are values in the cells that hold a break.
        fineness=min(math.sqrt(plan.population.row_count) / spread / 3, _MOST_FINENESS),
    )


def _many_values(plan: Plan, value_type: ValueType) -> float:
    """Return the number of distinct values past which a column is quicker to group by cell."""
    counting, population = plan.workspace.counting, plan.population
    if value_type in counting.slow_to_group and shape_for(plan, population.rows) is Shape.UNION:
        return _FEW_TO_GROUP
    return population.row_count * counting.many_values_share


def _likely_distinct(in_half: int, in_sample: int, rows: int, value_type: ValueType) -> float:
    """Estimate a column's distinct values from how many of them the second half of a sample added."""
    recaptured = max(2 * in_half - in_sample, 0)
    # Values that come in runs, as a sorted key's do, are never seen again and go on being added at the same rate.
    at_same_rate = in_sample * rows / _SAMPLE_ROWS
    repeats = _SAMPLE_ROWS - in_sample
    if value_type in (ValueType.TIMESTAMP, ValueType.TIMESTAMPTZ) and in_sample > repeats:
        # A log's first rows share their seconds with each other, but not with the later rows.
        return at_same_rate
    is_beyond_chance = recaptured > min(1.5 * math.sqrt(in_half), in_half / 2, 2 * math.sqrt(repeats) + 2)
    return min(in_half**2 / recaptured, at_same_rate) if is_beyond_chance else at_same_rate


def _about_zero(plan: Plan) -> Grid:
    return Grid(0.0, 1e-12, min(4 * math.sqrt(plan.population.row_count), _MOST_FINENESS))
