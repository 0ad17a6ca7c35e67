"""Exact breaks for ordered columns: from a histogram, and then from the few of its cells in which a bin ends."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlglot import Expr, exp

from chaid_sql.binning.bins import BinRule
from chaid_sql.binning.grids import Grid, cell_by_item
from chaid_sql.binning.requests import ColumnProfile, ProfileRequest, Profiles, Verdict
from chaid_sql.binning.values import LEAST, Counted, counted_values, shape_for
from chaid_sql.counting.plan import Plan
from chaid_sql.model.values import ValueType
from chaid_sql.sql.counting.totals import ITEM, VALUE, Shape
from chaid_sql.sql.expressions import (
    Type,
    all_of,
    any_of,
    binary,
    case,
    cast,
    constant_rows,
    internal_column,
    is_in,
    number,
    operand,
)
from chaid_sql.sql.templates import fill, template

_CUSTOMARY_CODES = (
    *(-99999, -9999, -999, -998, -997, -99, -98, -97, -88, -77, -66, -9, -8, -7, -6, -5, -4, -3, -2, -1),
    *(9, 66, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 7777, 8888, 9997, 9998, 9999, 99999, 999999, 9999999),
)


class _BinRow(NamedTuple):
    """A row of bin_ends.sql: the missing values, a bin's settled cells, or a cell that is still open.

    In bin_ends_at_once.sql, a row with no cases is the end of a bin within an open cell.
    """

    bin: float | None
    open_cell: float | None
    code: float | None
    end: Any
    cases: float
    stands_alone: int
    rest_before: float
    own_bins_before: int
    rest_cases: float
    rest_bins: int
    distinct: int
    verdict: int


class BreakFinder:
    """Finds the breaks of columns of one type. Without ``grids``, each value is a cell, which suits a small table."""

    def __init__(
        self, plan: Plan, requests: Sequence[ProfileRequest], rule: BinRule, grids: Mapping[str, Grid] | None
    ) -> None:
        self.plan = plan
        self.requests = requests
        self.rule = rule
        self.grids = [grids[each.name] for each in requests] if grids else []
        self.value_type = requests[0].variable.value_type
        # Counted values that are far fewer than the rows are kept for the second look: in a CTE, or a scratch table.
        counting = plan.workspace.counting
        are_few = bool(grids) and all(each.distinct and not each.has_many_values for each in self.grids)
        self._is_at_once = bool(grids) and (counting.rereads_are_free or (are_few and counting.keeps_ctes))
        self._wants_table = are_few and not self._is_at_once
        self._stored_values: Expr | None = None

    def profiles(self) -> Profiles:
        if self._wants_table and self.plan.workspace.may_write:
            columns = [self._counted(item) for item in range(len(self.requests))]
            self._stored_values = self.plan.workspace.store(self._values(columns))
        by_item = self._bin_rows({})
        # A cell with a bin's worth of cases may hold a very common value, which moves all the ranks.
        if crowded := _cells_where(by_item, stands_alone=True):
            by_item = self._bin_rows(crowded)
        ends = defaultdict(list) if self._is_at_once else self._ends_in_cells(by_item)
        return {each.name: self._profile(by_item[item], ends[item]) for item, each in enumerate(self.requests)}

    def first_query(self) -> Expr:
        return self._bin_ends({})

    def _bin_rows(self, crowded: Mapping[int, Sequence[_BinRow]]) -> dict[int, list[_BinRow]]:
        by_item = defaultdict(list)
        for item, *row in self.plan.workspace.fetch(self._bin_ends(crowded)):
            by_item[item].append(_BinRow(*row))
        return by_item

    def _bin_ends(self, crowded: Mapping[int, Sequence[_BinRow]]) -> Expr:
        columns = [
            self._counted(item, by_cell=self._groups_by_cell(item) and item not in crowded)
            for item in range(len(self.requests))
        ]
        values = self._values(columns)
        if not self._is_at_once:
            return self._bin_ends_of(values, crowded)
        shared = exp.to_table("chaid_value_counts")
        return template(
            "bin_ends_at_once",
            counted_values=values,
            bin_ends=self._bin_ends_of(shared.copy(), crowded),
            ends_in_cells=self._ranked_in_cells(shared, self._cell(), exp.to_table("chaid_open_cells")),
        )

    def _bin_ends_of(self, values: Expr, crowded: Mapping[int, Sequence[_BinRow]]) -> Expr:
        rules = [
            (item, each.kept, each.bins, each.most, int(each.detects_identifiers))
            for item, each in enumerate(self.requests)
        ]
        cells = template(
            "histogram_cells",
            counted_values=values,
            cell=self._cell(),
            kept_apart=self._kept_apart(crowded),
            least_number=self._as_number(LEAST),
            number=self._as_number(VALUE),
            customary_codes=[number(each) for each in _CUSTOMARY_CODES],
        )
        histogram = template(
            "histogram",
            cells=self.plan.workspace.counting.computed_once(cells),
            isolates_common=number(int(self.rule.isolates_common)),
            is_integer=number(int(self.value_type is ValueType.INTEGER)),
            rules=constant_rows([ITEM, "chaid_kept", "chaid_bins", "chaid_most", "chaid_detects"], rules),
        )
        return template(
            "bin_ends",
            histogram=histogram,
            first_bin=self.rule.bin_number(fill("chaid_middle - chaid_reach")),
            last_bin=self.rule.bin_number(fill("chaid_middle + chaid_reach")),
        )

    def _ends_in_cells(self, by_item: Mapping[int, Sequence[_BinRow]]) -> dict[int, list[tuple[float, Any]]]:
        """Return, by item, the number and the largest value of each bin within the open cells."""
        ends: dict[int, list[tuple[float, Any]]] = defaultdict(list)
        if not (open_cells := _cells_where(by_item, stands_alone=False)):
            return ends
        self.plan.has_reread |= self._stored_values is None
        # Stored values keep their items' numbers. Otherwise only the columns that have an open cell are read.
        items = list(range(len(self.requests)) if self._stored_values else open_cells)
        constants = [
            (
                position,
                float(row.open_cell or 0),
                *map(int, (row.rest_before, row.rest_cases, row.rest_bins, row.own_bins_before)),
            )
            for position, item in enumerate(items)
            for row in open_cells.get(item, ())
        ]
        names = [
            ITEM,
            "chaid_open_cell",
            "chaid_rest_before",
            "chaid_rest",
            "chaid_rest_bins",
            "chaid_own_bins_through",
        ]
        values = self._values([self._counted(item, within=open_cells.get(item, ())) for item in items])
        statement = self._ranked_in_cells(values, self._cell(items), constant_rows(names, constants))
        for position, bin_number, end in self.plan.workspace.fetch(statement):
            ends[items[position]].append((bin_number, end))
        return ends

    def _ranked_in_cells(self, values: Expr, cell: Expr, open_cells: Expr) -> Expr:
        bin_number = self.rule.bin_number(fill("2 * chaid_through - chaid_count + 1"))
        return template("bin_ends_in_cells", counted_values=values, cell=cell, open_cells=open_cells, bin=bin_number)

    def _profile(self, rows: Sequence[_BinRow], ends_in_cells: Sequence[tuple[float | None, Any]]) -> ColumnProfile:
        ends_in_cells = [*ends_in_cells, *((row.bin, row.end) for row in rows if not row.cases)]
        rows = [row for row in rows if row.cases]
        present = [row for row in rows if row.bin is not None]
        if not present:
            return ColumnProfile(has_missing=True)
        end_of_bin: dict[float, Any] = {}
        for bin_number, end in [*((row.bin, row.end) for row in present), *ends_in_cells]:
            if bin_number is not None and end is not None:
                value = self.value_type.convert(end)
                end_of_bin[float(bin_number)] = max(value, end_of_bin.get(float(bin_number), value))
        return ColumnProfile(
            values=tuple(sorted(set(end_of_bin.values()))),
            distinct=int(present[0].distinct),
            has_missing=len(present) < len(rows),
            verdict=Verdict(present[0].verdict),
            commonest=max(row.cases for row in present) / sum(row.cases for row in present),
            codes=tuple(sorted(int(row.code) for row in present if row.code is not None)),
        )

    def _values(self, columns: Sequence[Counted]) -> Expr:
        if self._stored_values:
            return self._stored_values.copy()
        return counted_values(self.plan, self.plan.population.rows, columns, self.value_type)

    def _groups_by_cell(self, item: int) -> bool:
        is_read_alone = shape_for(self.plan, self.plan.population.rows) is Shape.UNION
        return bool(self.grids) and is_read_alone and self.grids[item].has_many_values

    def _counted(self, item: int, *, by_cell: bool = False, within: Sequence[_BinRow] = ()) -> Counted:
        def cell(value: Expr) -> Expr:
            return self.grids[item].cell(self.plan.workspace.counting, value.copy(), self.value_type)

        def is_within(value: Expr) -> Expr:
            return is_in(cell(value), _cell_numbers(within))

        value = operand(self.requests[item].variable, self.plan.workspace.dialect)
        return Counted(value, wanted=is_within if within else None, cell=cell if by_cell else None)

    def _cell(self, items: Sequence[int] | None = None) -> Expr:
        if not self.grids:
            return number(0)
        grids = self.grids if items is None else [self.grids[item] for item in items]
        return cell_by_item(self.plan.workspace.counting, grids, self.value_type)

    def _kept_apart(self, crowded: Mapping[int, Sequence[_BinRow]]) -> list[Expr]:
        """Return what else to group a cell's values by: each value in a small table, and in a crowded cell."""
        if not self.grids:
            return [internal_column(VALUE)]
        is_crowded = [
            all_of(
                [binary(exp.EQ, internal_column(ITEM), item), is_in(internal_column("chaid_cell"), _cell_numbers(rows))]
            )
            for item, rows in crowded.items()
        ]
        return [case([(any_of(is_crowded), internal_column(VALUE))])] if crowded else []

    def _as_number(self, name: str) -> Expr:
        return cast(internal_column(name) if self.value_type.is_number else exp.Null(), Type.DOUBLE)


def _cells_where(by_item: Mapping[int, Sequence[_BinRow]], *, stands_alone: bool) -> dict[int, list[_BinRow]]:
    """Return each column's open cells: those that hold a bin's worth of cases, or the others."""
    found = defaultdict(list)
    for item, rows in sorted(by_item.items()):
        for row in rows:
            if row.open_cell is not None and bool(row.stands_alone) == stands_alone:
                found[item].append(row)
    return dict(found)


def _cell_numbers(rows: Sequence[_BinRow]) -> list[Expr]:
    return [number(each) for each in sorted(float(row.open_cell or 0) for row in rows)]
