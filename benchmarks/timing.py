"""Time a job in a process of its own, so that its peak memory is its own and no cache is shared."""

import multiprocessing
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.peers import Job


@dataclass(frozen=True)
class Timing:
    """The best run. ``python_share`` is the part of it spent outside the database, if the job grows a tree."""

    seconds: float
    megabytes: float
    python_share: float | None = None
    auc: float | None = None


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
    job = prepare(*arguments)
    timings = [_run(job) for _ in range(runs)]
    return replace(min(timings, key=lambda each: each.seconds), megabytes=_peak_megabytes())


def _run(job: Job) -> Timing:
    started = time.perf_counter()
    result: Any = job()
    timing = Timing(time.perf_counter() - started, _peak_megabytes())
    if type(result).__name__ != "Tree" or not hasattr(result, "queries"):
        return timing
    in_database = sum(query.seconds for query in result.queries)
    return replace(timing, python_share=1 - in_database / timing.seconds, auc=result.risk().iloc[0].get("auc"))


def _peak_megabytes() -> float:
    # On Linux, getrusage would report the parent's peak where that is the larger.
    if (status := Path("/proc/self/status")).exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
