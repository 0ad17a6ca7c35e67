"""``chaid-sql grow``."""

import os
from pathlib import Path
from typing import Annotated, Any

import chaid_sql
from chaid_sql.cli import options as shared
from chaid_sql.cli.data import opened
from chaid_sql.cli.flags import CONNECTION, GROWING, with_flags
from chaid_sql.cli.options import option
from chaid_sql.cli.output import Format, FormatOption, print_json, print_table
from chaid_sql.model.errors import InputError


@with_flags(*GROWING, *CONNECTION)
def grow(
    source: shared.Source,
    save: Annotated[Path | None, option("Save the tree as JSON, for the other commands.", "FILE")] = None,
    dry_run: Annotated[bool, option("Only say what would be read, and show the first queries.")] = False,
    format: FormatOption = Format.TEXT,
    config: shared.Config = None,
    **flags: Any,
) -> None:
    """Grow a tree and print it. Only --target is required, unless a dbt model names it."""
    if save:
        check_can_save(save)
    with opened(source, flags) as data:
        keywords = data.growing_keywords()
        if dry_run:
            plan = chaid_sql.dry_run(data.conn, data.source, **keywords)
            if format is Format.JSON:
                print_json(plan)
            else:
                print(plan)
            return
        tree = chaid_sql.grow(data.conn, data.source, **keywords)
    try:
        if save:
            tree.save(save)
    finally:
        # Printed even if saving fails, so that a long run is not lost.
        if format is Format.TEXT:
            print(tree)
        else:
            print_table(tree.nodes(), format)


def check_can_save(save: Path) -> None:
    """Refuse a path where a tree cannot be saved, or where it would replace something that is not a tree."""
    from chaid_sql.export.saved import is_saved_tree

    path = save.expanduser()
    try:
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {save}: there is no such folder.")
        if not os.access(path.parent, os.W_OK):
            raise InputError(f"Cannot write {save}: its folder is read-only.")
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {save}: it is not a regular file.")
        if path.exists() and path.stat().st_size and not is_saved_tree(path):
            raise InputError(f"{save} exists and is not a saved tree. Remove it, or choose another name.")
    except OSError as error:
        raise InputError(f"Cannot write {save}: {error.strerror}.") from None
