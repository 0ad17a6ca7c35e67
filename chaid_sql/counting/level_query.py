"""The statement that tabulates one level of a tree."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import Expr, exp

from chaid_sql.counting.coding import CodedRows
from chaid_sql.counting.layout import Pack
from chaid_sql.counting.plan import Plan
from chaid_sql.counting.sides import SIDE
from chaid_sql.sql.counting.base import CountingSql
from chaid_sql.sql.counting.routes import BY_COPY, BY_SIDE, DROP, Route, drops_rows, sole_way
from chaid_sql.sql.counting.totals import ITEM, VALUE, Shape, branch, item_name, totals_by_each, union
from chaid_sql.sql.expressions import Type, binary, cast, constant_rows, internal_column, named, plus, times
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import fill, template
from chaid_sql.targets.base import AnyTarget

_PART, _KEY, _COPY, _CENTRE = "chaid_part", "chaid_key", "chaid_copy", "chaid_centre"
_KEYED, _PACKED = "chaid_keyed", "chaid_packed"
_CODES = "chaid_value % chaid_pack_size"
_COPIES = "SELECT chaid_rows.*, chaid_copies.chaid_copy FROM :rows AS chaid_rows CROSS JOIN :copies AS chaid_copies"
# So many groups fit in a processor's cache.
FEW_GROUPS = 2**16


@dataclass(frozen=True)
class Scan:
    """A pass over the rows. ``route`` sends each of a row's ``copies`` to a part, and each part has a centre.

    With ``only``, just the predictors of those numbers are tabulated.
    """

    route: Route
    centres: tuple[float, ...]
    copies: int = 1
    only: tuple[int, ...] | None = None


@dataclass(frozen=True)
class LevelQuery:
    """Writes level.sql for one scan. ``first_slots`` says where each predictor's codes start in the result."""

    plan: Plan
    coded: CodedRows
    target: AnyTarget
    scan: Scan
    first_slots: Sequence[int]
    shape: Shape

    def of(self, packs: Sequence[Pack]) -> Expr:
        """Return the statement that tabulates the predictors in these packs."""
        counting = self.counting
        rows = self._copied_rows()
        kept, route = sole_way(self.scan.route)
        if kept:
            # A filter finds one node's rows several times faster than routing every row does.
            rows = Rows(rows).where(*(counting.among(self._read_by_fork(by), codes) for by, codes in kept)).keep()
        rows, part = counting.routed(rows, route, self._read_by_fork)
        totals = self.target.aggregates(internal_column(_CENTRE))
        statement = template(
            "level",
            coded=rows,
            part=part,
            key=self._key(),
            packs=[named(self._packed(pack), item_name(item)) for item, pack in enumerate(packs)],
            target_values=self._target_values(totals),
            is_wanted=binary(exp.NEQ, internal_column(_PART), DROP) if drops_rows(route) else None,
            totals_by_pack=self._totals_by_pack(packs, totals),
            key_in_pack=self._quotient(internal_column(VALUE), "chaid_pack_size"),
            code_in_pack=binary(exp.Mod, self._quotient(fill(_CODES), "chaid_stride"), internal_column("chaid_size")),
            layout=self._layout(packs),
            totals=[named(cast(exp.Sum(this=internal_column(each.alias)), Type.DOUBLE), each.alias) for each in totals],
        )
        steps = {each.alias: each for each in statement.args["with_"].expressions}
        counting.fenced(steps[_KEYED].this)
        if self.shape is Shape.UNION and len(packs) > 1:
            steps[_PACKED].set("materialized", True)
        return statement

    @property
    def counting(self) -> CountingSql:
        return self.plan.workspace.counting

    @property
    def _keys(self) -> int:
        return len(self.scan.centres) * self.target.slices

    def _copied_rows(self) -> Expr:
        rows = self.coded.select.copy()
        if self.scan.copies == 1:
            return rows
        return fill(_COPIES, rows=rows, copies=constant_rows([_COPY], ([each] for each in range(self.scan.copies))))

    def _read_by_fork(self, by: int) -> Expr:
        if by in (BY_SIDE, BY_COPY):
            return internal_column(SIDE if by == BY_SIDE else _COPY)
        return self.coded.code(by, self.counting)

    def _key(self) -> Expr:
        key = internal_column(_PART)
        if self.target.slices > 1:
            key = plus(times(key, self.target.slices), cast(self.target.slice_index(), Type.INT))
        return key

    def _packed(self, pack: Pack) -> Expr:
        stride, size = self._key_stride(pack), self._size(pack)
        codes, key = self.coded.pack(pack, self.counting), times(internal_column(_KEY), stride)
        packed = self.counting.word([codes, key], size.bit_length()) if stride == 2**pack.bits else plus(codes, key)
        return self.counting.narrow(packed, size)

    def _key_stride(self, pack: Pack) -> int:
        """The key lies above a pack's bits. Where that makes many groups, it leaves no gap after the last code."""
        if self._keys << pack.bits <= FEW_GROUPS:
            return 1 << pack.bits
        top = pack.fields[-1]
        return (self.first_slots[top.predictor + 1] - self.first_slots[top.predictor]) << (top.offset - pack.offset)

    def _size(self, pack: Pack) -> int:
        """Return a number that a pack, with its key, stays under."""
        return self._keys * self._key_stride(pack)

    def _target_values(self, totals: Sequence[Expr]) -> list[Expr]:
        """Select what the totals are taken of."""
        needed = {column.name for total in totals for column in total.find_all(exp.Column)}
        values = [internal_column(name) for name in self.coded.values if name in needed]
        if _CENTRE in needed:
            values.append(named(self.counting.lookup(internal_column(_PART), self.scan.centres), _CENTRE))
        return values

    def _totals_by_pack(self, packs: Sequence[Pack], totals: Sequence[Expr]) -> Expr:
        if self.shape is not Shape.UNION:
            return totals_by_each(self.shape, exp.to_table(_PACKED), len(packs), totals)
        branches, rows = [], self.plan.population.row_count
        for item, pack in enumerate(packs):
            value = self.counting.bounded(internal_column(item_name(item)), self._size(pack), rows)
            results = [named(value.copy(), VALUE), *(each.copy() for each in totals)]
            branches.append(branch(exp.to_table(_PACKED), item, results, value))
        return union(branches)

    def _quotient(self, value: Expr, divisor: str) -> Expr:
        dialect = self.counting.dialect
        return dialect.fragment(dialect.quotient, value, y=internal_column(divisor))

    def _layout(self, packs: Sequence[Pack]) -> Expr:
        rows = []
        for item, pack in enumerate(packs):
            for field in pack.fields:
                stride = 2 ** (field.offset - pack.offset)
                rows.append((item, self.first_slots[field.predictor], stride, 2**field.bits, self._key_stride(pack)))
        return constant_rows([ITEM, "chaid_first_slot", "chaid_stride", "chaid_size", "chaid_pack_size"], rows)
