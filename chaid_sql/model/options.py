"""How an option is declared: as a field of a dataclass, with its default, its check and its help.

The signature of ``grow``, the command's flags, the keys of the TOML file and the manual's tables are made from these.
"""

import dataclasses
from collections.abc import Mapping
from dataclasses import MISSING, dataclass
from enum import StrEnum
from typing import Any

from chaid_sql.model.checks import Check


class Topic(StrEnum):
    """The heading under which an option is listed."""

    COLUMNS = "Columns"
    LABELS = "Labels and missing codes"
    CASES = "Cases"
    QUESTIONS = "Other questions"
    TESTS = "Tests"
    SIZE = "Size"
    VALIDATION = "Predictions and validation"
    RUNNING = "Running"


@dataclass(frozen=True)
class Option:
    """What is declared about an option.

    ``unset`` says in words what happens by default, where the default value does not. With ``names_columns``, text in
    the option's value, or in its keys if it is a mapping, is the name of a column.
    """

    topic: Topic
    check: Check
    help: str
    default: Any = None
    unset: str = ""
    names_columns: bool = False

    def default_text(self, true: str = "True") -> str:
        """Say what happens if the option is not given; nothing, if it is then simply off."""
        if self.unset or self.default in (None, ()):
            return self.unset
        if self.default is True:
            return true
        return f"{self.default:g}" if isinstance(self.default, float) else str(self.default)


def option(
    topic: Topic, check: Check, help: str, *, default: Any = None, unset: str = "", names_columns: bool = False
) -> Any:
    """Declare a dataclass's field as an option. With ``default=MISSING`` it is required."""
    metadata = {Option: Option(topic, check, help, None if default is MISSING else default, unset, names_columns)}
    if isinstance(default, dict):
        return dataclasses.field(default_factory=default.copy, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


def options_of(record: Any) -> dict[str, Option]:
    """Return the options among a dataclass's fields, by name."""
    return {field.name: field.metadata[Option] for field in dataclasses.fields(record) if Option in field.metadata}


def checked(record: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """Check those of the given options that a dataclass declares. None stands for an option that was not given."""
    declared = options_of(record)
    return {
        name: declared[name].check(name, value)
        for name, value in given.items()
        if name in declared and value is not None
    }
