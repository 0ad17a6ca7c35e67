"""Profile columns of few values from a sample. Confirming that a column has no others is cheaper than grouping it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlglot import Expr, exp

from chaid_sql.backends.workspace import rows_of
from chaid_sql.binning.bins import BinRule
from chaid_sql.binning.breaks import BreakFinder
from chaid_sql.binning.grids import Grid
from chaid_sql.binning.identifiers import LONG_NUMBER
from chaid_sql.binning.labels import labels_in_sample
from chaid_sql.binning.requests import ColumnProfile, ProfileRequest, Profiles, batches
from chaid_sql.counting.plan import Plan
from chaid_sql.model.values import ValueType
from chaid_sql.sql.counting.totals import union
from chaid_sql.sql.expressions import case, is_in, is_missing, literal, negated, number, operand
from chaid_sql.sql.relations import Rows

_GUESSED_TYPES = (ValueType.TEXT, ValueType.BOOLEAN, ValueType.INTEGER)
# Checking a longer list of values is no quicker than grouping them.
_MOST_GUESSED = 50


def confirmed_guesses(plan: Plan, requests: Sequence[ProfileRequest], grids: Mapping[str, Grid]) -> Profiles:
    """Return the profiles of the columns in which a sample holds every value that the source does."""
    likely = [each for each in requests if _may_have_few_values(each, grids)]
    sample = plan.sample([each.name for each in likely]) if likely and plan.guesses_profiles else None
    if sample is None:
        return {}
    guesses = _guesses(Plan(plan.workspace, replace(plan.population, rows=sample)), likely)
    guessed = [each for each in likely if _is_whole(guesses[each.name])]
    checks = [(each.name, test) for each in guessed for test in _surprises(plan, each, guesses[each.name])]
    counts = _counts_where(plan, plan.population.rows, [test for _, test in checks])
    refuted = {name for (name, _), count in zip(checks, counts, strict=True) if count}
    return {each.name: guesses[each.name] for each in guessed if each.name not in refuted}


def _may_have_few_values(request: ProfileRequest, grids: Mapping[str, Grid]) -> bool:
    if request.is_capped or request.variable.value_type not in _GUESSED_TYPES:
        return False
    if not request.bins:
        return True
    distinct = grids[request.name].distinct if request.name in grids else None
    return distinct is not None and distinct <= request.kept


def _guesses(sample: Plan, requests: Sequence[ProfileRequest]) -> Profiles:
    """Profile a sample. No value comes back from a column with too many."""
    found: Profiles = {}
    capped = [replace(each, most=min(each.kept, _MOST_GUESSED)) for each in requests]
    most_items = sample.workspace.dialect.most_items
    for batch in batches([each for each in capped if not each.bins], most_items):
        found |= labels_in_sample(sample, batch)
    for batch in batches([each for each in capped if each.bins], most_items):
        found |= BreakFinder(sample, batch, BinRule(isolates_common=True), None).profiles()
    return found


def _is_whole(guess: ColumnProfile) -> bool:
    """Say whether a guess names all of the sample's values, and leaves no question that needs their counts."""
    may_identify = any(isinstance(value, int) and abs(value) >= LONG_NUMBER for value in guess.values)
    return 0 < guess.distinct == len(guess.values) and not may_identify


def _surprises(plan: Plan, request: ProfileRequest, guess: ColumnProfile) -> list[Expr]:
    """Return the tests for a value that a guess lacks. Joined by OR, they would keep DuckDB from skipping blocks."""
    dialect, variable = plan.workspace.dialect, request.variable
    tests = []
    if not (variable.value_type is ValueType.BOOLEAN and len(guess.values) == 2):
        tests.append(negated(is_in(operand(variable, dialect), [literal(each, dialect) for each in guess.values])))
    if not guess.has_missing:
        tests.append(is_missing(operand(variable, dialect), variable.value_type, dialect))
    return tests


def _counts_where(plan: Plan, rows: Rows, conditions: Sequence[Expr]) -> list[int]:
    """Count the rows that meet each condition."""
    workspace, counts = plan.workspace, [0] * len(conditions)

    def by_filters(items: Sequence[int]) -> Expr:
        results = ({"chaid_item": number(item), "chaid_n": exp.Count(this=exp.Star())} for item in items)
        return union([rows.where(conditions[item]).select(each) for item, each in zip(items, results, strict=True)])

    def in_one_scan(items: Sequence[int]) -> Expr:
        met = {f"chaid_n{item}": case([(conditions[item].copy(), number(1))]) for item in items}
        return rows.select({name: exp.Count(this=value) for name, value in met.items()})

    skips_blocks = rows.columnar and workspace.counting.filters_skip_blocks
    for items, table in workspace.run_in_parts(range(len(conditions)), by_filters if skips_blocks else in_one_scan):
        found = rows_of(table)
        for item, count in found if skips_blocks else zip(items, found[0], strict=True):
            counts[item] = count
    return counts
