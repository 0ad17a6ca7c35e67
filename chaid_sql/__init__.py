"""Grow CHAID segmentation trees where the data lives.

>>> import chaid_sql
>>> rows = "SELECT i % 2 AS member, i % 4 = 1 AS bought FROM range(400) AS t(i)"
>>> chaid_sql.grow(None, rows, target="bought").rules()["rule"].tolist()
['member = 1', 'member = 0']
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from chaid_sql.model.errors import ChaidError, DatabaseError, InputError, SourceChangedError, WriteError

if TYPE_CHECKING:
    from chaid_sql.api import Evaluation, Session, Tree, dry_run, grow, load

__all__ = [
    "ChaidError",
    "DatabaseError",
    "Evaluation",
    "InputError",
    "Session",
    "SourceChangedError",
    "Tree",
    "WriteError",
    "dry_run",
    "grow",
    "load",
]


def __getattr__(name: str) -> Any:
    # The engine and the statistics load on first use, so that `chaid-sql --help` is quick.
    if name in __all__:
        return getattr(import_module("chaid_sql.api"), name)
    raise AttributeError(f"module 'chaid_sql' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
