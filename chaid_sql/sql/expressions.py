"""Small builders of expressions. Users' values and names enter SQL only through here."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from functools import reduce

from sqlglot import Expr, exp

from chaid_sql.model.values import Value, ValueType
from chaid_sql.model.variables import Variable
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.templates import enclosed

SOURCE = "chaid_source"

Type = exp.DType

_PLAIN_TYPES = {
    ValueType.BOOLEAN: Type.BOOLEAN,
    ValueType.INTEGER: Type.BIGINT,
    ValueType.FLOAT: Type.DOUBLE,
    ValueType.DATE: Type.DATE,
    ValueType.TIMESTAMP: Type.TIMESTAMP,
    ValueType.TIMESTAMPTZ: Type.TIMESTAMPTZ,
    ValueType.TIME: Type.TIME,
}


def number(value: float) -> Expr:
    """Return an integer, or a double that reads back exactly: without an exponent it would be a DECIMAL."""
    if isinstance(value, int):
        return exp.Literal(this=str(value), is_string=False)
    if math.isinf(value):
        return cast(exp.Literal.string("Infinity" if value > 0 else "-Infinity"), Type.DOUBLE)
    digits = repr(float(value))
    return exp.Literal(this=digits if "e" in digits else digits + "e0", is_string=False)


def literal(value: Value, dialect: Dialect) -> Expr:
    match value:
        case bool():
            return exp.Boolean(this=value)
        case float() if math.isinf(value) and dialect.infinity:
            return dialect.fragment(dialect.infinity if value > 0 else f"-{dialect.infinity}")
        case float() if dialect.double:
            return dialect.fragment(dialect.double, exp.Literal.string(repr(float(value))))
        case int() | float():
            return number(value)
        case Decimal():
            digits = format(value, "f")
            if exact := dialect.literals.get(ValueType.DECIMAL):
                return dialect.fragment(exact, exp.Literal.string(digits), y=number(len(digits.partition(".")[2])))
            return exp.Literal(this=digits, is_string=False)
        case datetime():
            value_type = ValueType.TIMESTAMPTZ if value.tzinfo else ValueType.TIMESTAMP
            text = value.isoformat(" ", "microseconds" if value_type in dialect.literals else "auto")
        case date() | time():
            value_type, text = ValueType.DATE if isinstance(value, date) else ValueType.TIME, value.isoformat()
        case _:
            return _text(str(value), dialect)
    own_form = dialect.literals.get(value_type)
    string = exp.Literal.string(text)
    return dialect.fragment(own_form, string) if own_form else _as_type(string, value_type, dialect)


def _text(text: str, dialect: Dialect) -> Expr:
    pieces = re.split(f"({dialect.unwritable})", text)
    return joined(
        [
            dialect.fragment(dialect.character, number(ord(piece))) if at % 2 else exp.Literal.string(piece)
            for at, piece in enumerate(pieces)
        ]
    )


def joined(texts: Sequence[Expr]) -> Expr:
    """Concatenate by halves, since engines limit how deeply an expression nests."""
    if len(texts) <= 8:
        return reduce(lambda left, right: exp.DPipe(this=left, expression=right), texts)
    return binary(exp.DPipe, joined(texts[: len(texts) // 2]), joined(texts[len(texts) // 2 :]))


def _as_type(value: Expr, value_type: ValueType, dialect: Dialect) -> Expr:
    own_form = dialect.casts.get(value_type)
    return dialect.fragment(own_form, value) if own_form else cast(value, _PLAIN_TYPES[value_type])


def cast(expression: Expr, to: Type) -> Expr:
    return exp.Cast(this=expression, to=exp.DataType(this=to))


def internal_column(name: str) -> Expr:
    """Refer to a column that the library itself named."""
    return exp.Column(this=exp.Identifier(this=name, quoted=False))


def column(name: str, table: str | None = SOURCE) -> Expr:
    """Refer to a user's column. It is qualified because SQLite reads an unknown bare name as a string."""
    return exp.Column(this=exp.Identifier(this=name, quoted=True), table=table and exp.Identifier(this=table))


def named(expression: Expr, name: str, *, quoted: bool = False) -> Expr:
    return exp.Alias(this=expression, alias=exp.Identifier(this=name, quoted=quoted))


def call(function: str, *arguments: Expr) -> Expr:
    """Call a function by the name given, untranslated."""
    return exp.Anonymous(this=function, expressions=list(arguments))


def operand(variable: Variable, dialect: Dialect, table: str | None = SOURCE) -> Expr:
    """Return a variable's column in the form in which it is grouped and compared, with NULL for its missing codes."""
    value = _comparable(variable, dialect, table)
    if not variable.missing_codes:
        return value
    is_code = is_in(value.copy(), [literal(code, dialect) for code in variable.missing_codes])
    return case([(is_code, exp.Null())], value)


