"""Amazon Redshift, which descends from an early PostgreSQL."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import pyarrow as pa

from chaid_sql.backends.address import Address
from chaid_sql.backends.base import TEMPORARY_TABLE, Scratch
from chaid_sql.backends.drivers import Driver, Field
from chaid_sql.backends.interrupts import in_background
from chaid_sql.backends.postgres.drivers import Psycopg, Psycopg2
from chaid_sql.backends.postgres.engine import Postgres
from chaid_sql.model.errors import ChaidError
from chaid_sql.sql.counting.base import CountingSql
from chaid_sql.sql.dialects import Dialect, Replacing

REDSHIFT = Dialect(
    "redshift",
    replacing=Replacing.TRANSACTION,
    is_nan="x = CAST('NaN' AS DOUBLE PRECISION)",
    epoch="EXTRACT(EPOCH FROM x)",
    quotient="x / y",
    # A cast would cut text to its stated width, and a wide one makes every row take that much memory.
    exact_text="x || ''",
    boolean_text="CASE WHEN x THEN 'true' WHEN NOT x THEN 'false' END",
    md5_prefix="STRTOL(SUBSTRING(MD5(x), 1, y), 16)",
)


def _is_redshift(conn: Any) -> bool:
    """It speaks PostgreSQL's protocol, and calls itself version 8.0.2."""
    return not conn.closed and conn.info.server_version == 80002


class RedshiftConnector(Driver):
    packages = ("redshift_connector",)

    @property
    def in_transaction(self) -> bool:
        return bool(self.conn.in_transaction)


class RedshiftByPsycopg(Psycopg):
    @classmethod
    def recognises(cls, conn: Any) -> bool:
        return super().recognises(conn) and _is_redshift(conn)


class RedshiftByPsycopg2(Psycopg2):
    @classmethod
    def recognises(cls, conn: Any) -> bool:
        return super().recognises(conn) and _is_redshift(conn)


class RedshiftCounting(CountingSql):
    """It joins across, since its grouping sets may hold no constant, which a node's number at the root would be."""

    # It allows no WITH inside another.
    keeps_ctes = False


class Redshift(Postgres):
    """It has no savepoints, so a failed statement aborts its transaction."""

    dialect = REDSHIFT
    url_scheme = None
    counting = RedshiftCounting
    drivers = (RedshiftConnector, RedshiftByPsycopg, RedshiftByPsycopg2)
    driver_module = "redshift_connector"
    costly_steps = r"Join|Nested Loop|Aggregate|Window|Sort|Unique|Intersect|Except"

    _float_digits = 0

    @classmethod
    def connect(cls, module: Any, address: Address) -> Any:
        return module.connect(**address.login("database"))

    def _survives_errors(self) -> bool:
        return False

    def _begin(self) -> bool:
        """Every transaction has one snapshot."""
        if self.driver.in_transaction:
            return False
        if self.driver.autocommits:
            self.control("BEGIN")
        return True

    def _apply_settings(self) -> None:
        """By default a double arrives cut to 15 digits. Redshift allows at most 2 more, which is enough."""
        self._float_digits = int(self.control("SHOW extra_float_digits").column(0)[0].as_py())
        self.control("SET LOCAL extra_float_digits TO 2")

    def _restore_settings(self) -> None:
        with suppress(ChaidError):
            self.control(f"SET LOCAL extra_float_digits TO {self._float_digits}")

    def _fetch(self, sql: str) -> pa.Table:
        return self.driver.fetch(sql)

    def _describe(self, sql: str) -> list[Field]:
        return self.driver.describe(sql)

    def run_together(self, statements: Sequence[str]) -> None:
        """A failure undoes them all. Ctrl-C would not, so it waits for the last."""
        in_background(lambda: [self.run(each) for each in statements], cancel=lambda: None)

    @cached_property
    def scratch(self) -> Scratch | None:
        """A full disk would abort the user's own transaction, so nothing is stored inside one."""
        may_create = self.value("SELECT has_database_privilege(current_database(), 'TEMP')")
        is_read_only = self.value(
            "SELECT COUNT(*) FROM pg_settings WHERE name = 'transaction_read_only' AND setting = 'on'"
        )
        return TEMPORARY_TABLE if self.began and may_create and not is_read_only else None

    def is_columnar(self, select: str) -> bool | None:
        return None
