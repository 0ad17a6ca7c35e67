"""Where a tree's data came from, remembered for later calls in the same program."""

import weakref
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from chaid_sql.backends.workspace import Access
from chaid_sql.model.checks import text
from chaid_sql.model.errors import InputError
from chaid_sql.model.options import checked
from chaid_sql.model.run_options import RunOptions


@dataclass(frozen=True)
class Origin:
    """A connection and a source, with the filter and the options that it was read with.

    It is never saved or pickled: a source may hold credentials or rows, and a filter is SQL that would be run.
    """

    conn: object = field(default=None, repr=False)
    source: object = field(default=None, repr=False)
    where: str | None = None
    options: RunOptions = field(default=RunOptions(), repr=False)

    def elsewhere(self, conn: object, source: object, given: Mapping[str, Any]) -> "Origin":
        """Return the origin for a call on another source. A ban on temporary tables and a cap on bytes still hold."""
        limits = RunOptions(temp_tables=self.options.temp_tables, max_bytes=self.options.max_bytes)
        return Origin(conn, source, None, limits)._updated(given)

    def again(self, conn: object, source: object, given: Mapping[str, Any]) -> "Origin":
        """Return the origin for an edit, which reads the same rows, from ``source`` or else from where they were."""
        if source is not None:
            return replace(self.elsewhere(conn, source, {}), where=self.where)._updated(given)
        if self.source is None:
            raise InputError("A loaded tree does not know its data. Pass source=, and where= if it was grown with one.")
        return replace(self, conn=self._own_connection() if conn is None else conn)._updated(given)

    def access(self) -> Access:
        options = self.options
        return Access(
            self.conn, self.source, options.dialect, options.reader_options, options.temp_tables, options.max_bytes
        )

    def remembered(self, dialect: str) -> "Origin":
        """Return what a tree keeps once a call on an engine of that dialect is over."""
        conn = self.conn
        # A tree should not keep a database open. None, URLs and a few connections have no weak reference.
        with suppress(TypeError):
            conn = weakref.ref(conn)
        options = replace(self.options, dialect=dialect, progress=None, focus=None, costs=None)
        return replace(self, conn=conn, options=options)

    def _own_connection(self) -> object:
        if not isinstance(self.conn, weakref.ref):
            return self.conn
        conn = self.conn()
        # A frame or a file does not need the connection that it was first read through.
        if conn is None and self.options.dialect != "duckdb":
            raise InputError("The connection that this tree was grown with is gone. Pass a connection.")
        return conn

    def _updated(self, given: Mapping[str, Any]) -> "Origin":
        where = self.where if given.get("where") is None else text("where", given["where"])
        return replace(self, where=where, options=replace(self.options, **checked(RunOptions, given)))
