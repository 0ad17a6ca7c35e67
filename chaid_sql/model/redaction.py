"""Keep credentials out of errors and of the statement log."""

import re

_SECRET_NAME = r"(?:password|passwd|pwd|secret|token|signature|sig|credential|access_?key(?:_id)?|api_?key)"
_PATTERNS = [
    re.compile(r"(://[^\s:/@']*:)[^\s/']+(?=@)"),
    # As name=value in a URL or a connection string. A quoted value after a name is SQL's own comparison.
    re.compile(rf"(?i)((?<![a-z]){_SECRET_NAME}=)(?:''[^']*''|[^\s&;'\"]+)"),
]


def redacted(text: str) -> str:
    for pattern in _PATTERNS:
        text = pattern.sub(r"\1***", text)
    return text
