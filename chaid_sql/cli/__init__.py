"""The ``chaid-sql`` command. Its modules import the library inside each command, so that ``--help`` is quick."""

import io
import sys

import typer

from chaid_sql.cli import apply, grow, show
from chaid_sql.cli.exits import BAD_INPUT, DATABASE_FAILURE
from chaid_sql.model.errors import ChaidError, DatabaseError

app = typer.Typer(
    help="Grow CHAID segmentation trees where the data lives, and ship them as SQL.",
    epilog="Exit codes: 0 done, 2 bad input, 3 database failure, 4 a check of evaluate failed, 130 interrupted.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # Rich tracebacks print local variables, which may hold credentials.
    pretty_exceptions_enable=False,
)
for command in (grow.grow, show.show, show.report, show.sql, apply.score, apply.evaluate):
    app.command(no_args_is_help=True)(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="chaid-sql")
    except ChaidError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(DATABASE_FAILURE if isinstance(error, DatabaseError) else BAD_INPUT)
