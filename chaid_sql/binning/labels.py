"""The categories of nominal and ordinal columns."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlglot import Expr, exp

from chaid_sql.binning.requests import FEW_VALUES, ColumnProfile, ProfileRequest, Profiles, Verdict
from chaid_sql.binning.values import Counted, counted_values, is_time, is_wordy
from chaid_sql.counting.plan import Plan
from chaid_sql.model.values import ValueType
from chaid_sql.sql.counting.totals import ITEM, VALUE
from chaid_sql.sql.expressions import constant_rows, internal_column, number, operand
from chaid_sql.sql.templates import template

# A label is rare if it has fewer cases than this, and also under this share of them, which spares a small table.
HANDFUL = 10
_NOTABLE_SHARE = 0.04
# No more labels than this are sorted to find the commonest, unless the column is known to have few enough.
_MOST_SORTED = 100_000
# The second is for the rarest labels of a column that was given a kind.
MOST_READS_FOR_LABELS = 2


class _LabelRow(NamedTuple):
    label: Any
    cases: float
    distinct: int
    column_cases: float
    missing: float
    verdict: int


def find_labels(plan: Plan, requests: Sequence[ProfileRequest]) -> Profiles:
    """Profile columns of one type."""
    profiles = _fetched(plan, requests, labels_query(plan, requests))
    # A column that was given a kind keeps even its rarest labels, now that they are known to be few enough to sort.
    short = [each for each in requests if _lacks_labels(plan, each, profiles[each.name])]
    return profiles | (_fetched(plan, short, labels_query(plan, short, least_cases=1)) if short else {})


def labels_in_sample(sample: Plan, requests: Sequence[ProfileRequest]) -> Profiles:
    """Profile a sample, in which even a few e-mail addresses may be the first of many."""
    return _fetched(sample, requests, labels_query(sample, requests, few_values=0))


def labels_query(
    plan: Plan, requests: Sequence[ProfileRequest], least_cases: int | None = None, few_values: int = FEW_VALUES
) -> Expr:
    workspace, value_type = plan.workspace, requests[0].variable.value_type
    columns = [Counted(operand(each.variable, workspace.dialect)) for each in requests]
    least = [least_cases or _least_cases(plan, each) for each in requests]
    rules = [
        (item, each.kept, each.most, each.unique_percent, int(each.detects_identifiers))
        for item, each in enumerate(requests)
    ]
    is_text = value_type is ValueType.TEXT
    return template(
        "labels",
        counted_values=counted_values(plan, plan.population.rows, columns, value_type),
        least_cases=workspace.counting.lookup(internal_column(ITEM), least),
        few_values=number(few_values),
        is_time=is_time(internal_column(VALUE)) if is_text else exp.false(),
        is_wordy=is_wordy(internal_column(VALUE), plan) if is_text else exp.false(),
        rules=constant_rows([ITEM, "chaid_kept", "chaid_most", "chaid_unique_percent", "chaid_detects"], rules),
    )


def _least_cases(plan: Plan, request: ProfileRequest) -> int:
    cases = plan.population.n
    sortable = math.ceil(cases / _MOST_SORTED) if plan.population.row_count > _MOST_SORTED else 1
    if not request.pools_rare_labels:
        return sortable
    return max(sortable, min(HANDFUL, math.ceil(cases * _NOTABLE_SHARE)))


def _lacks_labels(plan: Plan, request: ProfileRequest, profile: ColumnProfile) -> bool:
    if request.pools_rare_labels or profile.verdict or _least_cases(plan, request) == 1:
        return False
    return len(profile.values) < min(profile.distinct, request.kept) and profile.distinct <= 10 * _MOST_SORTED


def _fetched(plan: Plan, requests: Sequence[ProfileRequest], query: Expr) -> Profiles:
    by_item = defaultdict(list)
    for item, *row in plan.workspace.fetch(query):
        by_item[item].append(_LabelRow(*row))
    return {each.name: _profile(each, by_item[item]) for item, each in enumerate(requests)}


def _profile(request: ProfileRequest, rows: Sequence[_LabelRow]) -> ColumnProfile:
    if not rows:
        return ColumnProfile()
    labels: set[Any] = {request.variable.value_type.convert(row.label) for row in rows if row.label is not None}
    return ColumnProfile(
        values=tuple(sorted(labels)),
        distinct=int(rows[0].distinct),
        has_missing=rows[0].missing > 0,
        verdict=Verdict(rows[0].verdict),
        commonest=max(row.cases for row in rows) / (rows[0].column_cases or 1),
    )
