"""The saved tree: versioned JSON."""

import json
from pathlib import Path
from typing import Any

from chaid_sql.export.codec import from_json, to_json
from chaid_sql.export.migrations import VERSION, migrated
from chaid_sql.export.soundness import checked_tree
from chaid_sql.model.errors import InputError
from chaid_sql.model.files import PathLike
from chaid_sql.model.tree import TreeModel

FORMAT = "chaid_sql tree"


def dumps(tree: TreeModel) -> str:
    """Return a tree as JSON, with a line for each predictor and each node, so that files diff well."""
    lines = []
    for key, value in ({"format": FORMAT, "version": VERSION} | to_json(tree)).items():
        if key in ("predictors", "nodes") and value:
            lines.append(f' "{key}": [\n  ' + ",\n  ".join(map(_compact, value)) + "\n ]")
        else:
            lines.append(f' "{key}": {_compact(value)}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def is_saved_tree(path: PathLike) -> bool:
    """Say whether a path is that of a file which starts as a saved tree does."""
    try:
        with Path(path).expanduser().open("rb") as file:
            return FORMAT.encode() in file.read(200)
    except (OSError, ValueError):
        return False


def read(path: PathLike) -> TreeModel:
    """Read a saved tree from a file."""
    try:
        return loads(Path(path).expanduser().read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def loads(text: str | bytes, origin: str = "The text") -> TreeModel:
    """Read a saved tree of any format version so far. ``origin`` names it in errors."""
    try:
        document = json.loads(text)
        _compact(document).encode()  # refuses NaN, Infinity and half characters, which Python's parser lets in
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} is damaged, or is not a saved tree: it is not JSON ({error}).") from None
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise InputError(f"{origin} is not a saved chaid_sql tree.")
    version = document.pop("version", None)
    if isinstance(version, int) and version > VERSION:
        raise InputError(f"{origin} has format version {version}, from a newer chaid_sql. Upgrade to open it.")
    if type(version) is not int or version < 1:
        raise InputError(f"{origin} is damaged: it has no valid format version.")
    try:
        return checked_tree(from_json(TreeModel, migrated(document, version)))
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise InputError(f"{origin} is damaged: {error}".splitlines()[0]) from None


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)
