"""Tell a path from a table's name, and an output file's format from its name."""

import re
from typing import Literal

_PARQUET = re.compile(r"\.(parquet|parq|pq)(\?.*)?$", re.IGNORECASE)
_CSV = re.compile(r"\.(csv|tsv|txt)(\.gz|\.zst)?(\?.*)?$", re.IGNORECASE)


def file_format(name: str) -> Literal["parquet", "csv"] | None:
    """Name the format, of those that DuckDB writes, that a name ends like."""
    if _PARQUET.search(name):
        return "parquet"
    return "csv" if _CSV.search(name) else None


def looks_like_path(text: str) -> bool:
    return bool(file_format(text)) or ('"' not in text and bool(re.search(r"[/\\*]", text)))
