"""Totals by each of several columns in turn, from one statement. Profiling and growing both rest on this."""

from collections.abc import Mapping, Sequence
from functools import reduce

from sqlglot import Expr, exp

from chaid_sql.sql.dialects import Shape
from chaid_sql.sql.expressions import binary, case, constant_rows, internal_column, named, number, pick
from chaid_sql.sql.templates import template

ITEM, VALUE = "chaid_item", "chaid_value"


def value_name(item: int) -> str:
    """Name the column that ``counts`` reads an item from."""
    return f"chaid_v{item}"


def counts(shape: Shape, rows: Expr, items: int, totals: Sequence[Expr], keys: Sequence[str] = ()) -> Expr:
    """Group ``rows`` by the keys and one item at a time, in any shape but a union. The items must share a type.

    The result has the columns ``chaid_item``, ``chaid_value``, the keys and the totals.
    """
    values = [internal_column(value_name(item)) for item in range(items)]
    key_columns = [internal_column(key) for key in keys]
    if shape is Shape.EXPLODE:
        return template(
            "counts_explode", rows=rows, items=exp.Array(expressions=values), keys=key_columns, totals=totals
        )
    if shape is Shape.CROSS:
        inputs = dict.fromkeys(column.name for total in totals for column in total.find_all(exp.Column))
        return template(
            "counts_cross",
            rows=rows,
            items=constant_rows([ITEM], ([item] for item in range(items))),
            value=pick(exp.column(ITEM, "chaid_items"), values),
            carried=[internal_column(name) for name in (*keys, *inputs)],
            keys=key_columns,
            totals=totals,
        )

    def by_set(results: Sequence[Expr]) -> Expr:
        grouped = (binary(exp.EQ, exp.Grouping(expressions=[value.copy()]), 0) for value in values[:-1])
        return case(zip(grouped, results, strict=False), results[-1])

    return template(
        "counts_sets",
        rows=rows,
        item=by_set([number(item) for item in range(items)]),
        value=by_set([value.copy() for value in values]),
        sets=[exp.Tuple(expressions=[*(internal_column(key) for key in keys), value]) for value in values],
        keys=key_columns,
        totals=totals,
    )


def union_counts(
    rows: Expr,
    items: int,
    totals: Sequence[Expr],
    keys: Sequence[str] = (),
    *,
    shared: bool = False,
    bounds: Mapping[str, int] | None = None,
    conditions: Mapping[int, Expr] | None = None,
    cells: Mapping[int, Expr] | None = None,
) -> Expr:
    """Build ``counts`` as a branch an item. ``shared`` computes the rows once, for all the branches.

    An item may have its own condition, or be grouped into coarser ``cells``, each given by its largest value.
    """
    conditions, cells = conditions or {}, cells or {}

    def bounded(name: str) -> Expr:
        # The remainder changes nothing, but shows DuckDB a range small enough to group without hashing.
        return binary(exp.Mod, internal_column(name), bounds[name]) if bounds else internal_column(name)

    branches = [
        template(
            "counts_branch",
            item=number(item),
            value=exp.Max(this=internal_column(value_name(item))) if item in cells else bounded(value_name(item)),
            group=cells.get(item) or bounded(value_name(item)),
            condition=conditions.get(item),
            keys=[named(bounded(key), key) for key in keys],
            key_groups=[bounded(key) for key in keys],
            totals=[total.copy() for total in totals],
        )
        for item in range(items)
    ]
    union = reduce(lambda left, right: exp.Union(this=left, expression=right, distinct=False), branches)
    statement = template("counts_union", rows=rows, branches=union)
    statement.args["with_"].expressions[0].set("materialized", shared and items > 1)
    return statement
