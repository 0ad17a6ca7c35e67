"""Rows as small integers: each predictor's code, packed, with the target and the weights."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

from sqlglot import Expr, exp

from chaid_sql.counting.packing import Packing
from chaid_sql.counting.partition import Folds
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.expressions import (
    Type,
    binary,
    call,
    case,
    cast,
    internal_column,
    is_in,
    is_missing,
    list_item,
    literal,
    number,
    operand,
    plus,
    search,
    times,
)
from chaid_sql.sql.relations import Rows
from chaid_sql.targets.columns import TargetColumns

TARGET = "chaid_target"

# Past this many labels, a cast to ENUM finds a code sooner than a search of a list.
_LONG_LIST = 24


@dataclass(frozen=True)
class CodedRows:
    """The coded rows of a source: computed in each query, or read from the scratch table ``stored``."""

    rows: Rows
    cases: TargetColumns
    predictors: tuple[Variable, ...]
    packing: Packing
    folds: Folds | None = None
    stored: Expr | None = None

    def select(self, packs: Iterable[int]) -> Expr:
        """Select those packs, the target's code or value, the weights and the fold."""
        if self.stored:
            return Rows(self.stored).keep()
        dialect, target = self.cases.dialect, self.cases.target
        columns = {_pack_name(pack): self._pack(pack) for pack in packs} | self.cases.weights()
        if target.kind is Kind.CONTINUOUS:
            columns[TARGET] = self.cases.as_double(target)
        else:
            columns[TARGET] = narrow(code(target, dialect), target.size, dialect)
        return self.folds.select(self.rows, columns) if self.folds else self.rows.select(columns)

    def digit(self, predictor: int) -> Expr:
        """Read one predictor's code back out of its pack."""
        pack, stride = self.packing.places[predictor]
        value, size = internal_column(_pack_name(pack)), self.packing.sizes[predictor]
        if stride > 1:
            value = self.cases.dialect.fragment(self.cases.dialect.quotient, value, y=number(stride))
        return value if stride * size == self.packing.size(pack) else binary(exp.Mod, value, size)

    def repacked(self, packing: Packing, pack: int) -> Expr:
        """Compute a pack of another packing from these."""
        members = packing.packs[pack]
        if members in self.packing.packs:
            return internal_column(_pack_name(self.packing.packs.index(members)))
        digits = [times(cast(self.digit(each), Type.INT), packing.places[each][1]) for each in members]
        return narrow(reduce(plus, digits), packing.size(pack), self.cases.dialect)

    def _pack(self, pack: int) -> Expr:
        dialect, members = self.cases.dialect, self.packing.packs[pack]
        digits = [code(self.predictors[each], dialect, self.packing.places[each][1]) for each in members]
        return narrow(reduce(plus, digits), self.packing.size(pack), dialect)


def narrow(value: Expr, size: int, dialect: Dialect) -> Expr:
    """Cast codes under ``size`` to the smallest type that holds them, which lets DuckDB group without hashing."""
    if dialect.lists:
        return cast(value, Type.UTINYINT if size <= 2**8 else Type.USMALLINT if size <= 2**16 else Type.INT)
    return value


def code(variable: Variable, dialect: Dialect, stride: int = 1) -> Expr:
    """Return a variable's code times ``stride``. A category that the variable does not know gives NULL."""
    value = operand(variable, dialect)
    labels = [literal(each, dialect) for each in variable.values]
    present = variable.size - variable.has_missing
    codes = [number(each * stride) for each in range(present)]
    missing = [(is_missing(value, variable.value_type, dialect), number(present * stride))] * variable.has_missing
    by_list = dialect.lists and variable.kind is not Kind.CONTINUOUS
    if variable.has_thresholds and not (by_list and variable.value_type is ValueType.INTEGER):
        return search(value, labels[: present - 1], [*codes[:-1], case(missing, codes[-1])])
    if dialect.position and variable.value_type is ValueType.TEXT and labels:
        # A value that is not listed comes round to the code after the labels'.
        position = dialect.fragment(dialect.position, value, y=exp.Array(expressions=labels))
        found = binary(exp.Mod, plus(cast(position, Type.INT), len(labels)), len(labels) + 1)
        found = found if variable.pooled else exp.Nullif(this=found, expression=number(len(labels)))
        return case(missing, times(found, stride))
    if not by_list:
        return case(missing, case(zip(labels, codes, strict=False), codes[-1] if variable.pooled else None, on=value))
    rest = case(missing, codes[-1] if variable.pooled else None)
    # DuckDB applies these functions once to each entry of a Parquet dictionary, as it does not a CASE or a product.
    if len(labels) > _LONG_LIST and all(label.is_string for label in labels):
        enum = exp.DataType(this=Type.ENUM, expressions=labels)
        found = times(cast(call("ENUM_CODE", exp.TryCast(this=value.copy(), to=enum)), Type.INT), stride)
        if variable.pooled:
            # A cast that fails is hundreds of times slower than one that succeeds.
            return case([(is_in(value, [label.copy() for label in labels]), found), *missing], codes[-1])
    else:
        strides = [each * stride for each in range(len(labels))]
        if missing and variable.value_type is not ValueType.FLOAT:
            labels, strides, missing = [*labels, exp.Null()], [*strides, present * stride], []
            rest = codes[-1]
        found = list_item(strides, call("LIST_POSITION", exp.Array(expressions=labels), value))
    return exp.Coalesce(this=found, expressions=[rest]) if variable.pooled or missing else found


def _pack_name(pack: int) -> str:
    return f"chaid_p{pack}"
