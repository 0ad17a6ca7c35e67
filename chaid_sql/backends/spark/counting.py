"""Spark's faster forms of the SQL that counts."""

import zlib

from sqlglot import Expr, exp

from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Variable
from chaid_sql.sql.counting.base import CountingSql
from chaid_sql.sql.counting.totals import Shape
from chaid_sql.sql.expressions import Type, binary, call, case, cast, literal, number, operand, plus, times

# Past this many labels, trying each in turn is slower than a checksum.
_LONG_LIST = 24


class SparkCounting(CountingSql):
    # Grouping sets would carry every column through every set.
    level_shape = Shape.NUMBERS
    profile_shape = Shape.EXPLODE
    keeps_ctes = False
    columnar_profile_shape = Shape.UNION
    # The last bits of rounded amounts are much alike, so they collide in the quick hash table.
    slow_to_group = (ValueType.FLOAT,)
    # A statement becomes one Java method, and a long one is compiled late or never.
    most_packs_to_code = 4

    def label_code(self, variable: Variable, stride: int) -> Expr:
        """Search an array, since a long CASE makes more code than Java will compile."""
        if variable.value_type is not ValueType.TEXT or not variable.values:
            return super().label_code(variable, stride)
        count = len(variable.values)
        if count > _LONG_LIST:
            return case(self.missing_code(variable, stride), self._code_from_buckets(variable, stride))
        labels = exp.Array(expressions=[literal(each, self.dialect) for each in variable.values])
        position = call("ARRAY_POSITION", labels, operand(variable, self.dialect))
        # A value that is not listed is at 0, and comes round to the code after the labels'.
        found = binary(exp.Mod, plus(position, count), count + 1)
        if not variable.pooled:
            found = exp.Nullif(this=found, expression=number(count))
        return case(self.missing_code(variable, stride), times(found, stride))

    def _code_from_buckets(self, variable: Variable, stride: int) -> Expr:
        """Search only the labels whose checksums fall in the same bucket as the value's."""
        value, buckets = operand(variable, self.dialect), len(variable.values)
        labels: list[list[Expr]] = [[] for _ in range(buckets)]
        # A value that is not in its bucket gets the bucket's first code.
        codes = [[self.pooled_code(variable, stride) or exp.Null()] for _ in range(buckets)]
        for code, label in enumerate(variable.values):
            at = zlib.crc32(str(label).encode()) % buckets
            labels[at].append(literal(label, self.dialect))
            codes[at].append(number(code * stride))
        bucket = binary(exp.Mod, call("CRC32", cast(value.copy(), Type.VARBINARY)), buckets)
        own_labels, own_codes = (
            _element(exp.Array(expressions=[exp.Array(expressions=each) for each in by_bucket]), bucket.copy())
            for by_bucket in (labels, codes)
        )
        return _element(own_codes, call("ARRAY_POSITION", own_labels, value))

    def field(self, word: Expr, offset: int, bits: int, word_bits: int) -> Expr:
        value = call("SHIFTRIGHT", word, number(offset)) if offset else word
        return value if offset + bits == word_bits else binary(exp.BitwiseAnd, value, 2**bits - 1)

    def whole(self, value: Expr) -> Expr:
        return call("RINT", value)

    def cell_to_group_by(self, cell: Expr) -> Expr:
        """Spark's quick hash table places a double by its last bits. Adding this number moves the units there."""
        return plus(cell, 1.5 * 2**52)

    def narrow(self, value: Expr, size: int) -> Expr:
        return cast(value, Type.INT)


def _element(array: Expr, index: Expr) -> Expr:
    """Index an array from 0."""
    return call("ELEMENT_AT", array, cast(plus(index, 1), Type.INT))
