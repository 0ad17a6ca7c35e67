"""The commands that apply a saved tree to data: ``score`` and ``evaluate``."""

from typing import Annotated

import typer

import chaid_sql
from chaid_sql.cli import options as shared
from chaid_sql.cli.exits import CHECK_FAILED
from chaid_sql.cli.options import option, pairs
from chaid_sql.cli.output import Format, FormatOption, print_json, print_table


def score(
    tree: shared.TreeFile,
    source: shared.Source,
    into: Annotated[str, option("The table to create, or a .parquet or .csv file.", "TABLE")],
    db: shared.Database = None,
    replace: Annotated[bool, option("Replace the table or file if it exists.")] = False,
    where: shared.Where = None,
    reader: shared.Reader = None,
    dialect: shared.Dialect = None,
    progress: shared.ShowProgress = None,
    format: FormatOption = Format.TEXT,
    config: shared.Config = None,
) -> None:
    """Write a source's rows with their segments and predictions."""
    loaded, read = chaid_sql.load(tree), pairs("reader", reader)
    with shared.connection(db, writes=True) as conn:
        rows = loaded.score(
            conn, source, into, replace=replace, where=where, dialect=dialect, reader=read, progress=progress
        )
    if format is Format.TEXT:
        typer.echo(f"Wrote {rows:,} rows to {into}")
    elif format is Format.JSON:
        print_json({"into": into, "rows": rows})
    else:
        from chaid_sql.api.frames import frame_of

        print_table(frame_of([{"into": into, "rows": rows}]), format)


def evaluate(
    tree: shared.TreeFile,
    source: shared.Source,
    db: shared.Database = None,
    max_risk: Annotated[float | None, option("Fail if the risk is above this.", "X")] = None,
    max_drift: Annotated[float | None, option("Fail if the stability index is above this, such as 0.25.", "X")] = None,
    max_unseen: Annotated[
        float | None,
        option("Fail if a predictor has values new to the tree in more than this share of cases.", "SHARE"),
    ] = None,
    where: shared.Where = None,
    reader: shared.Reader = None,
    dialect: shared.Dialect = None,
    progress: shared.ShowProgress = None,
    format: FormatOption = Format.TEXT,
    config: shared.Config = None,
) -> None:
    """Measure a saved tree on other data. Exits with 4 if a limit is passed."""
    loaded, read = chaid_sql.load(tree), pairs("reader", reader)
    with shared.connection(db) as conn:
        result = loaded.evaluate(conn, source, where=where, dialect=dialect, reader=read, progress=progress)
    unseen = max((each.new_values + each.new_missing for each in result.counted.unseen), default=0) / result.n
    checks = [
        ("risk", result.risk, max_risk),
        ("stability index", result.stability_index, max_drift),
        ("share of unseen values", unseen, max_unseen),
    ]
    failures = [
        f"The {name} is {got:.4g}, above {most:g}." for name, got, most in checks if most is not None and got > most
    ]
    if format is Format.JSON:
        print_json(result.to_dict() | {"failures": failures})
    elif format is Format.CSV:
        overall = {name: getattr(result, name) for name in ("risk", "standard_error", "auc", "rmse", "stability_index")}
        print_table(result.nodes().assign(**overall), format)
    else:
        typer.echo(result)
    if failures:
        typer.echo("\n".join(f"failed: {failure}" for failure in failures), err=True)
        raise typer.Exit(CHECK_FAILED)
