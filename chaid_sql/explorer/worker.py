"""Run the page's jobs one at a time, in the thread that owns the connection."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import ChaidError

Result = TypeVar("Result")

# On Windows an endless wait cannot be interrupted.
_WAIT_SECONDS = 0.2


class JobCancelledError(ChaidError):
    def __init__(self) -> None:
        super().__init__("Cancelled. The tree is as it was.")


class Activity(NamedTuple):
    """What the running job is doing, and for how long the job has run."""

    step: str
    seconds: float


class Worker:
    """A queue of jobs. One thread calls ``run``, and any other may submit, watch, cancel and stop.

    Some connections, such as SQLite's, work only in the thread that made them. So the caller's thread does the work,
    and the web server gets a thread of its own.
    """

    def __init__(self, workspace: Workspace | None) -> None:
        self._workspace = workspace
        if workspace:
            workspace.progress = self._report
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()
        self._lock = Lock()
        self._started: float | None = None
        self._step = ""
        self._is_cancelled = False
        self._is_stopped = False

    def submit(self, job: Callable[[], Result]) -> Future[Result]:
        outcome: Future[Result] = Future()
        with self._lock:
            if self._is_stopped:
                raise JobCancelledError
            self._jobs.put((job, outcome))
        return outcome

    def run(self) -> None:
        """Do jobs until ``stop`` is called or the user presses Ctrl-C."""
        try:
            while not self._is_stopped:
                with suppress(Empty):
                    self._do(*self._jobs.get(timeout=_WAIT_SECONDS))
        finally:
            self.stop()

    @property
    def activity(self) -> Activity | None:
        started = self._started
        return None if started is None else Activity(self._step, time.monotonic() - started)

    def cancel(self) -> None:
        """End the running job and those that wait."""
        with self._lock:
            with suppress(Empty):
                while True:
                    _, outcome = self._jobs.get_nowait()
                    if outcome.set_running_or_notify_cancel():
                        outcome.set_exception(JobCancelledError())
            # Under the lock, the interrupt cannot land on the next job.
            if self._started is not None:
                self._is_cancelled = True
                if self._workspace:
                    self._workspace.cancel()

    def raise_if_cancelled(self) -> None:
        """End a job that was cancelled too late for its query to notice."""
        if self._is_cancelled:
            raise JobCancelledError

    def stop(self) -> None:
        self._is_stopped = True
        self.cancel()

    def _report(self, step: str) -> None:
        self._step = step

    def _do(self, job: Callable[[], Result], outcome: Future[Result]) -> None:
        if not outcome.set_running_or_notify_cancel():
            return
        self._step, self._started = "Working", time.monotonic()
        try:
            outcome.set_result(job())
        except Exception as error:
            outcome.set_exception(JobCancelledError() if self._is_cancelled else error)
        except KeyboardInterrupt:
            outcome.set_exception(JobCancelledError())
            raise
        finally:
            with self._lock:
                self._started, self._is_cancelled = None, False
                if self._workspace:
                    self._workspace.clear_cancel()
