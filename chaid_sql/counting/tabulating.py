"""Fetch the tables of a level, from the source or from its codes in a scratch table."""

import math
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from itertools import accumulate

import numpy as np
import pyarrow as pa
from sqlglot import Expr, exp

from chaid_sql.counting.coding import CodedRows, RowCoder
from chaid_sql.counting.encoding import SourceEncoder
from chaid_sql.counting.layout import BYTE, Layout, Pack
from chaid_sql.counting.level_query import FEW_GROUPS, LevelQuery, Scan
from chaid_sql.counting.plan import Plan
from chaid_sql.counting.sides import Sides
from chaid_sql.model.cells import CASES, Cells
from chaid_sql.model.errors import InputError, SourceChangedError
from chaid_sql.model.limits import MAX_LEVEL_CELLS
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.sql.counting.routes import drops_rows, forks_by_depth
from chaid_sql.sql.counting.totals import Shape
from chaid_sql.sql.expressions import number
from chaid_sql.sql.relations import Rows
from chaid_sql.targets.base import AnyTarget
from chaid_sql.targets.columns import count_of_cases

__all__ = ["Scan", "Tabulator"]

# Packs shrink as keys multiply, so that their groups stay well under the rows and within the processor's cache.
_ROWS_PER_GROUP = 8
# A pack of a byte holds two binned predictors, which is worth more groups.
_MOST_GROUPS = 2**18
# On fewer rows, planning a GROUP BY for each pack costs more than running them all.
_UNION_ROWS = 40_000


