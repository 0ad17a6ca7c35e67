"""What an SQL dialect can do, as data. Each engine's module in backends/ fills in one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from typing import Any

import sqlglot
from sqlglot import Expr, exp

from chaid_sql.model.values import ValueType
from chaid_sql.sql.templates import enclosed


class Replacing(Enum):
    """How a new table takes the place of an old one, so that a failure loses neither."""

    ONE_STATEMENT = "CREATE OR REPLACE"
    TRANSACTION = "drop the old and rename the new, in one transaction"
    RENAMES = "rename the old, rename the new, and only then drop the old"
    NEVER = "no table can be renamed"


@dataclass(frozen=True)
class Dialect:
    """A dialect's capabilities. Fields that hold SQL are in the dialect's own syntax, about values ``x`` and ``y``."""

    name: str
    # The most columns tabulated by one statement, and its longest text.
    most_items: int = 48
    most_bytes: int = 900_000
    replacing: Replacing = Replacing.RENAMES
    # What CREATE TABLE needs beside the name.
    table_options: str = ""
    # An unknown quoted name is read as a string, so exported SQL must qualify its columns.
    qualifies: bool = False
    # An unquoted name is stored in one case, so a table's is folded to it before it is quoted.
    folds_table_names: bool = True
    # That case is upper, which exported SQL must follow: see names.py.
    folds_columns_to_upper: bool = False
    # Matches, with a group for each part, the names of tables that sqlglot cannot read.
    table_pattern: str | None = None
    # How deeply CASEs may nest, where a tree can be deeper.
    deepest_case: int | None = None
    # For a kind of node that sqlglot's own form would get wrong here, what to put in its place.
    rewrites: Mapping[type[Expr], Callable[[Any], Expr]] = field(default_factory=dict, compare=False)
    # The seconds from 1970 to an instant.
    epoch: str | None = None
    # True of NaN; None where there is no such value.
    is_nan: str | None = None
    nan_types: tuple[ValueType, ...] = (ValueType.FLOAT,)
    # A double from its digits, given as text, where a number with an exponent is not one.
    double: str | None = None
    # Where infinity cannot be cast from its name.
    infinity: str | None = None
    # The whole part of x / y, for integers that are not negative.
    quotient: str = "CAST(FLOOR(x / y) AS BIGINT)"
    # Text that compares byte by byte, whatever the column's type and collation, and the length of such text.
    exact_text: str = "CAST(x AS VARCHAR)"
    length: str = "LENGTH(x)"
    # Where a boolean cannot be cast to text.
    boolean_text: str | None = None
    # A pattern for the characters that cannot be written in a string, and one of them from its code.
    unwritable: str = "\0"
    character: str = "CHR(x)"
    # Where the standard cast to a type would fail or lose digits, and where a literal's text needs yet another.
    # A decimal literal has y digits after its point.
    casts: Mapping[ValueType, str] = field(default_factory=dict, compare=False)
    literals: Mapping[ValueType, str] = field(default_factory=dict, compare=False)
    # The first y hex digits of the MD5 of text, as an integer.
    md5_prefix: str | None = None
    # A quicker non-negative hash of any number of columns, given as ``x``.
    row_hash: str | None = None
    # Names the type of a column that the driver could not: from its values if ``is_untyped``, or else from a NULL.
    type_name: str | None = None
    is_untyped: bool = False

    def render(self, statement: Expr, *, pretty: bool = False) -> str:
        """Return SQL text. It may alter the tree, which is not copied."""
        if self.rewrites:
            for node in list(statement.find_all(*self.rewrites)):
                node.replace(self.rewrites[type(node)](node))
        return statement.sql(dialect=self.name, pretty=pretty, copy=False)

    def fragment(self, sql: str, *operands: Expr, y: Expr | None = None) -> Expr:
        """Fill ``x`` and ``y`` in a piece of this dialect's SQL. Several operands become a list of arguments."""
        expression = _parsed(sql, self.name).copy()
        for column in list(expression.find_all(exp.Column)):
            filled = [each.copy() for each in {"x": operands, "y": [y] if y else []}.get(column.name, ())]
            if filled and column is expression:
                return filled[0]
            if filled:
                column.replace(filled if len(filled) > 1 else enclosed(filled[0]))
        return expression


@cache
def _parsed(sql: str, dialect: str) -> Expr:
    return sqlglot.parse_one(sql, dialect=dialect)
