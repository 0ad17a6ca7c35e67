"""Give a text file's columns their types, and keep the typed rows where they are cheap to read again.

Formats are chosen from the first rows. The one read of the whole file marks every value that does not fit, and only a
column with such a value is judged again, from all of its values.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from uuid import uuid4

from sqlglot import Expr, exp

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import InputError
from chaid_sql.model.sources import ColumnFormat
from chaid_sql.sources.base import SourceRequest
from chaid_sql.sources.duckdb_readers import constant, reader_call, select_from
from chaid_sql.sources.labels import entry_for
from chaid_sql.sources.text.conversion import PADDING, TEXT, is_misfit, text_of, value_of
from chaid_sql.sources.text.formats import FormatChooser, UnclearColumn
from chaid_sql.sources.text.markers import ALWAYS_MISSING
from chaid_sql.sources.text.options import TextOptions
from chaid_sql.sources.text.shapes import FEW, Tally, count_distinct, tally_shapes, without_markers
from chaid_sql.sql.expressions import call, case, column, internal_column, named, number
from chaid_sql.sql.relations import Rows, count_rows

# How many cells the first choice of formats rests on.
FIRST_CELLS = 100_000
_MISFIT = "chaid_misfit"
# Small dictionaries suit labels, and are given up early on columns of amounts.
_PARQUET_OPTIONS = "FORMAT parquet, COMPRESSION uncompressed, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 4000"


@dataclass(frozen=True)
class TypedRows:
    """``tallies`` count every row for the columns in ``counted``, and only the first rows for the others."""

    rows: Rows
    formats: dict[str, ColumnFormat]
    tallies: dict[str, list[Tally]]
    counted: Collection[str]

    def holds_amounts(self, name: str) -> bool:
        """Say whether a column's many numbers have a unit or thousands marks, which nobody gives an identifier."""
        if name not in self.formats or not self.formats[name].decimal_mark:
            return False
        values = without_markers(self.tallies[name])
        is_marked = self.formats[name].unit or any(re.search("[.,]", each.shape) for each in values)
        return bool(is_marked) and self.formats[name].sql_type == "BIGINT" and count_distinct(values) > FEW


