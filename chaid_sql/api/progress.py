"""Show what a long call is doing."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from chaid_sql.api.origin import Origin
from chaid_sql.backends.workspace import Progress, Workspace, open_workspace


@contextmanager
def watched(conn: object, origin: Origin, *, writes: bool = False) -> Iterator[Workspace]:
    """Open a workspace that reports its steps as the ``progress`` option asks."""
    with (
        _reporter(origin.options.progress) as report,
        open_workspace(origin.access(conn), report, writes=writes) as workspace,
    ):
        yield workspace


@contextmanager
def _reporter(progress: bool | Progress | None) -> Iterator[Progress | None]:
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
