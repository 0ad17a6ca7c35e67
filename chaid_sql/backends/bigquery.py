"""Google BigQuery."""

import copy
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from importlib import import_module
from typing import Any, ClassVar
from urllib.parse import unquote

import pyarrow as pa
from sqlglot import Expr

from chaid_sql.backends.address import Address
from chaid_sql.backends.base import Engine, Scratch
from chaid_sql.backends.drivers import Client, Field, table_of
from chaid_sql.model.errors import DatabaseError
from chaid_sql.sql.counting.base import CountingSql
from chaid_sql.sql.counting.totals import Shape
from chaid_sql.sql.dialects import Dialect, Replacing
from chaid_sql.sql.relations import Rows

BIGQUERY = Dialect(
    "bigquery",
    replacing=Replacing.ONE_STATEMENT,
    folds_table_names=False,
    # A project's name may start with a domain, as in example.com:project.
    table_pattern=r"`?([\w.-]+:[\w-]+)`?\.`?(\w+)`?\.`?([^`.]+)`?",
    epoch="UNIX_SECONDS(x)",
    is_nan="IS_NAN(x)",
    quotient="DIV(x, y)",
    exact_text="COLLATE(CAST(x AS STRING), '')",
    md5_prefix="CAST('0x' || SUBSTR(TO_HEX(MD5(x)), 1, y) AS INT64)",
)

_MODULE = "google.cloud.bigquery"
_SESSION_TABLE = Scratch("CREATE TEMP TABLE {table} AS {rows}", "DROP TABLE IF EXISTS _SESSION.{table}")
# A statement is billed for at least this much of each table that it reads.
_LEAST_BILLED = 10 * 2**20


class BigQueryClient(Client):
    """Google's client, or its DB-API. The client's default job configuration applies to every statement."""

    def __init__(self, conn: Any) -> None:
        super().__init__(getattr(conn, "_client", conn))
        # What the next statements add to the default configuration.
        self.job_options: dict[str, Any] = {}
        self.location: str | None = None
        self.last_job: Any = None

    @classmethod
    def recognises(cls, conn: Any) -> bool:
        return any(each.__module__.startswith(_MODULE) for each in type(conn).__mro__)

    def default(self, option: str) -> Any:
        return getattr(self.conn.default_query_job_config, option, None)

    def submit(self, sql: str, **options: Any) -> Any:
        config = import_module(_MODULE).QueryJobConfig(**self.job_options | options)
        return self.conn.query(sql, job_config=config, location=self.location)

    def fetch(self, sql: str) -> pa.Table:
        result = self._result(sql)
        return table_of([tuple(row) for row in result], len(result.schema or ()))

    def describe(self, sql: str) -> list[Field]:
        schema = self._result(sql).schema
        return [Field(each.name, "ARRAY" if each.mode == "REPEATED" else each.field_type) for each in schema]

    def cancel(self) -> None:
        self.last_job.cancel()

    def _result(self, sql: str) -> Any:
        self.last_job = self.submit(sql)
        try:
            return self.last_job.result()
        except KeyboardInterrupt:
            with suppress(Exception):
                self.cancel()
            raise


class BigQueryCounting(CountingSql):
    level_shape = Shape.SETS
    profile_shape = Shape.SETS
    # A statement is billed once for each column that it names.
    rereads_are_free = True

    def sample(self, rows: Rows, names: Sequence[str], size: int, share: float) -> Expr | None:
        """A LIMIT is billed for whole columns, and a TABLESAMPLE for at least a block of about a gigabyte."""
        return None


