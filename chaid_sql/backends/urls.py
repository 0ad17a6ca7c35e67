"""Open the connection that a URL names, for the command. Only here is a driver imported."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import duckdb

from chaid_sql.backends.base import one_line
from chaid_sql.model.errors import DatabaseError, InputError, unknown_name


@dataclass(frozen=True, repr=False)
class Address:
    """``scheme://user:password@host:port/path?options``, decoded."""

    url: str
    user: str | None
    password: str | None
    host: str | None
    port: int | None
    path: list[str]
    options: dict[str, Any]

    def keywords(self, *path_names: str, **parts: object) -> dict[str, Any]:
        """Name the path's segments, add other parts and the options, and leave out what the URL does not give."""
        named = dict(zip(path_names, self.path, strict=False)) | parts
        return {name: value for name, value in named.items() if value is not None} | self.options

    def login(self, *path_names: str) -> dict[str, Any]:
        return self.keywords(*path_names, user=self.user, password=self.password, host=self.host, port=self.port)


def _trino(driver: Any, at: Address) -> Any:
    secured = {"auth": driver.auth.BasicAuthentication(at.user, at.password), "http_scheme": "https"}
    login = {"host": at.host, "port": at.port, "user": at.user} | (secured if at.password else {})
    return driver.dbapi.connect(**at.keywords("catalog", "schema", **login))


def _spark(driver: Any, at: Address) -> Any:
    builder = driver.SparkSession.builder
    if at.url.startswith("sc:"):
        return builder.remote(at.url).getOrCreate()
    master = {"spark.master": f"spark://{at.host}:{at.port or 7077}"} if at.host else {}
    return builder.config(map={"spark.app.name": "chaid_sql"} | master | at.options).getOrCreate()


def _bigquery(driver: Any, at: Address) -> Any:
    job = driver.QueryJobConfig(**at.keywords(default_dataset=f"{at.host}.{at.path[0]}" if at.path else None))
    return driver.Client(at.host, default_query_job_config=job)


# For each scheme: the extra that installs its driver, the module, and how to connect.
_SERVERS: dict[str, tuple[str, str, Callable[[Any, Address], Any]]] = {
    "postgresql": ("postgres", "psycopg", lambda driver, at: driver.connect(at.url)),
    "mysql": ("mysql", "pymysql", lambda driver, at: driver.connect(**at.login("database"))),
    "clickhouse": ("clickhouse", "clickhouse_connect", lambda driver, at: driver.get_client(**at.login("database"))),
    "trino": ("trino", "trino", _trino),
    "spark": ("spark", "pyspark.sql", _spark),
    "bigquery": ("bigquery", "google.cloud.bigquery", _bigquery),
    "redshift": ("redshift", "redshift_connector", lambda driver, at: driver.connect(**at.login("database"))),
    "snowflake": (
        "snowflake",
        "snowflake.connector",
        lambda driver, at: driver.connect(
            **at.keywords("database", "schema", account=at.host, user=at.user, password=at.password)
        ),
    ),
    "databricks": (
        "databricks",
        "databricks.sql",
        lambda driver, at: driver.connect(
            **at.keywords("catalog", "schema", server_hostname=at.host, access_token=at.password)
        ),
    ),
    "athena": (
        "athena",
        "pyathena",
        lambda driver, at: driver.connect(**at.keywords("schema_name", region_name=at.host)),
    ),
}
_SYNONYMS = {"postgres": "postgresql", "mariadb": "mysql", "sc": "spark"}


@contextmanager
def open_url(url: str, *, writes: bool = False) -> Iterator[object]:
    """Connect to a server, or open a DuckDB or SQLite file. docs/engines.md lists the forms."""
    scheme, found, rest = url.partition("://")
    # SQLAlchemy's URLs name a driver after a plus.
    scheme = scheme.partition("+")[0].lower()
    if not found or scheme in ("duckdb", "sqlite"):
        with closing(_open_file(Path(rest.removeprefix("/") if found else url).expanduser(), writes)) as conn:
            yield conn
        return
    conn = _connect(scheme, rest)
    try:
        yield conn
    finally:
        with suppress(Exception):
            getattr(conn, "stop" if hasattr(conn, "stop") else "close")()


def _open_file(path: Path, writes: bool) -> Any:
    try:
        if not path.is_file():
            raise InputError(f"There is no database file {one_line(OSError(path))}.")
        with path.open("rb") as file:
            is_sqlite = file.read(6) == b"SQLite"
        if is_sqlite:
            return sqlite3.connect(f"{path.resolve().as_uri()}?mode={'rw' if writes else 'ro'}", uri=True)
        return duckdb.connect(path, read_only=not writes)
    except (duckdb.Error, sqlite3.Error, OSError) as error:
        raise DatabaseError(f"Cannot open {path}: {one_line(error)}") from None


def _connect(scheme: str, rest: str) -> Any:
    if not (server := _SERVERS.get(_SYNONYMS.get(scheme, scheme))):
        raise unknown_name("kind of database", scheme, ["duckdb", "sqlite", *_SERVERS])
    extra, module, connect = server
    address = _parsed(f"{scheme}://{rest}")
    try:
        driver = import_module(module)
    except ImportError:
        raise InputError(f"{scheme} needs the module {module}. Install chaid-sql with its [{extra}] extra.") from None
    try:
        return connect(driver, address)
    except Exception as error:
        reason = one_line(error).replace(address.password, "***") if address.password else one_line(error)
    # Raised out here so that the driver's unredacted error is not attached to it.
    raise DatabaseError(f"Cannot connect to {scheme}: {reason}")


def _parsed(url: str) -> Address:
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        parts = None
    # Such a password would be read as part of the host or the path, and then be shown in an error.
    if parts is None or "@" in parts.path + parts.query + parts.fragment or parts.netloc.count("@") > 1:
        raise InputError("The URL is malformed. In a name or a password, write / @ # ? as %2F %40 %23 %3F.")
    user, password = (each and unquote(each) for each in (parts.username, parts.password))
    options = {name: _typed(name, value) for name, value in parse_qsl(parts.query)}
    path = [unquote(each) for each in parts.path.split("/") if each]
    return Address(url, user, password, parts.hostname, port, path, options)


def _typed(name: str, text: str) -> object:
    if text.isdecimal() and name.endswith(("port", "timeout", "billed")):
        return int(text)
    return {"true": True, "false": False}.get(text.lower(), text)
