"""The ``chaid-sql`` command. Its modules import the library inside each command, so that ``--help`` is quick."""

import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from chaid_sql.cli import apply, dbt, explore, grow, report, show
from chaid_sql.cli.command import Command
from chaid_sql.cli.exits import BAD_INPUT, DATABASE_FAILURE, OUTPUT_LOST
from chaid_sql.model.errors import ChaidError, DatabaseError, WriteError

_COMMANDS = (grow.grow, show.show, explore.explore, report.report, show.sql, apply.score, apply.evaluate, dbt.dbt)

app = typer.Typer(
    help="Grow CHAID segmentation trees where the data lives, and ship them as SQL.",
    epilog="Exit codes: 0 done, 1 failed write, 2 bad input, 3 database failure, 4 failed check, 130 interrupted.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    # Rich tracebacks print local variables, which may hold credentials.
    pretty_exceptions_enable=False,
)
for command in _COMMANDS:
    app.command(cls=Command, no_args_is_help=True)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"chaid-sql {version('chaid-sql')}")
        raise typer.Exit


@app.callback()
def _own_options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_print_version)] = False,
) -> None:
    pass


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit code."""
    try:
        app(arguments, prog_name="chaid-sql")
    except SystemExit as end:
        return int(end.code or 0)
    except ChaidError as error:
        print(f"error: {error}", file=sys.stderr)
        if "reader option" in str(error):
            print('A reader option is given as --reader "NAME=VALUE".', file=sys.stderr)
        if isinstance(error, WriteError):
            return OUTPUT_LOST
        return DATABASE_FAILURE if isinstance(error, DatabaseError) else BAD_INPUT
    return 0


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # A scheduler stops a job with SIGTERM. Clean up as after Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    code = 0
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            print(f"error: {error}", file=sys.stderr)
        # Python would flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = code or OUTPUT_LOST
    sys.exit(code)
