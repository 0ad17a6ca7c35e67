"""The forms of counting SQL that every engine can run."""

import math
from collections.abc import Sequence
from functools import reduce

from sqlglot import Expr, exp

from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.sql.counting.routes import CodeReader, Route, forks_by_depth, nested_cases
from chaid_sql.sql.counting.totals import Shape
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.expressions import (
    Type,
    binary,
    case,
    cast,
    internal_column,
    is_in,
    is_missing,
    literal,
    named,
    number,
    operand,
    pick,
    plus,
    search,
    shallow,
    times,
)
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import fill

# Each field of a date or a time, with more days than its next smaller field can reach.
_DATE_FIELDS = {"YEAR": 372.0, "MONTH": 31.0, "DAY": 1.0}
_TIME_FIELDS = {"HOUR": 1 / 24, "MINUTE": 1 / 1440}
_RECENT_YEAR = 2025
_STEPS_AWAY = ":fineness * LN(ABS(:distance) + :width) + :shift"


class CountingSql:
    """Writes the pieces of the queries that count. No override may change a result."""

    # How a level's query totals by many packs of codes.
    level_shape = Shape.CROSS
    # How a profile totals by many columns, and the same for many rows whose columns can be read one by one.
    profile_shape = Shape.CROSS
    columnar_profile_shape: Shape | None = None
    # A union of more branches than this is slower than several statements.
    most_branches = 16
    # The most packs that one statement should code from a large source, if a long one would run slowly.
    most_packs_to_code: int | None = None
    # The most bits of codes that are grouped by together.
    pack_bits = 12
    # With more distinct values than this share of the rows, grouping a column by cell beats grouping it by value.
    many_values_share = 1 / 10
    # The types for which that is so with far fewer values.
    slow_to_group: tuple[ValueType, ...] = ()
    # The types that can be cast to an integer.
    integer_types: tuple[ValueType, ...] = (ValueType.INTEGER,)
    # Whether a scratch table of codes pays for itself however few the rows.
    storing_is_cheap = False
    # Whether a filter on one column of a columnar source skips the blocks that hold no match.
    filters_skip_blocks = False
    # Whether a CTE that is used twice is computed once.
    keeps_ctes = True
    # Whether a statement pays only once for rows that it reads twice.
    rereads_are_free = False

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect

    def code(self, variable: Variable, stride: int = 1) -> Expr:
        """Return a variable's code times ``stride``. A category that the variable does not know gives NULL."""
        if variable.value_type in self.integer_types and _is_run_of_integers(variable):
            return self.offset_code(variable, stride)
        return self.bin_code(variable, stride) if variable.has_thresholds else self.label_code(variable, stride)

    def offset_code(self, variable: Variable, stride: int) -> Expr:
        """Find the code of one of a run of whole numbers, such as 1 to 5, by subtracting the first."""
        value, first, last = operand(variable, self.dialect), variable.values[0], variable.values[-1]
        assert isinstance(first, int)
        code = cast(value.copy(), Type.INT if variable.size * stride < 2**31 else Type.BIGINT)
        is_known = exp.Between(this=value, low=literal(first, self.dialect), high=literal(last, self.dialect))
        known = (is_known, times(plus(code, -first) if first else code, stride))
        return case([known, *self.missing_code(variable, stride)], self.pooled_code(variable, stride))

    def bin_code(self, variable: Variable, stride: int) -> Expr:
        """Find an ordered variable's code by comparing it with the breaks."""
        last = variable.size - variable.has_missing - 1
        breaks = [literal(each, self.dialect) for each in variable.values[:last]]
        codes = [number(each * stride) for each in range(last)]
        above_all = case(self.missing_code(variable, stride), number(last * stride))
        value, results = operand(variable, self.dialect), [*codes, above_all]
        if not (breaks and variable.values[0] == 0):
            return search(value, breaks, results)
        # A first bin that ends at zero often holds most of the rows, so it is tested first.
        return case([(binary(exp.LTE, value.copy(), breaks[0]), results[0])], search(value, breaks[1:], results[1:]))

    def label_code(self, variable: Variable, stride: int) -> Expr:
        """Find a category's code by its label."""
        whens = [(literal(each, self.dialect), number(code * stride)) for code, each in enumerate(variable.values)]
        found = case(whens, self.pooled_code(variable, stride), on=operand(variable, self.dialect))
        return case(self.missing_code(variable, stride), found)

    def missing_code(self, variable: Variable, stride: int) -> list[tuple[Expr, Expr]]:
        """Return the WHEN that gives a missing value its code, if the variable has one."""
        if not variable.has_missing:
            return []
        missing = is_missing(operand(variable, self.dialect), variable.value_type, self.dialect)
        return [(missing, number((variable.size - 1) * stride))]

    def pooled_code(self, variable: Variable, stride: int) -> Expr | None:
        return number(len(variable.values) * stride) if variable.pooled else None

    def or_unlisted(self, found: Expr, variable: Variable, stride: int) -> Expr:
        """Where a lookup of a label found nothing, give the missing or the pooled code, if the variable has one."""
        rest = case(self.missing_code(variable, stride), self.pooled_code(variable, stride))
        return found if isinstance(rest, exp.Null) else exp.Coalesce(this=found, expressions=[rest])

    def join_for(self, variable: Variable, stride: int) -> Expr | None:
        """Return the join, if any, that a variable's code reads from."""
        return None

    def word(self, codes: Sequence[Expr], bits: int) -> Expr:
        """Put codes, each already times its stride, into one integer of that many bits."""
        if bits > 31:
            codes = [cast(each, Type.BIGINT) for each in codes]
        return reduce(plus, codes)

    def field(self, word: Expr, offset: int, bits: int, word_bits: int) -> Expr:
        """Read ``bits`` bits out of a word, from ``offset`` up."""
        value = self.dialect.fragment(self.dialect.quotient, word, y=number(2**offset)) if offset else word
        return value if offset + bits == word_bits else binary(exp.Mod, value, 2**bits)

    def narrow(self, value: Expr, size: int) -> Expr:
        """Give integers under ``size`` the type that is quickest to group by."""
        return value

    def bounded(self, group: Expr, size: int, rows: int) -> Expr:
        """Return what to group so many rows by, for a ``narrow`` column of integers under ``size``."""
        return group

    def lookup(self, index: Expr, numbers: Sequence[float]) -> Expr:
        """Choose ``numbers[index]``."""
        if len(set(numbers)) == 1:
            return number(numbers[0])
        return pick(index, [number(each) for each in numbers])

    def among(self, code: Expr, codes: Sequence[int]) -> Expr:
        """Test whether a code is one of some, which are in order."""
        return is_in(code, [number(each) for each in codes])

    def routed(self, rows: Expr, route: Route, code: CodeReader) -> tuple[Expr, Expr]:
        """Return the rows, with any columns that routing needs, and the expression for each row's part."""
        return rows, shallow(nested_cases(route, code), len(list(forks_by_depth(route))), self.dialect)

    def fenced(self, rows: Expr) -> Expr:
        """Have a SELECT's columns computed once for each row, where the engine would repeat them at each use."""
        return rows

    def computed_once(self, rows: Expr) -> Expr:
        """Have a SELECT that windows are taken over run once, where the engine would run it for each kind of window."""
        return rows

    def sample(self, rows: Rows, names: Sequence[str], size: int, share: float) -> Expr | None:
        """Select any ``size`` rows, which are that ``share`` of all. None if that would cost as much as all."""
        return rows.sample(names, size)

    def numbered(self, rows: Expr, columns: Sequence[str], by: str, name: str) -> Expr:
        """Select the columns, and as ``name`` each row's number, from 1, among those with the same ``by``."""
        order = exp.Order(expressions=[exp.Ordered(this=internal_column(by), nulls_first=False)])
        position = exp.Window(this=exp.RowNumber(), partition_by=[internal_column(by)], order=order)
        return Rows(rows).select({each: internal_column(each) for each in columns} | {name: position})

    def cell_constants(self, width: float, fineness: float) -> tuple[float, ...]:
        """Return what ``cell`` needs to know of a histogram's grid."""
        return width, fineness, 2 - fineness * math.log(width)

    def cell(self, distance: Expr, constants: Sequence[Expr], value_type: ValueType) -> Expr:
        """Name a cell by a double that never falls as the distance from the origin rises. The origin is alone in 0."""
        width, fineness, shift = constants
        steps = fill(_STEPS_AWAY, distance=distance.copy(), width=width, fineness=fineness, shift=shift)
        return fill("SIGN(:distance) * :steps", distance=distance, steps=self.whole(steps))

    def whole(self, value: Expr) -> Expr:
        """Round a double to a whole one, either way."""
        return exp.Floor(this=value)

    def cell_to_group_by(self, cell: Expr) -> Expr:
        """Return what is quickest to group by for a ``cell``."""
        return cell

    def position(self, value: Expr, value_type: ValueType) -> Expr:
        """Place an ordered value on a line, as a double that never falls as the value rises."""
        if value_type.is_number:
            return cast(value, Type.DOUBLE)
        if value_type is ValueType.TIMESTAMPTZ and self.dialect.epoch:
            return cast(self.dialect.fragment(self.dialect.epoch, value), Type.DOUBLE)
        fields = {} if value_type is ValueType.TIME else _DATE_FIELDS
        # The hour of an instant goes back when summer time ends.
        if value_type in (ValueType.TIME, ValueType.TIMESTAMP):
            fields = fields | _TIME_FIELDS
        terms = []
        for field, days in fields.items():
            part = cast(exp.Extract(this=exp.Var(this=field), expression=value.copy()), Type.DOUBLE)
            terms.append(times(plus(part, -_RECENT_YEAR) if field == "YEAR" else part, days))
        return reduce(plus, terms)


def _is_run_of_integers(variable: Variable) -> bool:
    first = variable.values[0] if variable.values else None
    if variable.kind is Kind.CONTINUOUS or not isinstance(first, int) or abs(first) > 2**30:
        return False
    return variable.values == tuple(range(first, first + len(variable.values)))


def with_column(rows: Expr, name: str, value: Expr) -> Expr:
    """Select the rows with one more column, for a step that uses the step before it more than once."""
    select = Rows(rows).keep()
    select.append("expressions", named(value, name))
    return select
