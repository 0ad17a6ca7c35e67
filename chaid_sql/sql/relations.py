"""A source as something to select from, and the scratch tables made from one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlglot
from sqlglot import Expr, exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.tokenizer_core import TokenType

from chaid_sql.model.errors import InputError
from chaid_sql.model.sources import FileSource, QuerySource, Source
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.expressions import all_of, call, column, literal, named
from chaid_sql.sql.templates import template


@dataclass(frozen=True)
class Rows:
    """The rows of a relation that meet some conditions.

    ``columnar`` says that a column costs little to read alone, and ``dictionaries`` that text is stored as Parquet
    stores it, so that a filter on it costs next to nothing.
    """

    relation: Expr
    conditions: tuple[Expr, ...] = ()
    columnar: bool = False
    dictionaries: bool = False

    def where(self, *conditions: Expr) -> "Rows":
        return replace(self, conditions=self.conditions + conditions)

    def parts(self) -> dict[str, Expr | None]:
        """Fill a template's ``:source`` and ``:condition``."""
        condition = all_of(each.copy() for each in self.conditions) if self.conditions else None
        return {"source": self.relation.copy(), "condition": condition}

    def select(self, columns: Mapping[str, Expr]) -> Expr:
        """Select expressions, under names of the library's own."""
        return template("rows", columns=[named(value, name) for name, value in columns.items()], **self.parts())

    def keep(self, names: Sequence[str] | None = None) -> Expr:
        """Select the user's columns as they are: all of them, or those named."""
        columns: list[Expr] = [exp.Star()] if names is None else [column(name) for name in names]
        return template("rows", columns=columns, **self.parts())

    def sample(self, names: Sequence[str], size: int) -> Expr:
        columns = [column(name) for name in names]
        return template("sample", columns=columns, size=exp.Literal.number(size), **self.parts())


def relation_of(source: Source, dialect: Dialect, where: str | None = None) -> Expr:
    """Return what goes after FROM. A user's SQL passes through as written."""
    relation: Expr
    if isinstance(source, FileSource):
        options = [_reader_option(name, value, dialect) for name, value in source.options.items()]
        relation = exp.Table(this=call(f"read_{source.format}", literal(source.pattern, dialect), *options))
    elif isinstance(source, QuerySource):
        alias = exp.TableAlias(this=exp.Identifier(this="chaid_query"))
        # As a Subquery, some of sqlglot's dialects would look inside it.
        relation = exp.Table(this=_verbatim(source.sql, "The source query", dialect), alias=alias)
    else:
        relation = table(source.name, dialect)
    if where is None or not where.strip():
        return relation
    return template("filtered", source=relation, condition=_verbatim(where, "where", dialect))


def table(name: str, dialect: Dialect) -> Expr:
    """Read a name as SQL would, such as ``sales."Q1 orders"``. One that is no SQL name is taken as it is spelled."""
    try:
        parsed = sqlglot.parse_one(name, into=exp.Table, dialect=dialect.name)
    except sqlglot.errors.SqlglotError:
        parsed = None
    if parsed and all(isinstance(node, exp.Table | exp.Identifier | exp.Dot) for node in parsed.walk()):
        parts = [normalize_identifiers(part, dialect=dialect.name).name for part in parsed.parts]
        # DuckDB ignores case, but shows a new table's name, and finds a file's, as it was spelled.
        parts = [part.name for part in parsed.parts] if dialect.name == "duckdb" else parts
    else:
        parts = name.split(".")
    if not 1 <= len(parts) <= 3 or not all(parts):
        raise InputError(f"{name!r} is not a table name.")
    identifiers = (exp.Identifier(this=part, quoted=True) for part in reversed(parts))
    return exp.Table(**dict(zip(("this", "db", "catalog"), identifiers, strict=False)))


def describe(relation: Expr) -> Expr:
    return template("describe", source=relation.copy())


def name_types(relation: Expr, names: Sequence[str], dialect: Dialect) -> Expr:
    """Ask for the types of the columns that the driver could not describe."""
    assert dialect.type_name
    types = [named(dialect.fragment(dialect.type_name, column(name)), f"chaid_t{at}") for at, name in enumerate(names)]
    return template("types", types=types, source=relation.copy() if dialect.is_untyped else describe(relation))


def create_scratch(scratch: Expr, rows: Expr, dialect: Dialect) -> Expr:
    assert dialect.scratch
    return template(dialect.scratch, table=scratch.copy(), rows=rows)


def drop_table(made: Expr, *, is_view: bool = False) -> Expr:
    statement = template("drop_table", table=made.copy())
    statement.set("kind", "VIEW" if is_view else "TABLE")
    return statement


def beside(other: Expr, name: str) -> Expr:
    """Name a table in another's schema."""
    sibling = other.copy()
    sibling.set("this", exp.Identifier(this=name, quoted=True))
    return sibling


def uneven_parquet_column(source: FileSource, dialect: Dialect) -> Expr:
    return template("parquet_columns", schemas=exp.Table(this=call("parquet_schema", literal(source.pattern, dialect))))


def _verbatim(sql: str, what: str, dialect: Dialect) -> Expr:
    """Put a user's SQL in parentheses, once sure that it cannot close them or start another statement."""
    try:
        tokens = sqlglot.tokenize(sql, read=dialect.name)
    except sqlglot.errors.TokenError:
        raise InputError(f"{what} has a quote or a comment that is never closed.") from None
    while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
        sql = sql[: tokens.pop().start]
    depth = 0
    for token in tokens:
        depth += (token.token_type is TokenType.L_PAREN) - (token.token_type is TokenType.R_PAREN)
        if token.token_type is TokenType.SEMICOLON:
            raise InputError(f"{what} must not hold more than one statement.")
        if depth < 0:
            break
    if depth:
        raise InputError(f"{what} has unbalanced parentheses.")
    # The line break ends a trailing comment.
    ending = "\n" if tokens and sql[tokens[-1].end + 1 :].strip() else ""
    return exp.Var(this=f"({sql.strip()}{ending})")


def _reader_option(name: str, value: Any, dialect: Dialect) -> Expr:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, flags=re.ASCII):
        raise InputError(f"{name!r} is not the name of a reader option.")
    return exp.EQ(this=exp.Var(this=name), expression=_option_value(value, dialect))


def _option_value(value: Any, dialect: Dialect) -> Expr:
    if isinstance(value, Mapping):
        pairs = [(exp.Literal.string(key), _option_value(each, dialect)) for key, each in value.items()]
        return exp.Struct(expressions=[exp.PropertyEQ(this=key, expression=each) for key, each in pairs])
    if isinstance(value, list | tuple):
        return exp.Array(expressions=[_option_value(each, dialect) for each in value])
    return literal(value, dialect)
