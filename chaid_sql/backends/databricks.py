"""Databricks, whose SQL is Spark's."""

import os
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from typing import Any

from chaid_sql.backends.address import Address
from chaid_sql.backends.base import Scratch
from chaid_sql.backends.drivers import CancellableCursors
from chaid_sql.backends.spark.drivers import SparkSession
from chaid_sql.backends.spark.engine import CACHED_VIEW, SPARK, Spark
from chaid_sql.sql.dialects import Replacing

_TEMPORARY_TABLE = Scratch("CREATE TEMPORARY TABLE {table} AS {rows}", "DROP TEMPORARY TABLE IF EXISTS {table}")


class SqlConnector(CancellableCursors):
    packages = ("databricks",)

    @classmethod
    def recognises(cls, conn: Any) -> bool:
        return super().recognises(conn) and hasattr(conn, "cursor")


class NotebookSession(SparkSession):
    """The SparkSession of a notebook or a job."""

    @classmethod
    def recognises(cls, conn: Any) -> bool:
        return "DATABRICKS_RUNTIME_VERSION" in os.environ and super().recognises(conn)


class Databricks(Spark):
    dialect = replace(SPARK, name="databricks", replacing=Replacing.ONE_STATEMENT)
    drivers = (SqlConnector, NotebookSession)
    driver_module = "databricks.sql"

    @classmethod
    def connect(cls, module: Any, address: Address) -> Any:
        keywords = address.keywords("catalog", "schema", server_hostname=address.host, access_token=address.password)
        if secret := keywords.pop("client_secret", None):
            # A service principal signs in through Databricks' SDK.
            sdk = import_module("databricks.sdk.core")
            config = sdk.Config(
                host=f"https://{address.host}", client_id=keywords.pop("client_id"), client_secret=secret
            )
            keywords["credentials_provider"] = lambda: sdk.oauth_service_principal(config)
        return module.connect(**keywords)

    @classmethod
    def dbt_connection(cls, adapter: Any, handle: Any, cleanup: ExitStack) -> Any:
        return getattr(handle, "_conn", handle)

    @cached_property
    def scratch(self) -> Scratch | None:
        """Clusters can cache. SQL warehouses and serverless compute cannot, but have temporary tables."""
        if isinstance(self.driver, SparkSession):
            return self._first_that_works(CACHED_VIEW, _TEMPORARY_TABLE)
        # A transaction may hold no CREATE.
        with self.translating_errors():
            in_transaction = self.driver.in_transaction
        return None if in_transaction else self._first_that_works(_TEMPORARY_TABLE)
