"""The statements that find each column's categories or breaks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

from sqlglot import Expr, exp

from chaid_sql.counting.counts import ITEM, VALUE, counts, union_counts, value_name
from chaid_sql.model.values import Value, ValueType
from chaid_sql.model.variables import Variable
from chaid_sql.sql.dialects import Dialect, Shape
from chaid_sql.sql.expressions import (
    Type,
    any_of,
    binary,
    call,
    case,
    cast,
    constant_rows,
    internal_column,
    is_in,
    is_missing,
    is_nan,
    is_null,
    literal,
    lookup,
    named,
    negated,
    number,
    operand,
    search,
)
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import template
from chaid_sql.targets.columns import COUNT, TargetColumns

_PROSE_LENGTH = 100
_ANY_NUMBER = 2**62


class Verdict(IntEnum):
    """Why a column's values stayed in the database; facts.sql decides."""

    NONE = 0
    TOO_MANY = 1
    UNIQUE = 2
    WORDY = 3
    COUNTER = 4


@dataclass(frozen=True)
class ProfileRequest:
    """What to find out about a column.

    Up to ``kept`` values come back as they are; past that, the commonest ones, or with ``bins`` the breaks. None come
    back from a column with more than ``most`` values, or with ``unique_percent`` values to a hundred cases, or, if
    ``wary``, from one that holds e-mail addresses, prose or a counter.

    Two shortcuts follow a sample. Values in ``known`` are not counted again (None stands for NULL), and outside the
    intervals in ``brackets`` values are counted together.
    """

    variable: Variable
    kept: int
    bins: int = 0
    most: int = _ANY_NUMBER
    unique_percent: int = 101
    detect_identifiers: bool = False
    known: tuple[Value | None, ...] = ()
    brackets: tuple[tuple[Value | None, Value], ...] = ()

    @property
    def is_capped(self) -> bool:
        return self.most < _ANY_NUMBER


def find_values(rows: Rows, asks: Sequence[ProfileRequest], cases: TargetColumns, shape: Shape) -> Expr:
    """Answer asks that share a value type, and that all have ``bins`` or all lack it."""
    dialect, value_type = cases.dialect, asks[0].variable.value_type
    selected = rows.select(
        {value_name(at): _counted(ask, dialect) for at, ask in enumerate(asks)} | cases.frequencies()
    )
    unknown = {
        at: _unknown(internal_column(value_name(at)), ask.known, dialect) for at, ask in enumerate(asks) if ask.known
    }
    if unknown and not (dialect.lists and rows.columnar):
        # Where whole rows are read, one pass finds the few that hold anything new.
        new = Rows(selected).where(any_of(each.copy() for each in unknown.values())).keep()
        counted = union_counts(new, len(asks), [cases.count()], shared=True, conditions=unknown)
    elif shape is Shape.UNION and rows.columnar:
        counted = union_counts(selected, len(asks), [cases.count()], conditions=unknown)
    else:
        counted = counts(Shape.SETS if shape is Shape.UNION else shape, selected, len(asks), [cases.count()])
    nan = is_nan(internal_column(VALUE), value_type, dialect)
    rules = (
        (at, ask.kept, ask.bins, ask.most, ask.unique_percent, int(ask.detect_identifiers))
        for at, ask in enumerate(asks)
    )
    names = [ITEM, "chaid_kept", "chaid_bins", "chaid_most", "chaid_unique_percent", "chaid_wary"]
    facts = template(
        "facts",
        counts=counted,
        present=case([(negated(nan), internal_column(VALUE))]) if nan else internal_column(VALUE),
        # Other engines would sum whole numbers as slow decimals.
        n=internal_column(COUNT) if dialect.lists else cast(internal_column(COUNT), Type.DOUBLE),
        wordy=_wordy(dialect) if value_type is ValueType.TEXT else number(0),
        span=_span() if value_type is ValueType.INTEGER else cast(exp.Null(), Type.DOUBLE),
        rules=constant_rows(names, rules),
    )
    return template("breaks" if asks[0].bins else "categories", facts=facts)


def probe(sample: Rows, variables: Sequence[Variable], dialect: Dialect) -> Expr:
    """Measure how finely ordered variables vary, each as a double."""
    positions = {value_name(at): _position(operand(each, dialect), each) for at, each in enumerate(variables)}
    low, high = (call("QUANTILE_DISC", internal_column(VALUE), number(share)) for share in (0.25, 0.75))
    counted = union_counts(sample.select(positions), len(variables), [named(exp.Count(this=exp.Star()), COUNT)])
    return template("probe", counts=counted, spread=binary(exp.Sub, high, low))


def uniqueness(rows: Rows, variable: Variable, dialect: Dialect) -> Expr:
    value = operand(variable, dialect)
    position = cast(value.copy(), Type.DOUBLE) if variable.value_type is ValueType.INTEGER else number(0)
    return template("uniqueness", value=value, position=position, **rows.parts())


def find_brackets(
    rows: Rows, asks: Sequence[ProfileRequest], widths: Mapping[str, float], cases: TargetColumns
) -> Expr:
    """Bracket the breaks of variables that share a value type, from histograms with cells of the given widths."""
    variables, dialect = [ask.variable for ask in asks], cases.dialect
    selected = rows.select(
        {value_name(at): operand(v, dialect) for at, v in enumerate(variables)} | cases.frequencies()
    )
    cells: dict[int, Expr] = {
        at: exp.Floor(this=binary(exp.Mul, _position(internal_column(value_name(at)), each), 1 / widths[each.name]))
        for at, each in enumerate(variables)
    }
    return template(
        "brackets",
        counts=union_counts(selected, len(asks), [cases.count()], cells=cells),
        missing=is_missing(internal_column(VALUE), variables[0].value_type, dialect),
        bins=lookup(internal_column(ITEM), [ask.bins for ask in asks], dialect),
    )


def _counted(ask: ProfileRequest, dialect: Dialect) -> Expr:
    """Keep a value inside a bracket, and let the largest value of each gap between brackets stand for the gap."""
    value = operand(ask.variable, dialect)
    bounds, results = [], []
    for below, top in ask.brackets:
        if below is not None:
            bounds.append(literal(below, dialect))
            results.append(literal(below, dialect))
        bounds.append(literal(top, dialect))
        results.append(value.copy())
    return search(value, bounds[:-1], results) if bounds else value


def _unknown(value: Expr, known: Sequence[Value | None], dialect: Dialect) -> Expr:
    """Parquet's dictionaries answer this condition without a pass over the rows."""
    new = negated(is_in(value.copy(), [literal(each, dialect) for each in known if each is not None]))
    return new if None in known else any_of([new, is_null(value)])


def _position(value: Expr, variable: Variable) -> Expr:
    return cast(value, Type.DOUBLE) if variable.value_type.is_number else call("EPOCH", value)


def _over_column(aggregate: Expr) -> Expr:
    return exp.Window(this=aggregate, partition_by=[internal_column(ITEM)])


def _wordy(dialect: Dialect) -> Expr:
    email = exp.Like(this=internal_column(VALUE), expression=exp.Literal.string("%_@_%._%"))
    prose = binary(exp.GT, dialect.fragment(dialect.length, internal_column(VALUE)), _PROSE_LENGTH)
    return _over_column(exp.Count(this=case([(any_of([email, prose]), number(1))])))


def _span() -> Expr:
    largest, smallest = (
        cast(_over_column(each(this=internal_column(VALUE))), Type.DOUBLE) for each in (exp.Max, exp.Min)
    )
    return binary(exp.Sub, largest, smallest)
