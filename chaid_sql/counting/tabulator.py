"""Fetch the tables of a level, and choose how: the packing, and when to store the coded rows."""

from dataclasses import replace
from functools import partial

import numpy as np

from chaid_sql.backends.workspace import Workspace
from chaid_sql.counting import level
from chaid_sql.counting.codes import CodedRows
from chaid_sql.counting.level import Scan
from chaid_sql.counting.packing import Packing
from chaid_sql.counting.partition import Folds
from chaid_sql.counting.population import Population
from chaid_sql.model.cells import CASES, MOMENT_MEASURES, WEIGHT, Cells
from chaid_sql.model.errors import InputError, SourceChangedError
from chaid_sql.model.limits import MAX_LEVEL_CELLS
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.splitting.batches import code_starts

# From here on a source is worth sampling, and its codes worth storing.
LARGE_ROWS = 400_000
# How often a predictor may be read from the source when a scratch table is allowed.
MOST_READS = 4

_PACKING_ROWS = 10_000
_PACK_CODES = 256
# Packs shrink as keys multiply, so that their groups stay well under the rows and within the processor's cache.
_ROWS_PER_GROUP = 8
_MOST_GROUPS = 2**18


class Tabulator:
    """``reads`` counts the passes over the source so far, profiling included."""

    def __init__(
        self,
        workspace: Workspace,
        population: Population,
        predictors: tuple[Variable, ...],
        *,
        reads: int = 0,
        folds: Folds | None = None,
    ) -> None:
        self.workspace = workspace
        self.population = population
        self.reads = reads
        cases = population.cases
        # With no predictor, one with a single code still gives the totals.
        self.predictors = predictors or (Variable(cases.target.name, cases.target.value_type, kind=Kind.CONTINUOUS),)
        self.sizes = [variable.size for variable in self.predictors]
        self.is_continuous = cases.target.kind is Kind.CONTINUOUS
        self.classes = 1 if self.is_continuous else cases.target.size
        self.coded = CodedRows(population.rows, cases, self.predictors, self._packing(1), folds)

    def expect(self, scans: int, *, likely: int | None = None) -> None:
        """Store the coded rows if that pays, given the most scans that may be left and how many are likely."""
        # On DuckDB a scratch table costs less than planning the codes again, however small the source.
        pays = self.population.row_count >= LARGE_ROWS or self.workspace.dialect.lists
        # Where one scan is likely to do, there must be a read to spare for storing the rows if it does not.
        worth_it = pays and (likely or scans) > 1
        worst_reads = min(scans, 2) if likely == 1 else scans
        if self.workspace.may_write and not self.coded.stored and (worth_it or self.reads + worst_reads > MOST_READS):
            self.workspace.report("Encoding the rows")
            stored = self.workspace.store(self.coded.select(range(len(self.coded.packing.packs))))
            self.coded = replace(self.coded, stored=stored)
            self.reads += 1

    def scan(self, scan: Scan) -> Cells:
        """Return cells of shape ``(measure, class, part, code)``, with the predictors' codes end to end."""
        parts, slots = len(scan.centres), sum(self.sizes)
        if parts * self.classes * slots > MAX_LEVEL_CELLS:
            raise InputError(
                f"A level of {parts:,} nodes, {slots:,} categories and {self.classes} classes is past the limit of "
                f"{MAX_LEVEL_CELLS:,} cells. Lower max_depth or max_categories, or raise min_parent."
            )
        has_weight = self.population.cases.weight is not None
        measures = range(MOMENT_MEASURES if self.is_continuous else 1 + has_weight)
        cells = np.zeros((len(measures), self.classes, parts, slots))
        packing = self._packing(parts * self.classes)
        coded = self.coded if self.coded.stored else replace(self.coded, packing=packing)
        self.reads += not coded.stored
        dialect, packs = self.workspace.dialect, range(len(packing.packs))
        shape = dialect.shape_for(self.population.row_count)
        build = partial(level.tabulate, coded, scan, packing, shape=shape)
        for _, table in self.workspace.run_in_parts(packs, build):
            if not table.num_rows or any(column.null_count for column in table.columns):
                raise SourceChangedError
            # Arrow's own to_numpy would import pandas, a fifth of the command's time on a small file.
            keys, slot, *totals = (np.from_dlpack(each.cast("float64").combine_chunks()) for each in table.columns)
            part, of_class = np.divmod(keys.astype(np.intp), self.classes)
            fetched = [measure for measure in measures if has_weight or measure != WEIGHT]
            cells[np.array(fetched)[:, None], of_class, part, slot.astype(np.intp)] = totals
        if self.is_continuous and not has_weight:
            cells[WEIGHT] = cells[CASES]
        by_predictor = np.add.reduceat(cells[CASES], code_starts(self.predictors)[:-1], axis=2)
        if np.ptp(by_predictor, axis=2).any() or by_predictor[:, :, 0].sum() != self.population.n * scan.copies:
            raise SourceChangedError
        return cells

    def _packing(self, keys: int) -> Packing:
        groups = min(self.population.row_count / _ROWS_PER_GROUP, _MOST_GROUPS)
        is_tiny = self.population.row_count < _PACKING_ROWS
        return Packing.within(self.sizes, 1 if is_tiny else min(_PACK_CODES, groups / keys))
