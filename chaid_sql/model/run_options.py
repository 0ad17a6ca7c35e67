"""The options of ``grow`` that leave the splits as they are: how to reach the data, and how to read the result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from chaid_sql.model import checks
from chaid_sql.model.options import Option, Topic, option, options_of
from chaid_sql.model.settings import Settings


@dataclass(frozen=True)
class RunOptions:
    """The checked options of one call that are not among the tree's ``Settings``."""

    focus: object = option(
        Topic.VALIDATION,
        checks.checked_later,
        "The class that rates, lifts and gains are about, or several that count as one.",
        unset='the "yes" of two classes, the top of ordered ones, or else the rarest',
    )
    costs: object = option(
        Topic.VALIDATION,
        checks.checked_later,
        "The cost of missing each class, or a whole matrix. Costs change predictions, not splits.",
        unset="every error costs 1",
    )
    sheet: str | int | None = option(
        Topic.RUNNING, checks.name_or_position, "The sheet of an Excel workbook, by name or by number from 1."
    )
    reader: dict[str, Any] | None = option(Topic.RUNNING, checks.mapping, "Options for the file's reader.")
    dialect: str | None = option(Topic.RUNNING, checks.text, "The engine's SQL dialect.", unset="the connection's")
    temp_tables: bool = option(
        Topic.RUNNING,
        checks.switch,
        "Allow temporary tables, which save reads. Without them nothing is written, and the tree is the same.",
        default=True,
    )
    max_bytes: int | None = option(
        Topic.RUNNING,
        checks.byte_count,
        "Stop before the job reads more than this on a billed engine: a number, or a size such as `50GB`.",
    )
    progress: bool | Callable[[str], None] | None = option(
        Topic.RUNNING,
        checks.switch_or_function,
        "Show each step on stderr. In Python, a function may take each step's name instead.",
        unset="on a terminal",
    )

    @property
    def reader_options(self) -> dict[str, Any]:
        """The options for the file's reader, the sheet among them."""
        reader = self.reader or {}
        return reader if self.sheet is None else reader | {"sheet": self.sheet}


def grow_options() -> dict[str, Option]:
    """Return every option of ``grow`` by name, topic by topic."""
    declared = options_of(Settings) | options_of(RunOptions)
    return {name: each for topic in Topic for name, each in declared.items() if each.topic is topic}
