"""Deal a design's clusters and strata into a few slots, by which the cells are cut. No id leaves the database."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import Expr, exp

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import InputError
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Variable
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.expressions import Type, binary, case, cast, internal_column, number, operand, plus, search, times
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import template
from chaid_sql.targets.columns import TargetColumns

UNIT, _STRATUM, _CLUSTER = "chaid_unit", "chaid_stratum", "chaid_cluster"

# Hashes lie under this prime. The multipliers only have to be large and unrelated.
_PRIME = 1_048_573
_MULTIPLIERS = 648_391, 402_653

# Slots multiply the cells to count, fetch and merge, so a large source or a target of many classes gets fewer.
_FEWEST_SLOTS, _MOST_SLOTS, _MOST_SLICES = 32, 128, 512
_LARGE_ROWS = 250_000
_MOST_LISTED = 1024


@dataclass(frozen=True)
class Unit:
    """A cluster, or a stratum where there are no clusters."""

    stratum_hash: int
    hash: int
    cases: int


@dataclass(frozen=True)
class Slots:
    """The slots of a design. Each is a group of clusters within a stratum, or else a group of strata.

    ``strata`` gives each slot's stratum, and ``sizes`` each stratum's number of independent draws: slots if they
    ``are_clusters``, or else cases. ``by_hash`` pairs each unit's hash with its slot, in order. Where it is empty, a
    remainder of the hash's square is its slot.

    Hashes of consecutive ids fall in a regular pattern, which would hide a trend in the ids from the variance. Their
    squares do not.
    """

    are_clusters: bool
    strata: tuple[int, ...]
    sizes: tuple[int, ...]
    by_hash: tuple[tuple[int, int], ...] = ()

    @property
    def hold_several_clusters(self) -> bool:
        """Whether clusters share slots, so that the design has more degrees of freedom than the slots show."""
        return self.are_clusters and not 0 < len(self.by_hash) <= len(self.strata)

    def index(self) -> Expr:
        """Return a row's slot, from its row values."""
        if not self.by_hash:
            square = times(cast(internal_column(UNIT), Type.BIGINT), internal_column(UNIT))
            return cast(binary(exp.Mod, binary(exp.Mod, square, _PRIME), len(self.strata)), Type.INT)
        bounds = [number(unit_hash) for unit_hash, _ in self.by_hash[:-1]]
        return search(internal_column(UNIT), bounds, [number(slot) for _, slot in self.by_hash])


def unit_hash(columns: TargetColumns) -> Expr:
    """Return the hash of a source row's unit, which is the same on every engine."""
    hashes = [_hash(operand(each, columns.dialect), each, columns.dialect) for each in _named(columns).values()]
    return cast(_combined(hashes), Type.INT)


def list_units(workspace: Workspace, rows: Rows, columns: TargetColumns, row_count: int) -> tuple[Unit, ...]:
    """Fetch the units of the usable rows; none if they are too many to place one by one."""
    dialect, variables = columns.dialect, _named(columns)
    most = _MOST_LISTED if columns.strata else 2 * _budget(row_count, 1)
    values = rows.select({name: operand(each, dialect) for name, each in variables.items()} | columns.frequencies())
    if columns.cluster and row_count > _LARGE_ROWS:
        [(seen,)] = workspace.fetch(template("target_first_units", rows=values.copy()))
        if seen > most:
            return ()
    hashes = [_hash(internal_column(name), each, dialect) for name, each in variables.items()]
    statement = template(
        "target_units",
        stratum_hash=hashes[0].copy() if columns.strata else number(0),
        unit_hash=_combined(hashes),
        columns=[internal_column(name) for name in variables],
        count=columns.count(),
        rows=values,
        most=number(most),
    )
    found = sorted(tuple(map(int, row)) for row in workspace.fetch(statement))
    return tuple(Unit(*row) for row in found)


