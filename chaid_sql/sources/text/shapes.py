"""Ask DuckDB what the values of some text columns look like. Shapes such as 9,999.99 come back, and no value."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlglot import Expr, exp

from chaid_sql.backends.workspace import Workspace
from chaid_sql.sources.duckdb_readers import constant
from chaid_sql.sources.text.conversion import trimmed
from chaid_sql.sources.text.dates import DATE_WORDS
from chaid_sql.sources.text.markers import MISSING_AMONG_FIGURES
from chaid_sql.sources.text.numbers import FLAG, UNIT
from chaid_sql.sql.expressions import call, column, internal_column, number
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import template

# Up to this many numbers beside words are labels, like 0, 1, 2 and 3+.
FEW = 10
# Text that may be a number, a date or a truth value. Any other is a word, and has no shape.
_FIGURE = rf"(?i:[-+]?inf(?:inity)?|true|false)|(?:[^\pL]|[eETZ]|{UNIT}|{DATE_WORDS})+(?:{FLAG})?"


class Tally(NamedTuple):
    """The values of one shape in one column.

    ``shape`` has a 9 for each digit, but keeps a leading 0. For a marker it is the marker itself, and words have none.
    ``first`` and ``second`` are the largest of a date's first two numbers. ``fits_patterns`` is about the date formats
    that the user gave.
    """

    shape: str
    is_marker: bool
    rows: int
    distinct: int
    is_padded: bool
    first: int
    second: int
    fits_patterns: bool
    examples: list[str] | None


def without_markers(tallies: Iterable[Tally]) -> list[Tally]:
    return [each for each in tallies if not each.is_marker]


def count_distinct(tallies: Iterable[Tally]) -> int:
    return sum(each.distinct for each in tallies)


def tally_shapes(
    workspace: Workspace,
    rows: Rows,
    markers: Mapping[str, Sequence[str]],
    time_patterns: Sequence[str],
    *,
    with_examples: bool = False,
) -> dict[str, list[Tally]]:
    """Tally the columns that ``markers`` names; it holds the user's own markers for each. Examples are for an error."""
    names, value = list(markers), internal_column("chaid_value")
    fits: Expr = exp.false()
    if time_patterns:
        fits = call("TRY_STRPTIME", value.copy(), constant(time_patterns)).is_(exp.Null()).not_()
    statement = template(
        "text_shapes",
        source=rows.keep(names),
        items=constant(list(range(len(names)))),
        cells=exp.Array(expressions=[column(name) for name in names]),
        trimmed=trimmed(internal_column("chaid_cell")),
        own_markers=constant([f"{at} {marker}" for at, name in enumerate(names) for marker in markers[name]]),
        marker=constant(f"|{MISSING_AMONG_FIGURES}"),
        figure=constant(_FIGURE),
        fits_patterns=fits,
        examples=call("MIN", value, number(FEW)) if with_examples else exp.Null(),
    )
    tallies: dict[str, list[Tally]] = {name: [] for name in names}
    for item, shape, *rest in workspace.fetch(statement):
        tallies[names[item]].append(Tally((shape or "").replace("\x01", "0"), *rest))
    return tallies
