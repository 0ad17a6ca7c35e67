"""Time chaid_sql and its peers side by side, and print Markdown tables. The tables are made on first use."""

import argparse
import statistics
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks import peers, tables
from benchmarks.suite import suite
from benchmarks.timing import Timing, timed, timed_command
from benchmarks.variants import Variant, growing, large_variants, many_labels, small_variants, using

Row = list[str]


def against_peers(arguments: argparse.Namespace) -> Iterator[Row]:
    path = base_path(arguments, arguments.rows)
    floor = timed(peers.read_once, path, runs=arguments.runs + 2)
    ours = timed(growing, Variant(path), runs=arguments.runs + 2)
    yield ["job", "seconds", "peak MB", "ratio"]
    yield ["read every column once", *figures(floor), ""]
    yield ["chaid_sql", *figures(ours), f"{ours.seconds / floor.seconds:.1f}x the read"]
    for name, peer, runs in (
        ("LightGBM, one tree", peers.lightgbm_tree, arguments.runs),
        ("PyPI CHAID", peers.pypi_chaid, 1),
    ):
        theirs = timed(peer, path, runs=runs)
        yield [name, *figures(theirs), f"{theirs.seconds / ours.seconds:.1f}x chaid_sql"]
    for action in ("evaluate", "predict", "score"):
        timing = timed(using, path, action, runs=arguments.runs)
        yield [f"`{action}`", f"{timing.seconds:.2f}", "", f"{timing.seconds / floor.seconds:.1f}x the read"]


def unlike_tables(arguments: argparse.Namespace) -> Iterator[Row]:
    yield ["table", "rows", "one read", "chaid_sql", "peak MB", "LightGBM", "peak MB", "times faster"]
    ratios = []
    for name, make in suite(arguments.folder, arguments.rows).items():
        if arguments.match not in name:
            continue
        path = make()
        floor = timed(peers.read_once, path, runs=arguments.runs)
        ours = timed(growing, Variant(path), runs=arguments.runs)
        theirs = timed(peers.lightgbm_tree, path, runs=arguments.runs)
        ratios.append(theirs.seconds / ours.seconds)
        rows = f"{pq.read_metadata(path).num_rows:,}"
        yield [name, rows, f"{floor.seconds:.2f}", *figures(ours), *figures(theirs), f"{ratios[-1]:.1f}"]
    yield ["mean", *[""] * 6, f"{statistics.mean(ratios):.1f}"]


def variants(arguments: argparse.Namespace) -> Iterator[Row]:
    yield ["variant", "`grow`, seconds", "peak MB", "times the base job", "Python's share", "command, seconds"]
    base = None
    for name, make in large_variants(arguments.folder, arguments.rows).items():
        if base and arguments.match not in name:
            continue
        variant = make()
        timing = timed(growing, variant, runs=arguments.runs)
        base = base or timing
        command = f"{timed_command(flags, 1):.1f}" if (flags := variant.flags()) else ""
        yield [name, *figures(timing), f"{timing.seconds / base.seconds:.1f}", f"{timing.python_share:.0%}", command]


def small(arguments: argparse.Namespace) -> Iterator[Row]:
    yield ["job", "`grow`, milliseconds", "command, seconds"]
    for name, variant in small_variants(arguments.folder, arguments.titanic).items():
        timing = timed(growing, variant, runs=5 * arguments.runs)
        yield [name, f"{timing.seconds * 1000:.0f}", f"{timed_command(variant.flags() or [], arguments.runs):.2f}"]
    yield ["`--help`", "", f"{timed_command(['--help'], 3 * arguments.runs):.2f}"]


def scale(arguments: argparse.Namespace) -> Iterator[Row]:
    yield ["rows, with DuckDB limited to 2 GB", "seconds", "peak MB", "times the first"]
    first = None
    for rows in (arguments.rows, 10 * arguments.rows):
        timing = timed(growing, Variant(base_path(arguments, rows), memory_limit="2GB"), runs=arguments.runs)
        first = first or timing
        yield [f"{rows:,}", *figures(timing), f"{timing.seconds / first.seconds:.1f}"]


def many_classes(arguments: argparse.Namespace) -> Iterator[Row]:
    yield ["classes", "seconds", "peak MB"]
    for classes in (20, 200):
        variant = many_labels(arguments.folder, arguments.rows // 100, classes)
        yield [str(classes), *figures(timed(growing, variant, runs=arguments.runs))]


def samples(arguments: argparse.Namespace) -> Iterator[Row]:
    yield ["`sample`", "seconds", "peak MB", "AUC"]
    path = base_path(arguments, 10 * arguments.rows)
    for size in (None, arguments.rows, arguments.rows // 10, arguments.rows // 100, arguments.rows // 1000):
        variant = Variant(path, {"sample": size})
        timing = timed(growing, variant, runs=1)
        yield [f"{size:,}" if size else "none", *figures(timing), f"{timing.auc:.4f}"]


def base_path(arguments: argparse.Namespace, rows: int) -> Path:
    return tables.base_table(arguments.folder / f"base_{rows}.parquet", rows)


def figures(timing: Timing) -> Row:
    return [f"{timing.seconds:.2f}", f"{timing.megabytes:,.0f}"]


SECTIONS: dict[str, Callable[[argparse.Namespace], Iterator[Row]]] = {
    "suite": unlike_tables,
    "peers": against_peers,
    "variants": variants,
    "small": small,
    "classes": many_classes,
    "scale": scale,
    "sample": samples,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="the sections to run")
    parser.add_argument("--match", default="", help="run only the tables or variants whose names hold this text")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=2, help="the best run counts")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir()) / "chaid_sql_benchmarks")
    parser.add_argument("--titanic", type=Path, help="the titanic3 passenger list as CSV, to time that too")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for section in arguments.only:
        for position, row in enumerate(SECTIONS[section](arguments)):
            print(f"| {' | '.join(row)} |" + ("" if position else f"\n{'|---' * len(row)}|"), flush=True)
        print()


if __name__ == "__main__":
    main()
