"""How a session on each engine holds one snapshot, and leaves the caller's transaction and settings as they were.

Each function starts a session, and leaves on ``cleanup`` whatever ends it.
"""

import hashlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from chaid_sql.model.errors import ChaidError, DatabaseError, InputError

if TYPE_CHECKING:
    from chaid_sql.backends.dbapi import DBAPIEngine

_WOULD_COMMIT = "Creating a table here would commit your open transaction. Commit it or roll it back first."

# Each is local to the transaction, and none overrides a choice of the user's or the administrator's. Compiling a long
# CASE takes longer than running it, the default memory makes GROUP BY spill to disk, and the planner keeps work from
# its parallel workers when it overrates the rows that they would return.
_POSTGRES_SETUP = """SELECT
has_database_privilege(current_database(), 'TEMP') AND current_setting('transaction_read_only') = 'off',
set_config('extra_float_digits', '3', true),
(SELECT count(set_config(name, wanted, true))
FROM pg_settings JOIN (VALUES ('jit', 'off'), ('work_mem', '64MB'), ('parallel_tuple_cost', '0.001'))
AS chaid_settings (name, wanted) USING (name) WHERE source = 'default')"""


def plain(engine: "DBAPIEngine", cleanup: ExitStack, writes: bool) -> None:
    """End a transaction that the driver is about to open for our statements."""
    if not engine.in_transaction and not engine.driver.autocommits(engine.conn):
        _end_through_driver(engine, cleanup, writes)


def _postgres(engine: "DBAPIEngine", cleanup: ExitStack, writes: bool) -> None:
    if engine.in_transaction:
        _savepoint(engine, cleanup, writes)
    else:
        _begin(engine, cleanup, writes)
        if not writes:
            engine.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    if not writes:
        engine.can_store = bool(engine.value(" ".join(_POSTGRES_SETUP.split())))


def _redshift(engine: "DBAPIEngine", cleanup: ExitStack, writes: bool) -> None:
    """Every transaction has one snapshot, and there are no savepoints."""
    if not engine.in_transaction:
        _begin(engine, cleanup, writes)


def _mysql(engine: "DBAPIEngine", cleanup: ExitStack, writes: bool) -> None:
    try:
        # It holds for the next transaction alone, and is refused inside one, which not every driver can tell.
        engine.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    except DatabaseError as error:
        if "1568" not in error.reason:
            raise
        if writes:
            raise InputError(_WOULD_COMMIT) from None
    else:
        _end(cleanup, None, lambda: engine.run("ROLLBACK"))
        engine.run("START TRANSACTION WITH CONSISTENT SNAPSHOT")


def _sqlite(engine: "DBAPIEngine", cleanup: ExitStack, writes: bool) -> None:
    # An interrupted write rolls back the whole transaction, and the caller's work with it.
    engine.can_store = not engine.in_transaction and not engine.value("PRAGMA query_only")
    engine.may_cancel = not (writes and engine.in_transaction)
    if hasattr(engine.conn, "create_function"):
        # SQLite has no hash. It cannot redefine a function while any cursor is open, and then the old one serves.
        with suppress(Exception):
            engine.conn.create_function("chaid_md5", -1, _md5, deterministic=True)
    if writes and not engine.value("PRAGMA legacy_alter_table"):
        # Otherwise a view of a table that is being replaced stops the rename.
        engine.run("PRAGMA legacy_alter_table = ON")
        _end(cleanup, None, lambda: engine.run("PRAGMA legacy_alter_table = OFF"))
    _savepoint(engine, cleanup, writes)


def _snowflake(engine: "DBAPIEngine", cleanup: ExitStack, writes: bool) -> None:
    if writes and engine.value("SELECT CURRENT_TRANSACTION()"):
        raise InputError(_WOULD_COMMIT)


BY_DIALECT: dict[str, Callable[["DBAPIEngine", ExitStack, bool], None]] = {
    "postgres": _postgres,
    "redshift": _redshift,
    "mysql": _mysql,
    "sqlite": _sqlite,
    "snowflake": _snowflake,
    # Its driver spends a query on saying whether it autocommits.
    "databricks": lambda engine, cleanup, writes: None,
}


def _begin(engine: "DBAPIEngine", cleanup: ExitStack, writes: bool) -> None:
    if engine.driver.autocommits(engine.conn):
        _end(cleanup, (lambda: engine.run("COMMIT")) if writes else None, lambda: engine.run("ROLLBACK"))
        engine.run("BEGIN")
    else:
        _end_through_driver(engine, cleanup, writes)


def _end_through_driver(engine: "DBAPIEngine", cleanup: ExitStack, writes: bool) -> None:
    def call(method: Callable[[], object]) -> None:
        with engine.translating_errors():
            method()

    _end(cleanup, (lambda: call(engine.conn.commit)) if writes else None, lambda: call(engine.conn.rollback))


def _savepoint(engine: "DBAPIEngine", cleanup: ExitStack, writes: bool) -> None:
    def release() -> None:
        engine.run("RELEASE SAVEPOINT chaid_sql")

    def undo() -> None:
        engine.run("ROLLBACK TO SAVEPOINT chaid_sql")
        release()

    engine.run("SAVEPOINT chaid_sql")
    _end(cleanup, release if writes else None, undo)


def _end(cleanup: ExitStack, keep: Callable[[], object] | None, undo: Callable[[], object]) -> None:
    """Keep the session's work if that is wanted and all went well. Undoing it never hides the error that came first."""

    def undo_quietly() -> None:
        with suppress(ChaidError):
            undo()

    def finish(failure: object, *_: object) -> None:
        with ExitStack() as unless_kept:
            unless_kept.callback(undo_quietly)
            if keep and not failure:
                keep()
                unless_kept.pop_all()

    cleanup.push(finish)


def _md5(*values: object) -> int:
    """Return the first 15 hex digits of the MD5 of a text, or of any other values."""
    text = values[0] if len(values) == 1 and isinstance(values[0], str) else repr(values)
    return int(hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()[:15], 16)
