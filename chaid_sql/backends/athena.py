"""Amazon Athena, whose engine is a fork of Trino."""

from dataclasses import replace
from typing import Any

from chaid_sql.backends.address import Address
from chaid_sql.backends.drivers import Driver
from chaid_sql.backends.trino import TRINO, Trino
from chaid_sql.sql.dialects import Replacing


class PyAthena(Driver):
    """It answers Ctrl-C itself."""

    packages = ("pyathena",)

    def cancel(self) -> None:
        self.running_cursor.cancel()


class Athena(Trino):
    """It bills by bytes, but knows how many only after a statement has run."""

    dialect = replace(TRINO, name="athena", most_bytes=250_000, replacing=Replacing.NEVER)
    drivers = (PyAthena,)
    driver_module = "pyathena"
    bills_by_bytes = True

    @classmethod
    def connect(cls, module: Any, address: Address) -> Any:
        return module.connect(**address.keywords("schema_name", region_name=address.host))
