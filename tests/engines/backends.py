"""The engines under test. Each loads and reads rows through its own driver, without the library's help."""

import json
import os
import socket
import sqlite3
import sys
from contextlib import closing
from importlib import import_module
from typing import ClassVar

import duckdb
import pyarrow.parquet as pq

from tests.support import skip_outside_ci

# .ci/engines starts the servers on these ports.
PORTS = {"postgres": 54329, "mariadb": 33069, "mysql": 33079, "connect": 15009, "trino": 18089, "snowflake": 18090}
POSTGRES_URL = f"postgresql://postgres@127.0.0.1:{PORTS['postgres']}/postgres"
MARIADB = {"host": "127.0.0.1", "port": PORTS["mariadb"], "user": "root", "database": "chaid"}
TRINO = {"host": "127.0.0.1", "port": PORTS["trino"], "user": "owner", "catalog": "memory", "schema": "default"}


def needs(module, server=None):
    """Import a driver. Only CHAID_SQL_ENGINES=all asks for the engines that are slow to start or need a server."""
    if os.environ.get("CHAID_SQL_ENGINES") != "all":
        skip_outside_ci("run `.ci/engines test` for the other engines")
    try:
        if server:
            socket.create_connection(("127.0.0.1", PORTS[server]), 5).close()
        return import_module(module)
    except (ImportError, OSError) as error:
        skip_outside_ci(f"{module}: {error}")


class Backend:
    """A DB-API connection. ``types`` names the engine's type for each of Arrow's."""

    dialect, quote, mark = None, '"', "%s"
    # What the library must be told, if it cannot recognise the engine.
    told = None
    # Which server it is, where its dialect has several.
    server = None
    types: ClassVar = {
        **{"bool": "BOOLEAN", "int64": "BIGINT", "double": "DOUBLE PRECISION", "float": "REAL", "string": "TEXT"},
        **{"date32[day]": "DATE", "timestamp[us]": "TIMESTAMP", "time64[us]": "TIME"},
        **{"decimal128(12, 2)": "DECIMAL(12, 2)", "timestamp[us, tz=UTC]": "TIMESTAMPTZ"},
    }
    lacks = ()

    def name(self, column):
        """Spell a column as the engine can hold it."""
        return column

    def quoted(self, name):
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def run(self, sql):
        with closing(self.conn.cursor()) as cursor:
            cursor.execute(sql)
            return [tuple(row) for row in cursor.fetchall()] if cursor.description else []

    def create(self, name, table, suffix=""):
        columns = ", ".join(f"{self.quoted(field.name)} {self.types[str(field.type)]}" for field in table.schema)
        self.run(f"DROP TABLE IF EXISTS {name}")
        self.run(f"CREATE TABLE {name} ({columns}){suffix}")

    def load(self, name, table):
        self.create(name, table)
        with closing(self.conn.cursor()) as cursor:
            cursor.executemany(f"INSERT INTO {name} VALUES ({', '.join([self.mark] * table.num_columns)})", rows(table))

    def tables(self):
        return {row[0] for row in self.run("SHOW TABLES")}

    def close(self):
        self.conn.close()


def rows(table):
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


class DuckDB(Backend):
    dialect = "duckdb"

    def __init__(self, folder):
        self.conn = duckdb.connect()

    def run(self, sql):
        return self.conn.execute(sql).fetchall()

    def load(self, name, table):
        self.run(f"DROP TABLE IF EXISTS {name}")
        self.conn.from_arrow(table).create(name)


class SQLite(Backend):
    dialect, mark = "sqlite", "?"
    types = Backend.types | {"string": "TEXT COLLATE NOCASE"}
    lacks = ("bool", "date32[day]", "timestamp[us]", "timestamp[us, tz=UTC]", "time64[us]", "decimal128(12, 2)")

    def __init__(self, folder):
        self.url = f"sqlite:///{folder / 'test.db'}"
        self.conn = sqlite3.connect(folder / "test.db", isolation_level=None)
        self.run("PRAGMA synchronous = OFF")

    def tables(self):
        return {row[0] for row in self.run("SELECT name FROM sqlite_master UNION SELECT name FROM sqlite_temp_master")}


class Postgres(Backend):
    dialect, url = "postgres", POSTGRES_URL

    def __init__(self, folder):
        self.conn = needs("psycopg", "postgres").connect(POSTGRES_URL, autocommit=True)

    def load(self, name, table):
        self.create(name, table)
        with self.conn.cursor().copy(f"COPY {name} FROM STDIN") as copy:
            for row in rows(table):
                copy.write_row(row)

    def tables(self):
        return {row[0] for row in self.run("SELECT tablename FROM pg_tables")}


class MariaDB(Backend):
    dialect, quote = "mysql", "`"
    url = "mariadb://{user}@{host}:{port}/{database}".format(**MARIADB)
    types = Backend.types | {"float": "FLOAT", "timestamp[us]": "DATETIME(6)"}
    lacks = ("bool", "timestamp[us, tz=UTC]", "time64[us]", "not finite")

    server, login = "mariadb", MARIADB

    def __init__(self, folder):
        self.conn = needs("pymysql", self.server).connect(**self.login, autocommit=True)


