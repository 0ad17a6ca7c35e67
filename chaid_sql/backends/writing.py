"""Write a table so that, whatever fails, its name holds all the old rows or all the new."""

from contextlib import suppress
from uuid import uuid4

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import ChaidError, DatabaseError, InputError
from chaid_sql.sql import Expr, relations
from chaid_sql.sql.dialects import Replacing
from chaid_sql.sql.scoring import create_table, rename_table


def write_table(workspace: Workspace, table: Expr, rows: Expr, *, replace: bool) -> None:
    dialect, how = workspace.dialect, workspace.dialect.replacing
    # A failed look aborts PostgreSQL's transaction, and a failed CREATE aborts DuckDB's.
    if how is not Replacing.TRANSACTION:
        exists = _exists(workspace, table)
        if exists and not replace:
            raise InputError(f"Table {table.name} already exists. Ask to replace it, or choose another name.")
        replace = replace and (exists or how is Replacing.ONE_STATEMENT)
    if how is Replacing.ONE_STATEMENT or not replace:
        workspace.run(create_table(table, rows, dialect, or_replace=replace))
        return
    if how is Replacing.NEVER:
        raise InputError(f"{dialect.name} cannot safely replace {table.name!r}. Drop it, or choose another name.")
    # The rows may come from the very table that they replace.
    draft = relations.beside(table, f"chaid_new_{uuid4().hex[:16]}")
    workspace.drop_later(draft)
    workspace.run(create_table(draft, rows, dialect))
    if how is Replacing.TRANSACTION:
        workspace.run(relations.drop_table(table))
        workspace.run(rename_table(draft, table))
    else:
        _swap(workspace, table, draft)


def _swap(workspace: Workspace, table: Expr, draft: Expr) -> None:
    old = relations.beside(table, f"chaid_old_{uuid4().hex[:16]}")
    try:
        workspace.run(rename_table(table, old))
        workspace.run(rename_table(draft, table))
        workspace.run(relations.drop_table(old))
    except BaseException as error:
        # This fails, as it should, if either table already has the name.
        with suppress(ChaidError):
            workspace.run(rename_table(old, table))
        if _exists(workspace, table):
            workspace.drop_later(old)
        elif isinstance(error, DatabaseError):
            hint = f"If {table.name} is now missing, its rows are in {old.name}."
            raise DatabaseError(f"{error.reason} {hint}", error.sql) from None
        raise


def _exists(workspace: Workspace, table: Expr) -> bool:
    try:
        workspace.describe(table)
    except ChaidError:
        return False
    return True
