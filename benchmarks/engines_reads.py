"""Count what a depth-3 tree would be billed on BigQuery, as multiples of one read of the columns in use.

    python -m benchmarks.engines_reads

DuckDB runs the plan and the statements that BigQuery would get. As BigQuery does, each statement is charged the
logical size of every source column that it names. One that reads a scratch table is charged for all of that table.
"""

import argparse
import statistics
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from unittest.mock import patch

import duckdb

import chaid_sql
from benchmarks.suite import suite
from chaid_sql.backends import registry
from chaid_sql.backends.bigquery import BigQuery
from chaid_sql.backends.duckdb.engine import DuckDB

JOBS: dict[str, dict[str, Any]] = {"plain": {}, "holdout=0.3": {"holdout": 0.3}, "folds=10": {"folds": 10}}
OPTIONS = {"max_depth": 3, "min_parent": 100, "min_child": 50}
SOURCE, UNUSED = "benchmark", "not_in_use"

# BigQuery's sizes in bytes. Text takes 2 more than its length, NULL takes none, and any other value takes 8.
_SIZES = {"BOOLEAN": 1, "DECIMAL": 16}


class Billed(DuckDB):
    """DuckDB, planned for as BigQuery is. It keeps the size of each scratch table."""

    counting = BigQuery.counting
    bills_by_bytes = True
    scratch_bytes: dict[str, int]

    def is_columnar(self, select: str) -> bool:
        return False

    def is_costly(self, select: str) -> bool:
        return False

    def store(self, table: str, rows: str) -> None:
        super().store(table, rows)
        self.scratch_bytes[table] = sum(column_bytes(self.driver.conn, table).values())


def column_bytes(conn: Any, table: str) -> dict[str, int]:
    sizes = {}
    for name, type_name, *_ in conn.execute(f"DESCRIBE {table}").fetchall():
        size = f'2 + strlen("{name}")' if type_name == "VARCHAR" else _SIZES.get(type_name.partition("(")[0], 8)
        sizes[name] = f'COALESCE(SUM({size}) FILTER ("{name}" IS NOT NULL), 0)'
    return dict(zip(sizes, conn.execute(f"SELECT {', '.join(sizes.values())} FROM {table}").fetchone(), strict=True))


def bill(sql: str, source_bytes: Mapping[str, int], scratch_bytes: Mapping[str, int]) -> int:
    """Return the bytes that one statement reads."""
    if sql.endswith("LIMIT 0") or " DROP TABLE " in sql:
        return 0
    if f'"{UNUSED}"' in sql:
        raise SystemExit(f"A column that is not in use was read: {sql}")
    of_source = sum(size for name, size in source_bytes.items() if f'"{SOURCE}"' in sql and f'"{name}"' in sql)
    return of_source + sum(size for table, size in scratch_bytes.items() if f"FROM {table}" in sql)


def reads(path: Path, options: Mapping[str, Any]) -> float:
    """Grow a tree on a file's rows and one more column, and return its bill as a multiple of one read."""
    with duckdb.connect() as conn, patch.object(registry, "ENGINES", (Billed,)):
        conn.execute(f"CREATE VIEW {SOURCE} AS SELECT *, 'text' AS {UNUSED} FROM '{path}'")
        source_bytes = column_bytes(conn, SOURCE)
        del source_bytes[UNUSED]
        Billed.scratch_bytes = {}
        tree = chaid_sql.grow(conn, SOURCE, "y", exclude=[UNUSED], **OPTIONS, **options)
    bills = [bill(query.sql, source_bytes, Billed.scratch_bytes) for query in tree.queries]
    return sum(bills) / sum(source_bytes.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=250_000)
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir()) / "chaid_sql_benchmarks")
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    print(f"| table | {' | '.join(JOBS)} |\n|---|{'---|' * len(JOBS)}")
    found = []
    for name, make in suite(arguments.folder, arguments.rows).items():
        found.append([reads(make(), options) for options in JOBS.values()])
        print(f"| {name} | {' | '.join(f'{each:.2f}' for each in found[-1])} |", flush=True)
    print(f"| average | {' | '.join(f'{statistics.mean(job):.2f}' for job in zip(*found, strict=True))} |")


if __name__ == "__main__":
    main()
