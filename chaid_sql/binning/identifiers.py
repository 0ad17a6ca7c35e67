"""Tell whether a column identifies its rows, without fetching any of its values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import Expr, exp

from chaid_sql.binning.requests import FEW_VALUES, ProfileRequest, Verdict
from chaid_sql.binning.values import Counted, distinct_in, is_time
from chaid_sql.counting.plan import Plan
from chaid_sql.model.values import ValueType
from chaid_sql.sql.expressions import Type, binary, cast, is_missing, negated, number, operand
from chaid_sql.sql.templates import fill, template

# A table of no more cases than this is a textbook's.
_FEW_CASES = 25
LONG_NUMBER = 10**8
_IS_LONG = f"(ABS(:number) >= {LONG_NUMBER} AND :number = FLOOR(:number))"
# An estimate counts one value in this many, and is trusted to this many standard errors.
_THINNING = 16
_STANDARD_ERRORS = 10
_SAMPLE_ROWS = 2048
_NEARLY_ALL = 0.99


@dataclass(frozen=True)
class _Counts:
    """A row of identifier.sql."""

    cases: float
    distinct: float
    span: float
    several_digits: float
    long: float
    long_distinct: float
    times: float

    def at_bound(self, side: int) -> "_Counts":
        """From an estimate's counts, give the lowest (-1) or the highest (1) that the whole column could have."""

        def bound(counted: float) -> float:
            return _THINNING * (counted + side * _STANDARD_ERRORS * (math.sqrt(counted) + _STANDARD_ERRORS))

        long_distinct = bound(self.long_distinct) if self.long else 0
        return replace(self, distinct=bound(self.distinct), long_distinct=long_distinct)


def judge(plan: Plan, request: ProfileRequest) -> Verdict:
    """Return the verdict on a column of numbers."""
    estimated = _estimated_verdict(plan, request)
    return _verdict(plan, request, _count(plan, request, exp.true())) if estimated is None else estimated


def clear_verdicts(plan: Plan, requests: Sequence[ProfileRequest]) -> dict[str, Verdict]:
    """Judge the columns of one type that are nearly all different in a sample, where an estimate leaves no doubt."""
    sample = plan.sample([each.name for each in requests], _SAMPLE_ROWS) if requests and not plan.is_billed else None
    if sample is None:
        return {}
    columns = [Counted(operand(each.variable, plan.workspace.dialect)) for each in requests]
    distinct = distinct_in(plan, sample, columns, requests[0].variable.value_type)
    suspects = [requests[item] for item, seen in distinct.items() if seen > _NEARLY_ALL * _SAMPLE_ROWS]
    return {each.name: verdict for each in suspects if (verdict := _estimated_verdict(plan, each))}


def _estimated_verdict(plan: Plan, request: ProfileRequest) -> Verdict | None:
    """Judge a large column from a part of its values, if it is so far from every bound that this cannot be wrong."""
    dialect = plan.workspace.dialect
    if not (plan.is_large and dialect.row_hash) or plan.is_billed:
        return None
    hashed = dialect.fragment(dialect.row_hash, operand(request.variable, dialect))
    counts = _count(plan, request, binary(exp.EQ, binary(exp.Mod, hashed, _THINNING), 0))
    low, high = (_verdict(plan, request, counts.at_bound(side)) for side in (-1, 1))
    return low if low is high else None


def _count(plan: Plan, request: ProfileRequest, is_counted: Expr) -> _Counts:
    dialect, value_type = plan.workspace.dialect, request.variable.value_type
    value = operand(request.variable, dialect)
    as_number = cast(value.copy(), Type.DOUBLE) if value_type.is_number else number(0)
    statement = template(
        "identifier",
        cases=next(iter(plan.population.cases.frequencies().values()), number(1)),
        value=value.copy(),
        number=as_number.copy(),
        is_counted=is_counted,
        is_long=fill(_IS_LONG, number=as_number),
        is_time=is_time(value) if value_type is ValueType.TEXT else exp.false(),
        **plan.population.rows.where(negated(is_missing(value, value_type, dialect))).parts(),
    )
    [row] = plan.workspace.fetch(statement)
    return _Counts(*(float(each or 0) for each in row))


def _verdict(plan: Plan, request: ProfileRequest, counts: _Counts) -> Verdict:
    """Apply the rules. Those for text are also in labels.sql, which has the last word on it."""
    cases, distinct = counts.cases, counts.distinct
    if counts.times * 2 > cases and distinct > max(request.kept, FEW_VALUES):
        return Verdict.TIMES_AS_TEXT
    if distinct > request.most:
        return Verdict.TOO_MANY
    if distinct > FEW_VALUES and distinct * 100 >= cases * request.unique_percent:
        return Verdict.UNIQUE
    is_all_different = distinct >= cases or (distinct >= 1000 and distinct * 10 >= cases * 9)
    is_dense = request.variable.value_type is ValueType.INTEGER and counts.span < cases * 2
    if distinct > FEW_VALUES and is_all_different and is_dense and not request.is_amount:
        return Verdict.COUNTER
    # Fillers such as 0 and -1 do not count. One long value that recurs is a code, not an identifier.
    is_mostly_long = counts.long * 4 >= counts.several_digits * 3
    if plan.population.n > _FEW_CASES and is_mostly_long and counts.long_distinct * 2 > counts.long:
        return Verdict.LONG_NUMBERS
    return Verdict.NONE
