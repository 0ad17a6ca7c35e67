"""The Python that repeats a user's edits. It never holds a credential."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from chaid_sql.explorer.history import Edit
from chaid_sql.model.redaction import redacted

_IMPORT = ("import chaid_sql", "")


@dataclass(frozen=True)
class _Withheld:
    """A variable that stands for a connection, a frame, or a value with a credential in it."""

    name: str


@dataclass(frozen=True)
class Script:
    """The lines of a script up to where it has a ``tree``, and the arguments with which its edits reach the data.

    ``keywords`` go on the first edit that reads the data, as the trees that follow remember them.
    """

    opening: Sequence[str]
    conn: _Withheld | None
    keywords: Mapping[str, Any]

    def text(self, edits: Sequence[Edit]) -> str:
        lines, keywords = list(self.opening), self.keywords
        for edit in _without_superseded(edits):
            if edit.reads_data:
                lines.append(_call(f"tree.{edit.method}", (self.conn, *edit.arguments), {**edit.keywords, **keywords}))
                keywords = {}
            else:
                lines.append(_call(f"tree.{edit.method}", edit.arguments, edit.keywords))
        return "\n".join(lines) + "\n"


def after_growing(conn: object, source: object, options: Mapping[str, Any]) -> Script:
    """Begin a script by growing the tree with these arguments."""
    connection, keywords, comments = _shown(conn, source, options)
    arguments = (connection, keywords.pop("source"))
    return Script([*_IMPORT, *comments, _call("chaid_sql.grow", arguments, keywords)], connection, {})


def after_loading(path: str, conn: object, source: object, options: Mapping[str, Any]) -> Script:
    """Begin a script by loading the tree, whose data these arguments reach."""
    connection, keywords, comments = _shown(conn, source, options)
    return Script([*_IMPORT, *comments, _call("chaid_sql.load", (path,), {})], connection, keywords)


def in_a_program(conn: object, source: object, options: Mapping[str, Any]) -> Script:
    """Begin a script for a program that already has the tree, and called ``explore`` with these arguments."""
    connection, keywords, comments = _shown(conn, source, options)
    return Script(["# Start from the tree that you explored.", *comments], connection, keywords)


def _shown(
    conn: object, source: object, options: Mapping[str, Any]
) -> tuple[_Withheld | None, dict[str, Any], list[str]]:
    """Return the connection and the keywords as a script may show them, and a comment on each that it may not."""
    connection = None if conn is None else _Withheld("conn")
    comments = ["# Set conn to your database connection."] if connection else []
    keywords = {}
    for name, value in {"source": source, **options}.items():
        if value is None or name == "progress":
            continue
        keywords[name] = value
        if not _can_show(value):
            keywords[name] = _Withheld(name)
            comments.append(f"# Set {name} to what you gave the explorer.")
    return connection, keywords, comments


def _can_show(value: Any) -> bool:
    """Say whether a value is plain data with no credential in it."""
    if isinstance(value, str | os.PathLike):
        return redacted(str(value)) == str(value)
    if isinstance(value, Mapping):
        return all(_can_show(f"{name}=_") and _can_show(each) for name, each in value.items())
    if isinstance(value, list | tuple):
        return all(map(_can_show, value))
    return value is None or isinstance(value, int | float)


def _call(function: str, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> str:
    written = [*map(_python, arguments), *(f"{name}={_python(value)}" for name, value in keywords.items())]
    return f"tree = {function}({', '.join(written)})"


def _python(value: Any) -> str:
    if isinstance(value, _Withheld):
        return value.name
    if value is Ellipsis:
        return "..."
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_python(name)}: {_python(each)}" for name, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_python, value)) + "]"
    return repr(os.fspath(value) if isinstance(value, os.PathLike) else value)


def _without_superseded(edits: Sequence[Edit]) -> list[Edit]:
    """Leave out a split that the next edit replaces, as each move of a category does."""
    kept: list[Edit] = []
    for edit in edits:
        if kept and kept[-1].method == edit.method == "split" and kept[-1].node == edit.node:
            kept.pop()
        kept.append(edit)
    return kept
