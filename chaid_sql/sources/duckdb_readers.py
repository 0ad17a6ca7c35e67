"""Calls of DuckDB's file readers, in which paths and options are only ever literals."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from sqlglot import Expr, exp

from chaid_sql.backends.duckdb.dialect import DUCKDB
from chaid_sql.model.errors import InputError
from chaid_sql.sql.expressions import call, literal
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import fill


def reader_call(function: str, paths: Sequence[str], options: Mapping[str, Any] | None = None) -> Expr:
    """Return a call such as ``read_parquet('a.parquet', union_by_name = TRUE)``, to select from."""
    arguments = [constant(paths[0] if len(paths) == 1 else paths)]
    for name, value in (options or {}).items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name, flags=re.ASCII):
            raise InputError(f"{name!r} is not the name of a reader option.")
        arguments.append(exp.EQ(this=exp.Var(this=name), expression=constant(value)))
    return exp.Table(this=call(function, *arguments))


def select_from(rows: Rows, columns: Sequence[Expr]) -> Expr:
    return fill("SELECT :columns FROM :source AS chaid_source WHERE :condition", columns=columns, **rows.parts())


def constant(value: Any) -> Expr:
    """Write a value, a list or a mapping as DuckDB's SQL."""
    if isinstance(value, Mapping):
        pairs = [exp.PropertyEQ(this=exp.Literal.string(key), expression=constant(each)) for key, each in value.items()]
        return exp.Struct(expressions=pairs)
    if isinstance(value, list | tuple):
        return exp.Array(expressions=[constant(each) for each in value])
    return literal(value, DUCKDB)


def plain_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return reader options as the JSON values that a tree saves."""

    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {str(key): plain(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [plain(each) for each in value]
        return value if isinstance(value, bool | int | float) else str(value)

    return {name: plain(value) for name, value in options.items() if not re.search("encryption|key", name, re.I)}
