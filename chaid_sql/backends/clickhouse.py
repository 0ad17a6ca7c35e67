"""ClickHouse."""

import re
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, ClassVar

import pyarrow as pa
from sqlglot import Expr, exp

from chaid_sql.backends.address import Address
from chaid_sql.backends.base import SIGNATURE, Engine, unique_name
from chaid_sql.backends.drivers import Client, Field, table_of
from chaid_sql.backends.interrupts import in_background
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Column
from chaid_sql.sql.counting.base import CountingSql
from chaid_sql.sql.counting.totals import Shape
from chaid_sql.sql.dialects import Dialect, Replacing

_WRAPPED_TYPE = re.compile(r"^(?:(?:LowCardinality|Nullable)\()+(.*?(?:\(.*?\))?)\)+$", re.DOTALL)
# These would cut a result short or change what our statements mean, so any that the user has changed is put back.
_NEEDED_SETTINGS = {
    "limit": "0",
    "group_by_overflow_mode": "throw",
    "result_overflow_mode": "throw",
    "force_grouping_standard_compatibility": "1",
}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "b": "\b", "f": "\f"}


def _typed_columns(values: exp.Values) -> Expr:
    structure = exp.Literal.string(", ".join(f"{name} Int64" for name in values.alias_column_names))
    function = exp.Anonymous(this="VALUES", expressions=[structure, *values.expressions])
    return exp.Table(this=function, alias=exp.TableAlias(this=exp.to_identifier(values.alias)))


def _with_every_match(join: exp.Join) -> Expr:
    """Under ``join_default_strictness``, a plain join may keep one match a row."""
    if join.args.get("on") and not join.kind:
        join.set("kind", "ALL")
    return join


def _exactly(count: exp.Count) -> Expr:
    """Under ``count_distinct_implementation``, COUNT(DISTINCT) may be an estimate."""
    is_distinct = isinstance(count.this, exp.Distinct)
    return exp.Anonymous(this="uniqExact", expressions=count.this.expressions) if is_distinct else count


CLICKHOUSE = Dialect(
    "clickhouse",
    # Well under the 256 KiB of text allowed, which keeps a statement under 50,000 syntax elements too.
    most_bytes=120_000,
    replacing=Replacing.ONE_STATEMENT,
    table_options="ENGINE = MergeTree ORDER BY tuple()",
    rewrites={exp.Values: _typed_columns, exp.Join: _with_every_match, exp.Count: _exactly},
    epoch="toFloat64(toDateTime64(x, 0))",
    is_nan="isNaN(x)",
    quotient="intDiv(x, y)",
    exact_text="toString(x)",
    length="lengthUTF8(x)",
    character="char(x)",
    casts={
        ValueType.INTEGER: "toInt128(x)",
        ValueType.DATE: "toDate32(x)",
        ValueType.TIMESTAMP: "toDateTime64(x, 6)",
        ValueType.TIMESTAMPTZ: "toDateTime64(x, 6, 'UTC')",
    },
    literals={ValueType.TIMESTAMPTZ: "parseDateTime64BestEffort(x, 6, 'UTC')", ValueType.DECIMAL: "toDecimal256(x, y)"},
    md5_prefix="toInt64(bitShiftRight(halfMD5(x), toUInt8(64 - 4 * y)))",
    row_hash="toInt64(bitShiftRight(sipHash64(toString(tuple(x))), 1))",
)


class ClickHouseConnect(Client):
    """A client of clickhouse-connect, or its DB-API."""

    packages = ("clickhouse_connect",)

    def __init__(self, conn: Any) -> None:
        super().__init__(getattr(conn, "client", conn))
        self._query_id = ""
        # Sent with each statement. There are usually none, since a read-only user may not change any.
        self.settings: dict[str, str] = {}

    def fetch(self, sql: str) -> pa.Table:
        self._query_id = unique_name()
        settings = self.settings | {"query_id": self._query_id}

        def run() -> pa.Table:
            if not sql.removeprefix(SIGNATURE).startswith(("SELECT", "WITH", "DESCRIBE", "EXPLAIN")):
                self.conn.command(sql, settings=settings)
                return pa.table({})
            result = self.conn.query(sql, settings=settings, query_tz="UTC")
            return table_of(result.result_rows, len(result.column_names))

        return in_background(run, self.cancel)

    def describe(self, sql: str) -> list[Field]:
        """An empty result has no columns, so the server is asked."""
        names, types, *_ = self.fetch(f"{SIGNATURE}DESCRIBE ({sql.removeprefix(SIGNATURE)})").to_pydict().values()
        return [Field(name, type_name) for name, type_name in zip(names, types, strict=True)]

    def cancel(self) -> None:
        # The client's own session is busy with the statement.
        self.conn.command(f"KILL QUERY WHERE query_id = '{self._query_id}'", settings={"session_id": self._query_id})


class ClickHouseCounting(CountingSql):
    # Three to six times as fast as a cross join.
    level_shape = Shape.SETS
    profile_shape = Shape.SETS
    keeps_ctes = False


class ClickHouse(Engine):
    dialect = CLICKHOUSE
    counting = ClickHouseCounting
    drivers = (ClickHouseConnect,)
    driver_module = "clickhouse_connect"
    type_synonyms: ClassVar[Mapping[str, str]] = {"datetime": "datetime()"}
    costly_steps = r"(?m)^\W*(Join|Aggregating|Window|Sorting|Distinct)"

    @classmethod
    def connect(cls, module: Any, address: Address) -> Any:
        return module.get_client(**address.login("database"))

    @classmethod
    def dbt_connection(cls, adapter: Any, handle: Any, cleanup: ExitStack) -> Any:
        return getattr(handle, "_client", handle)

    def _start(self) -> None:
        if isinstance(self.driver, ClickHouseConnect):
            # One row holds them all, since the setting named limit applies to this statement too.
            changed = self.value("SELECT groupArray(name) FROM system.settings WHERE changed")
            self.driver.settings = {name: value for name, value in _NEEDED_SETTINGS.items() if name in changed}

    def column(self, name: str, type_name: str) -> Column:
        plain = _WRAPPED_TYPE.sub(r"\1", type_name)
        column = super().column(name, plain)
        if plain.startswith("Enum"):
            return replace(column, type_name="ENUM", order=_enum_labels(plain))
        return replace(column, type_name=type_name)

    def estimate_rows(self, select: str) -> int | None:
        """The plan has a line for each MergeTree table: its database, name, parts, rows and marks."""
        rows = re.findall(r"(?m) (\d+) \d+$", self.plan(f"ESTIMATE {select}"))
        return max(map(int, rows), default=None)


def _enum_labels(type_name: str) -> tuple[str, ...]:
    """List the labels of ``Enum8('a' = 1, 'b' = 2)``."""
    labels = re.findall(r"'((?:[^'\\]|\\.)*)' =", type_name)
    return tuple(re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), label) for label in labels)
