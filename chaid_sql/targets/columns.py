"""Which rows are cases, how much each counts, and the totals taken over them."""

from dataclasses import dataclass

from sqlglot import Expr, exp

from chaid_sql.model.limits import MAX_MAGNITUDE
from chaid_sql.model.settings import Settings
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Variable
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.expressions import (
    Type,
    all_of,
    any_of,
    binary,
    case,
    cast,
    internal_column,
    is_missing,
    named,
    negated,
    number,
    operand,
    plus,
    times,
)
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import template

FREQUENCY, WEIGHT, DISTANCE, COUNT = "chaid_frequency", "chaid_weight", "chaid_distance", "chaid_n"
TARGET = "chaid_target"

_MAX_FREQUENCY = 1e13


@dataclass(frozen=True)
class TargetColumns:
    """The target, frequency and weight columns of a source."""

    dialect: Dialect
    target: Variable
    frequency: Variable | None = None
    weight: Variable | None = None
    settings: Settings | None = None

    @property
    def variables(self) -> list[Variable]:
        return [each for each in (self.target, self.frequency, self.weight) if each]

    def usable(self) -> Expr:
        """Keep rows with a target, a frequency that rounds to 1 or more, and a positive weight."""
        return all_of(
            [
                *(negated(self._missing(each)) for each in self.variables),
                binary(exp.GTE, self.as_double(self.frequency), 0.5) if self.frequency else None,
                binary(exp.GT, self.as_double(self.weight), 0) if self.weight else None,
            ]
        )

    def census(self, rows: Rows) -> Expr:
        """Count usable and unusable rows, and find a numeric target's mean."""
        target = self.target if self.target.value_type.is_number else None
        huge = self._outside(
            target if self.target.value_type is ValueType.FLOAT else None, -MAX_MAGNITUDE, MAX_MAGNITUDE
        )
        summable = all_of([self.usable(), negated(huge.copy())])
        frequency = case([(self.usable(), self._rounded(self.frequency))]) if self.frequency else number(0)
        return template(
            "cases",
            no_target=self._missing(self.target),
            usable=self.usable(),
            frequency=frequency,
            bad_frequency=self._outside(self.frequency, 0, _MAX_FREQUENCY),
            bad_weight=self._outside(self.weight, 0, MAX_MAGNITUDE),
            huge_target=huge,
            number=case([(summable, self.as_double(target))]) if target else number(0),
            **rows.parts(),
        )

    def frequencies(self) -> dict[str, Expr]:
        """Return the column, if any, that ``count`` needs."""
        return {FREQUENCY: cast(self._rounded(self.frequency), Type.BIGINT)} if self.frequency else {}

    def weights(self) -> dict[str, Expr]:
        """Return the columns that ``totals`` needs, besides a continuous target's distance from its centre."""
        return self.frequencies() | ({WEIGHT: self.as_double(self.weight)} if self.weight else {})

    def count(self) -> Expr:
        total = (
            cast(exp.Sum(this=internal_column(FREQUENCY)), Type.BIGINT)
            if self.frequency
            else exp.Count(this=exp.Star())
        )
        return named(total, COUNT)

    def totals(self, *, moments: bool) -> list[Expr]:
        """Return the aggregates that make a cell. Without case weights the weight is left out: it is the count."""
        term = internal_column(FREQUENCY) if self.frequency else None
        sums = []
        if self.weight:
            term = times(internal_column(WEIGHT), term) if term else internal_column(WEIGHT)
            sums.append(term)
        for _ in range(4 * moments):
            term = times(term.copy(), internal_column(DISTANCE)) if term else internal_column(DISTANCE)
            sums.append(term)
        return [self.count(), *(named(exp.Sum(this=each), f"chaid_sum{at}") for at, each in enumerate(sums))]

    def as_double(self, variable: Variable) -> Expr:
        return cast(operand(variable, self.dialect), Type.DOUBLE)

    def _rounded(self, frequency: Variable) -> Expr:
        return exp.Floor(this=plus(self.as_double(frequency), 0.5))

    def _missing(self, variable: Variable) -> Expr:
        return is_missing(operand(variable, self.dialect), variable.value_type, self.dialect)

    def _outside(self, variable: Variable | None, low: float, high: float) -> Expr:
        if variable is None:
            return exp.false()
        beyond = [binary(exp.LT, self.as_double(variable), low), binary(exp.GT, self.as_double(variable), high)]
        return all_of([negated(self._missing(variable)), any_of(beyond)])
