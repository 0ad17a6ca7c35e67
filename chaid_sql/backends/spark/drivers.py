"""The ways to reach Spark."""

import sys
from typing import Any

import pyarrow as pa

from chaid_sql.backends.base import unique_name
from chaid_sql.backends.drivers import Client, Field, table_of
from chaid_sql.backends.interrupts import in_background
from chaid_sql.model.frames import library_of


class SparkSession(Client):
    """A SparkSession, classic or Spark Connect's."""

    def __init__(self, conn: Any) -> None:
        super().__init__(conn)
        self.is_remote = ".connect." in type(conn).__module__
        self._tag = unique_name()

    @classmethod
    def recognises(cls, conn: Any) -> bool:
        return "pyspark" in library_of(conn) and hasattr(type(conn), "sql")

    def fetch(self, sql: str) -> pa.Table:
        """A tag, by which a statement is cancelled, holds for one thread. The new thread takes the caller's too."""
        if self.is_remote:
            tags, add_tag = [*self.conn.getTags(), self._tag], self.conn.addTag
        else:
            tags, add_tag = [self._tag], self.conn.sparkContext.addJobTag

        def run() -> pa.Table:
            for tag in tags:
                add_tag(tag)
            return self._collect(sql)

        # This passes on the job group and the scheduler pool as well.
        inheriting = run if self.is_remote else sys.modules["pyspark"].inheritable_thread_target(self.conn)(run)
        return in_background(inheriting, self.cancel)

    def describe(self, sql: str) -> list[Field]:
        return [Field(field.name, field.dataType.simpleString()) for field in self.conn.sql(sql).schema]

    def cancel(self) -> None:
        if self.is_remote:
            self.conn.interruptTag(self._tag)
        else:
            self.conn.sparkContext.cancelJobsWithTag(self._tag)

    def _collect(self, sql: str) -> pa.Table:
        frame = self.conn.sql(sql)
        # An instant comes back as this machine's local time, with no zone.
        instants = [field.dataType.simpleString() == "timestamp" for field in frame.schema]
        rows = frame.collect()
        if any(instants):
            rows = [[v.astimezone() if v and at else v for v, at in zip(row, instants, strict=True)] for row in rows]
        return table_of(rows, len(instants))


class DbtWrapper(Client):
    """What dbt-spark puts around a Thrift or ODBC connection."""

    @classmethod
    def recognises(cls, conn: Any) -> bool:
        return type(conn).__module__.startswith("dbt.adapters.spark")

    def cancel(self) -> None:
        self.conn.cancel()

    def _close(self, cursor: Any) -> None:
        """It is its own cursor, so closing that would close the connection."""
