"""What growing would read, found without running a query over the rows."""

import math
from dataclasses import dataclass, replace

from chaid_sql.backends.workspace import Workspace
from chaid_sql.binning.profiler import batches
from chaid_sql.binning.queries import find_values
from chaid_sql.counting.holdout import training_and_test
from chaid_sql.counting.tabulator import MOST_READS
from chaid_sql.growing.request import Request
from chaid_sql.model.redaction import redacted
from chaid_sql.model.settings import Settings
from chaid_sql.model.variables import Kind
from chaid_sql.sources.opening import open_source


@dataclass(frozen=True, repr=False)
class DryRun:
    """At most ``most_queries`` statements would read ``columns``, and at most ``most_reads`` any one predictor.

    ``first_queries`` count the cases and find the categories and breaks. The rest depend on their answers.
    """

    dialect: str
    columns: tuple[str, ...]
    most_queries: int
    most_reads: int
    makes_scratch_tables: bool
    first_queries: tuple[str, ...]

    def __repr__(self) -> str:
        scratch = "It may make temporary tables, and drops them." if self.makes_scratch_tables else "It writes nothing."
        summary = (
            f"On {self.dialect}, growing would read {len(self.columns)} columns: {', '.join(self.columns)}\n"
            f"At most {self.most_queries} queries would read the source, and at most {self.most_reads} any one "
            f"predictor. {scratch}\nThe first queries:"
        )
        return "\n\n".join([summary, *(f"{sql};" for sql in self.first_queries)])


def plan_growth(workspace: Workspace, settings: Settings) -> DryRun:
    dialect, may_write = workspace.dialect, workspace.may_write
    workspace.access = replace(workspace.access, temp_tables=False)
    opened = open_source(workspace, settings.where)
    request = Request.of(workspace, opened, settings)
    columns, settings, cases, predictors = opened.columns, request.settings, request.cases, request.candidates
    asks = request.asks()
    training, test = training_and_test(workspace, opened, settings)
    groups = list(batches(asks, dialect))
    shape = dialect.shape_for(0)
    first = [cases.census(training), *(find_values(training.where(cases.usable()), g, cases, shape) for g in groups)]

    # A continuous target's leaves may need one more scan, and the folds' trees grow together after the full one.
    declared = settings.kinds.get(settings.target)
    may_be_continuous = cases.target.value_type.is_number and declared in (None, Kind.CONTINUOUS)
    scans = (max(settings.max_depth, 1) + may_be_continuous) * (2 if settings.folds else 1)
    parts = math.ceil(max(len(predictors), 1) / dialect.most_items)
    queries = len(first) + (scans + may_write) * parts + (2 + parts if test else 0)
    # In a wide table, each part of a scan reads the predictors that the tree has split on.
    reads = (MOST_READS if may_write else 1 + scans * parts) + (parts if test else 0)
    if may_write and dialect.samples:
        queries += 1 + 2 * len(groups) + sum(ask.detect_identifiers for ask in asks)
    if dialect.is_untyped:
        queries, reads = queries + math.ceil(len(columns) / dialect.most_items), reads + 1
    roles = {settings.target, settings.frequency, settings.weight, settings.key, settings.holdout}
    named = roles | {each.name for each in predictors}
    if hashes_rows := not settings.key and bool(settings.folds or isinstance(settings.holdout, float)):
        reads = reads if may_write else queries
    read = tuple(each.name for each in columns if each.name in named or (hashes_rows and each.value_type))
    shown = tuple(redacted(dialect.render(each)) for each in first)
    return DryRun(dialect.name, read, queries, min(reads, queries), may_write, shown)
