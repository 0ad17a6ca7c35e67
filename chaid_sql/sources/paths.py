"""Tell a path from a table's name, and a file's format from its name."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.redaction import redacted
from chaid_sql.model.sources import FileSource

_PARQUET = re.compile(r"\.(parquet|parq|pq)(\?.*)?$", re.IGNORECASE)
_CSV = re.compile(r"\.(csv|tsv|txt)(\.gz|\.zst)?(\?.*)?$", re.IGNORECASE)


def file_format(name: str) -> Literal["parquet", "csv"] | None:
    return "parquet" if _PARQUET.search(name) else "csv" if _CSV.search(name) else None


def looks_like_path(text: str) -> bool:
    return bool(file_format(text)) or ('"' not in text and bool(re.search(r"[/\\*]", text)))


def file_source(name: str | os.PathLike[str], options: Mapping[str, Any]) -> FileSource:
    """Resolve a file, a glob, a URL or a folder, which stands for all the Parquet or else CSV files under it."""
    pattern = os.fspath(name) if "://" in os.fspath(name) else str(Path(name).expanduser())
    path = Path(pattern)
    if "://" not in pattern and not re.search(r"[*?\[]", pattern) and not path.exists():
        raise unknown_name(
            "file", pattern, sorted(str(each) for each in path.parent.glob("*") if file_format(each.name))
        )
    if "://" not in pattern and path.is_dir():
        suffixes = (each for each in ("parquet", "csv", "csv.gz", "tsv") if next(path.rglob(f"*.{each}"), None))
        if not (suffix := next(suffixes, None)):
            raise InputError(f"The folder {pattern} holds no Parquet or CSV file.")
        pattern = f"{_escaped(pattern)}/**/*.{suffix}"
    elif "://" not in pattern and path.exists():
        pattern = _escaped(pattern)
    if not (found := file_format(pattern)):
        raise InputError(f"{redacted(pattern)} is not named like a Parquet or CSV file (.parquet, .csv, .tsv or .txt).")
    return FileSource(pattern, found, options)


def _escaped(path: str) -> str:
    """Keep a name such as ``sales[1].csv`` from matching other files."""
    return re.sub(r"[*?\[]", r"[\g<0>]", path)
