"""What each SQL dialect can do, as data."""

from dataclasses import dataclass
from enum import Enum
from functools import cache

import sqlglot
from sqlglot import Expr, exp

from chaid_sql.model.errors import unknown_name
from chaid_sql.sql.templates import enclosed

_BRANCHING_ROWS = 40_000


class Shape(Enum):
    """How totals by many columns come from one statement. Each has a template, ``counts_<shape>.sql``."""

    SETS = "sets"
    CROSS = "cross"
    UNION = "union"


@dataclass(frozen=True)
class Dialect:
    """A dialect's capabilities. Fields that hold SQL are in the dialect's own syntax, about a value ``x``."""

    name: str
    shape: Shape = Shape.CROSS
    # The most columns tabulated by one statement.
    most_items: int = 48
    temp_tables: bool = False
    # Constant lists that can be indexed and searched, and one-byte integers: DuckDB's fast path.
    lists: bool = False
    # An unknown quoted name is read as a string, so exported SQL must qualify its columns.
    qualifies: bool = False
    # True of NaN; None where there is no such value.
    is_nan: str | None = None
    # Text that compares byte by byte, whatever the column's type and collation.
    exact_text: str = "CAST(x AS VARCHAR)"
    # The first eight hex digits of the MD5 of text, as an integer.
    md5_prefix: str | None = None
    # A non-negative hash of any number of columns, given as ``x``.
    row_hash: str | None = None

    def shape_for(self, rows: int) -> Shape:
        """On few rows, planning a branch for each column costs more than running them all."""
        return Shape.CROSS if self.shape is Shape.UNION and rows < _BRANCHING_ROWS else self.shape

    def render(self, statement: Expr, *, pretty: bool = False) -> str:
        """Return SQL text. It may alter the tree, which is not copied."""
        return statement.sql(dialect=self.name, pretty=pretty, copy=False)

    def fragment(self, sql: str, *operands: Expr) -> Expr:
        """Fill ``x`` in a piece of this dialect's SQL. Several operands become a list of arguments."""
        expression = _parsed(sql, self.name).copy()
        for column in list(expression.find_all(exp.Column)):
            filled = [operand.copy() for operand in operands]
            if column.name == "x" and column is expression:
                return filled[0]
            if column.name == "x":
                column.replace(filled if len(filled) > 1 else enclosed(filled[0]))
        return expression


_KNOWN = [
    Dialect(
        "duckdb",
        shape=Shape.UNION,
        most_items=128,
        temp_tables=True,
        lists=True,
        is_nan="ISNAN(x)",
        exact_text='CAST(x AS VARCHAR) COLLATE "binary"',
        md5_prefix="CAST('0x' || SUBSTRING(MD5(x), 1, 8) AS BIGINT)",
        row_hash="CAST(HASH(x) >> 1 AS BIGINT)",
    ),
]


def find_dialect(name: str) -> Dialect:
    """Return the dialect of that name. One that only sqlglot knows gets the plainest SQL."""
    known = {dialect.name: dialect for dialect in _KNOWN}
    names = [each.value for each in sqlglot.dialects.Dialects if each.value]
    if name not in known and name not in names:
        raise unknown_name("dialect", name, names)
    return known.get(name) or Dialect(name)


@cache
def _parsed(sql: str, dialect: str) -> Expr:
    return sqlglot.parse_one(sql, dialect=dialect)
