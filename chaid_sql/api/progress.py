"""Show what a long call is doing."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from chaid_sql.backends.workspace import Access, Progress, Workspace, open_workspace

ProgressOption = bool | Progress | None


@contextmanager
def watched(access: Access, progress: ProgressOption, *, writes: bool = False) -> Iterator[Workspace]:
    """Open a workspace that reports its steps: to a function, or on stderr (None: only if that is a terminal)."""
    with _reporter(progress) as report, open_workspace(access, report, writes=writes) as workspace:
        yield workspace


@contextmanager
def _reporter(progress: ProgressOption) -> Iterator[Progress | None]:
    if callable(progress):
        yield progress
    elif progress is False or not (sys.stderr and sys.stderr.isatty()):
        yield (lambda step: print(step, file=sys.stderr)) if progress else None
    else:
        from rich.console import Console
        from rich.progress import Progress as Display
        from rich.progress import SpinnerColumn, TimeElapsedColumn

        columns = SpinnerColumn(), "{task.description}", TimeElapsedColumn()
        with Display(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
            task = display.add_task("Connecting", total=None)
            yield lambda step: display.update(task, description=step)
