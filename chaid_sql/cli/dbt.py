"""``chaid-sql dbt``."""

from pathlib import Path
from typing import Annotated

import typer

import chaid_sql
from chaid_sql.cli import options as shared
from chaid_sql.cli.options import option


def dbt(
    tree: shared.TreeFile,
    name: Annotated[str, typer.Argument(help="The name of the model to write.", metavar="NAME")],
    ref: Annotated[str | None, option("Score this model or seed.", "MODEL")] = None,
    dbt_source: Annotated[
        str | None, typer.Option("--source", help="Or score this source.", metavar="SOURCE.TABLE")
    ] = None,
    project_dir: Annotated[Path, option("The dbt project. Default: the current folder.", "FOLDER")] = Path(),
    profiles_dir: shared.ProfilesDir = None,
    dbt_target: shared.DbtTarget = None,
    dialect: Annotated[str | None, option("The SQL dialect. Default: that of the profile's adapter.", "NAME")] = None,
    max_drift: Annotated[float, option("Warn if the stability index is above this. Default: 0.1.", "X")] = 0.1,
    config: shared.Config = None,
) -> None:
    """Write a saved tree into a dbt project, with drift tests."""
    written = chaid_sql.load(tree).to_dbt(
        project_dir,
        name,
        ref=ref,
        source=dbt_source,
        dialect=dialect,
        profiles_dir=profiles_dir,
        dbt_target=dbt_target,
        max_drift=max_drift,
    )
    for path in written:
        print(f"Wrote {path}")
