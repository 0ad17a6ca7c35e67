"""``chaid-sql grow``."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import chaid_sql
from chaid_sql.cli import options as shared
from chaid_sql.cli.data import DATA_OPTIONS, opened
from chaid_sql.cli.options import listed, names, option, pairs, parsed
from chaid_sql.cli.output import Format, FormatOption, print_json, print_table
from chaid_sql.model.errors import InputError


def grow(
    source: shared.Source,
    target: Annotated[
        str | None, option("The column to explain. Required, unless a dbt model names it.", "COLUMN")
    ] = None,
    db: shared.Database = None,
    save: Annotated[Path | None, option("Save the tree as JSON, for the other commands.", "FILE")] = None,
    predictors: Annotated[list[str] | None, option("Use only these columns.", "A,B")] = None,
    exclude: Annotated[list[str] | None, option("Leave these columns out.", "A,B")] = None,
    kinds: Annotated[
        list[str] | None, option("nominal, ordinal, continuous, or the values in order: size=S,M,L.", "COLUMN=KIND")
    ] = None,
    where: shared.Where = None,
    frequency: Annotated[str | None, option("How many cases each row stands for.", "COLUMN")] = None,
    weight: Annotated[str | None, option("A case (survey) weight.", "COLUMN")] = None,
    method: Annotated[str | None, option("chaid (the default), exhaustive, cart, id3 or c45.", "NAME")] = None,
    statistic: Annotated[str | None, option("pearson (the default) or likelihood_ratio.", "NAME")] = None,
    alpha_merge: Annotated[float | None, option("Merge categories whose p is above this. Default: 0.05.", "P")] = None,
    alpha_split: Annotated[float | None, option("Split if the adjusted p is at most this. Default: 0.05.", "P")] = None,
    alpha_resplit: Annotated[float | None, option("Split merged groups again at this level.", "P")] = None,
    bonferroni: Annotated[bool | None, option("Adjust p for the number of groupings. Default: on.")] = None,
    max_depth: Annotated[int | None, option("Levels below the root. Default: 3.", "N")] = None,
    min_parent: Annotated[float | None, option("Cases, or a share, needed to split. Default: 100 or 2%.", "N")] = None,
    min_child: Annotated[float | None, option("Cases, or a share, in a child. Default: 50 or 1%.", "N")] = None,
    max_children: Annotated[int | None, option("The most branches of a split.", "N")] = None,
    min_effect: Annotated[float | None, option("The least Cramér's V or eta worth a split.", "X")] = None,
    bins: Annotated[list[str] | None, option("10 by default. Or age=5, or breaks: age=18,40,65.", "N")] = None,
    max_categories: Annotated[int | None, option("Pool rarer values into one. Default: 256.", "N")] = None,
    first: Annotated[str | None, option("Split the root on this column.", "COLUMN")] = None,
    costs: Annotated[list[str] | None, option("The cost of missing a class, such as yes=5.", "CLASS=COST")] = None,
    focus: shared.Focus = None,
    complexity: Annotated[float | None, option("Prune at this cost for each leaf, as CART does.", "X")] = None,
    confidence: Annotated[float | None, option("C4.5's pruning level; 0 for none. Default: 0.25.", "X")] = None,
    holdout: Annotated[
        str | None, option("Test on this share of the rows, or where a column is true.", "SHARE")
    ] = None,
    folds: Annotated[int | None, option("Cross-validate the risk in this many folds.", "K")] = None,
    key: Annotated[str | None, option("Draw the holdout and the folds by this column.", "COLUMN")] = None,
    seed: Annotated[int | None, option("Draw another holdout and other folds.", "N")] = None,
    project_dir: shared.ProjectDir = None,
    profiles_dir: shared.ProfilesDir = None,
    dbt_target: shared.DbtTarget = None,
    reader: shared.Reader = None,
    dialect: shared.Dialect = None,
    temp_tables: Annotated[bool, option("Allow temporary tables, which save reads. Default: on.")] = True,
    dry_run: Annotated[bool, option("Only say what would be read, and show the first queries.")] = False,
    progress: shared.ShowProgress = None,
    format: FormatOption = Format.TEXT,
    config: shared.Config = None,
) -> None:
    """Grow a tree and print it."""
    options: dict[str, Any] = dict(locals())
    keywords = {name: value for name, value in options.items() if name not in _OWN_OPTIONS}
    keywords |= {
        "predictors": names(predictors),
        "exclude": names(exclude),
        "kinds": pairs("kinds", kinds, lambda text: listed(text) if "," in text or text[:1] == "[" else text),
        "bins": _bins(bins),
        "costs": parsed(costs[0]) if costs and costs[0].startswith("[") else pairs("costs", costs),
        "holdout": holdout and (parsed(holdout) if isinstance(parsed(holdout), float | int) else holdout),
    }
    if save:
        _check_can_save(save)
    with opened(source, options) as data:
        if data.hints:
            from chaid_sql.dbt.writing import with_hints

            keywords = with_hints(keywords, data.hints)
        if not keywords.get("target"):
            raise InputError("Name the column to explain with --target.")
        if dry_run:
            plan = chaid_sql.dry_run(data.conn, data.source, **keywords, **data.keywords)
            print_json(asdict(plan)) if format is Format.JSON else print(plan)
            return
        tree = chaid_sql.grow(data.conn, data.source, **keywords, **data.keywords)
    try:
        if save:
            tree.save(save)
    finally:
        # Printed even if saving fails, so that a long run is not lost.
        print(tree) if format is Format.TEXT else print_table(tree.nodes(), format)


_OWN_OPTIONS = ("source", "save", "dry_run", "format", "config", *DATA_OPTIONS)


def _check_can_save(save: Path) -> None:
    """Find out before a long run, and keep a slip of the hand from replacing the data with its tree."""
    from chaid_sql.export.saved import FORMAT

    path = save.expanduser()
    try:
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {save}: there is no such folder.")
        if not os.access(path.parent, os.W_OK):
            raise InputError(f"Cannot write {save}: its folder is read-only.")
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {save}: it is not a regular file.")
        if path.exists() and path.stat().st_size:
            with path.open("rb") as file:
                if FORMAT.encode() not in file.read(200):
                    raise InputError(f"{save} exists and is not a saved tree. Remove it, or choose another name.")
    except OSError as error:
        raise InputError(f"Cannot write {save}: {error.strerror}.") from None


def _bins(flags: list[str] | None) -> Any:
    if flags and len(flags) == 1 and isinstance(count := parsed(flags[0]), int):
        return count
    return pairs("bins", flags, lambda text: int(text) if text.isdecimal() else listed(text))