class MySQL(MariaDB):
    server, login = "mysql", MARIADB | {"port": PORTS["mysql"]}
    url = "mysql://{user}@{host}:{port}/{database}".format(**login)


class Trino(Backend):
    dialect = "trino"
    url = "trino://{user}@{host}:{port}/{catalog}/{schema}".format(**TRINO)
    types = Backend.types | {"string": "VARCHAR", "timestamp[us]": "TIMESTAMP(6)", "time64[us]": "TIME(6)"}
    types |= {"timestamp[us, tz=UTC]": "TIMESTAMP(6) WITH TIME ZONE"}

    def __init__(self, folder):
        self.conn = needs("trino.dbapi", "trino").connect(**TRINO, timezone="Asia/Tokyo")

    def name(self, column):
        return column.lower()

    def load(self, name, table):
        """Send rows as JSON text, which Trino takes far sooner than a long VALUES."""
        self.create(name, table)
        special = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
        casts = ", ".join(f"CAST(r[{at + 1}] AS {self.types[str(t)]})" for at, t in enumerate(table.schema.types))
        step = 30_000 // table.num_columns
        for start in range(0, table.num_rows, step):
            cells = [[v if v is None else special.get(str(v), str(v)) for v in r] for r in rows(table[start:][:step])]
            text = json.dumps(cells).replace("'", "''")
            parsed = f"CAST(json_parse('{text}') AS ARRAY(ARRAY(VARCHAR)))"
            self.run(f"INSERT INTO {name} SELECT {casts} FROM UNNEST({parsed}) AS t(r)")


class ClickHouse(Backend):
    """ClickHouse's own embedded build, behind its own client."""

    dialect, quote = "clickhouse", "`"
    types: ClassVar = {
        **{"bool": "Bool NULL", "int64": "Int64 NULL", "double": "Float64 NULL", "float": "Float32 NULL"},
        **{"string": "String NULL", "date32[day]": "Date32 NULL", "decimal128(12, 2)": "Decimal(12, 2) NULL"},
        **{"timestamp[us, tz=UTC]": "DateTime64(6, 'Asia/Tokyo') NULL"},
    }
    lacks = ("timestamp[us]", "time64[us]")

    def __init__(self, folder):
        needs("chdb")
        self.conn = needs("clickhouse_connect").get_client(interface="chdb")

    def run(self, sql):
        if sql.lstrip().startswith(("SELECT", "SHOW")):
            return [tuple(row) for row in self.conn.query(sql).result_rows]
        return self.conn.command(sql)

    def load(self, name, table):
        self.create(name, table, " ENGINE = MergeTree ORDER BY tuple()")
        self.conn.insert_arrow(name, table)

    def tables(self):
        return {row[0] for row in self.run("SELECT name FROM system.tables")}


class Spark(Backend):
    """A master, and two executors in processes of their own."""

    dialect, quote = "spark", "`"
    lacks = ("time64[us]",)

    def __init__(self, folder):
        os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
        os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_WORKER_DIR": str(folder)}
        quick_start = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m"
        settings = {
            **{"spark.master": "local-cluster[2,1,1024]", "spark.ui.enabled": False, "spark.log.level": "OFF"},
            **{"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"},
            **{"spark.driver.extraJavaOptions": quick_start, "spark.executor.extraJavaOptions": quick_start},
            **{"spark.sql.warehouse.dir": str(folder / "tables"), "spark.sql.shuffle.partitions": 2},
            **{"spark.sql.session.timeZone": "Asia/Tokyo", "spark.ui.showConsoleProgress": False},
        }
        self.folder = folder
        self.conn = needs("pyspark.sql").SparkSession.builder.config(map=settings).getOrCreate()

    def run(self, sql):
        return [tuple(row) for row in self.conn.sql(sql).collect()]

    def load(self, name, table):
        path = self.folder / name
        path.mkdir(exist_ok=True)
        for half in (0, 1):
            pq.write_table(table.take(list(range(half, table.num_rows, 2))), path / f"{half}.parquet")
        self.conn.read.parquet(str(path)).createOrReplaceTempView(name)

    def tables(self):
        return {row[1] for row in self.run("SHOW TABLES")}

    def close(self):
        self.conn.stop()


class SparkConnect(Spark):
    url = f"sc://127.0.0.1:{PORTS['connect']}"

    def __init__(self, folder):
        self.folder = folder
        # The builder would make every later session of this process a remote one.
        self.conn = needs("pyspark.sql.connect.session", "connect").SparkSession(self.url)
        self.conn.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")


REAL = {"sqlite": SQLite, "postgres": Postgres, "mariadb": MariaDB, "mysql": MySQL, "clickhouse": ClickHouse}
REAL |= {"trino": Trino, "spark": Spark}
# These run only some tests. DuckDB gives the others their expected trees, and Spark Connect takes Spark's SQL.
OTHERS = {"duckdb": DuckDB, "connect": SparkConnect}
