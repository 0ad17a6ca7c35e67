"""Repeatable holdouts and folds. A row's side follows from its contents, never from its position."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlglot import Expr, exp

from chaid_sql.model.errors import InputError
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Variable
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.expressions import (
    Type,
    binary,
    case,
    cast,
    column,
    internal_column,
    joined,
    named,
    negated,
    number,
    operand,
    plus,
    times,
)
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import template

FOLD, _HASH, _DRAW = "chaid_fold", "chaid_hash", "chaid_draw"

_RANGE = 2**32


@dataclass(frozen=True)
class RowHasher:
    """Draws a number under 2**32 for each row: from its ``key``, or else from all its ``columns``.

    Rows with one key share a number. Without a key, identical rows get different ones.
    """

    dialect: Dialect
    columns: tuple[Variable, ...]
    key: Variable | None
    seed: int

    def draw(self, rows: Rows, columns: Mapping[str, Expr] | None = None) -> Expr:
        """Select ``columns``, or all the source's, and the number."""
        hashed = named(self._hash(), _HASH)
        if columns is None:
            selected = template(
                "rows", columns=[exp.Column(this=exp.Star(), table="chaid_source"), hashed], **rows.parts()
            )
        else:
            selected = rows.select({**columns, _HASH: hashed.this})
        drawn = binary(exp.Mod, internal_column(_HASH), _RANGE)
        if not self.key:
            order = exp.Order(expressions=[exp.Ordered(this=internal_column(_HASH), nulls_first=False)])
            repeat = exp.Window(this=exp.RowNumber(), partition_by=[internal_column(_HASH)], order=order)
            # Identical rows must fall independently: dealt out evenly, they would give the test training's own noise.
            drawn = binary(exp.Mod, self._rehashed(plus(internal_column(_HASH), repeat)), _RANGE)
        return template("extended", rows=selected, column=named(drawn, _DRAW))

    def _hash(self) -> Expr:
        dialect = self.dialect
        if not dialect.md5_prefix:
            raise InputError(f"{dialect.name} cannot hash rows into a holdout or folds. Give holdout a column instead.")
        if not self.key and dialect.row_hash:
            return dialect.fragment(dialect.row_hash, number(self.seed), *(column(each.name) for each in self.columns))
        if self.key:
            texts, digits = [self._text(self.key, "")], 8
        else:
            texts = [piece for each in self.columns for piece in (self._text(each, "~"), exp.Literal.string("|"))]
            digits = 15
        salt = [exp.Literal.string(f":{self.seed}")] if self.seed else []
        return dialect.fragment(dialect.md5_prefix, joined([*texts, *salt]), y=number(digits))

    def _rehashed(self, value: Expr) -> Expr:
        dialect = self.dialect
        if dialect.row_hash:
            return dialect.fragment(dialect.row_hash, value)
        return dialect.fragment(dialect.md5_prefix or "", dialect.fragment(dialect.exact_text, value), y=number(8))

    def _text(self, variable: Variable, missing: str) -> Expr:
        value = operand(variable, self.dialect)
        if variable.value_type is ValueType.BOOLEAN:
            # Not every engine can cast one.
            value = case([(value.copy(), exp.Literal.string("true")), (negated(value), exp.Literal.string("false"))])
        elif variable.value_type is not ValueType.TEXT:
            value = self.dialect.fragment(self.dialect.exact_text, value)
        return exp.Coalesce(this=value, expressions=[exp.Literal.string(missing)])


def drawn_within(share: float) -> Expr:
    """Hold out that share of the rows that ``Lottery.draw`` numbered."""
    return binary(exp.LT, internal_column(_DRAW), round(share * _RANGE))


def flagged(flag: Variable, dialect: Dialect) -> Expr:
    """Hold out the rows where a column is true or not zero; NULL counts as false."""
    value = operand(flag, dialect)
    held = binary(exp.NEQ, value, 0) if flag.value_type.is_number else value
    return exp.Coalesce(this=held, expressions=[exp.false()])


@dataclass(frozen=True)
class Folds:
    hasher: RowHasher
    count: int

    def select(self, rows: Rows, columns: Mapping[str, Expr]) -> Expr:
        """Select the columns and each row's fold."""
        fold = exp.Floor(this=times(internal_column(_DRAW), self.count / _RANGE))
        return Rows(self.hasher.draw(rows, columns)).select(
            {name: internal_column(name) for name in columns} | {FOLD: cast(fold, Type.SMALLINT)}
        )
