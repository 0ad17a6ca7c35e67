"""Write a table or a file so that, whatever fails, its name holds all the old rows or all the new."""

from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import ChaidError, DatabaseError, InputError
from chaid_sql.model.files import replacing
from chaid_sql.sql import Expr, relations
from chaid_sql.sql.dialects import Replacing
from chaid_sql.sql.relations import create_table, rename_table


def write_rows(workspace: Workspace, rows: Expr, into: str, file_format: str | None, *, replace: bool) -> int:
    """Write the rows of a SELECT, and return how many there are.

    ``into`` names a table or, on an engine that reads files, a file if its ending gave a ``file_format``.
    """
    engine = workspace.engine
    if engine.reads_files and file_format:
        if Path(into).expanduser().exists() and not replace:
            raise InputError(f"{into} already exists. Ask to replace it, or choose another name.")
        with replacing(into) as draft:
            return engine.write_file(workspace.dialect.render(rows), draft, file_format)
    if engine.is_embedded:
        raise InputError("Without a connection a table would be lost. Score into a .parquet or .csv file instead.")
    table = relations.table(into, workspace.dialect)
    write_table(workspace, table, rows, replace=replace)
    return int(workspace.fetch(relations.count_rows(table))[0][0])


def write_table(workspace: Workspace, table: Expr, rows: Expr, *, replace: bool) -> None:
    dialect, how = workspace.dialect, workspace.dialect.replacing
    # On some engines a failed look would abort the transaction, and on others a failed CREATE would.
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
        statements = [relations.drop_table(table), rename_table(draft, table)]
        workspace.engine.run_together([dialect.render(each) for each in statements])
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
    return workspace.engine.has_table(workspace.dialect.render(table.copy()))
