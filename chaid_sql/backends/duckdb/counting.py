"""DuckDB's faster forms of the SQL that counts."""

import math
import zlib
from collections.abc import Sequence
from functools import reduce

from sqlglot import Expr, exp

from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Variable
from chaid_sql.sql.counting.base import CountingSql, with_column
from chaid_sql.sql.counting.routes import CodeReader, Fork, Route, forks_by_depth
from chaid_sql.sql.counting.totals import Shape
from chaid_sql.sql.expressions import (
    Type,
    binary,
    call,
    case,
    cast,
    internal_column,
    literal,
    number,
    operand,
    plus,
    search,
    times,
)
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import fill

# Past this many labels, a search of a list is slower than a hash table.
_LONG_LIST = 24
# DuckDB copies a constant list for each batch of rows, but not a subquery's.
_LONG_CONSTANT = 200
# Setting up 2**16 groups takes as long as this many remainders.
_ROWS_PER_SETUP = 2_000_000
_MASK_BITS = 63
_LABEL, _CODE = "chaid_label", "chaid_code"


class DuckDBCounting(CountingSql):
    """Uses constant lists, small integer types and a GROUP BY for each pack, which DuckDB runs without hashing."""

    level_shape = Shape.UNION
    columnar_profile_shape = Shape.UNION
    many_values_share = 1 / 20
    integer_types = (ValueType.INTEGER, ValueType.BOOLEAN)
    storing_is_cheap = True
    filters_skip_blocks = True

    def label_code(self, variable: Variable, stride: int) -> Expr:
        """DuckDB applies these functions once to each entry of a Parquet dictionary, as it does not a CASE."""
        value = operand(variable, self.dialect)
        labels = [literal(each, self.dialect) for each in variable.values]
        if self._is_joined(variable):
            found: Expr = exp.column(_CODE, _join_name(variable, stride))
        elif len(labels) > _LONG_LIST and all(label.is_string for label in labels):
            enum = exp.TryCast(this=value, to=exp.DataType(this=Type.ENUM, expressions=labels))
            found = times(cast(call("ENUM_CODE", enum), Type.BIGINT), stride)
        else:
            codes = [code * stride for code in range(len(labels))]
            if variable.has_missing:
                labels.append(exp.Null())
                codes.append((variable.size - 1) * stride)
            found = _list_item(codes, call("LIST_POSITION", exp.Array(expressions=labels), value))
            if not variable.pooled and variable.value_type is not ValueType.FLOAT:
                return found
        return self.or_unlisted(found, variable, stride)

    def join_for(self, variable: Variable, stride: int) -> Expr | None:
        if not self._is_joined(variable):
            return None
        name = _join_name(variable, stride)
        labels = exp.Array(expressions=[literal(each, self.dialect) for each in variable.values])
        codes = call("RANGE", number(0), number(len(variable.values) * stride), number(stride))
        table = exp.select(call("UNNEST", labels).as_(_LABEL), call("UNNEST", codes).as_(_CODE), copy=False)
        matches = binary(exp.EQ, operand(variable, self.dialect), exp.column(_LABEL, name))
        return exp.Join(this=table.subquery(name, copy=False), on=matches, side="LEFT")

    def _is_joined(self, variable: Variable) -> bool:
        # A cast to ENUM that fails, as it would for each pooled label, is hundreds of times slower than a join.
        return variable.pooled and len(variable.values) > _LONG_LIST

    def word(self, codes: Sequence[Expr], bits: int) -> Expr:
        # Unlike a sum, this needs no check for overflow.
        return reduce(lambda low, high: binary(exp.BitwiseOr, low, high), codes)

    def field(self, word: Expr, offset: int, bits: int, word_bits: int) -> Expr:
        value = binary(exp.BitwiseRightShift, word, offset) if offset else word
        return value if offset + bits == word_bits else binary(exp.BitwiseAnd, value, 2**bits - 1)

    def narrow(self, value: Expr, size: int) -> Expr:
        return cast(value, Type.UTINYINT if size <= 2**8 else Type.USMALLINT if size <= 2**16 else Type.INT)

    def bounded(self, group: Expr, size: int, rows: int) -> Expr:
        """The remainder changes nothing, but shows DuckDB a range small enough to group without hashing.

        Without it, DuckDB sets up a group for every value of a narrow type, which costs less only over many rows.
        """
        is_type_enough = size <= 2**8 or (size <= 2**16 and rows > _ROWS_PER_SETUP)
        return group if is_type_enough else binary(exp.Mod, group, size)

    def lookup(self, index: Expr, numbers: Sequence[float]) -> Expr:
        if len(set(numbers)) == 1:
            return number(numbers[0])
        return _list_item(numbers, plus(cast(index, Type.BIGINT), 1))

    def among(self, code: Expr, codes: Sequence[int]) -> Expr:
        """Test one bit of a constant, where a long IN would become a join."""
        if codes[-1] >= _MASK_BITS:
            return super().among(code, codes)
        mask = cast(number(sum(2**each for each in codes)), Type.BIGINT)
        return binary(exp.EQ, binary(exp.BitwiseAnd, binary(exp.BitwiseRightShift, mask, code), 1), 1)

    def routed(self, rows: Expr, route: Route, code: CodeReader) -> tuple[Expr, Expr]:
        """Take one step a depth, each a lookup in a constant list, so that a thousand nodes cost no more than ten.

        Between steps a row waits at a stop: a fork of the next depth, or a part that it has reached early. Its state
        is where that stop's branches start in the next list.
        """
        if not isinstance(route, Fork):
            return rows, number(route)
        stops: list[Route] = [route]
        index = cast(code(route.by), Type.BIGINT)
        for depth, forks in enumerate(list(forks_by_depth(route))[1:]):
            steps = _steps(stops)
            forks = sorted(forks, key=lambda fork: fork.by)
            stops = [*forks, *dict.fromkeys(step for step in steps if isinstance(step, int))]
            starts, state = _starts(stops), f"chaid_state{depth}"
            rows = with_column(rows, state, self._step(index, [starts[step] for step in steps]))
            index = plus(internal_column(state), _code_at_stop(internal_column(state), stops, code))
        return rows, self._step(index, [step for step in _steps(stops) if isinstance(step, int)])

    def _step(self, index: Expr, states: list[int]) -> Expr:
        """Multiply instead of looking up where the states are evenly spaced, as they are under a pilot tree."""
        gap = states[-1] // max(len(states) - 1, 1)
        is_even = states == [gap * position for position in range(len(states))]
        return times(index, gap) if is_even else self.lookup(index, states)

    def computed_once(self, rows: Expr) -> Expr:
        """DuckDB would turn a window over a whole partition into a join of the rows to their own totals."""
        return exp.select("*").from_("chaid_once").with_("chaid_once", as_=rows, materialized=True, copy=False)

    def numbered(self, rows: Expr, columns: Sequence[str], by: str, name: str) -> Expr:
        """Count the rows that are alike and write them out again, which needs no sort."""
        numbers = call("UNNEST", call("GENERATE_SERIES", number(1), exp.Count(this=exp.Star())))
        select = Rows(rows).select({each: internal_column(each) for each in columns} | {name: numbers})
        select.set("group", exp.Group(expressions=[internal_column(each) for each in dict.fromkeys([by, *columns])]))
        return select

    def cell_constants(self, width: float, fineness: float) -> tuple[float, ...]:
        kept_bits = 1 + math.floor(math.log2(max(fineness * math.log(2), 2)))
        return (2.0 ** (53 - kept_bits) + 1,)

    def cell(self, distance: Expr, constants: Sequence[Expr], value_type: ValueType) -> Expr:
        """Round the distance to its first few bits by Veltkamp's splitting, which is far quicker than a logarithm."""
        rounded = fill(":x * :splitter - (:x * :splitter - :x)", x=distance.copy(), splitter=constants[0])
        would_overflow = binary(exp.GT, exp.Abs(this=distance.copy()), 2.0**960)
        return case([(would_overflow, distance)], rounded) if value_type is ValueType.FLOAT else rounded

    def position(self, value: Expr, value_type: ValueType) -> Expr:
        if value_type.is_number:
            return cast(value, Type.DOUBLE)
        # Microseconds take no division, but would overflow for the remotest dates.
        return cast(call("EPOCH" if value_type is ValueType.DATE else "EPOCH_US", value), Type.DOUBLE)


