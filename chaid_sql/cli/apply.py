"""The commands that apply a saved tree to data: ``score`` and ``evaluate``."""

from typing import Annotated, Any

import typer

import chaid_sql
from chaid_sql.cli import options as shared
from chaid_sql.cli.data import opened
from chaid_sql.cli.exits import CHECK_FAILED
from chaid_sql.cli.flags import CONNECTION, READING, with_flags
from chaid_sql.cli.options import option
from chaid_sql.cli.output import Format, FormatOption, print_json, print_table
from chaid_sql.model.errors import InputError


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
    max_drift: Annotated[float | None, option("Fail if the stability index is above this, such as 0.25.", "X")] = None,
    max_unseen: Annotated[
        float | None,
        option("Fail if a predictor has values new to the tree in more than this share of cases.", "SHARE"),
    ] = None,
    format: FormatOption = Format.TEXT,
    config: shared.Config = None,
    **flags: Any,
) -> None:
    """Measure a saved tree on other data. Exits with 4 if a limit is passed."""
    for flag, most in (("--max-risk", max_risk), ("--max-drift", max_drift), ("--max-unseen", max_unseen)):
        # NaN would pass every check.
        if most is not None and not most >= 0:
            raise InputError(f"{flag} must be a number from 0 up, not {most}.")
    if max_unseen is not None and max_unseen > 1:
        raise InputError(f"--max-unseen is a share from 0 to 1, not {max_unseen:g}.")
    loaded = chaid_sql.load(tree)
    with opened(source, flags) as data:
        result = loaded.evaluate(data.conn, data.source, **data.keywords)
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
        print(result)
    if failures:
        typer.echo("\n".join(f"failed: {failure}" for failure in failures), err=True)
        raise typer.Exit(CHECK_FAILED)
