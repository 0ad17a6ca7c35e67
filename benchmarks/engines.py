"""Time growing in place on PostgreSQL, ClickHouse and Spark, against what a user could do instead.

    .ci/engines install && .ci/engines start postgres
    pip install ".[benchmark]"
    python -m benchmarks.engines postgres clickhouse spark --against chaid
    python -m benchmarks.engines postgres --against release --release ../checkout-of-0.1.0
    python -m benchmarks.engines spark --against mllib --rows 10000000

chaid fetches the table by the engine's quickest way and runs PyPI's CHAID. release runs another checkout of this
library. mllib fits Spark's own decision tree. Loading the table and starting Spark are not timed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

import chaid_sql
from benchmarks.peers import chaid_from_frame
from benchmarks.tables import base_table

POSTGRES_URL = "postgresql://postgres@127.0.0.1:54329/postgres"
OPTIONS = {"max_depth": 3, "min_parent": 100, "min_child": 50}

_GROW_ON_POSTGRES = f"""
import time, psycopg, chaid_sql
conn, grow = psycopg.connect({POSTGRES_URL!r}, autocommit=True), chaid_sql.grow
started = time.perf_counter()
grow(conn, "benchmark", "y", **{OPTIONS!r})
print(time.perf_counter() - started)
"""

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


def seconds_of(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def seconds_of_release(checkout: Path) -> float:
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    return float(subprocess.check_output([sys.executable, "-c", _GROW_ON_POSTGRES], cwd=checkout, env=environment))


def fit_mllib(session: Any) -> None:
    """Fit a tree of depth 6, whose 64 leaves are about as many as ours has, with the steps that MLlib needs first."""
    from pyspark.ml import Pipeline
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import StringIndexer, VectorAssembler

    frame = session.table("benchmark")
    texts = [name for name, type_name in frame.dtypes if type_name == "string"]
    codes = [f"{name}_code" for name in texts]
    numbers = [name for name in frame.columns if name not in (*texts, "y")]
    steps = [
        StringIndexer(inputCols=texts, outputCols=codes),
        VectorAssembler(inputCols=codes + numbers, outputCol="features"),
        DecisionTreeClassifier(labelCol="y", maxDepth=6, maxBins=40, minInstancesPerNode=OPTIONS["min_child"]),
    ]
    Pipeline(stages=steps).fit(frame.fillna(-1))


def grow_and_check(conn: Any, expected: chaid_sql.Tree) -> None:
    tree = chaid_sql.grow(conn, "benchmark", "y", **OPTIONS)
    if [(node.n, node.split) for node in tree.model.nodes] != [(node.n, node.split) for node in expected.model.nodes]:
        raise SystemExit("The engine did not give DuckDB's tree.")


def seconds_of_rival(arguments: argparse.Namespace, conn: Any, fetch: Callable[[], pd.DataFrame]) -> float:
    if arguments.against == "release":
        return seconds_of_release(arguments.release)
    return seconds_of(lambda: fit_mllib(conn) if arguments.against == "mllib" else chaid_from_frame(fetch()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("engines", nargs="+", choices=ENGINES)
    parser.add_argument("--against", choices=["chaid", "release", "mllib"], default="chaid")
    parser.add_argument("--release", type=Path, help="the checkout that --against release runs")
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--runs", type=int, default=2, help="the two take turns; the first and best runs are shown")
    arguments = parser.parse_args()
    if arguments.against == "release" and (arguments.engines != ["postgres"] or not arguments.release):
        parser.error("--against release is for postgres, and needs --release")
    if arguments.against == "mllib" and arguments.engines != ["spark"]:
        parser.error("--against mllib is for spark")
    with tempfile.TemporaryDirectory() as folder:
        path = base_table(Path(folder) / "benchmark.parquet", arguments.rows)
        expected = chaid_sql.grow(None, path, "y", **OPTIONS)
        print(f"| engine | rows | first run | best run | {arguments.against}, first | best | times faster, best runs |")
        print("|---|---|---|---|---|---|---|")
        for name in arguments.engines:
            ours, theirs = [], []
            with ENGINES[name](path) as (conn, fetch):
                for _ in range(arguments.runs):
                    ours.append(seconds_of(partial(grow_and_check, conn, expected)))
                    theirs.append(seconds_of_rival(arguments, conn, fetch))
            times = " | ".join(f"{seconds:.1f} s" for seconds in (ours[0], min(ours), theirs[0], min(theirs)))
            print(f"| {name} | {arguments.rows:,} | {times} | {min(theirs) / min(ours):.1f} |", flush=True)


if __name__ == "__main__":
    main()
