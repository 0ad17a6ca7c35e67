"""Grow in place, against fetching the table and running PyPI's CHAID, on PostgreSQL, ClickHouse and Spark.

    .ci/engines install && .ci/engines start postgres
    pip install ".[benchmark]"
    python -m benchmarks.engines --rows 2000000 postgres clickhouse spark

The table is fetched by each engine's quickest way, as Arrow. Loading the table and starting Spark are not timed.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import pyarrow.parquet as pq

import chaid_sql
from benchmarks.peers import chaid_from_frame
from benchmarks.tables import base_table

POSTGRES_URL = "postgresql://postgres@127.0.0.1:54329/postgres"
OPTIONS = {"max_depth": 3, "min_parent": 100, "min_child": 50}

Result = TypeVar("Result")
# A connection on which the table is named "benchmark", and how to fetch that.
Loaded = Iterator[tuple[Any, Callable[[], pd.DataFrame]]]


@contextmanager
def postgres(path: Path) -> Loaded:
    import adbc_driver_postgresql.dbapi as adbc
    import psycopg

    with (
        adbc.connect(POSTGRES_URL, autocommit=True) as bulk,
        bulk.cursor() as cursor,
        psycopg.connect(POSTGRES_URL, autocommit=True) as conn,
    ):
        cursor.adbc_ingest("benchmark", pq.read_table(path), mode="replace")
        conn.execute("VACUUM ANALYZE benchmark")
        yield conn, lambda: cursor.execute("SELECT * FROM benchmark").fetch_df()
        conn.execute("DROP TABLE benchmark")


@contextmanager
def clickhouse(path: Path) -> Loaded:
    import clickhouse_connect

    with clickhouse_connect.get_client(interface="chdb") as client:
        rows = f"SELECT * FROM file('{path}')"
        client.command(f"CREATE TABLE benchmark ENGINE = MergeTree ORDER BY tuple() AS {rows}")
        client.command("OPTIMIZE TABLE benchmark FINAL")
        yield client, lambda: client.query_arrow("SELECT * FROM benchmark", use_strings=True).to_pandas()


@contextmanager
def spark(path: Path) -> Loaded:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.sql import SparkSession

    settings = {"spark.master": "local[*]", "spark.driver.memory": "8g", "spark.driver.maxResultSize": "0"}
    settings |= {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "ERROR"}
    with SparkSession.builder.config(map=settings).getOrCreate() as session:
        session.read.parquet(str(path)).createTempView("benchmark")
        yield session, lambda: session.table("benchmark").toArrow().to_pandas()


ENGINES = {"postgres": postgres, "clickhouse": clickhouse, "spark": spark}


def timed(action: Callable[..., Result], *arguments: Any, **options: Any) -> tuple[float, Result]:
    started = time.perf_counter()
    result = action(*arguments, **options)
    return time.perf_counter() - started, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("engines", nargs="+", choices=ENGINES)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--runs", type=int, default=2, help="times to grow in place; the first and best are shown")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = base_table(Path(folder) / "benchmark.parquet", arguments.rows)
        expected = [(node.n, node.split) for node in chaid_sql.grow(None, path, "y", **OPTIONS).model.nodes]
        print("| engine | rows | in place, first run | best run | fetch | PyPI's CHAID | times faster, best run |")
        print("|---|---|---|---|---|---|---|")
        for name in arguments.engines:
            with ENGINES[name](path) as (conn, fetch):
                runs = [timed(chaid_sql.grow, conn, "benchmark", "y", **OPTIONS) for _ in range(arguments.runs)]
                fetching, frame = timed(fetch)
            if any([(node.n, node.split) for node in tree.model.nodes] != expected for _, tree in runs):
                raise SystemExit(f"{name} did not give DuckDB's tree")
            growing, _ = timed(chaid_from_frame, frame)
            best = min(seconds for seconds, _ in runs)
            times = " | ".join(f"{seconds:.1f} s" for seconds in (runs[0][0], best, fetching, growing))
            print(f"| {name} | {arguments.rows:,} | {times} | {(fetching + growing) / best:.1f} |", flush=True)


if __name__ == "__main__":
    main()
