"""The clients that are not DB-API connections: Spark's, ClickHouse's and BigQuery's."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from uuid import uuid4

import pyarrow as pa

from chaid_sql.backends.base import SIGNATURE, Engine, table_of
from chaid_sql.backends.interrupts import in_background
from chaid_sql.backends.types import column_of
from chaid_sql.model.errors import InputError
from chaid_sql.model.frames import library_of
from chaid_sql.model.sources import Source, TableSource
from chaid_sql.model.variables import Column

_LONGEST_METHOD = "spark.sql.codegen.hugeMethodLimit"


def _quietly(action: Callable[..., object], *arguments: object) -> None:
    with suppress(Exception):
        action(*arguments)


class ClientEngine(Engine):
    """None of these has transactions, so there is none to keep, and no snapshot."""

    def __init__(self, client: Any, dialect: str) -> None:
        super().__init__()
        self.client = client
        self.dialect = dialect
        self._cleanup = ExitStack()

    @contextmanager
    def session(self, *, writes: bool = False) -> Iterator[None]:
        with self._cleanup:
            yield


def is_spark_frame(source: object) -> bool:
    return "pyspark" in library_of(source) and hasattr(type(source), "createTempView")


class SparkEngine(ClientEngine):
    """A SparkSession, classic or Spark Connect's."""

    @contextmanager
    def session(self, *, writes: bool = False) -> Iterator[None]:
        """Java never compiles a method past 8,000 bytes, so a long CASE runs many times slower unless it is split."""
        with self._cleanup:
            # Some hosts lock the setting.
            with suppress(Exception):
                if self.client.conf.get(_LONGEST_METHOD, None) is None:
                    self._cleanup.callback(_quietly, self.client.conf.unset, _LONGEST_METHOD)
                    self.client.conf.set(_LONGEST_METHOD, "8000")
            yield

    def attach(self, source: Any, reader: Mapping[str, Any]) -> Source:
        if not is_spark_frame(source) or reader:
            return super().attach(source, reader)
        if source.isStreaming:
            raise InputError("The source is a streaming DataFrame. Give one that holds still.")
        name = f"chaid_{uuid4().hex[:16]}"
        self.client = source.sparkSession
        self._cleanup.callback(_quietly, self.client.catalog.dropTempView, name)
        with self.translating_errors():
            # Dropping a view of the frame itself would uncache the frame.
            source.where("true").createTempView(name)
        return TableSource(name)

    def _fetch(self, sql: str) -> pa.Table:
        # Spark Connect answers Ctrl-C itself.
        if ".connect." in type(self.client).__module__:
            return self._collected(sql)
        context, tag = self.client.sparkContext, f"chaid_{uuid4().hex}"

        def run() -> pa.Table:
            context.addJobTag(tag)
            return self._collected(sql)

        # The thread keeps the caller's job group and scheduler pool.
        inheriting = sys.modules["pyspark"].inheritable_thread_target(self.client)(run)
        table: pa.Table = in_background(inheriting, lambda: context.cancelJobsWithTag(tag))
        return table

    def _collected(self, sql: str) -> pa.Table:
        frame = self.client.sql(sql)
        # An instant comes back as this machine's local time, with no zone.
        instants = [field.dataType.simpleString() == "timestamp" for field in frame.schema]
        rows = frame.collect()
        if any(instants):
            rows = [[v.astimezone() if v and at else v for v, at in zip(row, instants, strict=True)] for row in rows]
        return table_of(rows, len(instants))

    def _describe(self, sql: str) -> list[Column]:
        fields = self.client.sql(sql).schema
        return [column_of(field.name, field.dataType.simpleString(), self.dialect) for field in fields]


class ClickHouseEngine(ClientEngine):
    """A client of clickhouse-connect. No setting is sent, since a read-only user may not change any."""

    def _fetch(self, sql: str) -> pa.Table:
        query_id = f"chaid_{uuid4().hex}"

        def run() -> pa.Table:
            if not sql.removeprefix(SIGNATURE).startswith(("SELECT", "WITH", "DESCRIBE")):
                self.client.command(sql, settings={"query_id": query_id})
                return pa.table({})
            result = self.client.query(sql, settings={"query_id": query_id}, query_tz="UTC")
            return table_of(result.result_rows, len(result.column_names))

        def kill() -> None:
            # The client's own session is busy with the statement.
            self.client.command(f"KILL QUERY WHERE query_id = '{query_id}'", settings={"session_id": query_id})

        return in_background(run, kill)

    def _describe(self, sql: str) -> list[Column]:
        names, types, *_ = self._fetch(f"{SIGNATURE}DESCRIBE ({sql.removeprefix(SIGNATURE)})").to_pydict().values()
        return [column_of(name, type_name, self.dialect) for name, type_name in zip(names, types, strict=True)]


class BigQueryEngine(ClientEngine):
    """The client's default job configuration applies, with any limit that it puts on the bytes billed."""

    def _result(self, sql: str) -> Any:
        job = self.client.query(sql)
        try:
            return job.result()
        except KeyboardInterrupt:
            _quietly(job.cancel)
            raise

    def _fetch(self, sql: str) -> pa.Table:
        result = self._result(sql)
        return table_of([tuple(row) for row in result], len(result.schema or ()))

    def _describe(self, sql: str) -> list[Column]:
        return [
            column_of(field.name, "ARRAY" if field.mode == "REPEATED" else field.field_type, self.dialect)
            for field in self._result(sql).schema
        ]