def _join_name(variable: Variable, stride: int) -> str:
    return f"chaid_labels_{zlib.crc32(variable.name.encode()):x}_{stride.bit_length()}"


def _list_item(numbers: Sequence[float], position: Expr) -> Expr:
    """Index a constant list from 1. Written as one string, it costs neither sqlglot nor DuckDB a node an entry."""
    if all(isinstance(each, int) for each in numbers):
        element = Type.INT if max(numbers, default=0) < 2**31 else Type.BIGINT
    else:
        element = Type.DOUBLE
    list_type = exp.DataType(this=Type.ARRAY, expressions=[exp.DataType(this=element)], nested=True)
    listed: Expr = exp.Cast(this=exp.Literal.string(str(list(numbers))), to=list_type)
    if len(numbers) > _LONG_CONSTANT:
        listed = exp.Subquery(this=exp.Select(expressions=[listed]))
    return call("LIST_EXTRACT", listed, position)


def _steps(stops: Sequence[Route]) -> list[Route]:
    """List where each branch of each stop leads. A part leads to itself."""
    return [step for stop in stops for step in (stop.branches if isinstance(stop, Fork) else [stop])]


def _starts(stops: Sequence[Route]) -> dict[Route, int]:
    starts, position = {}, 0
    for stop in stops:
        starts[stop] = position
        position += len(stop.branches) if isinstance(stop, Fork) else 1
    return starts


def _code_at_stop(state: Expr, stops: Sequence[Route], code: CodeReader) -> Expr:
    """Read the code that a row's stop forks by. Forks on one predictor lie together, and parts come last."""
    starts = _starts(stops)
    last_start = {stop.by: starts[stop] for stop in stops if isinstance(stop, Fork)}
    codes = [cast(code(by), Type.BIGINT) for by in last_start]
    if isinstance(stops[-1], int):
        codes.append(number(0))
    bounds = [number(start) for start in last_start.values()]
    return search(state, bounds[: len(codes) - 1], codes)
