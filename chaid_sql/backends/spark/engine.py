"""A session on Spark."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from sqlglot import Expr, exp

from chaid_sql.backends.address import Address
from chaid_sql.backends.base import Engine, Scratch, unique_name
from chaid_sql.backends.drivers import Driver
from chaid_sql.backends.spark.counting import SparkCounting
from chaid_sql.backends.spark.drivers import DbtWrapper, SparkSession
from chaid_sql.model.errors import InputError
from chaid_sql.model.frames import library_of
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Column
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.expressions import Type, binary, call, case, cast


def _without_materialized(cte: exp.CTE) -> Expr:
    """Spark has no such keyword, and decides for itself."""
    cte.set("materialized", None)
    return cte


def _floor_of_any_double(floor: exp.Floor) -> Expr:
    """Spark's FLOOR gives a BIGINT, and fails on a double too large for one. Such a double is whole already."""
    fits = binary(exp.LT, exp.Abs(this=floor.this.copy()), 2.0**62)
    return case([(fits, cast(call("FLOOR", floor.this.copy()), Type.DOUBLE))], floor.this.copy())


SPARK = Dialect(
    "spark",
    rewrites={exp.CTE: _without_materialized, exp.Floor: _floor_of_any_double},
    is_nan="ISNAN(x)",
    epoch="UNIX_SECONDS(x)",
    quotient="x DIV y",
    # Spark would substitute a variable for ${name}.
    unwritable=r"\0|\$(?=\{)",
    casts={ValueType.TIMESTAMP: "CAST(x AS TIMESTAMP_NTZ)", ValueType.TIMESTAMPTZ: "CAST(x AS TIMESTAMP)"},
    md5_prefix="CAST(CONV(SUBSTRING(MD5(x), 1, y), 16, 10) AS BIGINT)",
    row_hash="SHIFTRIGHTUNSIGNED(XXHASH64(CAST(STRUCT(x) AS STRING)), 1)",
)

# A temporary view, kept on the executors until it is dropped.
CACHED_VIEW = Scratch("CACHE TABLE {table} AS {rows}", "DROP VIEW IF EXISTS {table}")

# Under these old settings, a string has no escapes, and a number with an exponent is a decimal.
_OLD_LITERALS = ("spark.sql.parser.escapedStringLiterals", "spark.sql.legacy.exponentLiteralAsDecimal.enabled")

# These replace only a default, never a choice of the user's.
_TUNING = {
    # Java never compiles a method past 8,000 bytes, so a long CASE runs many times slower unless it is split.
    "spark.sql.codegen.hugeMethodLimit": "8000",
    # A level has more groups than the quick hash table holds by default.
    "spark.sql.codegen.aggregate.fastHashMap.capacityBit": "18",
    # Otherwise a cached table of a few totals keeps 200 partitions, and each read of it takes 200 tasks.
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
}


class Spark(Engine):
    dialect = SPARK
    aliases = ("sc", "glue")
    counting = SparkCounting
    drivers: ClassVar[tuple[type[Driver], ...]] = (SparkSession, DbtWrapper)
    driver_module = "pyspark.sql"
    type_synonyms: ClassVar[Mapping[str, str]] = {"timestamp": "timestamptz"}
    # A cached frame is cheap, whatever made it.
    costly_steps = r"(?s)\A(?!.*InMemoryRelation).*(Join|Aggregate|Window|Sort |CartesianProduct|EvalPython)"
    sample_clause = "TABLESAMPLE ({percent} PERCENT) REPEATABLE ({seed})"

    @classmethod
    def connection_of(cls, source: Any) -> Any:
        return source.sparkSession if _is_frame(source) else None

    @classmethod
    def connect(cls, module: Any, address: Address) -> Any:
        builder = module.SparkSession.builder
        if address.url.startswith("sc:"):
            return builder.remote(address.url).getOrCreate()
        master = {"spark.master": f"spark://{address.host}:{address.port or 7077}"} if address.host else {}
        return builder.config(map={"spark.app.name": "chaid_sql"} | master | address.options).getOrCreate()

    def _start(self) -> None:
        if not isinstance(self.driver, SparkSession):
            return
        # A frame's view can be made only in its own session.
        self.driver.conn = self.connection_of(self.source) or self.driver.conn
        settings = self.driver.conn.conf
        with suppress(Exception):
            if any(settings.get(name) == "true" for name in _OLD_LITERALS):
                unwritable = self.dialect.unwritable + r"|['\\\a\b\t\n\v\f\r]"
                self.dialect = replace(self.dialect, unwritable=unwritable, double="CAST(x AS DOUBLE)")
        for name, value in _TUNING.items():
            # Some hosts lock the settings.
            with suppress(Exception):
                if settings.get(name, None) is None:
                    settings.set(name, value)
                    self.cleanup.callback(self._unset, name, value)

    def _unset(self, name: str, ours: str) -> None:
        with suppress(Exception):
            if self.driver.conn.conf.get(name) == ours:
                self.driver.conn.conf.unset(name)

    def register(self, data: Any) -> str:
        if not _is_frame(data):
            return super().register(data)
        if data.isStreaming:
            raise InputError("The source is a streaming DataFrame. Give one that holds still.")
        name = unique_name()
        self.cleanup.callback(self.tidy, CACHED_VIEW.drop.format(table=name))
        with self.translating_errors():
            # Dropping a view of the frame itself would uncache the frame.
            data.where("true").createTempView(name)
        return name

    def column(self, name: str, type_name: str) -> Column:
        # A Thrift server calls a string STRING_TYPE.
        return super().column(name, type_name.removesuffix("_TYPE"))

    @cached_property
    def scratch(self) -> Scratch | None:
        """A server may refuse to cache, as Databricks' serverless ones do."""
        is_local = isinstance(self.driver, SparkSession) and not self.driver.is_remote
        return CACHED_VIEW if is_local else self._first_that_works(CACHED_VIEW)

    def has_table(self, table: str) -> bool:
        """Ask the catalog, since a failed statement would log Java's stack."""
        if not isinstance(self.driver, SparkSession):
            return super().has_table(table)
        with self.translating_errors():
            return bool(self.driver.conn.catalog.tableExists(table))

    def is_columnar(self, select: str) -> bool | None:
        """A scan is batched if the files hold their columns apart, as Parquet and ORC do."""
        return self.is_costly(select) is False and "Batched: true" in self.plan(select)

    def estimate_rows(self, select: str) -> int | None:
        """Only a table that has been analysed has a count."""
        found = re.search(r"Optimized Logical Plan ==\n.*rowCount=([\d.E+]+)", self.plan(f"COST {select}"))
        return round(float(found[1])) if found else None


def _is_frame(source: object) -> bool:
    return "pyspark" in library_of(source) and hasattr(type(source), "createTempView")
