"""Each row's side: its fold, or the holdout. A side follows from a row's contents, never from its position."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import Expr, exp

from chaid_sql.backends.workspace import Workspace
from chaid_sql.counting.hashing import DRAWS, RowHasher
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Column, Variable, find_column
from chaid_sql.sql.counting.base import with_column
from chaid_sql.sql.expressions import Type, binary, case, cast, internal_column, number, operand, plus, times
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import template

SIDE = "chaid_side"
_HASH, _REPEAT, _DRAW, _FLAG = "chaid_hash", "chaid_repeat", "chaid_draw", "chaid_flag"
_TARGET_ROLES = ("target", "frequency", "weight", "per", "compare", "by")

_BUCKETS = 2**16
# Up to this many rows are like the typical row, itself included, before identical rows are dealt out one by one.
_FEW_REPEATS = 1.05


@dataclass(frozen=True)
class Sides:
    """Deals rows out to ``folds`` training sides, and to one more if a ``share`` is drawn or a ``flag`` is given."""

    workspace: Workspace
    folds: int
    share: float
    flag: Variable | None
    hasher: RowHasher | None
    always_numbers_repeats: bool

    @staticmethod
    def of(
        workspace: Workspace, settings: Settings, columns: Sequence[Column], predictors: Sequence[Variable]
    ) -> "Sides | None":
        """Return the sides that the settings ask for, if any."""
        if not (settings.holdout or settings.folds):
            return None
        flag = _flag(columns, settings.holdout) if isinstance(settings.holdout, str) else None
        share = settings.holdout if isinstance(settings.holdout, float) else 0.0
        hasher = _hasher(workspace, settings, columns, predictors) if share or settings.folds else None
        # Finding out how common repeats are would cost a billed read.
        always = workspace.engine.bills_by_bytes or settings.rules.hashes_every_column
        return Sides(workspace, settings.folds or 1, share, flag, hasher, always)

    @property
    def held_out(self) -> int | None:
        """The number of the holdout's side."""
        return self.folds if self.share or self.flag else None

    @property
    def count(self) -> int:
        return self.folds + (self.held_out is not None)

    @property
    def hashes_rows(self) -> bool:
        """Whether a side comes from many columns, and so is dear to compute again."""
        return self.hasher is not None and self.hasher.key is None

    def row_values(self) -> dict[str, Expr]:
        """Return what ``dealt`` needs from each source row."""
        values = {_HASH: self.hasher.hash()} if self.hasher else {}
        if self.flag:
            value = operand(self.flag, self.workspace.dialect)
            is_held = binary(exp.NEQ, value, 0) if self.flag.value_type.is_number else value
            values[_FLAG] = case([(is_held, number(1))], number(0))
        return values

    def numbers_repeats(self, hashed: Expr) -> bool:
        """Say whether identical rows are so common that they must not all fall on one side."""
        if not self.hashes_rows or self.always_numbers_repeats:
            return self.hashes_rows
        bucket = self.workspace.counting.narrow(binary(exp.Mod, internal_column(_HASH), _BUCKETS), _BUCKETS)
        [(rows, squares)] = self.workspace.fetch(template("repeats", rows=hashed.copy(), bucket=bucket))
        return bool(squares / rows - rows / _BUCKETS > _FEW_REPEATS)

    def dealt(self, hashed: Expr, names: Sequence[str], *, numbers_repeats: bool) -> Expr:
        """From rows that have the ``row_values``, select the columns named and each row's side."""
        rows = hashed.copy()
        if self.hasher:
            repeat = number(1)
            if numbers_repeats:
                rows = self.workspace.counting.numbered(rows, [*names, *self.row_values()], _HASH, _REPEAT)
                repeat = internal_column(_REPEAT)
            rows = with_column(rows, _DRAW, self.hasher.draw(internal_column(_HASH), repeat))
        return Rows(rows).select({name: internal_column(name) for name in names} | {SIDE: self._side()})

    def _side(self) -> Expr:
        """The lowest draws are held out, and the others are cut into equal folds."""
        first_kept = round(self.share * DRAWS)
        fold = number(0)
        if self.folds > 1:
            above = plus(internal_column(_DRAW), -first_kept)
            fold = cast(exp.Floor(this=times(above, self.folds / (DRAWS - first_kept))), Type.INT)
        held_out = []
        if self.flag:
            held_out.append((binary(exp.EQ, internal_column(_FLAG), 1), number(self.folds)))
        elif self.share:
            held_out.append((binary(exp.LT, internal_column(_DRAW), first_kept), number(self.folds)))
        return self.workspace.counting.narrow(case(held_out, fold), self.count)


def hashed_sample(workspace: Workspace, rows: Rows, variables: Sequence[Variable], share: float, seed: int) -> Rows:
    """Return about a share of the rows, with those variables' columns. The same rows are drawn each time."""
    sides = Sides(workspace, 1, share, None, RowHasher(workspace.dialect, tuple(variables), None, seed), False)
    names = list(dict.fromkeys(each.name for each in variables))
    carried = [f"chaid_c{position}" for position in range(len(names))]
    values = {own: exp.column(name, "chaid_source", quoted=True) for own, name in zip(carried, names, strict=True)}
    hashed = rows.select(values | sides.row_values())
    dealt = sides.dealt(hashed, carried, numbers_repeats=sides.numbers_repeats(hashed))
    restored = [internal_column(own).as_(name, quoted=True) for own, name in zip(carried, names, strict=True)]
    drawn = Rows(dealt).where(binary(exp.EQ, internal_column(SIDE), 1)).keep()
    drawn.set("expressions", restored)
    return Rows(drawn)


def _flag(columns: Sequence[Column], name: str) -> Variable:
    flag = find_column(columns, name).as_variable()
    if not (flag.value_type.is_number or flag.value_type is ValueType.BOOLEAN):
        raise InputError(f"The holdout column {flag.name!r} must be boolean or 0/1, true for the rows to hold out.")
    return flag


def _hasher(
    workspace: Workspace, settings: Settings, columns: Sequence[Column], predictors: Sequence[Variable]
) -> RowHasher:
    """Hash the key, or else the columns in use, in the source's order."""
    key = find_column(columns, settings.key).as_variable() if settings.key else None
    in_use = {getattr(settings, role) for role in _TARGET_ROLES} | {each.name for each in predictors}
    hashed = [each for each in columns if each.name in in_use or settings.rules.hashes_every_column]
    variables = tuple(each.as_variable() for each in hashed if each.value_type)
    return RowHasher(workspace.dialect, variables, key, settings.seed, settings.rules.hashes_every_column)
