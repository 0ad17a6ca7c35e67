"""A source as something to select from, and the scratch tables made from one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import sqlglot
from sqlglot import Expr, exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.tokenizer_core import TokenType

from chaid_sql.model.errors import InputError
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.expressions import all_of, column, named
from chaid_sql.sql.templates import fill, template

_ROWS = "SELECT :columns FROM :source AS chaid_source WHERE :condition"


@dataclass(frozen=True)
class Rows:
    """The rows of a relation that meet some conditions. ``columnar`` says that a column costs little to read alone."""

    relation: Expr
    conditions: tuple[Expr, ...] = ()
    columnar: bool = False

    def where(self, *conditions: Expr) -> "Rows":
        return replace(self, conditions=self.conditions + conditions)

    def parts(self) -> dict[str, Expr | None]:
        """Fill a template's ``:source`` and ``:condition``."""
        condition = all_of(each.copy() for each in self.conditions) if self.conditions else None
        return {"source": self.relation.copy(), "condition": condition}

    def select(self, columns: Mapping[str, Expr]) -> Expr:
        """Select expressions, under names of the library's own."""
        return fill(_ROWS, columns=[named(value, name) for name, value in columns.items()], **self.parts())

    def keep(self, names: Sequence[str] | None = None) -> Expr:
        """Select the user's columns as they are: all of them, or those named."""
        columns: list[Expr] = [exp.Star()] if names is None else [column(name) for name in names]
        return fill(_ROWS, columns=columns, **self.parts())

    def sample(self, names: Sequence[str], size: int) -> Expr:
        """Select the first rows that the engine comes to."""
        columns = [column(name) for name in names]
        return fill(_ROWS + " LIMIT :size", columns=columns, size=exp.Literal.number(size), **self.parts())


def query(sql: str, dialect: Dialect) -> Expr:
    """Return a user's SELECT, as written, as something to select from."""
    alias = exp.TableAlias(this=exp.Identifier(this="chaid_query"))
    # As a Subquery, some of sqlglot's dialects would look inside it.
    return exp.Table(this=_verbatim(sql, "The source query", dialect), alias=alias)


def filtered(relation: Expr, where: str | None, dialect: Dialect) -> Expr:
    """Narrow a relation by the user's own filter. It gets no alias, so that the filter may name the table."""
    if where is None or not where.strip():
        return relation
    return fill("SELECT * FROM :source WHERE :condition", source=relation, condition=_verbatim(where, "where", dialect))


def select_of_one_table(relation: Expr) -> exp.Select | None:
    """Return a table or a file, with any filter, as a SELECT. None for a user's own SELECT, or several tables."""
    tables = list(relation.find_all(exp.Table))
    if len(tables) != 1 or isinstance(tables[0].this, exp.Var):
        return None
    return relation.copy() if isinstance(relation, exp.Select) else exp.select("*").from_(relation.copy())


def with_sample(select: exp.Select, clause: str) -> Expr:
    """Put a TABLESAMPLE on the one table of a SELECT."""
    sample = select.copy()
    next(sample.find_all(exp.Table)).set("sample", exp.Var(this=f" {clause}"))
    return sample


def table(name: str, dialect: Dialect) -> Expr:
    """Read a name as SQL would, such as ``sales."Q1 orders"``. One that is no SQL name is taken as it is spelled."""
    parts = _name_parts(name, dialect)
    if not 1 <= len(parts) <= 3 or not all(parts):
        raise InputError(f"{name!r} is not a table name.")
    identifiers = (exp.Identifier(this=part, quoted=True) for part in reversed(parts))
    return exp.Table(**dict(zip(("this", "db", "catalog"), identifiers, strict=False)))


def _name_parts(name: str, dialect: Dialect) -> list[str]:
    if dialect.table_pattern and (found := re.fullmatch(dialect.table_pattern, name)):
        return list(found.groups())
    try:
        parsed = sqlglot.parse_one(name, into=exp.Table, dialect=dialect.name)
    except sqlglot.errors.SqlglotError:
        return name.split(".")
    if not all(isinstance(node, exp.Table | exp.Identifier | exp.Dot) for node in parsed.walk()):
        return name.split(".")
    if dialect.folds_table_names:
        return [normalize_identifiers(part, dialect=dialect.name).name for part in parsed.parts]
    return [part.name for part in parsed.parts]


def describe(relation: Expr) -> Expr:
    """Select no row, which gives the names and types of the columns."""
    return fill("SELECT * FROM :source AS chaid_source LIMIT 0", source=relation.copy())


def name_types(relation: Expr, names: Sequence[str], dialect: Dialect) -> Expr:
    """Ask for the types of the columns that the driver could not describe."""
    assert dialect.type_name
    types = [named(dialect.fragment(dialect.type_name, column(name)), f"chaid_t{at}") for at, name in enumerate(names)]
    return template("types", types=types, source=relation.copy() if dialect.is_untyped else describe(relation))


def create_table(table: Expr, rows: Expr, dialect: Dialect, *, or_replace: bool = False) -> Expr:
    """Make and fill a table in one statement, so that a failure leaves nothing half written."""
    statement = fill("CREATE TABLE :table AS SELECT * FROM :rows AS chaid_rows", table=table.copy(), rows=rows)
    statement.set("replace", or_replace)
    if dialect.table_options:
        statement.set("properties", dialect.fragment(f"CREATE TABLE t {dialect.table_options}").args["properties"])
    return statement


def rename_table(table: Expr, new: Expr) -> Expr:
    return fill("ALTER TABLE :table RENAME TO :new", table=table.copy(), new=new.copy())


def drop_table(table: Expr) -> Expr:
    return fill("DROP TABLE IF EXISTS :table", table=table.copy())


def count_rows(relation: Expr) -> Expr:
    return fill("SELECT COUNT(*) AS chaid_rows FROM :source AS chaid_source", source=relation.copy())


def beside(other: Expr, name: str) -> Expr:
    """Name a table in another's schema."""
    sibling = other.copy()
    sibling.set("this", exp.Identifier(this=name, quoted=True))
    return sibling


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
