"""Answer requests about columns, in few statements and few reads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from sqlglot import Expr

from chaid_sql.binning import identifiers
from chaid_sql.binning.bins import BinRule
from chaid_sql.binning.breaks import BreakFinder
from chaid_sql.binning.grids import Grid, grids_for
from chaid_sql.binning.guesses import confirmed_guesses
from chaid_sql.binning.labels import MOST_READS_FOR_LABELS, find_labels, labels_query
from chaid_sql.binning.requests import ColumnProfile, ProfileRequest, Profiles, Verdict, batches
from chaid_sql.binning.values import most_columns
from chaid_sql.counting.plan import MOST_READS_FOR_BREAKS, MOST_READS_TO_IDENTIFY, Plan


class Profiler:
    """Profiles some columns of a population. ``requests`` are all that will be asked, so that one sample serves."""

    def __init__(self, plan: Plan, requests: Sequence[ProfileRequest], *, is_dry_run: bool = False) -> None:
        self.plan = plan
        self._grids: Mapping[str, Grid] | None = None
        if plan.is_large:
            binned = [each for each in requests if each.bins]
            self._grids = grids_for(plan, binned, may_sample=not (is_dry_run or plan.is_billed))

    def profiles(self, requests: Sequence[ProfileRequest], rule: BinRule) -> Profiles:
        found = confirmed_guesses(self.plan, requests, self._grids or {})
        left = [each for each in requests if each.name not in found]
        labelled, binned = [each for each in left if not each.bins], [each for each in left if each.bins]
        found |= self._labels(labelled)
        # A name like a key's is reason enough to look at a column of numbers before its breaks.
        keys = [each for each in binned if each.detects_identifiers and each.is_capped]
        found |= self._breaks([each for each in binned if each not in keys], rule)
        suspects = [each for each in binned if each in keys or found[each.name].verdict is Verdict.SUSPECT]
        verdicts = {each.name: identifiers.judge(self.plan, each) for each in suspects}
        found |= {name: ColumnProfile(verdict=verdict) for name, verdict in verdicts.items()}
        cleared = [replace(each, detects_identifiers=False) for each in suspects if not verdicts[each.name]]
        return found | self._breaks(cleared, rule)

    def first_queries(self, requests: Sequence[ProfileRequest], rule: BinRule) -> list[Expr]:
        """Return the statements that ``profiles`` would start with."""
        labelled, binned = [each for each in requests if not each.bins], [each for each in requests if each.bins]
        finders = [BreakFinder(self.plan, batch, rule, self._grids) for batch in self._batches(binned)]
        return [
            *(labels_query(self.plan, batch) for batch in self._batches(labelled)),
            *(finder.first_query() for finder in finders),
        ]

    def most_queries(self, requests: Sequence[ProfileRequest]) -> int:
        """Return how many statements ``profiles`` may read the source with."""
        queries = 0
        for batch in self._batches(requests):
            suspects = sum(each.detects_identifiers for each in batch)
            if batch[0].bins:
                # Columns with very many values are read apart, and so are suspects that turn out to be innocent.
                groups = min(len(batch), 2) + min(suspects, 2)
                queries += groups * MOST_READS_FOR_BREAKS + suspects * MOST_READS_TO_IDENTIFY
            else:
                queries += MOST_READS_FOR_LABELS + suspects
            # A guess takes a look at the sample and a check.
            queries += 0 if self.plan.is_billed or all(each.is_capped for each in batch) else 2
        return queries

    def _breaks(self, requests: Sequence[ProfileRequest], rule: BinRule) -> Profiles:
        """Columns with very many values are read apart from those whose counted values are worth keeping."""
        found: Profiles = {}
        many = [each for each in requests if self._grids and self._grids[each.name].has_many_values]
        for alike in (many, [each for each in requests if each not in many]):
            for batch in self._batches(alike):
                found |= BreakFinder(self.plan, batch, rule, self._grids).profiles()
        return found

    def _labels(self, requests: Sequence[ProfileRequest]) -> Profiles:
        found: Profiles = {}
        for batch in self._batches(requests):
            # An identifier is dear to group, so the clear cases are settled first.
            verdicts = identifiers.clear_verdicts(self.plan, [each for each in batch if each.detects_identifiers])
            found |= {name: ColumnProfile(verdict=verdict) for name, verdict in verdicts.items()}
            if rest := [each for each in batch if each.name not in verdicts]:
                found |= find_labels(self.plan, rest)
        return found

    def _batches(self, requests: Sequence[ProfileRequest]) -> Iterator[list[ProfileRequest]]:
        return batches(requests, most_columns(self.plan))
