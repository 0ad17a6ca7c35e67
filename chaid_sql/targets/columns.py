"""The columns that say which rows are cases, and how much each counts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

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

TARGET, FREQUENCY, WEIGHT, COUNT = "chaid_target", "chaid_frequency", "chaid_weight", "chaid_n"

_MAX_FREQUENCY = 1e13
# A frequency this near a whole number is one: it was computed in floating point.
_WHOLE_ENOUGH = 1e-6


@dataclass(frozen=True)
class TargetColumns:
    """The target's column in a source, and those that the options name beside it."""

    dialect: Dialect
    target: Variable
    frequency: Variable | None = None
    weight: Variable | None = None
    settings: Settings = field(default_factory=lambda: Settings(""))
    per: Variable | None = None
    compare: Variable | None = None
    cluster: Variable | None = None
    strata: Variable | None = None

    @property
    def variables(self) -> list[Variable]:
        """Every column that is read."""
        return [self.target, *self._weighing, *self._companions]

    def usable(self) -> Expr:
        """Keep the rows that have a value in every column, a frequency that rounds to 1 or more, and some weight."""
        return all_of([self._is_weighed(), *(negated(self._missing(each)) for each in self._companions)])

    def census(self, rows: Rows) -> Expr:
        """Count usable rows and faulty ones, and find the level of the target and of the weights."""
        figures = {"with_target": self._count_with_target()}
        if len(self.variables) > 1:
            figures["usable"] = _count(self.usable())
        if self._companions:
            figures["weighed"] = _count(self._is_weighed())
        if self.target.value_type.is_number:
            figures |= self._about_target()
        if self.frequency:
            figures |= self._about_frequency(self.frequency)
        if self.weight:
            figures |= self._about_weight(self.weight)
        if self.per:
            figures["bad_per"] = _count(self._outside(self.per, 0, MAX_MAGNITUDE))
            figures["with_per"] = _count(all_of([self.usable(), binary(exp.GT, self.as_double(self.per), 0)]))
        aggregates = [named(figure, f"chaid_{name}") for name, figure in figures.items()]
        return template("cases", figures=aggregates, **rows.parts())

    def frequencies(self) -> dict[str, Expr]:
        """Return the row value, if any, that ``count`` needs."""
        return {FREQUENCY: cast(self._rounded(self.frequency), Type.BIGINT)} if self.frequency else {}

    def count(self) -> Expr:
        """Return the aggregate that counts cases, named."""
        return named(count_of_cases(has_frequency=self.frequency is not None), COUNT)

    def as_double(self, variable: Variable) -> Expr:
        """Return a column of numbers or booleans as a double."""
        value = operand(variable, self.dialect)
        if variable.value_type is ValueType.BOOLEAN:
            return case([(value, number(1.0))], number(0.0))
        return cast(value, Type.DOUBLE)

    @property
    def _weighing(self) -> Sequence[Variable]:
        return [each for each in (self.frequency, self.weight) if each]

    @property
    def _companions(self) -> Sequence[Variable]:
        return [each for each in (self.per, self.compare, self.cluster, self.strata) if each]

    def _is_weighed(self) -> Expr:
        return all_of(
            [
                *(negated(self._missing(each)) for each in (self.target, *self._weighing)),
                binary(exp.GTE, self.as_double(self.frequency), 0.5) if self.frequency else None,
                binary(exp.GT, self.as_double(self.weight), 0) if self.weight else None,
            ]
        )

    def _count_with_target(self) -> Expr:
        if self.target.value_type in self.dialect.nan_types:
            return _count(negated(self._missing(self.target)))
        return exp.Count(this=operand(self.target, self.dialect))

    def _about_target(self) -> dict[str, Expr]:
        # Aggregates of a bare column are quicker, and an engine may answer them from a file's statistics.
        figures, value = {}, operand(self.target, self.dialect)
        if self.target.value_type is ValueType.FLOAT:
            huge = self._outside(self.target, -MAX_MAGNITUDE, MAX_MAGNITUDE)
            figures["huge_target"] = _count(huge)
            value = case([(all_of([self.usable(), negated(huge.copy())]), value)])
        elif len(self.variables) > 1 or self.target.value_type in self.dialect.nan_types:
            value = case([(self.usable(), value)])
        return figures | {
            "mean": exp.Avg(this=cast(value.copy(), Type.DOUBLE)),
            "least": cast(exp.Min(this=value.copy()), Type.DOUBLE),
            "most": cast(exp.Max(this=value.copy()), Type.DOUBLE),
        }

    def _about_frequency(self, frequency: Variable) -> dict[str, Expr]:
        is_bad = self._outside(frequency, 0, _MAX_FREQUENCY)
        # Some engines cannot take the floor of an infinity or of NaN.
        is_fine = all_of([negated(self._missing(frequency)), negated(is_bad.copy())])
        rounded = case([(is_fine, self._rounded(frequency))])
        gap = exp.Abs(this=binary(exp.Sub, self.as_double(frequency), rounded.copy()))
        return {
            "bad_frequency": _count(is_bad),
            "fractions": _count(binary(exp.GT, gap, _WHOLE_ENOUGH)),
            "cases": exp.Sum(this=case([(self.usable(), rounded)])),
        }

    def _about_weight(self, weight: Variable) -> dict[str, Expr]:
        is_bad = self._outside(weight, 0, MAX_MAGNITUDE)
        value = case([(all_of([self.usable(), negated(is_bad.copy())]), self.as_double(weight))])
        return {
            "bad_weight": _count(is_bad),
            "least_weight": exp.Min(this=value),
            "weight_span": _span(value),
            "weight": exp.Sum(this=times(value.copy(), self.as_double(self.frequency) if self.frequency else 1)),
        }

    def _rounded(self, frequency: Variable) -> Expr:
        return exp.Floor(this=plus(self.as_double(frequency), 0.5))

    def _missing(self, variable: Variable) -> Expr:
        return is_missing(operand(variable, self.dialect), variable.value_type, self.dialect)

    def _outside(self, variable: Variable, low: float, high: float) -> Expr:
        beyond = [binary(exp.LT, self.as_double(variable), low), binary(exp.GT, self.as_double(variable), high)]
        return all_of([negated(self._missing(variable)), any_of(beyond)])


def count_of_cases(*, has_frequency: bool) -> Expr:
    """Return the aggregate that counts cases from the row values."""
    return cast(exp.Sum(this=internal_column(FREQUENCY)), Type.BIGINT) if has_frequency else exp.Count(this=exp.Star())


def _count(condition: Expr) -> Expr:
    return exp.Count(this=case([(condition, number(1))]))


def _span(value: Expr) -> Expr:
    return binary(exp.Sub, exp.Max(this=value.copy()), exp.Min(this=value.copy()))
