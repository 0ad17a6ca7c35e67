"""The number of cases of each value of some columns, which every profile starts from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlglot import Expr, exp

from chaid_sql.counting.plan import Plan
from chaid_sql.model.values import ValueType
from chaid_sql.sql.counting.totals import ITEM, VALUE, Shape, branch, item_name, totals_by_each, union
from chaid_sql.sql.expressions import Type, any_of, binary, case, cast, internal_column, is_nan, named, negated
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import fill
from chaid_sql.targets.columns import COUNT

LEAST = "chaid_least"
_DISTINCT = "SELECT chaid_item, COUNT(*) AS chaid_distinct FROM :counted AS chaid_counted GROUP BY chaid_item"

_PROSE_LENGTH = 100
_TIME_PATTERNS = ("20__-__-__%", "19__-__-__%", "%_/_%/20__%")


@dataclass(frozen=True)
class Counted:
    """One column to count. ``wanted`` narrows it to some values, and ``cell`` lets those that share one go together."""

    value: Expr
    wanted: Callable[[Expr], Expr] | None = None
    cell: Callable[[Expr], Expr] | None = None


def shape_for(plan: Plan, rows: Rows) -> Shape:
    counting = plan.workspace.counting
    return (plan.is_large and rows.columnar and counting.columnar_profile_shape) or counting.profile_shape


def most_columns(plan: Plan) -> int:
    """Return how many columns one statement should count."""
    is_union = shape_for(plan, plan.population.rows) is Shape.UNION
    return plan.workspace.counting.most_branches if is_union else plan.workspace.dialect.most_items


def distinct_in(plan: Plan, rows: Rows, columns: Sequence[Counted], value_type: ValueType) -> dict[int, int]:
    """Count the distinct values of each column in a sample, by its item."""
    values = counted_values(plan, rows, columns, value_type)
    return dict(plan.workspace.fetch(fill(_DISTINCT, counted=values)))


def counted_values(plan: Plan, rows: Rows, columns: Sequence[Counted], value_type: ValueType) -> Expr:
    """Select ``chaid_item``, ``chaid_least``, ``chaid_value`` and ``chaid_count``, with NaN as NULL.

    A row is about one value of a column. Where values went together, it has the least and the largest of them.
    """
    shape = shape_for(plan, rows)
    if shape is Shape.UNION:
        counts: Expr = union([_counted_alone(plan, rows, item, each) for item, each in enumerate(columns)])
        least = LEAST
    else:
        values = {item_name(item): _wanted_or_null(each) for item, each in enumerate(columns)}
        selected = rows.select(values | plan.population.cases.frequencies())
        counts, least = totals_by_each(shape, selected, len(columns), [_count(plan)]), VALUE

    def present(name: str) -> Expr:
        nan = is_nan(internal_column(name), value_type, plan.workspace.dialect)
        return case([(negated(nan), internal_column(name))]) if nan else internal_column(name)

    # Some engines would sum whole numbers as slow decimals.
    count = cast(internal_column(COUNT), Type.DOUBLE)
    results = {ITEM: internal_column(ITEM), LEAST: present(least), VALUE: present(VALUE), "chaid_count": count}
    # On ClickHouse a result's name would hide the column that it is made from, but for the table's name.
    for each in results.values():
        for column in each.find_all(exp.Column):
            column.set("table", exp.Identifier(this="chaid_source"))
    return Rows(counts).select(results)


def is_time(text: Expr) -> Expr:
    """Test whether text starts like a date."""
    return any_of(exp.Like(this=text.copy(), expression=exp.Literal.string(each)) for each in _TIME_PATTERNS)


def is_wordy(text: Expr, plan: Plan) -> Expr:
    """Test whether text looks like an e-mail address or like prose."""
    dialect = plan.workspace.dialect
    email = exp.Like(this=text.copy(), expression=exp.Literal.string("%_@_%._%"))
    return any_of([email, binary(exp.GT, dialect.fragment(dialect.length, text), _PROSE_LENGTH)])


def _counted_alone(plan: Plan, rows: Rows, item: int, counted: Counted) -> Expr:
    """Give a column a read and a GROUP BY of its own."""
    selected = rows.select({item_name(item): counted.value.copy()} | plan.population.cases.frequencies())
    value = internal_column(item_name(item))
    least = exp.Min(this=value.copy()) if counted.cell else value.copy()
    largest = exp.Max(this=value.copy()) if counted.cell else value.copy()
    results = [named(least, LEAST), named(largest, VALUE), _count(plan)]
    group = plan.workspace.counting.cell_to_group_by(counted.cell(value)) if counted.cell else value.copy()
    return branch(selected, item, results, group, counted.wanted(value) if counted.wanted else None)


def _wanted_or_null(counted: Counted) -> Expr:
    return case([(counted.wanted(counted.value), counted.value.copy())]) if counted.wanted else counted.value.copy()


def _count(plan: Plan) -> Expr:
    return named(plan.population.design.count(), COUNT)
