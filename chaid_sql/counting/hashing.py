"""Repeatable random numbers for rows, from a hash of their contents."""

from dataclasses import dataclass

from sqlglot import Expr, exp

from chaid_sql.model.errors import InputError
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Variable
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.expressions import binary, case, column, joined, negated, number, operand, plus

# A draw is a whole number under this.
DRAWS = 2**32


@dataclass(frozen=True)
class RowHasher:
    """Draws a number for each row from its ``key``, which gives the same on every engine, or else its ``columns``."""

    dialect: Dialect
    columns: tuple[Variable, ...]
    key: Variable | None
    seed: int
    # Trees of format 1 hashed each value as it is stored, so a session's settings could change their draw.
    hashes_as_stored: bool = False

    def hash(self) -> Expr:
        """Return a source row's hash, which is not negative."""
        dialect = self.dialect
        if not dialect.md5_prefix:
            raise InputError(f"{dialect.name} cannot hash rows into a holdout or folds. Give holdout a column instead.")
        if not self.key and dialect.row_hash:
            values = [column(each.name) if self.hashes_as_stored else self._value(each) for each in self.columns]
            return dialect.fragment(dialect.row_hash, number(self.seed), *values)
        if self.key:
            texts, digits = [self._text(self.key, "")], 8
        else:
            texts = [piece for each in self.columns for piece in (self._text(each, "~"), exp.Literal.string("|"))]
            digits = 15
        if self.seed:
            texts.append(exp.Literal.string(f":{self.seed}"))
        return dialect.fragment(dialect.md5_prefix, joined(texts), y=number(digits))

    def draw(self, hashed: Expr, repeat: Expr) -> Expr:
        """Turn a hash into a draw. Rows with one key share it, and identical rows differ by their ``repeat``."""
        # Identical rows must fall independently: dealt out evenly, they would give the test training's own noise.
        return binary(exp.Mod, hashed if self.key else self._rehashed(plus(hashed, repeat)), DRAWS)

    def _rehashed(self, value: Expr) -> Expr:
        dialect = self.dialect
        if dialect.row_hash:
            return dialect.fragment(dialect.row_hash, value)
        return dialect.fragment(dialect.md5_prefix or "", dialect.fragment(dialect.exact_text, value), y=number(8))

    def _value(self, variable: Variable) -> Expr:
        value = operand(variable, self.dialect)
        if variable.value_type is ValueType.TIMESTAMPTZ and self.dialect.epoch and not self.hashes_as_stored:
            # As text, an instant depends on the session's time zone.
            return self.dialect.fragment(self.dialect.epoch, value)
        return value

    def _text(self, variable: Variable, missing: str) -> Expr:
        value = self._value(variable)
        if variable.value_type is ValueType.BOOLEAN:
            # Not every engine can cast one.
            value = case([(value.copy(), exp.Literal.string("true")), (negated(value), exp.Literal.string("false"))])
        elif variable.value_type is not ValueType.TEXT:
            value = self.dialect.fragment(self.dialect.exact_text, value)
        return exp.Coalesce(this=value, expressions=[exp.Literal.string(missing)])
