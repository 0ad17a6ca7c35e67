"""The commands that present a saved tree: ``show`` and ``sql``."""

from enum import StrEnum
from typing import Annotated, Any

import typer

import chaid_sql
from chaid_sql.cli import options as shared
from chaid_sql.cli.data import opened
from chaid_sql.cli.flags import CONNECTION, READING, keywords_of, with_flags
from chaid_sql.cli.options import option
from chaid_sql.cli.output import Format, FormatOption, print_table
from chaid_sql.cli.parsing import number, pairs
from chaid_sql.model.errors import InputError


class Table(StrEnum):
    TREE = "tree"
    NODES = "nodes"
    RULES = "rules"
    GAINS = "gains"
    PERCENTILES = "percentiles"
    RISK = "risk"
    CONFUSION = "confusion"
    IMPORTANCE = "importance"
    CANDIDATES = "candidates"
    PREDICTORS = "predictors"
    GROUPS = "groups"
    STABILITY = "stability"
    DRIVERS = "drivers"


@with_flags("focus", *(name for name in READING if name != "dialect"), *CONNECTION)
def show(
    tree: shared.TreeFile,
    table: Annotated[Table, typer.Argument(help=f"What to show: {', '.join(Table)}.", metavar="TABLE")] = Table.TREE,
    node: Annotated[int, option("For candidates and groups: the node. Default: the root.", "N")] = 0,
    top: Annotated[int | None, option("For rules: only the best N.", "N")] = None,
    share: Annotated[float | None, option("For rules: the best that cover this share of cases.", "SHARE")] = None,
    min_lift: Annotated[float | None, option("For rules: only those with this much lift.", "X")] = None,
    profits: Annotated[list[str] | None, option("For gains: the profit from a case of a class.", "CLASS=X")] = None,
    step: Annotated[float, option("For percentiles: the percent in each row. Default: 10.", "N")] = 10,
    sample: Annotated[str, option("For gains and confusion: training (the default) or holdout.", "NAME")] = "training",
    source: Annotated[
        str | None,
        option("The tree's own data: for the groups of a leaf, or to resample rows for stability.", "SOURCE"),
    ] = None,
    dialect: shared.Dialect = None,
    format: FormatOption = Format.TEXT,
    config: shared.Config = None,
    **flags: Any,
) -> None:
    """Print a saved tree, or one of its tables."""
    loaded = chaid_sql.load(tree).with_focus(keywords_of(flags).get("focus"))
    match table:
        case Table.TREE if format is Format.TEXT:
            print(loaded)
            return
        case Table.TREE:
            frame = loaded.nodes()
        case Table.RULES:
            frame = loaded.rules(top, share=share, min_lift=min_lift, dialect=dialect)
            frame = frame.drop(columns="where") if format is Format.TEXT else frame
        case Table.GAINS | Table.PERCENTILES:
            by = "node" if table is Table.GAINS else "percentile"
            frame = loaded.gains(
                by, profits=pairs("--profits", profits, number) if profits else None, step=step, sample=sample
            )
        case Table.CONFUSION:
            frame = loaded.confusion(sample).add_prefix("predicted_").reset_index()
        case Table.CANDIDATES:
            frame = loaded.candidates(node)
        case Table.GROUPS if source and not loaded.model.node(node).groupings:
            with opened(source, flags | {"focus": None, "dialect": dialect}) as data:
                frame = loaded.groups(node, data.conn, source=data.source, **data.keywords)
        case Table.STABILITY if source:
            with opened(source, flags | {"focus": None, "dialect": dialect}) as data:
                frame = loaded.stability(data.conn, source=data.source, **data.keywords)
        case Table.GROUPS:
            if not loaded.model.node(node).groupings:
                raise InputError(
                    f"The tree kept no groups for node {node}. Name its data with --source, and give the --where "
                    "that it was grown with, if any."
                )
            frame = loaded.groups(node)
        case _:
            frame = getattr(loaded, table)()
    print_table(frame, format)


@with_flags("reader")
def sql(
    tree: shared.TreeFile,
    source: Annotated[str | None, typer.Argument(help="The table, SELECT or file to score.", metavar="SOURCE")] = None,
    case: Annotated[str | None, option("Print only the CASE for node, prediction or a probability.", "OUTPUT")] = None,
    dialect: shared.Dialect = None,
    config: shared.Config = None,
    **flags: Any,
) -> None:
    """Print a saved tree as SQL."""
    loaded = chaid_sql.load(tree)
    if case is not None:
        print(loaded.to_case(case, dialect))
    elif source is not None:
        print(loaded.to_sql(source, dialect, **keywords_of(flags)))
    else:
        raise InputError("Name the source to score, or ask for the bare expression with --case node.")
