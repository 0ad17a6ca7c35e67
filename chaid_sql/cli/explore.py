"""``chaid-sql explore``."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

import chaid_sql
from chaid_sql.cli import options as shared
from chaid_sql.cli.data import opened
from chaid_sql.cli.flags import CONNECTION, GROWING, READING, with_flags
from chaid_sql.cli.grow import check_can_save
from chaid_sql.cli.options import option
from chaid_sql.model.errors import InputError, needing_extra

_OPENING = "Opening the data for editing..."


@with_flags(*GROWING, *CONNECTION)
def explore(
    context: typer.Context,
    source: Annotated[
        str, typer.Argument(help="The data to grow a tree on, as for grow; or a saved tree.", metavar="SOURCE|TREE")
    ],
    tree_source: Annotated[
        str | None, typer.Argument(help="After a saved tree, the data that it was grown on.", metavar="[SOURCE]")
    ] = None,
    save: Annotated[Path | None, option("Save the tree here when you press Save, and when you finish.", "FILE")] = None,
    port: Annotated[int, option("The port on 127.0.0.1 to listen on. Default: any that is free.", "N")] = 0,
    browser: Annotated[bool, option("Open the page in your browser. Default: on.")] = True,
    config: shared.Config = None,
    **flags: Any,
) -> None:
    """Edit a tree by hand in your browser: a new one, or a saved one."""
    with needing_extra("explore", "The explorer"):
        from chaid_sql.explorer import launch, script
    from chaid_sql.export.saved import is_saved_tree

    if save:
        check_can_save(save)
    serving: dict[str, Any] = {"save": save, "port": port, "open_browser": browser}

    if tree_source is None and not is_saved_tree(source):
        with opened(source, flags) as data:
            keywords = data.growing_keywords()
            tree = chaid_sql.grow(data.conn, data.source, **keywords)
            print(_OPENING, file=sys.stderr)
            with tree.session(data.conn) as session:
                launch.explore(tree, session, script.after_growing(data.conn, data.source, keywords), **serving)
        return

    tree = chaid_sql.load(source)
    flags = _for_a_saved_tree(context, flags)
    if tree_source is None:
        launch.explore(tree, None, script.after_loading(source, None, None, {}), **serving)
        return
    print(_OPENING, file=sys.stderr)
    with opened(tree_source, flags) as data, tree.session(data.conn, data.source, **data.keywords) as session:
        launch.explore(tree, session, script.after_loading(source, data.conn, data.source, data.keywords), **serving)


def _for_a_saved_tree(context: typer.Context, flags: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the flags that say how to reach the data. A TOML file may hold others, for ``grow``."""
    kept = {name: flags[name] for name in (*READING, *CONNECTION)}
    for name in flags:
        given_by = context.get_parameter_source(name)
        if name not in kept and given_by and given_by.name == "COMMANDLINE":
            raise InputError(f"A saved tree has its own options. Leave out --{name.replace('_', '-')}.")
    return kept
