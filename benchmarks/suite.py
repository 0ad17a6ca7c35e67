"""The suite of unlike tables. Each has a binary target ``y``, and is made on first use."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path

from benchmarks import tables
from benchmarks.tables import drawn_rows, skewed, uniform, written

_FLIGHT_COLUMNS = "month, day, sched_dep_time, sched_arr_time, carrier, flight, tailnum, origin, dest, distance, hour"
_ROWS_AT_SCALE_ONE = 6_000_000


def flights(path: Path, rows: int) -> Path:
    """Repeat nycflights13's rows, and explain which flights arrive over 15 minutes late."""
    import pandas as pd

    once = path.with_name("flights_once.parquet")
    if not once.exists():
        pd.read_csv(distribution("nycflights13").locate_file("nycflights13/data/flights.csv.zip")).to_parquet(once)
    late = f"SELECT {_FLIGHT_COLUMNS}, (arr_delay > 15)::INT AS y FROM '{once}' WHERE arr_delay IS NOT NULL"
    repeated = " UNION ALL ".join([late] * (rows // 327_346 + 1))
    return written(path, f"FROM ({repeated}) LIMIT {rows}")


def lineitem(path: Path, rows: int) -> Path:
    """Explain which of TPC-H's line items are returned, from all their columns but the comment."""
    if path.exists():
        return path
    generator = shutil.which("tpchgen-cli", path=Path(sys.executable).parent) or "tpchgen-cli"
    with tempfile.TemporaryDirectory() as folder:
        options = ["--scale-factor", f"{rows / _ROWS_AT_SCALE_ONE:f}", "--tables", "lineitem", "--output-dir", folder]
        subprocess.run([generator, "parquet", *options], check=True, capture_output=True)
        columns = "* EXCLUDE (l_comment, l_returnflag), (l_returnflag = 'R')::INT AS y"
        return written(path, f"SELECT {columns} FROM '{folder}/lineitem.parquet'")


def skewed_doubles(path: Path, rows: int) -> Path:
    """Six log-normal amounts, with no two values alike."""
    columns = {f"x{at}": f"exp({1 + at / 2} * {_normal(2 * at)})" for at in range(6)}
    return _with_target(path, rows, columns, "0.5 * ln(x0) + 0.4 * (x1 > 2)::INT + 0.2 * ln(x2) * (x3 > 1)::INT - 1")


def zero_heavy_counts(path: Path, rows: int) -> Path:
    """Twelve counts with long tails, of which 70% to 97.5% are zero."""
    columns = {
        f"c{at}": f"if({uniform(at)} < {0.7 + at / 40}, 0, ceil((1 - {uniform(20 + at)}) ** -0.7))::BIGINT"
        for at in range(12)
    }
    return _with_target(path, rows, columns, "0.6 * ln(1 + c0) + 0.9 * (c5 > 0)::INT + 0.3 * ln(1 + c9) - 2.5")


def pooled_text(path: Path, rows: int) -> Path:
    """Eight columns of text with 5 to 50,000 labels, so that five have their rarer labels pooled."""
    levels = (5, 30, 200, 600, 2000, 5000, 12_000, 50_000)
    columns = {f"t{at}": f"'label ' || floor({uniform(at)} ** 4 * {count})::INT" for at, count in enumerate(levels)}
    return _with_target(path, rows, columns, "0.5 * (hash(t1) % 3) + 0.6 * (hash(t4) % 2) + 0.3 * (hash(t0) % 2) - 2")


def wide(path: Path, rows: int) -> Path:
    """The base table's predictors, fifteen times over."""
    more = {name: sql for copy in range(1, 15) for name, sql in tables.predictors(64 * copy, f"_{copy}").items()}
    return tables.base_table(path, rows, columns=more)


def events(path: Path, rows: int) -> Path:
    """A log in order of time, with timestamps, an amount and a few labels."""
    columns = {
        "seen": f"TIMESTAMP '2024-01-01' + to_microseconds(((i + {uniform(0)}) * {3e13 / rows})::BIGINT)",
        "amount": f"round(exp(3 + {_normal(1)}), 2)::DECIMAL(12, 2)",
        "device": f"['ios', 'android', 'web', 'tv'][1 + {skewed(3, 4)}]",
        "country": f"'C' || {skewed(4, 60)}",
        "page": f"'/p/' || {skewed(5, 150)}",
        "visits": skewed(6, 300),
        "is_member": f"{uniform(7)} < 0.3",
        "score": f"{uniform(8)}::FLOAT",
    }
    odds = "0.7 * is_member::INT + 0.3 * ln(amount::DOUBLE + 1) + 0.5 * (month(seen) > 9 AND device = 'web')::INT - 3"
    return _with_target(path, rows, columns, odds)


def suite(folder: Path, rows: int) -> dict[str, Callable[[], Path]]:
    """Name each table, with a function that makes it. The largest have ``rows`` rows."""

    def table(make: Callable[..., Path], name: str, share: float = 1, **options: str) -> Callable[[], Path]:
        size = round(rows * share)
        return lambda: make(folder / f"{name}_{size}.parquet", size, **options)

    return {
        "base": table(tables.base_table, "base"),
        "base, sorted by a predictor": table(tables.base_table, "sorted", order_by="n6"),
        "nycflights13, repeated": table(flights, "flights"),
        "TPC-H lineitem": table(lineitem, "lineitem", 0.6),
        "skewed doubles": table(skewed_doubles, "doubles", 0.4),
        "zero-heavy counts": table(zero_heavy_counts, "counts"),
        "pooled text": table(pooled_text, "text"),
        "events in order of time": table(events, "events"),
        "300 columns": table(wide, "wide", 0.1),
    }


def _normal(stream: int) -> str:
    return f"(sqrt(-2 * ln(1 - {uniform(stream)})) * cos(2 * pi() * {uniform(stream + 1)}))"


def _with_target(path: Path, rows: int, columns: dict[str, str], log_odds: str) -> Path:
    target = f"({uniform(60)} < 1 / (1 + exp(-({log_odds}))))::INT"
    return written(path, f"SELECT * EXCLUDE (i) FROM ({drawn_rows(rows, columns, target)})")
