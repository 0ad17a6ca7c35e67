"""Snowflake."""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar

from chaid_sql.backends.address import Address
from chaid_sql.backends.base import TEMPORARY_TABLE, Engine, Scratch
from chaid_sql.backends.drivers import Driver, Field
from chaid_sql.backends.transactions import WOULD_COMMIT
from chaid_sql.model.errors import ChaidError, InputError
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Column
from chaid_sql.sql.counting.base import CountingSql
from chaid_sql.sql.counting.totals import Shape
from chaid_sql.sql.dialects import Dialect, Replacing

SNOWFLAKE = Dialect(
    "snowflake",
    replacing=Replacing.ONE_STATEMENT,
    folds_columns_to_upper=True,
    # Even with an exponent, a bare number is a decimal.
    double="CAST(x AS DOUBLE)",
    epoch="DATE_PART(EPOCH_SECOND, x)",
    is_nan="x = CAST('NaN' AS DOUBLE)",
    infinity="CAST('inf' AS DOUBLE)",
    exact_text="COLLATE(CAST(x AS VARCHAR), '')",
    casts={ValueType.TIMESTAMP: "CAST(x AS TIMESTAMP_NTZ(6))", ValueType.TIMESTAMPTZ: "CAST(x AS TIMESTAMP_TZ(6))"},
    md5_prefix="TO_NUMBER(SUBSTRING(MD5(x), 1, y), 'XXXXXXXXXXXXXXX')",
    row_hash="ABS(HASH(x))",
)

_FIXED = 0


class SnowflakeConnector(Driver):
    """It answers Ctrl-C itself."""

    packages = ("snowflake",)

    def cancel(self) -> None:
        with self.conn.cursor() as cursor:
            cursor.execute(f"SELECT SYSTEM$CANCEL_ALL_QUERIES({int(self.conn.session_id)})")


class SnowflakeCounting(CountingSql):
    level_shape = Shape.SETS
    profile_shape = Shape.SETS


class Snowflake(Engine):
    """It has no snapshot, and every CREATE or DROP commits the open transaction."""

    dialect = SNOWFLAKE
    counting = SnowflakeCounting
    drivers = (SnowflakeConnector,)
    driver_module = "snowflake.connector"
    type_codes: ClassVar[Mapping[int, str]] = {
        **{_FIXED: "decimal", 1: "double", 2: "text", 3: "date", 13: "boolean", 12: "time(9)"},
        **{4: "timestamp(9)", 8: "timestamp(9)", 6: "timestamp with time zone", 7: "timestamp with time zone"},
        **{5: "variant", 9: "object", 10: "array", 11: "binary"},
    }
    estimates_bytes = True
    sample_clause = "SAMPLE SYSTEM ({percent}) SEED ({seed})"
    explain = "EXPLAIN USING JSON"
    costly_steps = r'"operation"\s*:\s*"\w*(Join|Aggregate|WindowFunction|Sort|Flatten)'

    @classmethod
    def connect(cls, module: Any, address: Address) -> Any:
        login = {"account": address.host, "user": address.user, "password": address.password}
        return module.connect(**address.keywords("database", "schema", **login))

    def _start(self) -> None:
        if self.writes and self._in_transaction():
            raise InputError(WOULD_COMMIT)

    def _in_transaction(self) -> bool:
        return bool(self.control("SELECT CURRENT_TRANSACTION()").column(0)[0].as_py())

    def _column(self, field: Field) -> Column:
        is_whole = isinstance(field.type, int) and field.type == _FIXED and not field.scale
        return self.column(field.name, "integer") if is_whole else super()._column(field)

    @cached_property
    def _scratch_outside_transactions(self) -> Scratch | None:
        return self._first_that_works(TEMPORARY_TABLE)

    @property
    def scratch(self) -> Scratch | None:
        """The user's code may begin a transaction at any step, so this is asked each time."""
        return None if self._in_transaction() else self._scratch_outside_transactions

    def store(self, table: str, rows: str) -> None:
        if self._in_transaction():
            raise InputError(f"{WOULD_COMMIT} Or pass temp_tables=False.")
        self.run(TEMPORARY_TABLE.create.format(table=table, rows=rows))

    def discard(self, table: str) -> None:
        """Inside a transaction, the table is left to end with the connection."""
        with suppress(ChaidError):
            if not self._in_transaction():
                self.tidy(TEMPORARY_TABLE.drop.format(table=table))

    def estimate_bytes(self, select: str) -> int | None:
        """This is an upper bound: the size of the partitions that would be read, with all their columns."""
        try:
            return int(json.loads(self.plan(select))["GlobalStats"]["bytesAssigned"])
        except (ValueError, KeyError):
            return None
