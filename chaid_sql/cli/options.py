"""The arguments and flags that several commands share, and that the library does not declare."""

from pathlib import Path
from typing import Annotated, Any

import typer

from chaid_sql.cli.config import apply_config

DB_VARIABLE = "CHAID_SQL_DB"
CONNECTION = "Connection"


def option(text: str, metavar: str | None = None, **settings: Any) -> Any:
    return typer.Option(help=text, metavar=metavar, show_default=False, **settings)


TreeFile = Annotated[Path, typer.Argument(help="A tree saved by grow --save.", metavar="TREE")]
Source = Annotated[
    str,
    typer.Argument(
        help="A data file, a glob or a folder; a SELECT; with --db a table; or with --project-dir a dbt model.",
        metavar="SOURCE",
    ),
]
Database = Annotated[
    str | None, option("A database's URL, or a DuckDB file.", "URL", envvar=DB_VARIABLE, rich_help_panel=CONNECTION)
]
ProjectDir = Annotated[
    Path | None, option("A dbt project, whose profile gives the connection.", "FOLDER", rich_help_panel=CONNECTION)
]
ProfilesDir = Annotated[
    Path | None, option("Where dbt's profiles.yml is. Default: as dbt finds it.", "FOLDER", rich_help_panel=CONNECTION)
]
DbtTarget = Annotated[
    str | None, option("The target in the dbt profile, such as prod.", "NAME", rich_help_panel=CONNECTION)
]
Dialect = Annotated[str | None, option("The dialect to write SQL in, such as postgres. Default: duckdb.", "NAME")]
Config = Annotated[
    Path | None, option("Take options from a TOML file; flags win.", "FILE", callback=apply_config, is_eager=True)
]
