"""Totals by each of several columns in turn, from one statement. Binning and growing both rest on this."""

from collections.abc import Sequence
from enum import Enum

from sqlglot import Expr, exp

from chaid_sql.sql.expressions import (
    Type,
    binary,
    case,
    cast,
    constant_rows,
    internal_column,
    number,
    pick,
    plus,
    times,
)
from chaid_sql.sql.templates import Part, template

# In the result, which column a row is about, and that column's value.
ITEM, VALUE = "chaid_item", "chaid_value"


class Shape(Enum):
    """How totals by many columns come from one statement. Each has a template, ``counts_<shape>.sql``."""

    SETS = "sets"
    CROSS = "cross"
    UNION = "union"
    EXPLODE = "explode"
    NUMBERS = "numbers"


def item_name(item: int) -> str:
    """Name the column that ``totals_by_each`` reads an item from."""
    return f"chaid_v{item}"


def totals_by_each(shape: Shape, rows: Expr, items: int, totals: Sequence[Expr]) -> Expr:
    """Group ``rows`` by one item at a time, reading them once. The items must share a type.

    The result has the columns ``chaid_item``, ``chaid_value`` and the totals.
    """
    values = [internal_column(item_name(item)) for item in range(items)]
    shared: dict[str, Part] = {"rows": rows, "totals": totals}
    if shape is Shape.EXPLODE:
        return template("counts_explode", items=exp.Array(expressions=values), **shared)
    if shape is Shape.NUMBERS:
        elements = [plus(times(cast(value, Type.BIGINT), items), item) for item, value in enumerate(values)]
        return template("counts_numbers", items=number(items), elements=exp.Array(expressions=elements), **shared)
    if shape is Shape.CROSS:
        inputs = dict.fromkeys(column.name for total in totals for column in total.find_all(exp.Column))
        return template(
            "counts_cross",
            items=constant_rows([ITEM], ([item] for item in range(items))),
            value=pick(exp.column(ITEM, "chaid_items"), values),
            carried=[internal_column(name) for name in inputs],
            **shared,
        )

    def by_set(results: Sequence[Expr]) -> Expr:
        grouped = (binary(exp.EQ, exp.Grouping(expressions=[value.copy()]), 0) for value in values[:-1])
        return case(zip(grouped, results, strict=False), results[-1])

    return template(
        "counts_sets",
        item=by_set([number(item) for item in range(items)]),
        value=by_set([value.copy() for value in values]),
        sets=[exp.Tuple(expressions=[value]) for value in values],
        **shared,
    )


def branch(rows: Expr, item: int, results: Sequence[Expr], group: Expr, condition: Expr | None = None) -> Expr:
    """Total some rows by one item alone, as a branch of a ``union``."""
    return template("counts_union", rows=rows, item=number(item), results=results, group=group, condition=condition)


def union(branches: Sequence[Expr]) -> exp.Query:
    statement = branches[0]
    assert isinstance(statement, exp.Query)
    for each in branches[1:]:
        statement = exp.Union(this=statement, expression=each, distinct=False)
    return statement
