"""From the usual names of SQL types to what a tree can do with them. An engine's module adds its own names."""

import re
from typing import Any

import pyarrow as pa

from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Column

# The driver could not tell, so the engine is asked: see types.sql.
UNKNOWN = "unknown"

# A pattern for the whole name, the type, and whether it is cast before it is compared. The first match wins.
_NAMES = [
    # It shares no type with the signed integers until it is widened.
    (r"uint64", ValueType.INTEGER, True),
    (r"u?(tiny|small|medium|big)?int(eger|\d*)", ValueType.INTEGER, False),
    (r"double|float64", ValueType.FLOAT, False),
    (r"real|float|float32", ValueType.FLOAT, True),
    (r"(decimal|numeric|bignumeric)(\(.*\))?", ValueType.DECIMAL, False),
    (r"bool(ean)?", ValueType.BOOLEAN, False),
    (r"text|string( collate .*)?|(var)?char(\(\d+\))?", ValueType.TEXT, False),
    (r"enum.*|fixedstring.*|ipv[46]|ipaddress", ValueType.TEXT, True),
    (r"uuid", ValueType.UUID, True),
    (r"date(32)?", ValueType.DATE, False),
    (r"timestamptz", ValueType.TIMESTAMPTZ, False),
    (r"timestamp.* with time zone|datetime(64)?\(.*\)", ValueType.TIMESTAMPTZ, True),
    (r"timestamp\(([7-9]|1\d)\)", ValueType.TIMESTAMP, True),
    (r"timestamp(_ntz|\(\d\))?", ValueType.TIMESTAMP, False),
    (r"time\(([7-9]|1\d)\)", ValueType.TIME, True),
    (r"time(\(\d\))?", ValueType.TIME, False),
]
_PYTHON_CLASSES = {"str": "text", "datetime": "timestamp"}


def column_of(name: str, type_name: str, usual_name: str) -> Column:
    """Describe a column whose type the engine calls ``type_name``, and others ``usual_name``."""
    for pattern, value_type, cast in _NAMES:
        if re.fullmatch(pattern, usual_name, flags=re.DOTALL):
            return Column(name, type_name, value_type, cast)
    return Column(name, type_name, None)


def name_of_type(described: Any) -> str:
    """Name a type that a driver gave as text, as one of Arrow's types, or as the Python class of its values."""
    if isinstance(described, pa.DataType):
        return _name_of_arrow_type(described)
    if isinstance(described, type):
        return _PYTHON_CLASSES.get(described.__name__, described.__name__)
    return str(described or UNKNOWN)


def _name_of_arrow_type(arrow: pa.DataType) -> str:
    if pa.types.is_timestamp(arrow):
        if arrow.tz:
            return "timestamp with time zone"
        return "timestamp(9)" if arrow.unit == "ns" else "timestamp"
    if pa.types.is_decimal(arrow):
        return "decimal" if arrow.scale else "integer"
    return re.sub(r"^large_|_view$|(32|64)\[.*", "", str(arrow))
