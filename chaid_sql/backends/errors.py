"""A driver's error as a message that holds no credential and no value from the user's rows."""

import re

from chaid_sql.model.errors import DatabaseError
from chaid_sql.model.redaction import redacted

_LONGEST_MESSAGE = 2000
_HIDDEN = "<value>"
# Where a driver starts to repeat the statement, the plan or the stack.
_ECHO = re.compile(r"\n\s*LINE \d+:|\n\tat |\n== SQL|\nJVM stacktrace|;\n'?[A-Z]")
# How engines word a fault in a value, as opposed to one in a statement or a server.
_ABOUT_A_VALUE = re.compile(
    r"(?i)conver[st]|cast|pars(e|ing)\b|invalid (input|digit|date|time|value|argument)|out of range|overflow|malformed"
    r"|incorrect|truncated|not recognized|bad \w+ value|duplicate|violat|csv|json|encoding|unicode|decode|could not be"
)
# What introduces an unquoted value or a whole row.
_VALUE_FOLLOWS = re.compile(
    r"(?i)\b(value|input|line|row|detail|context|data|text|string|to \w+|number)( is)?: (?!\d+\b\W*$)"
)
_QUOTED = re.compile(r"""(?<!\w)(['"`])(.*?)\1(?!\w)""", re.DOTALL)
# A number, unless it is an error's code or a line's.
_NUMBER = re.compile(r"(?i)(\b(?:code|line|sqlstate|query_id)\W{1,2}\w+|^\W*\d{4,6}\b)|(?<![\w.])-?\d[\w.:+-]*")


class CancelledError(DatabaseError):
    """``Workspace.cancel`` stopped the work."""

    def __init__(self) -> None:
        super().__init__("The query was cancelled.")


def one_line(error: BaseException) -> str:
    """Return a driver's message without credentials, line breaks, or its echo of the statement, plan or stack."""
    message = _ECHO.split(str(error))[0]
    return " ".join(redacted(message).split())[:_LONGEST_MESSAGE] or type(error).__name__


def without_values(error: BaseException, sql: str) -> str:
    """Return ``one_line`` of the error of a statement that read rows, with whatever may come from them hidden."""
    message = _ECHO.split(str(error))[0].strip()
    if _ABOUT_A_VALUE.search(message):
        # Later lines repeat the value or the row.
        message = _hide_quoted(message, sql).partition("\n")[0]
        if introduced := _VALUE_FOLLOWS.search(message):
            message = message[: introduced.end()] + _HIDDEN
        message = _NUMBER.sub(lambda number: number[1] or _HIDDEN, message)
    return one_line(Exception(message)) if message else type(error).__name__


def _hide_quoted(message: str, sql: str) -> str:
    """Hide from the first quoted text that is not the statement's own to the last, since a value may hold quotes."""
    foreign = [found for found in _QUOTED.finditer(message) if found[2] not in sql]
    if not foreign:
        return message
    start = foreign[0].start()
    return message[:start] + _HIDDEN + message[max(foreign[-1].end(), message.rfind(message[start]) + 1) :]