def deal(units: Sequence[Unit], columns: TargetColumns, row_count: int, slices: int) -> Slots | None:
    """Give each unit its own slot if they are few, or else share slots. The target has ``slices`` itself."""
    budget = _budget(row_count, slices)
    if not columns.cluster:
        return _deal_strata(units, budget) if units else None
    if len(units) <= 2 * budget and units:
        return _deal_clusters(units, len(units), len(units))
    strata = min(len({unit.stratum_hash for unit in units}), budget // 2)
    if strata > 1:
        return _deal_clusters(units, strata, budget // strata)
    return Slots(are_clusters=True, strata=(0,) * budget, sizes=(budget,))


def _budget(row_count: int, slices: int) -> int:
    return _FEWEST_SLOTS if row_count > _LARGE_ROWS else min(max(_MOST_SLICES // slices, _FEWEST_SLOTS), _MOST_SLOTS)


def _deal_strata(units: Sequence[Unit], budget: int) -> Slots:
    count = len(units) if len(units) <= 2 * budget else budget
    sizes = tuple(sum(unit.cases for unit in units[slot::count]) for slot in range(count))
    by_hash = {unit.hash: position % count for position, unit in enumerate(units)}
    return Slots(are_clusters=False, strata=tuple(range(count)), sizes=sizes, by_hash=tuple(sorted(by_hash.items())))


def _deal_clusters(units: Sequence[Unit], most_strata: int, most_in_stratum: int) -> Slots:
    """Combine the strata, and deal each one's clusters in turn, as a grouped jackknife does."""
    ranks = {stratum: rank for rank, stratum in enumerate(dict.fromkeys(unit.stratum_hash for unit in units))}
    members: dict[int, list[Unit]] = defaultdict(list)
    for unit in sorted(units, key=lambda each: (each.stratum_hash, each.hash**2 % _PRIME)):
        members[ranks[unit.stratum_hash] % most_strata].append(unit)
    strata: list[int] = []
    by_hash: dict[int, int] = {}
    for stratum, own in members.items():
        by_hash |= {unit.hash: len(strata) + turn % most_in_stratum for turn, unit in enumerate(own)}
        strata += [stratum] * min(len(own), most_in_stratum)
    sizes = tuple(Counter(strata).values())
    return Slots(are_clusters=True, strata=tuple(strata), sizes=sizes, by_hash=tuple(sorted(by_hash.items())))


def _named(columns: TargetColumns) -> dict[str, Variable]:
    return {name: each for name, each in ((_STRATUM, columns.strata), (_CLUSTER, columns.cluster)) if each}


def _combined(hashes: Sequence[Expr]) -> Expr:
    """Hash a stratum and a cluster together, since clusters are often numbered afresh in each stratum."""
    first, *second = (times(each, multiplier) for each, multiplier in zip(hashes, _MULTIPLIERS, strict=False))
    return binary(exp.Mod, plus(first, second[0]) if second else first, _PRIME)


def _hash(value: Expr, variable: Variable, dialect: Dialect) -> Expr:
    """Return a whole number from 0 to about a billion. Numbers take arithmetic, which is far quicker than MD5."""
    if variable.value_type is ValueType.BOOLEAN:
        return cast(case([(value, number(1))], number(0)), Type.BIGINT)
    if variable.value_type is ValueType.INTEGER:
        rest = binary(exp.Mod, plus(cast(binary(exp.Mod, value, _PRIME), Type.BIGINT), _PRIME), _PRIME)
        return times(rest, 1000)
    if variable.value_type.is_number:
        # In thousandths, so that 1.1 and 1.2 differ, while 7.0 hashes as 7 does.
        double = cast(value, Type.DOUBLE)
        primes = cast(exp.Floor(this=binary(exp.Div, double.copy(), float(_PRIME))), Type.DOUBLE)
        rest = binary(exp.Sub, double, times(primes, _PRIME))
        return cast(exp.Floor(this=plus(times(rest, 1000), 0.5)), Type.BIGINT)
    if not dialect.md5_prefix:
        raise InputError(f"{dialect.name} cannot hash {variable.name!r}. Give cluster and strata columns of numbers.")
    text = value if variable.value_type is ValueType.TEXT else dialect.fragment(dialect.exact_text, value)
    return cast(dialect.fragment(dialect.md5_prefix, text, y=number(7)), Type.BIGINT)