class Loader:
    """Types the columns ``names`` of ``cells``, a relation of text."""

    def __init__(
        self, workspace: Workspace, request: SourceRequest, options: TextOptions, cells: Rows, delimiter: str
    ) -> None:
        self._workspace, self._request, self._options, self._cells = workspace, request, options, cells
        self._chooser = FormatChooser(request, options, delimiter)
        self._formats: dict[str, ColumnFormat] = {}
        self._tallies: dict[str, list[Tally]] = {}
        self._counted: set[str] = set()

    def load(self, names: Sequence[str], *, is_large: bool) -> TypedRows:
        """Choose formats, and load the rows again for as long as a misfit changes one."""
        size = max(FIRST_CELLS // len(names), 100)
        self._tally(Rows(self._cells.sample(names, size)), names)
        [(first_rows,)] = self._workspace.fetch(count_rows(self._cells.sample(names[:1], size)))
        if not first_rows and self._request.is_for_growing:
            raise InputError("The source is empty: it has a header but no rows.")
        if first_rows < size:
            self._counted.update(names)
        self._judge_by_all_rows([name for name in names if not self._choose(name)])
        # The filter on repeated headers costs time, so a large file goes without it until something does not fit.
        cells = self._cells if self._counted.issuperset(names) else Rows(self._cells.relation)
        while True:
            loaded_as = dict(self._formats)
            stored = self._stored(self._typed(cells, names), is_large=is_large)
            misfits = self._misfits(stored, names)
            if not misfits:
                break
            self._judge_by_all_rows(misfits)
            if self._formats == loaded_as and cells is self._cells:
                # Neither another format nor the filter is left to try.
                self._give_up_on(misfits)
                if self._formats == loaded_as:
                    break
            cells = self._cells
        rows = replace(stored, relation=stored.keep(names))
        return TypedRows(rows, {name: self._formats[name] for name in names}, self._tallies, self._counted)

    def _tally(self, rows: Rows, names: Sequence[str], *, with_examples: bool = False) -> None:
        markers = {name: self._chooser.own_markers(name) for name in names}
        patterns = self._options.time_patterns
        self._tallies |= tally_shapes(self._workspace, rows, markers, patterns, with_examples=with_examples)
        self._chooser.observe(self._tallies)

    def _choose(self, name: str) -> bool:
        """Choose a column's format, and say whether more rows could change it only by holding a misfit."""
        tallies = self._tallies[name]
        try:
            self._formats[name] = form = self._chooser.choose(name, tallies)
        except UnclearColumn:
            return False
        distinct = count_distinct(without_markers(tallies))
        has_figures = any(each.shape and each.shape.strip("-.,9") == "" for each in tallies if not each.is_marker)
        return (
            name in self._counted
            or form.sql_type != TEXT
            or (distinct > 0 and not (has_figures and distinct <= 2 * FEW))
        )

    def _judge_by_all_rows(self, names: Sequence[str]) -> None:
        if uncounted := [name for name in names if name not in self._counted]:
            self._tally(self._cells, uncounted)
            self._counted.update(uncounted)
        unclear = [name for name in names if not self._choose(name)]
        for name in unclear:
            self._formats[name] = self._chooser.as_text(self._tallies[name])
        if unclear := list(filter(self._matters, unclear)):
            self._tally(self._cells, unclear, with_examples=True)
            problems = " ".join(map(self._problem, unclear[:FEW]))
            if len(unclear) > FEW:
                problems += f" These columns are unclear too: {', '.join(map(repr, unclear[FEW:]))}."
            if self._request.is_for_growing:
                problems += " You can also exclude such a column, or give it the kind nominal."
            raise InputError(problems)

    def _problem(self, name: str) -> str:
        try:
            self._chooser.choose(name, self._tallies[name])
        except UnclearColumn as error:
            return str(error)
        return ""

    def _matters(self, name: str) -> bool:
        """Say whether a column is known to be used. Any other stays text if it is unclear."""
        return bool(self._request.settings or entry_for(name, self._request.variables or {}))

    def _give_up_on(self, names: Sequence[str]) -> None:
        """Deal with values that have the right shape and are still no date or time, such as 31/02/2024 or 25:30."""
        names = [name for name in names if self._formats[name].sql_type != TEXT]
        for name in names:
            form = self._formats[name]
            if form.is_given or (form.sql_type != "TIME" and self._matters(name)):
                raise InputError(
                    f"Column {name!r} holds a value that is no valid {form.sql_type}. Correct the file, exclude the "
                    f"column, or to read it as text pass the reader option types={{{name!r}: 'VARCHAR'}}."
                )
            self._formats[name] = self._chooser.as_text(self._tallies[name])

    def _typed(self, cells: Rows, names: Sequence[str]) -> Expr:
        """Select the typed columns, and the position of the first that a row's value does not fit."""
        parts: dict[str, Expr] = {}
        values, misfits = [], []
        for at, name in enumerate(names):
            form = self._formats[name]
            text, value = f"chaid_text{at}", f"chaid_value{at}"
            parts[value] = value_of(text_of(column(name), form), form)
            values.append(named(internal_column(value), name, quoted=True))
            if form.sql_type != TEXT:
                parts[text] = text_of(column(name), form)
                misfits.append((is_misfit(internal_column(text), internal_column(value), form), number(at)))
        marked = named(exp.Cast(this=case(misfits), to=exp.DataType.build("INT")), _MISFIT)
        return select_from(Rows(cells.select(parts)), [*values, marked])

    def _stored(self, typed: Expr, *, is_large: bool) -> Rows:
        workspace = self._workspace
        if not workspace.may_write:
            return Rows(typed)
        if not is_large:
            return Rows(workspace.store(typed), columnar=True)
        # A temporary table would take several times the file's size in memory.
        file = str(workspace.scratch_folder() / f"{uuid4().hex}.parquet")
        order = "" if self._request.settings is None else ", PRESERVE_ORDER false"
        render = workspace.dialect.render
        workspace.engine.run(f"COPY ({render(typed)}) TO {render(constant(file))} ({_PARQUET_OPTIONS}{order})")
        return Rows(reader_call("read_parquet", [file], {"hive_partitioning": False}), columnar=True)

    def _misfits(self, stored: Rows, names: Sequence[str]) -> list[str]:
        """Name the columns with a value that does not fit. Text is tested here, as its stored labels are few."""
        checks = [_distinct(stored.select({_MISFIT: internal_column(_MISFIT)}))]
        for at, name in enumerate(names):
            if self._formats[name].sql_type == TEXT and name not in self._counted:
                tallies = self._tallies[name]
                labels = stored.keep([name])
                if 2 * count_distinct(tallies) < sum(each.rows for each in tallies):
                    labels = _distinct(labels)
                found = case([(call("BOOL_OR", self._is_surprising(name)), number(at))])
                checks.append(Rows(labels).select({_MISFIT: found}))
        positions = {position for check in checks for (position,) in self._workspace.fetch(check)}
        return [name for at, name in enumerate(names) if at in positions]

    def _is_surprising(self, name: str) -> Expr:
        """Test a text column for padding, a marker, its own name or a number, of which its first rows had none."""
        words = [ALWAYS_MISSING, *map(re.escape, (*self._options.nullstr, name))]
        if not any(each.shape and not each.is_marker for each in self._tallies[name]):
            words.append(r"-?[\d.]+")
        return call("REGEXP_MATCHES", column(name), constant(f"^[{PADDING}]|[{PADDING}]$|^(?:{'|'.join(words)})$"))


def _distinct(select: Expr) -> Expr:
    select.set("distinct", exp.Distinct())
    return select
