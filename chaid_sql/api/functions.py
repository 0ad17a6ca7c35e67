"""The two ways to get a tree, and a look at what growing one would cost."""

from collections.abc import Mapping
from typing import Any

from chaid_sql.api.origin import Origin
from chaid_sql.api.progress import ProgressOption, watched
from chaid_sql.api.tree import Tree
from chaid_sql.backends.workspace import Access
from chaid_sql.export import saved
from chaid_sql.growing.dry_run import DryRun, plan_growth
from chaid_sql.growing.grow import grow_tree
from chaid_sql.model.files import PathLike
from chaid_sql.model.settings import Settings


def grow(
    conn: object,
    source: object,
    target: str | None = None,
    *,
    costs: object = None,
    focus: object = None,
    dialect: str | None = None,
    reader: Mapping[str, Any] | None = None,
    temp_tables: bool = True,
    progress: ProgressOption = None,
    **options: Any,
) -> Tree:
    """Grow a tree that explains ``target``, from GROUP BY queries alone.

    ``conn`` is a database connection, or None for an embedded DuckDB. ``source`` is a table or view, a SELECT, a
    Parquet or CSV path, glob or folder, a pandas, Polars or Arrow frame, or a DuckDB relation.

    docs/options.md describes every keyword. Besides those in the signature they are:

    - columns: ``predictors``, ``exclude``, ``kinds``, ``bins=10``, ``max_categories=256``, ``first``
    - cases: ``where``, ``frequency``, ``weight``
    - tests: ``method="chaid"``, ``statistic="pearson"``, ``alpha_merge=0.05``, ``alpha_split=0.05``,
      ``alpha_resplit``, ``bonferroni=True``
    - size: ``max_depth=3``, ``min_parent``, ``min_child``, ``max_children``, ``min_effect``, ``complexity``,
      ``confidence``
    - validation: ``holdout``, ``folds``, ``key``, ``seed``
    """
    settings = Settings.from_options({"target": target, **options}, others=grow.__kwdefaults__ or ())
    access = Access(conn, source, dialect, reader or {}, temp_tables)
    with watched(access, progress) as workspace:
        model = grow_tree(workspace, settings, costs, focus)
    return Tree(model, workspace.engine.queries, origin=Origin.of(access, settings.where, workspace.dialect.name))


def dry_run(conn: object, source: object, target: str | None = None, **options: Any) -> DryRun:
    """Say what ``grow`` would read with the same arguments, how often at most, and with what first queries."""
    own = {name: options.pop(name, default) for name, default in (grow.__kwdefaults__ or {}).items()}
    settings = Settings.from_options({"target": target, **options}, others=own)
    access = Access(conn, source, own["dialect"], own["reader"] or {}, own["temp_tables"])
    with watched(access, own["progress"]) as workspace:
        return plan_growth(workspace, settings)


def load(path: PathLike) -> Tree:
    """Open a tree that ``Tree.save`` wrote."""
    return Tree(saved.read(path))
