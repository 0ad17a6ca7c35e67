"""Time a job in a process of its own, so that its peak memory is its own and no cache is shared."""

import multiprocessing
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.peers import Job


@dataclass(frozen=True)
class Timing:
    """The best run. ``python_share`` is the part of it spent outside the database, where the job says."""

    seconds: float
    megabytes: float
    python_share: float | None


def timed(prepare: Callable[..., Job], *arguments: Any, runs: int) -> Timing:
    """``prepare`` does the imports and loading, which are not counted, and returns the job."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_best_of, runs, prepare, *arguments).result()


def timed_command(arguments: Sequence[object], runs: int) -> float:
    """Return the best time of the whole command, start-up and printing included."""
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "chaid_sql", *map(str, arguments)], check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return min(times)


def _best_of(runs: int, prepare: Callable[..., Job], *arguments: Any) -> Timing:
    job, results = prepare(*arguments), []
    for _ in range(runs):
        started = time.perf_counter()
        queries = getattr(job(), "queries", None)
        seconds = time.perf_counter() - started
        results.append((seconds, 1 - sum(query.seconds for query in queries) / seconds if queries else None))
    seconds, python_share = min(results)
    return Timing(seconds, _peak_megabytes(), python_share)


def _peak_megabytes() -> float:
    # On Linux, getrusage would report the parent's peak where that is the larger.
    if (status := Path("/proc/self/status")).exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
