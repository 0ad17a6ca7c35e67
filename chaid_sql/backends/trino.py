"""Trino."""

import re
from contextlib import ExitStack
from typing import Any, ClassVar

from chaid_sql.backends.address import Address
from chaid_sql.backends.base import Engine
from chaid_sql.backends.drivers import CancellableCursors, Driver
from chaid_sql.model.values import ValueType
from chaid_sql.sql.counting.base import CountingSql
from chaid_sql.sql.counting.totals import Shape
from chaid_sql.sql.dialects import Dialect

TRINO = Dialect(
    "trino",
    epoch="TO_UNIXTIME(x)",
    is_nan="IS_NAN(x)",
    quotient="x / y",
    casts={
        ValueType.TIMESTAMP: "CAST(x AS TIMESTAMP(6))",
        ValueType.TIMESTAMPTZ: "CAST(x AS TIMESTAMP(6) WITH TIME ZONE)",
        ValueType.TIME: "CAST(x AS TIME(6))",
    },
    md5_prefix="FROM_BASE(SUBSTR(TO_HEX(MD5(TO_UTF8(x))), 1, y), 16)",
)


class TrinoDriver(CancellableCursors):
    packages = ("trino",)

    @property
    def autocommits(self) -> bool:
        return bool(self.conn.isolation_level.name == "AUTOCOMMIT")

    @property
    def in_transaction(self) -> bool:
        return self.conn.transaction is not None


class TrinoCounting(CountingSql):
    # Grouping sets would carry every column through every set.
    level_shape = Shape.EXPLODE
    profile_shape = Shape.EXPLODE
    keeps_ctes = False


class Trino(Engine):
    """It has no temporary tables, and its TABLESAMPLE draws other rows each time."""

    dialect = TRINO
    counting = TrinoCounting
    drivers: ClassVar[tuple[type[Driver], ...]] = (TrinoDriver,)
    driver_module = "trino"
    costly_steps = r"(Join|Aggregate|Window|Sort|RowNumber|TopN\w*|MarkDistinct)[\[(]"

    @classmethod
    def connect(cls, module: Any, address: Address) -> Any:
        keywords = address.keywords("catalog", "schema", host=address.host, port=address.port, user=address.user)
        if token := keywords.pop("access_token", None):
            auth = module.auth.JWTAuthentication(token)
        elif keywords.pop("externalAuthentication", False):
            auth = module.auth.OAuth2Authentication()
        elif address.password:
            auth = module.auth.BasicAuthentication(address.user, address.password)
        else:
            return module.dbapi.connect(**keywords)
        return module.dbapi.connect(**{"auth": auth, "http_scheme": "https"} | keywords)

    @classmethod
    def dbt_connection(cls, adapter: Any, handle: Any, cleanup: ExitStack) -> Any:
        return getattr(handle, "handle", handle)

    def estimate_rows(self, select: str) -> int | None:
        found = re.search(r"Estimates: \{rows: (\d+|\?)", self.plan(select))
        return int(found[1]) if found and found[1] != "?" else None
