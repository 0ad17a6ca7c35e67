"""PostgreSQL's faster forms of the SQL that counts."""

from sqlglot import Expr, exp

from chaid_sql.sql.counting.base import CountingSql
from chaid_sql.sql.counting.totals import Shape
from chaid_sql.sql.expressions import number


class PostgresCounting(CountingSql):
    level_shape = Shape.SETS
    profile_shape = Shape.SETS
    # Only a GROUP BY of its own for each column is spread over the processors.
    columnar_profile_shape = Shape.UNION

    def fenced(self, rows: Expr) -> Expr:
        rows.set("offset", exp.Offset(expression=number(0)))
        return rows
