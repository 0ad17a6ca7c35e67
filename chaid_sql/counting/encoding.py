"""Turn a source's rows into coded rows, as a query or as a scratch table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlglot import Expr

from chaid_sql.counting.coding import CodedRows, RowCoder, word_name
from chaid_sql.counting.compact import store_compactly
from chaid_sql.counting.layout import WORD_BITS, Layout
from chaid_sql.counting.plan import Plan
from chaid_sql.counting.sides import SIDE, Sides
from chaid_sql.model.variables import Variable
from chaid_sql.sql.expressions import column, internal_column
from chaid_sql.sql.relations import Rows
from chaid_sql.targets.base import AnyTarget


class _Selected(NamedTuple):
    """A SELECT of codes from the source. ``sizes`` bounds those of its ``columns`` that are small whole numbers."""

    select: Expr
    columns: list[str]
    target_values: tuple[str, ...]
    sizes: dict[str, int]


class SourceEncoder:
    """Codes a population's predictors and target, and gives each row its side."""

    def __init__(self, plan: Plan, target: AnyTarget, sides: Sides | None) -> None:
        self.plan = plan
        self.target = target
        self.sides = sides
        # The scratch table that ``stored`` made last, unless it is a compact one.
        self.table: Expr | None = None
        self._numbers_repeats: bool | None = None

    @property
    def must_look_for_repeats(self) -> bool:
        """Whether the rows must be scanned once more before their sides are known."""
        return self.needs_whole_rows and self._numbers_repeats is None

    @property
    def needs_whole_rows(self) -> bool:
        """Whether a side comes from all of a row's columns, so that each statement must read them all."""
        return bool(self.sides and self.sides.hashes_rows)

    def unstored(self, predictors: tuple[Variable, ...], layout: Layout, words: Iterable[int]) -> CodedRows:
        """Return a query that computes at least those words from the source's rows each time that it runs."""
        selected = self._selected(predictors, layout, layout.word_bits if self.needs_whole_rows else words, {})
        select = self._dealt(selected.select, selected.columns)
        return CodedRows(self.plan.workspace.counting.fenced(select), layout, selected.target_values)

    def stored(self, predictors: tuple[Variable, ...], kept: Sequence[str]) -> CodedRows:
        """Store every predictor's codes. The columns named in ``kept`` come along as they are."""
        layout = Layout().with_words({number: each.size for number, each in enumerate(predictors)}, WORD_BITS)
        aliases = {f"chaid_kept{position}": name for position, name in enumerate(kept)}
        carried = {alias: column(name) for alias, name in aliases.items()}
        selected = self._selected(predictors, layout, layout.word_bits, carried)
        select = self._stored_compactly(selected) if self.plan.is_billed else self._stored_plainly(selected)
        if kept:
            select = Rows(select).keep()
            for alias, name in aliases.items():
                select.append("expressions", internal_column(alias).as_(name, quoted=True))
        return CodedRows(select, layout, selected.target_values)

    def _selected(
        self, predictors: tuple[Variable, ...], layout: Layout, words: Iterable[int], kept: Mapping[str, Expr]
    ) -> _Selected:
        population, coder = self.plan.population, RowCoder(self.plan.workspace.counting)
        values = self.target.row_values(population.cases, coder.code)
        columns = {**coder.words(layout, words, predictors), **values, **kept}
        sizes = {word_name(word): 2**bits for word, bits in layout.word_bits.items()} | coder.sizes_of(values)
        select = coder.select(population.rows, columns | (self.sides.row_values() if self.sides else {}))
        return _Selected(select, list(columns), tuple(values), sizes)

    def _stored_compactly(self, selected: _Selected) -> Expr:
        sizes = selected.sizes | ({SIDE: self.sides.count} if self.sides else {})
        dealt = self._dealt(selected.select, selected.columns)
        return store_compactly(self.plan.workspace, dealt, selected.columns, sizes)

    def _stored_plainly(self, selected: _Selected) -> Expr:
        if not (self.sides and self.sides.hashes_rows) or self.sides.always_numbers_repeats:
            return self._store(self._dealt(selected.select, selected.columns))
        # The hashes are stored first, to be looked over. Numbering repeats is dear, so it is then stored too.
        dealt = self._dealt(self._store(selected.select), selected.columns)
        return self._store(dealt) if self._numbers_repeats else dealt

    def _dealt(self, hashed: Expr, columns: Sequence[str]) -> Expr:
        """Give each row its side, if there are sides."""
        if self.sides is None:
            return hashed
        if self._numbers_repeats is None:
            self._numbers_repeats = self.sides.numbers_repeats(hashed)
        return self.sides.dealt(hashed, columns, numbers_repeats=self._numbers_repeats)

    def _store(self, select: Expr) -> Expr:
        self.table = self.plan.workspace.store(select)
        return Rows(self.table).keep()
