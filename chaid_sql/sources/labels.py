"""Put the user's labels, value labels and missing codes on a source's columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.sources import Reading
from chaid_sql.model.values import Value, ValueType
from chaid_sql.model.variables import Column

Entry = TypeVar("Entry")


def with_labels(columns: Sequence[Column], settings: Settings, reading: Reading | None) -> list[Column]:
    """Return the columns with ``labels``, ``value_labels`` and ``missing`` applied.

    Value labels add to those that a file gave. Missing codes replace the file's, so that an empty list turns them off.
    """
    return [_labelled(column, settings, reading) if column.value_type else column for column in columns]


def entry_for(name: str, option: Mapping[str, Entry]) -> Entry | None:
    """Look a column up in an option, in which its name may be in another case."""
    if name in option:
        return option[name]
    return next((entry for key, entry in option.items() if key.casefold() == name.casefold()), None)


def _labelled(column: Column, settings: Settings, reading: Reading | None) -> Column:
    if label := entry_for(column.name, settings.labels):
        column = replace(column, label=label)
    if words := entry_for(column.name, settings.value_labels):
        given = {_stored(column, code, "value_labels"): label for code, label in words}
        column = replace(column, value_labels=tuple((dict(column.value_labels) | given).items()))
    codes = entry_for(column.name, settings.missing)
    if codes is None:
        return column
    # A word among a text file's numbers is already NULL.
    blanked = reading.formats[column.name].markers if reading and column.name in reading.formats else ()
    stored = (_stored(column, code, "missing") for code in codes if str(code) not in blanked)
    return replace(column, missing_codes=tuple(dict.fromkeys(stored)))


def _stored(column: Column, code: object, option: str) -> Value:
    """Return a code as the column holds it, so that SQL compares like with like."""
    assert column.value_type
    try:
        value = column.value_type.convert(code)
    except InputError as error:
        raise InputError(f"{option} for column {column.name!r}: {error}") from None
    is_float32 = column.value_type is ValueType.FLOAT and column.cast
    return float(np.float32(value)) if is_float32 and isinstance(value, float) and abs(value) < 1e38 else value
