"""A table as plain data, which the report, the deck and the workbook each lay out in their own way."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from chaid_sql.report.figures import figure, lift_text, percent

Row = TypeVar("Row")


class Holds(StrEnum):
    """What a column holds. A ``SHARE`` is a fraction that is shown as a percentage."""

    TEXT = "text"
    RULE = "rule"
    CODE = "code"
    NODE = "node"
    COUNT = "count"
    SHARE = "share"
    NUMBER = "number"
    LIFT = "lift"
    INTERVAL = "interval"

    @property
    def is_number(self) -> bool:
        return self not in (Holds.TEXT, Holds.RULE, Holds.CODE, Holds.INTERVAL)


@dataclass(frozen=True)
class Column:
    """A heading, and what stands under it. The ``is_main`` column has the figure that the table is about.

    ``detail`` is small print under the heading, such as the class that a rate is of.
    """

    heading: str
    holds: Holds
    is_main: bool = False
    detail: str = ""


@dataclass(frozen=True)
class Cell:
    """A value, and the text that shows it.

    A number that is not known is NaN. ``detail`` is small print, and ``bar`` the length of a bar from 0 to 1.
    """

    value: float | str
    text: str
    detail: str = ""
    bar: float | None = None


@dataclass(frozen=True)
class Table:
    """Rows of cells, with a title and a note on how to read them."""

    title: str
    note: str
    columns: list[Column]
    rows: list[list[Cell]]


def table_of(title: str, note: str, columns: dict[Column, Callable[[Row], Cell]], rows: Iterable[Row]) -> Table:
    """Make a table from each column's way of getting its cell from a row."""
    return Table(title, note, list(columns), [[cell(row) for cell in columns.values()] for row in rows])


def text_cell(text: str, detail: str = "") -> Cell:
    return Cell(text, text, detail)


def count_cell(count: float) -> Cell:
    return Cell(count, figure(count, "{:,.0f}"))


def share_cell(share: float) -> Cell:
    return Cell(share, percent(share))


def lift_cell(lift: float) -> Cell:
    return Cell(lift, lift_text(lift))
