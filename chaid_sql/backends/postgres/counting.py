"""PostgreSQL's faster forms of the SQL that counts."""

import json

from sqlglot import Expr, exp

from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Variable
from chaid_sql.sql.counting.base import CountingSql
from chaid_sql.sql.counting.totals import Shape
from chaid_sql.sql.expressions import Type, call, cast, literal, number, operand

# Past this many labels, trying each in turn is slower than looking one up.
_LONG_LIST = 32


class PostgresCounting(CountingSql):
    level_shape = Shape.SETS
    profile_shape = Shape.SETS
    # Only a GROUP BY of its own for each column is spread over the processors.
    columnar_profile_shape = Shape.UNION

    def label_code(self, variable: Variable, stride: int) -> Expr:
        """The keys of a JSONB object are found by binary search."""
        if variable.value_type is not ValueType.TEXT or len(variable.values) <= _LONG_LIST:
            return super().label_code(variable, stride)
        codes = {str(label): code * stride for code, label in enumerate(variable.values)}
        lookup = cast(literal(json.dumps(codes, ensure_ascii=False), self.dialect), Type.JSONB)
        found = cast(call("JSONB_OBJECT_FIELD", lookup, operand(variable, self.dialect)), Type.BIGINT)
        return self.or_unlisted(found, variable, stride)

    def fenced(self, rows: Expr) -> Expr:
        rows.set("offset", exp.Offset(expression=number(0)))
        return rows
