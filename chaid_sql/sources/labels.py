"""Put the user's labels, value labels and missing codes on a source's columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from chaid_sql.model.errors import InputError
from chaid_sql.model.values import Value, ValueType
from chaid_sql.model.variables import Column, ValueLabels, find_column


def with_labels(
    columns: Sequence[Column],
    *,
    labels: Mapping[str, str],
    value_labels: Mapping[str, ValueLabels],
    missing: Mapping[str, Iterable[Any]],
) -> list[Column]:
    """Return the columns with the three options applied.

    Value labels add to those that a file gave. Missing codes replace the file's, so that an empty list turns them off.
    """
    by_name = {column.name: column for column in columns}
    for name, label in labels.items():
        column = by_name[find_column(columns, name).name]
        by_name[column.name] = replace(column, label=label)
    for name, words in value_labels.items():
        column = by_name[find_column(columns, name).name]
        if column.value_type:
            given = {_stored(column, code, "value_labels"): label for code, label in words}
            by_name[column.name] = replace(column, value_labels=tuple((dict(column.value_labels) | given).items()))
    for name, values in missing.items():
        column = by_name[find_column(columns, name).name]
        if column.value_type:
            codes = dict.fromkeys(_stored(column, code, "missing") for code in values)
            by_name[column.name] = replace(column, missing_codes=tuple(codes))
    return [by_name[column.name] for column in columns]


def _stored(column: Column, code: object, option: str) -> Value:
    """Return a code as the column holds it, so that SQL compares like with like."""
    assert column.value_type
    try:
        value = column.value_type.convert(code)
    except InputError as error:
        raise InputError(f"{option} for column {column.name!r}: {error}") from None
    is_float32 = column.value_type is ValueType.FLOAT and column.cast
    return float(np.float32(value)) if is_float32 and isinstance(value, float) and abs(value) < 1e38 else value
