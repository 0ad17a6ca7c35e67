"""The errors that the library raises."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class ChaidError(Exception):
    """The base of every error that chaid_sql raises on purpose."""


class InputError(ChaidError, ValueError):
    """The options, the data or a file cannot be used as given."""


class WriteError(InputError):
    """A file could not be written though its name is good, as when the disk is full. Trying again may help."""


class DatabaseError(ChaidError):
    """The database failed a statement. ``reason`` is its explanation, and ``sql`` the statement."""

    def __init__(self, reason: str, sql: str = "") -> None:
        shown = sql if len(sql) <= 2000 else sql[:2000] + " ..."
        super().__init__(f"{reason}\nStatement: {shown}" if sql else reason)
        self.reason = reason
        self.sql = sql


class SourceChangedError(DatabaseError):
    """Two queries over the same source disagreed, so it changed while it was read."""

    def __init__(self) -> None:
        super().__init__(
            "The source changed between two queries, so its counts no longer add up. "
            "Use a copy that holds still. If the source draws random rows, give it whole and pass sample=, "
            "which draws a repeatable sample."
        )


def unknown_name(what: str, name: object, known: Iterable[object]) -> InputError:
    """Build the error for a mistyped name, offering the nearest real one."""
    by_folded = {str(each).casefold(): each for each in known}
    if nearest := difflib.get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.45):
        return InputError(f"There is no {what} {name!r}. Did you mean {by_folded[nearest[0]]!r}?")
    if not by_folded:
        return InputError(f"There is no {what} {name!r}.")
    some = [repr(each) for each in by_folded.values()]
    if len(some) > 8:
        some[8:] = ["..."]
    return InputError(f"There is no {what} {name!r}. There are: {', '.join(some)}.")


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import in the block into a one-line hint, such as "Reading SPSS files needs ..."."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"{purpose} needs the {extra} extra: pip install 'chaid-sql[{extra}]'") from error
