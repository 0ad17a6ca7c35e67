"""The statement that tabulates one level of a tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from sqlglot import Expr, exp

from chaid_sql.counting.codes import TARGET, CodedRows, narrow
from chaid_sql.counting.counts import ITEM, counts, union_counts, value_name
from chaid_sql.counting.packing import Packing
from chaid_sql.counting.partition import FOLD
from chaid_sql.counting.routes import BY_COPY, BY_FOLD, PART, Route, forks, routed
from chaid_sql.model.variables import Kind
from chaid_sql.sql.dialects import Shape
from chaid_sql.sql.expressions import Type, binary, cast, constant_rows, internal_column, lookup, named, plus, times
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import template
from chaid_sql.targets.columns import DISTANCE

_KEY, _COPY = "chaid_key", "chaid_copy"


@dataclass(frozen=True)
class Scan:
    """A pass over the rows. ``route`` sends each of a row's ``copies`` to a part; there is a centre for each part."""

    route: Route
    centres: tuple[float, ...]
    copies: int = 1


def tabulate(coded: CodedRows, scan: Scan, packing: Packing, packs: Sequence[int], shape: Shape) -> Expr:
    """Total the cases by part and class, and by each predictor in ``packs``. The columns are those of level.sql."""
    cases, dialect = coded.cases, coded.cases.dialect
    members = [predictor for pack in packs for predictor in packing.packs[pack]]
    steering = [fork.by for level in forks(scan.route) for fork in level if fork.by >= 0]
    rows = coded.select(sorted({coded.packing.places[predictor][0] for predictor in members + steering}))
    rows = rows if coded.stored else dialect.fenced(rows)
    if scan.copies > 1:
        rows = template("copies", rows=rows, copies=constant_rows([_COPY], ([at] for at in range(scan.copies))))
    special = {BY_FOLD: FOLD, BY_COPY: _COPY}
    rows = routed(
        rows, scan.route, lambda by: internal_column(special[by]) if by in special else coded.digit(by), dialect
    )

    is_continuous = cases.target.kind is Kind.CONTINUOUS
    columns = {value_name(item): coded.repacked(packing, pack) for item, pack in enumerate(packs)}
    columns |= {name: internal_column(name) for name in cases.weights()}
    keys = len(scan.centres) * (1 if is_continuous else cases.target.size)
    if is_continuous:
        columns[DISTANCE] = binary(
            exp.Sub, internal_column(TARGET), lookup(internal_column(PART), scan.centres, dialect)
        )
        columns[_KEY] = narrow(internal_column(PART), keys, dialect)
    else:
        key = plus(times(internal_column(PART), cases.target.size), cast(internal_column(TARGET), Type.INT))
        columns[_KEY] = narrow(key, keys, dialect)
    totals = cases.totals(moments=is_continuous)

    selected = Rows(rows).select(columns)
    selected = selected if coded.stored and shape is Shape.SETS else dialect.fenced(selected)
    if shape is Shape.UNION:
        bounds = {value_name(item): packing.size(pack) for item, pack in enumerate(packs)} | {_KEY: keys}
        # Bytes need no bounds, but then each branch takes a table for every possible pair of them.
        is_narrow = max(bounds.values()) <= 2**8 and len(packs) <= 16
        counted = union_counts(selected, len(packs), totals, [_KEY], shared=True, bounds=None if is_narrow else bounds)
    else:
        counted = counts(shape, selected, len(packs), totals, [_KEY])

    first_slots = [0, *accumulate(packing.sizes)]
    layout = (
        (item, first_slots[predictor], packing.places[predictor][1], packing.sizes[predictor])
        for item, pack in enumerate(packs)
        for predictor in packing.packs[pack]
    )
    return template(
        "level",
        totals=[named(cast(exp.Sum(this=internal_column(total.alias)), Type.DOUBLE), total.alias) for total in totals],
        counts=counted,
        layout=constant_rows([ITEM, "chaid_first_slot", "chaid_stride", "chaid_size"], layout),
    )
