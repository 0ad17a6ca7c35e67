"""The two ways to get a tree, and a look at what growing one would cost."""

from collections.abc import Mapping
from typing import Any, Unpack

from chaid_sql.api.keywords import GrowKeywords, spelled_out
from chaid_sql.api.origin import Origin
from chaid_sql.api.progress import watched
from chaid_sql.api.tree import Tree
from chaid_sql.export import saved
from chaid_sql.growing.dry_run import DryRun, plan_growth
from chaid_sql.growing.grow import grow_tree
from chaid_sql.model.files import PathLike
from chaid_sql.model.options import options_of
from chaid_sql.model.run_options import RunOptions
from chaid_sql.model.settings import Settings


@spelled_out(GrowKeywords, with_defaults=True)
def grow(conn: object, source: object, target: str | None = None, **options: Unpack[GrowKeywords]) -> Tree:
    """Grow a tree that explains the column ``target``, from GROUP BY queries alone.

    ``conn`` is a database connection, or None for an embedded DuckDB. ``source`` is a table or view, a SELECT, the
    path of a file or folder, a glob, a pandas, Polars or Arrow frame, or a DuckDB relation. An option that is None
    takes its default. The manual's page on options describes each.
    """
    settings, origin = _checked(conn, source, target, options)
    with watched(origin) as workspace:
        model = grow_tree(workspace, settings, origin.options.costs, origin.options.focus)
    return Tree(model, workspace.engine.queries, origin.remembered(workspace.dialect.name))


@spelled_out(GrowKeywords, with_defaults=True)
def dry_run(conn: object, source: object, target: str | None = None, **options: Unpack[GrowKeywords]) -> DryRun:
    """Say what ``grow`` would read with the same arguments, how often at most, and with what first queries."""
    settings, origin = _checked(conn, source, target, options)
    with watched(origin) as workspace:
        return plan_growth(workspace, settings)


def load(path: PathLike) -> Tree:
    """Open a tree that ``Tree.save`` wrote, in this release or any earlier one."""
    return Tree(saved.read(path))


def _checked(conn: object, source: object, target: str | None, options: Mapping[str, Any]) -> tuple[Settings, Origin]:
    settings = Settings.from_options({"target": target, **options}, others=options_of(RunOptions))
    return settings, Origin().elsewhere(conn, source, options)