class Tabulator:
    """Counts a population's cases by part of a tree, slice of the target and code of each predictor."""

    def __init__(
        self, plan: Plan, target: AnyTarget, predictors: Sequence[Variable], sides: Sides | None = None
    ) -> None:
        self.plan = plan
        self.workspace = plan.workspace
        self.target = target
        self.sides = sides
        # With no predictor, one with a single code still gives the totals.
        counted = plan.population.cases.target
        self.predictors = tuple(predictors) or (Variable(counted.name, counted.value_type, kind=Kind.CONTINUOUS),)
        self._stored: CodedRows | None = None
        self._encoder = SourceEncoder(plan, target, sides)

    @property
    def sizes(self) -> list[int]:
        """The number of each predictor's codes."""
        return [variable.size for variable in self.predictors]

    @property
    def is_stored(self) -> bool:
        return self._stored is not None

    def expect(self, scans: int, *, likely: int | None = None) -> None:
        """Store the coded rows if that pays, given the most scans that may be left and how many are likely."""
        looks = int(self._encoder.must_look_for_repeats)
        if self.plan.stores_codes(scans + looks, (likely or scans) + looks):
            self.store()

    def store(self, *, keep_values: bool = False) -> None:
        """Put the coded rows in a scratch table. ``keep_values`` lets ``extended`` bin ordered columns anew."""
        if self._stored or not self.workspace.may_write:
            return
        self.workspace.report("Encoding the rows")
        kept = [each.name for each in self.predictors if each.has_thresholds] if keep_values else []
        self._stored = self._encoder.stored(self.predictors, kept)

    def extended(self, variables: Sequence[Variable]) -> "Tabulator":
        """Return a tabulator of the same rows with more predictors: ordered columns with other breaks."""
        extended = copy(self)
        extended.predictors = (*self.predictors, *variables)
        return extended

    def of_first_rows(self) -> "Tabulator | None":
        """Return a tabulator of the first rows that the engine comes to, which a sorted source makes untypical."""
        population = self.plan.population
        sample = self.plan.sample([each.name for each in self.predictors])
        if sample is None:
            return None
        return self._of_sample(sample, Rows(sample.select(population.cases.frequencies() | {"chaid_one": number(1)})))

    def of_spread_sample(self) -> "Tabulator | None":
        """Return a tabulator of a sample from all over the stored rows."""
        sample = self.plan.spread_sample(self._encoder.table) if self._encoder.table else None
        if sample is None or self._stored is None:
            return None
        tabulator = self._of_sample(sample, sample)
        tabulator._stored = replace(self._stored, select=sample.keep())
        return tabulator

    def scan(self, scan: Scan) -> Cells:
        """Return cells of shape ``(measure, slice, part, code)``, with the predictors' codes end to end."""
        parts, first_slots = len(scan.centres), [0, *accumulate(self.sizes)]
        shape = len(self.target.aggregates(number(0))), self.target.slices, parts, first_slots[-1]
        if math.prod(shape[1:]) > MAX_LEVEL_CELLS:
            raise InputError(
                f"A level of {parts:,} nodes, {first_slots[-1]:,} categories and {self.target.slices} classes is past "
                f"the limit of {MAX_LEVEL_CELLS:,} cells. Lower max_depth or max_categories, or raise min_parent."
            )
        tabulated = range(len(self.predictors)) if scan.only is None else scan.only
        steering = [fork.by for level in forks_by_depth(scan.route) for fork in level if fork.by >= 0]
        pack_bits = self._pack_bits(parts * self.target.slices)
        layout = self._layout([*tabulated, *steering], pack_bits)

        def statement(packs: Sequence[Pack]) -> Expr:
            coded = self._coded(layout, {pack.word for pack in packs} | {layout.field_of[by].word for by in steering})
            return LevelQuery(self.plan, coded, self.target, scan, first_slots, self._shape()).of(packs)

        sums = np.zeros(shape)
        packs = layout.packs(tabulated, pack_bits)
        step = self._packs_a_statement() or len(packs)
        for start in range(0, len(packs), step):
            for _, table in self.workspace.run_in_parts(packs[start : start + step], statement):
                self._fill(sums, table)
        self._check(np.add.reduceat(sums[CASES], first_slots[:-1], axis=2)[:, :, list(tabulated)], scan)
        return self.target.cells(sums)

    def _of_sample(self, sample: Rows, frequencies: Rows) -> "Tabulator":
        # A sample's steps would read as the real tree's. The copy shares the session and its scratch tables.
        quiet, whole = copy(self.workspace), self.plan.population
        quiet.progress = None
        counts = {"chaid_rows": count_of_cases(has_frequency=False), "chaid_cases": whole.design.count()}
        [(rows, cases)] = quiet.fetch(frequencies.select(counts))
        population = replace(whole, rows=sample, row_count=rows, n=int(cases or 0))
        return Tabulator(Plan(quiet, population), self.target, self.predictors)

    def _pack_bits(self, keys: int) -> int:
        def bits_within(groups: int) -> int:
            return max(min(self.plan.population.row_count // _ROWS_PER_GROUP, groups) // keys, 1).bit_length() - 1

        bits = max(bits_within(FEW_GROUPS), min(bits_within(_MOST_GROUPS), BYTE))
        return min(bits, self.workspace.counting.pack_bits)

    def _shape(self) -> Shape:
        shape = self.workspace.counting.level_shape
        return Shape.CROSS if shape is Shape.UNION and self.plan.population.row_count < _UNION_ROWS else shape

    def _packs_a_statement(self) -> int | None:
        if self._shape() is Shape.UNION:
            return self.workspace.counting.most_branches
        codes_apart = self.plan.is_large and not (self._stored or self._encoder.needs_whole_rows)
        return self.workspace.counting.most_packs_to_code if codes_apart else None

    def _layout(self, needed: Iterable[int], pack_bits: int) -> Layout:
        """Place the codes of the predictors needed. Those that are not stored take a word for each pack."""
        stored = self._stored.layout if self._stored else Layout()
        unstored = {each: self.predictors[each].size for each in needed if each not in stored.field_of}
        return stored.with_words(unstored, pack_bits)

    def _coded(self, layout: Layout, words: set[int]) -> CodedRows:
        """Return rows that have those words of a layout."""
        if self._stored is None:
            return self._encoder.unstored(self.predictors, layout, sorted(words))
        unstored = sorted(words - self._stored.layout.word_bits.keys())
        if not unstored:
            return self._stored
        coder = RowCoder(self.workspace.counting)
        select = coder.select(Rows(self._stored.select), coder.words(layout, unstored, self.predictors))
        select.append("expressions", exp.Star())
        return CodedRows(select, layout, self._stored.values)

    def _fill(self, sums: Cells, table: pa.Table) -> None:
        """Put a statement's totals in their places. A NULL is a value that was not there when its column was binned."""
        if any(each.null_count for each in table.columns):
            raise SourceChangedError
        if table.num_rows:
            # Arrow's own to_numpy would import pandas, a fifth of the command's time on a small file.
            keys, slots, *totals = (np.from_dlpack(each.cast("float64").combine_chunks()) for each in table.columns)
            parts, slices = np.divmod(keys.astype(np.intp), self.target.slices)
            sums[:, slices, parts, slots.astype(np.intp)] = totals

    def _check(self, cases_by_predictor: Cells, scan: Scan) -> None:
        """Each predictor must count the same cases, and all of them unless some rows were dropped."""
        is_whole = drops_rows(scan.route) or cases_by_predictor[:, :, 0].sum() == self.plan.population.n * scan.copies
        if np.ptp(cases_by_predictor, axis=2).any() or not is_whole:
            raise SourceChangedError
