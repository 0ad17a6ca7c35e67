"""From the name that an engine gives a type to what a tree can do with it."""

import json
import re
from typing import Any

import pyarrow as pa

from chaid_sql.model.values import Value, ValueType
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
# Names that mean something else on one engine.
_RESPELLED = {
    "spark": {"timestamp": "timestamptz"},
    "databricks": {"timestamp": "timestamptz"},
    "bigquery": {"timestamp": "timestamptz", "datetime": "timestamp", "float": "double"},
    "clickhouse": {"datetime": "datetime()"},
}

_POSTGRES_OIDS = {
    **{16: "boolean", 20: "bigint", 21: "smallint", 23: "integer", 700: "real", 701: "double", 1700: "numeric"},
    **{25: "text", 1042: "char", 1043: "varchar", 2950: "uuid"},
    **{1082: "date", 1083: "time", 1114: "timestamp", 1184: "timestamptz"},
}
# Text and binary strings share their codes, so they are unknown.
_MYSQL_CODES = {
    **dict.fromkeys([1, 2, 3, 8, 9, 13], "integer"),
    **{0: "decimal", 246: "decimal", 4: "float", 5: "double", 7: "timestamp", 12: "timestamp", 10: "date"},
    **{6: "null", 11: "duration", 16: "bit", 245: "json", 255: "geometry"},
}
_SNOWFLAKE_CODES = {
    **{0: "decimal", 1: "double", 2: "text", 3: "date", 13: "boolean", 12: "time(9)"},
    **{4: "timestamp(9)", 8: "timestamp(9)", 6: "timestamp with time zone", 7: "timestamp with time zone"},
    **{5: "variant", 9: "object", 10: "array", 11: "binary"},
}
_CODES = {"postgres": _POSTGRES_OIDS, "redshift": _POSTGRES_OIDS, "mysql": _MYSQL_CODES, "snowflake": _SNOWFLAKE_CODES}


def column_of(name: str, type_name: str, dialect: str) -> Column:
    plain = re.sub(r"^(?:(?:LowCardinality|Nullable)\()+(.*?(?:\(.*?\))?)\)+$", r"\1", type_name, flags=re.DOTALL)
    folded = _RESPELLED.get(dialect, {}).get(plain.lower(), plain.lower())
    for pattern, value_type, cast in _NAMES:
        if re.fullmatch(pattern, folded, flags=re.DOTALL):
            order = _labels(plain) if folded.startswith("enum") else None
            return Column(name, "ENUM" if order else type_name, value_type, cast, order)
    return Column(name, type_name, None)


def described(entry: Any, dialect: str) -> Column:
    """Read an entry of a DB-API cursor's ``description``."""
    name, code = entry[0], entry[1]
    if dialect == "sqlite":
        type_name = UNKNOWN
    elif isinstance(code, pa.DataType):
        type_name = _from_arrow(code, dialect)
    elif dialect == "snowflake" and code == 0 and not entry[5]:
        type_name = "integer"
    elif isinstance(code, int):
        type_name = _CODES.get(dialect, {}).get(code, UNKNOWN)
    else:
        # ODBC drivers give the Python class of the values.
        type_name = _CLASSES.get(code.__name__, code.__name__) if isinstance(code, type) else str(code or UNKNOWN)
    return column_of(name, type_name, dialect)


_CLASSES = {"str": "text", "datetime": "timestamp"}


def _from_arrow(code: pa.DataType, dialect: str) -> str:
    if pa.types.is_timestamp(code):
        return "timestamp with time zone" if code.tz else "timestamp(9)" if code.unit == "ns" else "timestamp"
    # ADBC passes PostgreSQL's NUMERIC, ENUM, UUID and JSON as strings or bytes.
    if dialect == "postgres" and not pa.types.is_primitive(code):
        return UNKNOWN
    if pa.types.is_decimal(code):
        return "decimal" if code.scale else "integer"
    return re.sub(r"^large_|_view$|(32|64)\[.*", "", str(code))


def _labels(enum: str) -> tuple[Value, ...]:
    """List the labels of ``enum["a", "b"]``, or of ClickHouse's ``Enum8('a' = 1, 'b' = 2)``."""
    if enum.startswith("enum["):
        return tuple(json.loads(enum.removeprefix("enum")))
    escapes = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "b": "\b", "f": "\f"}
    labels = re.findall(r"'((?:[^'\\]|\\.)*)' =", enum)
    return tuple(re.sub(r"\\(.)", lambda match: escapes.get(match[1], match[1]), label) for label in labels)
