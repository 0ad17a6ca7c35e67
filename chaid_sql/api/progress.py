"""Show what a long call is doing."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from chaid_sql.api.origin import Origin
from chaid_sql.backends.workspace import Progress, Workspace, open_workspace


@contextmanager
def watched(origin: Origin, *, writes: bool = False, stays_open: bool = False) -> Iterator[Workspace]:
    """Open a workspace that reports its steps as the ``progress`` option asks."""
    progress = origin.options.progress
    if stays_open and not callable(progress):
        # A spinner would turn all the while that the session waits.
        progress = _print_step if progress else False
    with (
        _reporter(progress) as report,
        open_workspace(origin.access(), report, writes=writes, stays_open=stays_open) as workspace,
    ):
        yield workspace


def _print_step(step: str) -> None:
    print(step, file=sys.stderr)


@contextmanager
def _reporter(progress: bool | Progress | None) -> Iterator[Progress | None]:
    if callable(progress):
        yield progress
    elif progress is False or not (sys.stderr and sys.stderr.isatty()):
        yield _print_step if progress else None
    else:
        from rich.console import Console
        from rich.progress import Progress as Display
        from rich.progress import SpinnerColumn, TimeElapsedColumn

        columns = SpinnerColumn(), "{task.description}", TimeElapsedColumn()
        with Display(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
            task = display.add_task("Connecting", total=None)
            yield lambda step: display.update(task, description=step)