def _comparable(variable: Variable, dialect: Dialect, table: str | None) -> Expr:
    value = column(variable.name, table)
    if not variable.cast:
        return value
    if variable.value_type in (ValueType.TEXT, ValueType.UUID):
        return dialect.fragment(dialect.exact_text, value)
    return _as_type(value, variable.value_type, dialect)


def as_text(value: Expr, value_type: ValueType, dialect: Dialect) -> Expr:
    """Return a value of any type as text for people to read."""
    if value_type is ValueType.BOOLEAN and dialect.boolean_text:
        return dialect.fragment(dialect.boolean_text, value)
    return cast(value, Type.TEXT)


def is_null(value: Expr) -> Expr:
    return exp.Is(this=enclosed(value), expression=exp.Null())


def is_nan(value: Expr, value_type: ValueType, dialect: Dialect) -> Expr | None:
    """Test for NaN, or return None where the column cannot hold one."""
    return dialect.fragment(dialect.is_nan, value) if value_type in dialect.nan_types and dialect.is_nan else None


def is_missing(value: Expr, value_type: ValueType, dialect: Dialect) -> Expr:
    return any_of([is_null(value.copy()), is_nan(value, value_type, dialect)])


def is_in(value: Expr, options: Sequence[Expr]) -> Expr:
    if len(options) == 1:
        return exp.EQ(this=enclosed(value), expression=options[0])
    return exp.In(this=enclosed(value), expressions=list(options)) if options else exp.false()


def negated(condition: Expr) -> Expr:
    if isinstance(condition, exp.EQ):
        return exp.NEQ(this=condition.this, expression=condition.expression)
    return exp.Not(this=exp.Paren(this=condition) if isinstance(condition, exp.Connector) else condition)


def all_of(conditions: Iterable[Expr | None]) -> Expr:
    present = [exp.Paren(this=each) if isinstance(each, exp.Or) else each for each in conditions if each is not None]
    return reduce(lambda left, right: exp.And(this=left, expression=right), present or [exp.true()])


def any_of(conditions: Iterable[Expr | None]) -> Expr:
    present = [exp.Paren(this=each) if isinstance(each, exp.And) else each for each in conditions if each is not None]
    return reduce(lambda left, right: exp.Or(this=left, expression=right), present or [exp.false()])


def binary(operator: type[exp.Binary], left: Expr, right: Expr | float) -> Expr:
    return operator(this=enclosed(left), expression=enclosed(right) if isinstance(right, Expr) else number(right))


def plus(left: Expr, right: Expr | float) -> Expr:
    return binary(exp.Add, left, right)


def times(left: Expr, right: Expr | float) -> Expr:
    return left if isinstance(right, int) and right == 1 else binary(exp.Mul, left, right)


def case(branches: Iterable[tuple[Expr, Expr]], otherwise: Expr | None = None, on: Expr | None = None) -> Expr:
    ifs = [exp.If(this=when, true=then) for when, then in branches]
    return exp.Case(this=on, ifs=ifs, default=otherwise) if ifs else otherwise or exp.Null()


def shallow(nested: Expr, depth: int, dialect: Dialect) -> Expr:
    """Turn CASEs nested deeper than the engine allows into one CASE, with a WHEN for each path."""

    def paths(node: Expr, taken: list[Expr]) -> Iterator[tuple[Expr, Expr]]:
        if not isinstance(node, exp.Case):
            yield all_of(each.copy() for each in taken), node
            return
        for branch in node.args["ifs"]:
            test = binary(exp.EQ, node.this.copy(), branch.this) if node.this else branch.this
            yield from paths(branch.args["true"], [*taken, test])
        yield from paths(node.args.get("default") or exp.Null(), taken)

    if dialect.deepest_case is None or depth <= dialect.deepest_case:
        return nested
    *tested, (_, otherwise) = paths(nested, [])
    return case(tested, otherwise)


def pick(index: Expr, options: Sequence[Expr]) -> Expr:
    """Choose ``options[index]``."""
    return case(((number(at), option) for at, option in enumerate(options[:-1])), options[-1], on=index)


def search(value: Expr, bounds: Sequence[Expr], results: Sequence[Expr]) -> Expr:
    """Choose ``results[i]`` for the first bound with ``value <= bounds[i]``, else the last, by binary search.

    NULL and NaN are under no bound on any engine, so they get the last result.
    """
    if len(bounds) <= 4:
        return case(((binary(exp.LTE, value.copy(), b), r) for b, r in zip(bounds, results, strict=False)), results[-1])
    middle = len(bounds) // 2
    lower = search(value, bounds[:middle], results[: middle + 1])
    upper = search(value, bounds[middle + 1 :], results[middle + 1 :])
    return case([(binary(exp.LTE, value.copy(), bounds[middle]), lower)], upper)


def constant_rows(names: Sequence[str], rows: Iterable[Sequence[float]]) -> Expr:
    """Return a small table of numbers, to join to."""
    return exp.Values(
        expressions=[exp.Tuple(expressions=[number(value) for value in row]) for row in rows],
        alias=exp.TableAlias(columns=[exp.Identifier(this=name) for name in names]),
    )
