"""Read numbers, lists and pairs from the text of flags."""

import ast
import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from chaid_sql.model.errors import InputError


def parsed(text: str) -> Any:
    """Read a number, a boolean, a list or a mapping written as JSON. Anything else is text.

    Text, a list or a mapping may also be quoted as in Python, which is how error messages give them.
    """
    if text.startswith(("['", "{'")) or re.fullmatch("'[^']*'", text):
        with suppress(ValueError, SyntaxError, TypeError):
            return ast.literal_eval(text)
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return text if value is None or value != value else value


def number(text: str) -> Any:
    """Read a number as people type it, such as ``.3`` or ``30%``. Anything else is read by ``parsed``."""
    try:
        value = float(text[:-1] + "e-2") if text.endswith("%") else float(text)
    except ValueError:
        return parsed(text)
    if not math.isfinite(value):
        return text
    return int(value) if value.is_integer() else value


def listed(text: str) -> list[Any]:
    """Read ``a,b``, or a JSON list where an entry holds a comma."""
    value = parsed(text)
    return value if isinstance(value, list) else [each.strip() for each in text.split(",")]


def names(flag: str, texts: list[str]) -> list[str]:
    return [name for text in texts for name in listed(text)]


def pairs(flag: str, texts: list[str], read: Callable[[str], Any] = str) -> dict[str, Any]:
    """Read repeated ``name=value`` flags, of which no two may give one name different values."""
    found: dict[str, Any] = {}
    for name, value in _each_pair(flag, texts, read):
        if found.setdefault(name, value) != value:
            raise InputError(f"{flag} gives {name!r} two values: {found[name]!r} and {value!r}. Keep one.")
    return found


def kinds(flag: str, texts: list[str]) -> dict[str, Any]:
    return pairs(flag, texts, lambda text: listed(text) if "," in text or text.startswith("[") else text)


def bins(flag: str, texts: list[str]) -> Any:
    if len(texts) == 1 and isinstance(count := parsed(texts[0]), int):
        return count
    return pairs(flag, texts, lambda text: int(text) if text.isdecimal() else listed(text))


def costs(flag: str, texts: list[str]) -> Any:
    return parsed(texts[0]) if len(texts) == 1 and texts[0].startswith("[") else pairs(flag, texts, number)


def classes(flag: str, texts: list[str]) -> Any:
    """Read one class or several. Commas are left to the library, which knows whether a class's name holds one."""
    found = []
    for text in texts:
        value = parsed(text)
        found += value if isinstance(value, list) else [text]
    return found[0] if len(found) == 1 else found


def missing(flag: str, texts: list[str]) -> dict[str, list[Any]]:
    """Read ``column=88,99``. The codes of a column that is named twice add up."""
    found: dict[str, list[Any]] = {}
    for column, codes in _each_pair(flag, texts, lambda text: listed(text) if text else []):
        found.setdefault(column, []).extend(_as_list(codes))
    return found


def value_labels(flag: str, texts: list[str]) -> dict[str, dict[str, Any]]:
    """Read ``column=1:Male,2:Female``. The labels of a column that is named twice add up."""
    found: dict[str, dict[str, Any]] = {}
    for column, labels in _each_pair(flag, texts, _code_labels):
        if not isinstance(labels, dict):
            raise InputError(f"{flag} takes COLUMN=CODE:LABEL,CODE:LABEL, and {column!r} has {labels!r}.")
        found.setdefault(column, {}).update(labels)
    return found


def reader(flag: str, texts: list[str]) -> dict[str, Any]:
    """Read ``name=value``. Lists of markers add up, and a marker is text even if it looks like a number."""
    markers: dict[str, list[Any]] = {}
    others = []
    for text in texts:
        name, equals, value = text.partition("=")
        if equals and name in ("nullstr", "keep"):
            markers.setdefault(name, []).extend(
                _as_list(given) if isinstance(given := parsed(value), list | str) else [value]
            )
        else:
            others.append(text)
    found = pairs(flag, others, parsed)
    for name, values in markers.items():
        found[name] = [*_as_list(found.get(name, [])), *values]
    return found


def _each_pair(flag: str, texts: list[str], read: Callable[[str], Any]) -> Iterator[tuple[str, Any]]:
    """Yield the pairs of ``name=value`` flags, any of which may instead be a JSON object."""
    for text in texts:
        name, equals, value = text.partition("=")
        if isinstance(whole := parsed(text), dict):
            yield from whole.items()
        elif equals:
            yield name.strip(), read(value)
        else:
            raise InputError(f"{flag} takes NAME=VALUE, not {text!r}.")


def _code_labels(text: str) -> Any:
    if ":" not in text or text.startswith("{"):
        return parsed(text)
    # A comma starts a new entry only if a code and a colon follow it, so that a label may hold one.
    entries = [entry.partition(":") for entry in re.split(r",(?=[^,:]+:)", text)]
    return {code.strip(): label.strip() for code, _, label in entries}


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
