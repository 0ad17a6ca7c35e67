"""A driver's error as a message that holds no credential and no value from the user's rows."""

import re

from chaid_sql.model.errors import DatabaseError
from chaid_sql.model.redaction import redacted

_LONGEST_MESSAGE = 2000
_HIDDEN = "<value>"
# Where a driver starts to repeat the statement, a file's row, the plan or the stack.
_ECHO = re.compile(r"\n\s*LINE \d+:|\s*Original Line:|\n\tat |\n== SQL|\nJVM stacktrace|;\n'?[A-Z]")
# How engines word a fault in a value, as opposed to one in a statement or a server.
_ABOUT_A_VALUE = re.compile(
    r"(?i)(?<![a-z])(conver[st]|cast|pars(e|ing)\b|invalid (input|digit|date|time|value|argument)|out of range"
    r"|overflow|malformed|incorrect|truncated|not recognized|bad \w+ value|duplicate|violat|csv|json|encoding"
    r"|unicode|decode|could not be)"
)
# What introduces an unquoted value or a whole row.
_VALUE_FOLLOWS = re.compile(
    r"(?i)\b((value|input|row|detail|context|data|text|string|date|time\w*|to \w+|number)( is)?: |input string (?!<))"
)
_QUOTED = re.compile(r"""(?<!\w)(['"`])(.*?)(\1(?!\w)|\Z)""", re.DOTALL)
# A number, unless it is an error's code or a line's.
_NUMBER = re.compile(r"(?i)(\b(?:code|line|sqlstate|query_id)\W{1,2}\w+|^\W*\d{3,6}\b)|(?<![\w.])-?\d[\w.:+-]*")


class CancelledError(DatabaseError):
    """``Workspace.cancel`` stopped the work."""

    def __init__(self) -> None:
        super().__init__("The query was cancelled.")


def one_line(error: BaseException) -> str:
    """Return a driver's message without credentials, line breaks, or its echo of the statement, plan or stack."""
    return " ".join(redacted(_message(error)).split())[:_LONGEST_MESSAGE] or type(error).__name__


def without_values(error: BaseException, sql: str) -> str:
    """Return ``one_line`` of the error of a statement that read rows, with whatever may come from them hidden."""
    message = _message(error)
    if _ABOUT_A_VALUE.search(message):
        # Later lines repeat the value or the row.
        message = _hide_quoted(message, sql).partition("\n")[0]
        if introduced := _VALUE_FOLLOWS.search(message):
            message = message[: introduced.end()] + _HIDDEN
        message = _NUMBER.sub(lambda number: number[1] or _HIDDEN, message)
    return one_line(Exception(message)) if message else type(error).__name__


def _hide_quoted(message: str, sql: str) -> str:
    """Hide quoted text that is not the statement's own. A value may hold quotes, so it runs to the last of them."""
    for found in _QUOTED.finditer(message):
        if found[2] not in sql:
            before, quote, rest = message[: found.start()], found[1], message[found.start() + 1 :]
            closing = re.match(rf"(?s).*{quote}(?!\w)", rest)
            return before + _HIDDEN + (_hide_quoted(rest[closing.end() :], sql) if closing else "")
    return message


def _message(error: BaseException) -> str:
    # Some drivers' errors hold a code and a text, which would be shown as a tuple.
    is_pair = len(error.args) == 2 and isinstance(error.args[0], int) and str(error).startswith("(")
    return _ECHO.split("{}: {}".format(*error.args) if is_pair else str(error))[0].strip()
