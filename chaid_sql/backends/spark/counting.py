"""Spark's faster forms of the SQL that counts."""

from sqlglot import Expr, exp

from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Variable
from chaid_sql.sql.counting.base import CountingSql
from chaid_sql.sql.counting.totals import Shape
from chaid_sql.sql.expressions import Type, binary, call, case, cast, literal, number, operand, plus, times


class SparkCounting(CountingSql):
    # Grouping sets would carry every column through every set.
    level_shape = Shape.NUMBERS
    profile_shape = Shape.EXPLODE
    keeps_ctes = False
    columnar_profile_shape = Shape.UNION
    # A statement becomes one Java method, and a long one is compiled late or never.
    most_packs_to_code = 4

    def label_code(self, variable: Variable, stride: int) -> Expr:
        """Search an array, since a long CASE makes more code than Java will compile."""
        if variable.value_type is not ValueType.TEXT or not variable.values:
            return super().label_code(variable, stride)
        count = len(variable.values)
        labels = exp.Array(expressions=[literal(each, self.dialect) for each in variable.values])
        position = call("ARRAY_POSITION", labels, operand(variable, self.dialect))
        # A value that is not listed is at 0, and comes round to the code after the labels'.
        found = binary(exp.Mod, plus(position, count), count + 1)
        if not variable.pooled:
            found = exp.Nullif(this=found, expression=number(count))
        return case(self.missing_code(variable, stride), times(found, stride))

    def field(self, word: Expr, offset: int, bits: int, word_bits: int) -> Expr:
        value = call("SHIFTRIGHT", word, number(offset)) if offset else word
        return value if offset + bits == word_bits else binary(exp.BitwiseAnd, value, 2**bits - 1)

    def whole(self, value: Expr) -> Expr:
        return call("RINT", value)

    def whole_to_group_by(self, value: Expr) -> Expr:
        """Spark's quick hash table places a double by its last bits. Adding this number moves the units there."""
        return plus(value, 1.5 * 2**52)

    def narrow(self, value: Expr, size: int) -> Expr:
        return cast(value, Type.INT)
