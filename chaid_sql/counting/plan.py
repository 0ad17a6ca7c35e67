"""The plan of reads: when a sample, a pilot tree or a scratch table pays. No plan changes a tree."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import Expr

from chaid_sql.backends.workspace import Workspace
from chaid_sql.sources.opening import OpenSource
from chaid_sql.sql.relations import Rows
from chaid_sql.targets.census import Population

# Without a scratch table, a small source on a server is scanned at most this often.
_FEW_SCANS = 3
# Breaks take a histogram, perhaps another with a crowded cell opened, and the cells that hold a break.
MOST_READS_FOR_BREAKS = 3
# A column that might be an identifier takes an estimate and an exact count.
MOST_READS_TO_IDENTIFY = 2
# A sample that is not stored is read twice for the grids, once to guess, and for a pilot's count and three levels.
_UNSTORED_SAMPLE_READS = 7
_MOST_SAMPLED = 0.05
_ROWS_PER_SAMPLED = 10


@dataclass(frozen=True)
class Thresholds:
    """The sizes at which a plan changes."""

    # From here on the breaks come from a histogram, and a sample steers the work.
    large_rows: int = 100_000
    # A pilot tree costs time for each code of each predictor, and saves time for each row.
    pilot_rows: int = 100_000
    sample_rows: int = 32_768
    # Codes are cheap to sample, and an engine draws them in blocks.
    spread_sample_rows: int = 200_000
    # A sample of a wide table has fewer rows.
    sample_values: int = 1_300_000


class Plan:
    """Decides how a population's rows are read, from the engine and their number."""

    thresholds = Thresholds()

    def __init__(self, workspace: Workspace, population: Population) -> None:
        self.workspace = workspace
        self.population = population
        self._stored_sample: Rows | None = None
        # Whether the profile read some column twice, which leaves no read to spare for a pilot that is wrong.
        self.has_reread = False

    @property
    def is_large(self) -> bool:
        return self.population.row_count >= self.thresholds.large_rows

    @property
    def is_billed(self) -> bool:
        """Whether each read costs money, so that fewer reads are worth more than time."""
        return self.workspace.engine.bills_by_bytes

    @property
    def guesses_profiles(self) -> bool:
        """Whether to profile a sample first, which pays only if it is a small part of the source."""
        return not self.is_billed and self.population.row_count >= _ROWS_PER_SAMPLED * self.thresholds.sample_rows

    @property
    def grows_folds_afterwards(self) -> bool:
        """Whether the main tree is grown first, as the folds' pilot, which takes less time but more scans."""
        return self.is_large and not self.is_billed

    def keep_sample(self, names: Sequence[str]) -> None:
        """Store a sample of those columns, where that is allowed, so that all its uses cost one read."""
        if not self.is_billed and (sample := self.sample(names)) and self.workspace.may_write:
            self._stored_sample = Rows(self.workspace.store(sample.relation))

    def sample(self, names: Sequence[str], most_rows: int | None = None) -> Rows | None:
        """Return some rows of a large source, with those columns and the target's. They may be its first rows."""
        if not self.is_large:
            return None
        names = list(dict.fromkeys([*(each.name for each in self.population.cases.variables), *names]))
        if self._stored_sample:
            return Rows(self._stored_sample.sample(names, most_rows)) if most_rows else self._stored_sample
        size = most_rows or min(self.thresholds.sample_rows, self.thresholds.sample_values // len(names))
        select = self.workspace.counting.sample(self.population.rows, names, size, size / self.population.row_count)
        return None if select is None else Rows(select)

    def spread_sample(self, table: Expr) -> Rows | None:
        """Store a sample from all over a scratch table, if the engine can draw one."""
        share = min(self.thresholds.spread_sample_rows / self.population.row_count, _MOST_SAMPLED)
        sample = self.workspace.sampled(table, share, seed=0)
        return None if sample is None else Rows(self.workspace.store(Rows(sample).keep()))

    def wants_pilot(self, sizes: Sequence[int]) -> bool:
        """Say whether guessing the splits is likely to save more than it costs, for predictors of these sizes."""
        may_write, least_rows = self.workspace.may_write, float(self.thresholds.pilot_rows)
        if may_write and self.workspace.counting.storing_is_cheap:
            # Stored codes are scanned so quickly that only a great many rows repay a pilot.
            least_rows *= 2 * sum(sizes) / len(sizes)
        return self.population.row_count >= least_rows and not (may_write and self.is_billed)

    def stores_codes(self, scans: int, likely: int) -> bool:
        """Say whether to store the coded rows, given the most scans that may be left and how many are likely."""
        beats_a_scan = self.is_billed or self.workspace.counting.storing_is_cheap
        pays = beats_a_scan or self.is_large or scans > _FEW_SCANS
        may_need_more = likely > 1 or (scans > 1 and self.has_reread and beats_a_scan)
        return pays and may_need_more and self.workspace.may_write

    def likely_reads(self, scans: int) -> int:
        """Return how often a predictor is usually read, for a tree that needs so many scans."""
        return 1 + (1 if self.stores_codes(scans, scans) else scans)

    def most_reads(self, scans: int) -> int:
        """Return how many statements may read a predictor, those that read only a sample included."""
        # A guess may fail its check. A suspected identifier has its histogram before it is judged, and again after.
        profile = (not self.is_billed) + 1 + MOST_READS_TO_IDENTIFY + MOST_READS_FOR_BREAKS
        return profile + self.most_counting_reads(scans)

    def most_counting_reads(self, scans: int) -> int:
        """Return how often the source may be sampled, or scanned for its codes."""
        if self.stores_codes(scans, scans):
            # A sample, a scan for a pilot that seemed sure, and the scratch table.
            return 1 if self.is_billed else 3
        # One more read looks for repeated rows before a holdout is drawn.
        return _UNSTORED_SAMPLE_READS + 1 + scans


def read_once(workspace: Workspace, opened: OpenSource, names: Sequence[str]) -> Rows:
    """Return a source's rows. One that is dear to run again, such as a join, has those columns copied first."""
    if not (opened.is_costly and workspace.may_write):
        return opened.rows
    workspace.report("Loading the source")
    copy = workspace.store(opened.rows.keep(list(dict.fromkeys(names))))
    return Rows(copy, columnar=workspace.counting.storing_is_cheap)
