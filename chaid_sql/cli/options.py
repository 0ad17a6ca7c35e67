"""Options that several commands share, and the reading of lists and pairs from flags."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from chaid_sql.cli.config import apply_config
from chaid_sql.model.errors import InputError

DB_VARIABLE = "CHAID_SQL_DB"


def option(text: str, metavar: str | None = None, **settings: Any) -> Any:
    return typer.Option(help=text, metavar=metavar, show_default=False, **settings)


TreeFile = Annotated[Path, typer.Argument(help="A tree saved by grow --save.", metavar="TREE")]
Source = Annotated[
    str,
    typer.Argument(
        help="A Parquet or CSV file, glob or folder; a SELECT; with --db a table; or with --project-dir a dbt model.",
        metavar="SOURCE",
    ),
]
Database = Annotated[str | None, option("A database's URL, or a DuckDB file.", "URL", envvar=DB_VARIABLE)]
ProjectDir = Annotated[Path | None, option("A dbt project, whose profile gives the connection.", "FOLDER")]
ProfilesDir = Annotated[Path | None, option("Where dbt's profiles.yml is. Default: as dbt finds it.", "FOLDER")]
DbtTarget = Annotated[str | None, option("The target in the dbt profile, such as prod.", "NAME")]
Dialect = Annotated[str | None, option("The SQL dialect, such as postgres or snowflake.", "NAME")]
Where = Annotated[str | None, option("Use only the rows that meet this condition.", "SQL")]
Reader = Annotated[list[str] | None, option("An option of DuckDB's file reader, such as nullstr=NA.", "NAME=VALUE")]
Focus = Annotated[str | None, option("The class that rates and lifts are about.", "CLASS")]
ShowProgress = Annotated[bool | None, option("Show each step on stderr. Default: only on a terminal.")]
Config = Annotated[
    Path | None, option("Take options from a TOML file; flags win.", "FILE", callback=apply_config, is_eager=True)
]


def parsed(text: str) -> Any:
    """Read a number, a boolean, a list or a mapping written as JSON. Anything else is text."""
    try:
        value = json.loads(text)
    except ValueError:
        return text
    return text if value is None or value != value else value


def listed(text: str) -> list[Any]:
    """Read ``a,b``, or a JSON list where an entry holds a comma."""
    value = parsed(text)
    return value if isinstance(value, list) else [each.strip() for each in text.split(",")]


def names(flags: list[str] | None) -> list[str] | None:
    return [name for flag in flags for name in listed(flag)] if flags else None


def pairs(name: str, flags: list[str] | None, read: Callable[[str], Any] = parsed) -> dict[str, Any] | None:
    """Read repeated ``key=value`` flags, any of which may instead be a JSON object."""
    found: dict[str, Any] = {}
    for flag in flags or []:
        key, equals, value = flag.partition("=")
        if isinstance(whole := parsed(flag), dict):
            found |= whole
        elif equals:
            found[key.strip()] = read(value)
        else:
            raise InputError(f"--{name} takes NAME=VALUE, not {flag!r}.")
    return found or None
