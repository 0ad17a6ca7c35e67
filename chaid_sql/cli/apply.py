"""The commands that apply a saved tree to data: ``score`` and ``evaluate``."""

from typing import Annotated, Any

import typer

import chaid_sql
from chaid_sql.cli import options as shared
from chaid_sql.cli.data import opened
from chaid_sql.cli.exits import CHECK_FAILED
from chaid_sql.cli.flags import CONNECTION, READING, with_flags
from chaid_sql.cli.limits import Limits
from chaid_sql.cli.options import option
from chaid_sql.cli.output import Format, FormatOption, print_json, print_table


@with_flags(*READING, "db")
def score(
    tree: shared.TreeFile,
    source: shared.Source,
    into: Annotated[str, option("The table to create, or a .parquet or .csv file.", "TABLE")],
    replace: Annotated[bool, option("Replace the table or file if it exists.")] = False,
    format: FormatOption = Format.TEXT,
    config: shared.Config = None,
    **flags: Any,
) -> None:
    """Write a source's rows with their segments and predictions."""
    from chaid_sql.sources.paths import file_format

    loaded = chaid_sql.load(tree)
    with opened(source, flags, writes=not file_format(into)) as data:
        rows = loaded.score(data.conn, source, into, replace=replace, **data.keywords)
    if format is Format.TEXT:
        print(f"Wrote {rows:,} rows to {into}")
    elif format is Format.JSON:
        print_json({"into": into, "rows": rows})
    else:
        from chaid_sql.api.frames import frame_of

        print_table(frame_of([{"into": into, "rows": rows}]), format)


@with_flags(*READING, *CONNECTION)
def evaluate(
    tree: shared.TreeFile,
    source: shared.Source,
    max_risk: Annotated[float | None, option("Fail if the risk is above this.", "X")] = None,
    min_auc: Annotated[float | None, option("Fail if the AUC is below this. Chance gives 0.5.", "X")] = None,
    min_r_squared: Annotated[float | None, option("Fail if R² is below this. Chance gives 0.", "X")] = None,
    max_drift: Annotated[
        float | None, option("Fail if the segments' stability index is above this, such as 0.25.", "X")
    ] = None,
    max_predictor_drift: Annotated[
        float | None, option("Fail if the stability index of a predictor in use is above this.", "X")
    ] = None,
    max_unseen: Annotated[
        float | None,
        option("Fail if a predictor has values new to the tree in more than this share of cases.", "SHARE"),
    ] = None,
    format: FormatOption = Format.TEXT,
    config: shared.Config = None,
    **flags: Any,
) -> None:
    """Measure a saved tree on other data, with or without the target. Exits with 4 if a limit is passed."""
    limits = Limits(max_risk, min_auc, min_r_squared, max_drift, max_predictor_drift, max_unseen)
    loaded = chaid_sql.load(tree)
    with opened(source, flags) as data:
        result = loaded.evaluate(data.conn, data.source, **data.keywords)
    failures = limits.failures(result)
    if format is Format.JSON:
        print_json(result.to_dict() | {"failures": failures})
    elif format is Format.CSV:
        print_table(result.nodes().assign(**result.figures()), format)
    else:
        print(result)
    if failures:
        typer.echo("\n".join(f"failed: {failure}" for failure in failures), err=True)
        raise typer.Exit(CHECK_FAILED)
