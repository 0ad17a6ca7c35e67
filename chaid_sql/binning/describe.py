"""From a source's columns to a tree's variables, each with its kind and its categories or breaks."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

from chaid_sql.binning.bins import BinRule
from chaid_sql.binning.inference import (
    declared_kind,
    is_binned_by_request,
    request_for_branches,
    request_for_predictor,
    request_for_target,
)
from chaid_sql.binning.kinds import with_breaks, with_categories
from chaid_sql.binning.labels import HANDFUL
from chaid_sql.binning.profiling import Profiler
from chaid_sql.binning.requests import ColumnProfile, ProfileRequest, Verdict
from chaid_sql.counting.plan import Plan
from chaid_sql.model import limits
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.variables import Column, Kind, LeftOut, Variable
from chaid_sql.targets.census import Population

_REASONS = {
    Verdict.TOO_MANY: "identifier-like: a key with too many values",
    Verdict.UNIQUE: "identifier-like: over half as many values as non-missing cases",
    Verdict.WORDY: "e-mail addresses or free text",
    Verdict.COUNTER: "identifier-like: a running number",
    Verdict.LONG_NUMBERS: "identifier-like: long whole numbers, mostly unique",
    Verdict.TIMES_AS_TEXT: "dates or times stored as text: cast the column to a timestamp to use it",
}


@dataclass(frozen=True)
class Variables:
    """What a tree is grown from, the columns that it cannot use, and what its reader should know of them.

    The column of ``by`` is the first predictor.
    """

    target: Variable
    predictors: tuple[Variable, ...]
    left_out: tuple[LeftOut, ...]
    notes: tuple[str, ...]


def predictor_requests(settings: Settings, candidates: Sequence[Column], by: Column | None) -> list[ProfileRequest]:
    requests = [request_for_predictor(column, settings) for column in candidates]
    if by:
        requests.append(request_for_branches(by, settings))
    return [request for request in requests if request]


def describe_columns(
    plan: Plan, settings: Settings, target: Column, candidates: Sequence[Column], by: Column | None = None
) -> Variables:
    """Profile the target, and then the other columns, whose bins depend on how rare it is."""
    plan.workspace.report("Finding categories and breaks")
    about_target, requests = request_for_target(target, settings), predictor_requests(settings, candidates, by)
    plan.keep_sample([each.name for each in (*candidates, *([by] if by else []))])
    flag = _flag_profile(plan.population) if about_target.most else None
    profiler = Profiler(plan, requests if flag else [about_target, *requests])
    found = {target.name: flag} if flag else profiler.profiles([about_target], BinRule(isolates_common=True))
    target_variable = _target(target, settings, found[target.name])
    rule = BinRule(isolates_common=not settings.rules.spss_bins)
    found |= profiler.profiles(requests, rule.with_tails_for(found[target.name].commonest, plan.population.n))

    described = [_predictor(column, settings, found.get(column.name)) for column in candidates]
    if by:
        described.insert(0, _branches(by, settings, found.get(by.name)))
    predictors = tuple(each for each in described if isinstance(each, Variable))
    measured = [each.name for each in (target_variable, *predictors) if each.is_ordered and each.name in found]
    return Variables(
        target_variable,
        predictors,
        left_out=tuple(each for each in described if isinstance(each, LeftOut)),
        notes=tuple(_note_on_codes(name, found[name].codes) for name in measured if found[name].codes),
    )


def _flag_profile(population: Population) -> ColumnProfile | None:
    """Return the profile of a target that holds just 0 and 1, which the census has already counted."""
    if population.ones is None:
        return None
    commonest = max(population.ones, population.n - population.ones) / population.n
    return ColumnProfile(values=(0, 1), distinct=2, commonest=commonest)


def _target(column: Column, settings: Settings, profile: ColumnProfile) -> Variable:
    variable, kind = column.as_variable(), declared_kind(column, settings)
    if kind is Kind.CONTINUOUS or (kind is None and variable.value_type.is_number and profile.verdict):
        return replace(variable, kind=Kind.CONTINUOUS)
    classes = max(profile.distinct, len(kind) if isinstance(kind, tuple) else 0)
    if classes > limits.MAX_CLASSES:
        raise InputError(
            f"The target {column.name!r} has {classes:,} classes or more; the limit is {limits.MAX_CLASSES}. "
            "Group its values first, or choose another target."
        )
    is_date = variable.value_type.has_order and not variable.value_type.is_number
    return with_categories(variable, kind or (Kind.ORDINAL if is_date else Kind.NOMINAL), profile.values)


def _branches(column: Column, settings: Settings, profile: ColumnProfile | None) -> Variable | LeftOut:
    if profile is None or is_binned_by_request(column, settings):
        return _predictor(column, settings, profile)
    if profile.verdict:
        raise InputError(
            f"by={column.name!r} would make over {limits.MAX_CATEGORIES:,} branches. Group its values first, "
            "or if it is a number or a date, give it breaks with bins=."
        )
    if reason := _reason_to_leave_out(profile):
        return LeftOut(column.name, reason)
    kind = declared_kind(column, settings)
    variable = replace(column.as_variable(), has_missing=profile.has_missing)
    ordered = with_categories(variable, kind if isinstance(kind, tuple) else Kind.NOMINAL, profile.values)
    return replace(ordered, kind=Kind.NOMINAL, custom_order=False)


def _predictor(column: Column, settings: Settings, profile: ColumnProfile | None) -> Variable | LeftOut:
    variable, kind, bins = column.as_variable(), declared_kind(column, settings), settings.bins_for(column.name)
    if profile is None or isinstance(bins, tuple):
        return with_breaks(variable, bins if isinstance(bins, tuple) else ())
    if profile.verdict and (kind is Kind.ORDINAL or isinstance(kind, tuple)):
        raise InputError(
            f"Column {column.name!r} has over {limits.MAX_CATEGORIES:,} values, too many for an ordinal predictor. "
            "Make it continuous or nominal."
        )
    if reason := _reason_to_leave_out(profile):
        return LeftOut(column.name, reason)
    variable = replace(variable, has_missing=profile.has_missing)
    has_order = variable.value_type.has_order
    if kind is Kind.CONTINUOUS or (kind is None and has_order and profile.distinct > bins):
        return replace(variable, kind=Kind.CONTINUOUS, values=profile.values[:-1])
    variable = replace(variable, pooled=profile.distinct > len(profile.values))
    return with_categories(variable, kind or (Kind.ORDINAL if has_order else Kind.NOMINAL), profile.values)


def _reason_to_leave_out(profile: ColumnProfile) -> str | None:
    if profile.verdict:
        return _REASONS[profile.verdict]
    if not profile.distinct:
        return "always missing"
    if profile.distinct + profile.has_missing < 2:
        return "constant"
    return None if profile.values else f"identifier-like: each value has fewer than {HANDFUL} cases"


def _note_on_codes(name: str, codes: Sequence[int]) -> str:
    listed = ", ".join(map(str, codes))
    looks = "looks like a code" if len(codes) == 1 else "look like codes"
    return (
        f"In {name}, {listed} {looks} for a missing answer. If so, pass missing={{{name!r}: [{listed}]}}, "
        f"or --missing {shlex.quote(name + '=' + listed.replace(' ', ''))}."
    )
