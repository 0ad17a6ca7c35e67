"""The statements that load a CSV file and check how it was read."""

from collections.abc import Mapping, Sequence

from sqlglot import Expr, exp

from chaid_sql.counting.counts import VALUE, counts, value_name
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Column
from chaid_sql.sql.dialects import Shape
from chaid_sql.sql.expressions import Type, binary, call, case, cast, column, internal_column, named
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import template
from chaid_sql.targets.columns import COUNT

_TYPES = {ValueType.INTEGER: Type.BIGINT, ValueType.DATE: Type.DATE}


def strictly_typed(relation: Expr, columns: Sequence[Column], as_text: Mapping[str, str]) -> Expr:
    """Select every column. Those read as text get their type back, and a value that it would alter is an error."""

    def typed(each: Column) -> Expr:
        if each.name not in as_text or each.value_type not in _TYPES:
            return column(each.name)
        converted = cast(column(each.name), _TYPES[each.value_type])
        altered = binary(exp.NEQ, cast(converted.copy(), Type.TEXT), column(each.name))
        return named(case([(altered, call("ERROR", exp.Literal.string("altered")))], converted), each.name, quoted=True)

    return template("rows", columns=[typed(each) for each in columns], **Rows(relation).parts())


def text_forms(rows: Rows, names: Sequence[str], *, examples: bool) -> Expr:
    selected = rows.select({value_name(at): column(name) for at, name in enumerate(names)})
    counted = counts(Shape.CROSS, selected, len(names), [named(exp.Count(this=exp.Star()), COUNT)])
    return template(
        "csv_text", counts=counted, example=exp.Max(this=internal_column(VALUE)) if examples else exp.Null()
    )


def true_or_false(rows: Rows, names: Sequence[str]) -> Expr:
    """Count, for each text column, the values that are the words true or false."""
    words = [exp.Literal.string(word) for word in ("true", "false")]
    tests = (exp.In(this=exp.Lower(this=column(name)), expressions=words).copy() for name in names)
    return rows.select({value_name(at): call("COUNT_IF", test) for at, test in enumerate(tests)})


def filled(rows: Rows, names: Sequence[str]) -> Expr:
    return rows.select({value_name(at): exp.Count(this=column(name)) for at, name in enumerate(names)})


def total_rows(rows: Rows, name: str) -> Expr:
    return template("csv_total", source=rows.relation.copy(), column=column(name))


def date_formats(rows: Rows, names: Sequence[str], reader: Expr) -> Expr:
    """``reader`` is the call that read the file; the sniffer takes the same arguments."""
    sniffed = exp.Table(this=call("sniff_csv", *(each.copy() for each in reader.this.expressions)))
    day = call("GREATEST", *(call("DAY", column(name)) for name in names))
    return template("csv_dates", source=rows.relation.copy(), day=day, sniffed=sniffed)


def first_file(pattern: str) -> Expr:
    return template("csv_first_file", files=exp.Table(this=call("glob", exp.Literal.string(pattern))))