class BigQuery(Engine):
    """Its TABLESAMPLE draws other rows each time. Only Google's client can estimate bytes or hold a session."""

    dialect = BIGQUERY
    counting = BigQueryCounting
    drivers = (BigQueryClient,)
    driver_module = _MODULE
    type_synonyms: ClassVar[Mapping[str, str]] = {
        "timestamp": "timestamptz",
        "datetime": "timestamp",
        "float": "double",
    }
    bills_by_bytes = True
    estimates_bytes = True

    @classmethod
    def connect(cls, module: Any, address: Address) -> Any:
        # In a project's name, the colon after a domain is written %3A.
        project = address.host and unquote(address.host)
        job = address.keywords(default_dataset=f"{project}.{address.path[0]}" if address.path else None)
        options = {"location": job.pop("location", None), "project": project}
        key_file = job.pop("credentials_path", None)
        options["default_query_job_config"] = module.QueryJobConfig(**job)
        return module.Client.from_service_account_json(key_file, **options) if key_file else module.Client(**options)

    @classmethod
    def dbt_connection(cls, adapter: Any, handle: Any, cleanup: ExitStack) -> Any:
        """dbt sets the profile's spending cap, priority and timeout on each job, so its client has none of them."""
        profile = adapter.config.credentials
        config = copy.deepcopy(handle.default_query_job_config) or import_module(_MODULE).QueryJobConfig()
        if profile.maximum_bytes_billed:
            config.maximum_bytes_billed = profile.maximum_bytes_billed
        if profile.priority:
            config.priority = str(getattr(profile.priority, "value", profile.priority)).upper()
        if profile.job_execution_timeout_seconds:
            config.job_timeout_ms = 1000 * profile.job_execution_timeout_seconds
        handle.default_query_job_config = config
        return handle

    @property
    def _client(self) -> BigQueryClient | None:
        return self.driver if isinstance(self.driver, BigQueryClient) else None

    @cached_property
    def scratch(self) -> Scratch | None:
        """A failure would roll back a transaction in the user's own session, so nothing is stored in one."""
        if self._client is None or self._client.default("connection_properties") or self._client.default("destination"):
            return None
        return _SESSION_TABLE

    def store(self, table: str, rows: str) -> None:
        """The first table starts a session, which thereby gets the location of the data."""
        client = self._client
        assert client
        if client.location:
            super().store(table, rows)
            return
        client.job_options["create_session"], client.last_job = True, None
        try:
            super().store(table, rows)
        finally:
            del client.job_options["create_session"]
            if session := client.last_job and client.last_job.session_info:
                joined = import_module(_MODULE).ConnectionProperty("session_id", session.session_id)
                client.job_options["connection_properties"], client.location = [joined], client.last_job.location
                self.cleanup.callback(self.tidy, "CALL BQ.ABORT_SESSION()")

    def discard(self, table: str) -> None:
        """Each statement takes seconds, so the tables are left to go with the session."""

    def _dry_run(self, sql: str) -> Any:
        """Have a statement planned, which is free. Return its job, or None without Google's client."""
        client = self._client
        return client and self._logged(sql, lambda text: client.submit(text, dry_run=True, use_query_cache=False))

    def is_costly(self, select: str) -> bool | None:
        """A dry run shows no plan, but it lists the tables read."""
        job = self._dry_run(select)
        return job and len(job.referenced_tables) > 1

    def estimate_rows(self, select: str) -> int | None:
        """This is the count of the largest table read, before any filter."""
        job = self._dry_run(select)
        with suppress(DatabaseError), self.translating_errors():
            counts = [self.driver.conn.get_table(each).num_rows for each in job.referenced_tables] if job else []
            return max(filter(None, counts), default=None)
        return None

    def estimate_bytes(self, select: str) -> int | None:
        job = self._dry_run(select)
        if job is None or job.total_bytes_processed is None:
            return None
        # Bills are rounded up to whole megabytes.
        rounded = -(-int(job.total_bytes_processed) // 2**20) * 2**20
        return max(rounded, _LEAST_BILLED * len(job.referenced_tables))

    def spend(self, estimate: int, most: int) -> None:
        """BigQuery keeps to the cap itself too, in case the estimate is too low."""
        assert self._client
        super().spend(estimate, most)
        users_cap = self._client.default("maximum_bytes_billed")
        self._client.job_options["maximum_bytes_billed"] = max(1, min(most, users_cap or most))
