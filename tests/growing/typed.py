"""Two values of each SQL type, as the labels that a tree should hold."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

_MOMENTS = datetime(1969, 12, 31, 23, 59, 59, 1), datetime(2024, 2, 29, 12)
TYPED_COLUMNS = {
    "VARCHAR": ("1", "inf"),
    "ENUM('low', 'high')": ("low", "high"),
    "BOOLEAN": (False, True),
    "TINYINT": (-128, 127),
    "BIGINT": (2**53, 2**53 + 1),
    "UBIGINT": (2**64 - 2, 2**64 - 1),
    "HUGEINT": (10**30, 10**30 + 1),
    "DOUBLE": (0.3, 0.1 + 0.2),
    "FLOAT": (0.10000000149011612, 0.5),
    "DECIMAL(38, 20)": (Decimal("0.10000000000000000001"), Decimal("0.10000000000000000002")),
    "DATE": (date(1899, 12, 31), date(9999, 12, 31)),
    "TIMESTAMP": _MOMENTS,
    "TIMESTAMP_NS": _MOMENTS,
    "TIMESTAMPTZ": tuple(moment.replace(tzinfo=UTC) for moment in _MOMENTS),
    "TIME": (time(0), time(23, 59, 59, 999999)),
    "UUID": (UUID(int=1), UUID(int=2**128 - 1)),
}


def typed_rows(sql_type):
    """Select 200 rows in which x and y are equal, and alternate between the type's two values."""
    low, high = TYPED_COLUMNS[sql_type]
    return f"SELECT CAST(if(i % 2 = 0, '{low}', '{high}') AS {sql_type}) AS x, x AS y FROM range(200) t(i)"
