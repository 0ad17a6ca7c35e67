"""The SQL that turns a cell's text into a value of its column's type."""

import re

import sqlglot
from sqlglot import Expr, exp

from chaid_sql.model.errors import InputError
from chaid_sql.model.sources import ColumnFormat
from chaid_sql.sources.duckdb_readers import constant
from chaid_sql.sources.text.dates import MONTHS
from chaid_sql.sources.text.numbers import GROUPING, INFINITY, number_pattern, other_mark
from chaid_sql.sql.expressions import Type, all_of, any_of, binary, call, case, cast, is_null, negated

TEXT = "VARCHAR"
PADDING = " \t\u00a0"


def trimmed(cell: Expr) -> Expr:
    return call("TRIM", cell, constant(PADDING))


def text_of(cell: Expr, form: ColumnFormat) -> Expr:
    """Return a cell without its padding, or NULL if it is a marker."""
    text = call("NULLIF", trimmed(cell), constant("")) if form.is_padded else cell
    markers = [marker for marker in form.markers if marker]
    if len(markers) == 1:
        return call("NULLIF", text, constant(markers[0]))
    return (
        case([(exp.In(this=text.copy(), expressions=list(map(constant, markers))).not_(), text)]) if markers else text
    )


def value_of(text: Expr, form: ColumnFormat) -> Expr:
    """Convert text. It may give NULL or a wrong value where ``is_misfit`` holds."""
    if form.sql_type == TEXT:
        return text
    if form.patterns:
        text = _with_english_months(text) if form.translates_months else text
        text = call("TRY_STRPTIME", text, constant(form.patterns))
    # Patterns are slow, so they take only the numbers that are left, such as (12) and 1 200.
    forms = [_without_marks(text.copy(), form), _bare_number(text, form.decimal_mark)] if form.decimal_mark else [text]
    casts = [exp.TryCast(this=each, to=_data_type(form.sql_type)) for each in forms]
    return call("COALESCE", *casts) if form.decimal_mark else casts[0]


def is_misfit(text: Expr, value: Expr, form: ColumnFormat) -> Expr:
    """Test for text that is not written in the column's format. A cast alone would round 1.5, and make 7 of 007."""
    altered = None
    if form.decimal_mark:
        pattern = number_pattern(form.decimal_mark, re.escape(form.unit), is_whole=form.sql_type == "BIGINT")
        altered = negated(call("REGEXP_FULL_MATCH", text.copy(), constant(f"{pattern}|{INFINITY}")))
    elif form.patterns and form.sql_type != "TIME":
        altered = binary(exp.LT, call("YEAR", value.copy()), 100) if "%y" not in "".join(form.patterns) else None
    elif form.sql_type in ("BIGINT", "DATE") and not form.is_given:
        # Sparing single digits the second cast saves time on files of codes.
        is_long = binary(exp.GT, call("STRLEN", text.copy()), 1)
        altered = all_of([is_long, binary(exp.NEQ, cast(value.copy(), Type.TEXT), text.copy())])
    elif form.sql_type == "BOOLEAN" and not form.is_given:
        altered = binary(exp.NEQ, cast(value.copy(), Type.TEXT), call("LOWER", text.copy()))
    return any_of([all_of([is_null(value), negated(is_null(text))]), altered])


def checked_value(cell: Expr, form: ColumnFormat, name: str) -> Expr:
    """Convert a cell in one expression, which fails rather than misread."""
    text = text_of(cell, form)
    if form.sql_type == TEXT:
        return text
    value = value_of(text.copy(), form)
    failure = call("ERROR", constant(f"A value of {name} is written in a new way. Export this SQL again."))
    return case([(is_misfit(text, value.copy(), form), failure)], value)


def _without_marks(text: Expr, form: ColumnFormat) -> Expr:
    for old, new in ((form.unit, ""), (other_mark(form.decimal_mark), ""), (form.decimal_mark, ".")):
        if old != new:
            text = call("REPLACE", text, constant(old), constant(new))
    return text


def _bare_number(text: Expr, decimal_mark: str) -> Expr:
    digits = call("REGEXP_EXTRACT", text, constant(rf"[{decimal_mark}]?\d(?:.*\d)?|(?i:inf)"))
    # TRANSLATE drops the characters for which it has no replacement.
    bare = call("TRANSLATE", digits, constant(decimal_mark + other_mark(decimal_mark) + GROUPING), constant("."))
    is_negative = call("REGEXP_MATCHES", text.copy(), constant(r"^\D*[-−–(]\D*[\di]|\d-$"))
    signed = binary(exp.DPipe, case([(is_negative, constant("-"))], constant("")), bare)
    return call("REGEXP_REPLACE", signed, constant("^$"), constant("0"))


def _with_english_months(text: Expr) -> Expr:
    for month, spellings in MONTHS.items():
        text = call(
            "REGEXP_REPLACE", text, constant(rf"(?i)(^|\PL)(?:{spellings})\.?(\PL|$)"), constant(rf"\1{month}\2")
        )
    return text


def _data_type(name: str) -> Expr:
    """A type's name may come from an option or a saved tree, so it is parsed and never pasted."""
    try:
        if re.fullmatch(r"[A-Za-z][\w ]*(\(\d+(, ?\d+)?\))?", name):
            return exp.DataType.build(name, dialect="duckdb")
    except (sqlglot.errors.SqlglotError, ValueError):
        pass
    raise InputError(f"{name!r} is not a type that a column of a text file can have.")
