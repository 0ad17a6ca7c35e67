"""What growing would read, found without running a query over the rows."""

import math
from dataclasses import dataclass, replace

from chaid_sql.backends.workspace import Workspace
from chaid_sql.binning.bins import BinRule
from chaid_sql.binning.describe import predictor_requests
from chaid_sql.binning.inference import request_for_target
from chaid_sql.binning.profiling import Profiler
from chaid_sql.counting.plan import Plan
from chaid_sql.model.redaction import redacted
from chaid_sql.model.roles import ROLES, choose_predictors, resolve_names
from chaid_sql.model.settings import Settings
from chaid_sql.model.tree import Dropped
from chaid_sql.model.variables import Column, find_column
from chaid_sql.sources.opening import open_for_growing
from chaid_sql.targets.census import Population, cases_of
from chaid_sql.targets.design import Design


@dataclass(frozen=True, repr=False)
class DryRun:
    """What ``grow`` would read.

    A predictor is usually read ``likely_reads`` times, and never by more than ``most_reads`` of the at most
    ``most_queries`` statements. ``estimated_rows`` and ``estimated_bytes``, which is for the whole job, are None where
    the engine cannot tell. ``first_queries`` count the cases and find the categories and breaks. The rest depend on
    their answers.
    """

    dialect: str
    columns: tuple[str, ...]
    most_queries: int
    most_reads: int
    makes_scratch_tables: bool
    first_queries: tuple[str, ...]
    likely_reads: int
    estimated_rows: int | None
    estimated_bytes: int | None

    def __repr__(self) -> str:
        rows = "" if self.estimated_rows is None else f" of about {self.estimated_rows:,} rows"
        size = "" if self.estimated_bytes is None else f", about {self.estimated_bytes:,} bytes in all"
        scratch = "It may make temporary tables, and drops them." if self.makes_scratch_tables else "It writes nothing."
        summary = (
            f"On {self.dialect}, growing would read {len(self.columns)} columns{rows}: {', '.join(self.columns)}\n"
            f"It would usually read each predictor {self.likely_reads} times{size}. At most {self.most_queries} "
            f"queries would read the source, and at most {self.most_reads} any one predictor. {scratch}\n"
            "The first queries:"
        )
        return "\n\n".join([summary, *(f"{sql};" for sql in self.first_queries)])


def plan_growth(workspace: Workspace, settings: Settings) -> DryRun:
    """Open the source without copying it, and ask the plan what it would do."""
    access = workspace.access
    workspace.access = replace(access, temp_tables=False)
    opened = open_for_growing(workspace, settings)
    workspace.access = access
    settings = resolve_names(settings, opened.columns)
    target = find_column(opened.columns, settings.target)
    candidates, _ = choose_predictors(settings, opened.columns)
    by = None if settings.by is None else find_column(opened.columns, settings.by)
    cases = cases_of(workspace, target.as_variable(), settings, opened.columns)

    estimated_rows = workspace.estimate_rows(opened.rows.relation)
    # An engine's estimate may be far too low, so the bounds are those of a large source.
    rows = max(estimated_rows or 0, Plan.thresholds.large_rows)
    design = Design(has_frequency=cases.frequency is not None)
    plan = Plan(workspace, Population(opened.rows.where(cases.usable()), cases, rows, rows, 0.0, Dropped(), design))
    about_target, requests = request_for_target(target, settings), predictor_requests(settings, candidates, by)
    profiler = Profiler(plan, [about_target, *requests], is_dry_run=True)
    rule = BinRule(isolates_common=not settings.rules.spss_bins)
    first = [
        cases.census(opened.rows),
        *profiler.first_queries([about_target], rule),
        *profiler.first_queries(requests, rule),
    ]

    in_use = {getattr(settings, role) for role in ROLES} | {each.name for each in candidates}
    columns = [each.name for each in opened.columns if each.name in in_use]
    # In a wide table a scan takes several statements, and each reads the predictors that the tree has split on.
    statements_a_scan = math.ceil(max(len(candidates), 1) / workspace.dialect.most_items)
    scans = _most_scans(settings, target) * statements_a_scan
    # The census, the types of an untyped table, and the lists of compared groups and of sampling units.
    opening = 1 + workspace.dialect.is_untyped + bool(cases.compare) + bool(cases.cluster or cases.strata)
    profiling = profiler.most_queries([about_target]) + profiler.most_queries(requests)
    likely_reads = plan.likely_reads(max(settings.max_depth, 1))
    one_read = workspace.estimate_bytes(opened.rows.keep(columns))
    return DryRun(
        dialect=workspace.dialect.name,
        columns=tuple(columns),
        most_queries=opening + profiling + plan.most_counting_reads(scans),
        most_reads=plan.most_reads(scans) + workspace.dialect.is_untyped,
        makes_scratch_tables=workspace.may_write,
        first_queries=tuple(redacted(workspace.dialect.render(each)) for each in first),
        likely_reads=likely_reads,
        estimated_rows=estimated_rows,
        estimated_bytes=one_read and one_read * likely_reads,
    )


def _most_scans(settings: Settings, target: Column) -> int:
    # A continuous target's leaves may need one more scan, and the folds' trees grow together after the full one.
    may_be_continuous = target.value_type is not None and target.value_type.is_number
    scans = max(settings.max_depth, 1) + may_be_continuous + (settings.by is not None)
    return scans * (2 if settings.folds else 1)
