"""Write a set of generated files without touching one that a person wrote or changed."""

import hashlib
import os
import re
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from chaid_sql.model.errors import InputError
from chaid_sql.model.files import replacing

_CHECKSUM = re.compile(r"(?m)^[0-9a-f]{64}(?=  )")


def write_generated(texts: Mapping[Path, str | None], record: Path) -> list[Path]:
    """Write each text, or for None remove the file, and return those written.

    ``record`` keeps their checksums, by which the next call knows them. One refusal leaves every file as it was.
    """
    wanted = {path: text.encode() for path, text in texts.items() if text is not None}
    checksums = "".join(f"{_checksum(content)}  {path.name}\n" for path, content in wanted.items())
    try:
        before = record.read_text(encoding="utf-8", errors="replace") if record.exists() else ""
        if before and not _CHECKSUM.search(before):
            raise _not_ours(record)
        known = _CHECKSUM.findall(before) + _CHECKSUM.findall(checksums)
        for path in texts:
            if os.path.lexists(path) and _checksum(path.read_bytes()) not in known:
                raise _not_ours(path)
        with ExitStack() as drafts:
            # The drafts move into place in reverse, so the record is the last.
            for path, content in {record: checksums.encode(), **wanted}.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                drafts.enter_context(replacing(path)).write_bytes(content)
        for path in texts.keys() - wanted.keys():
            path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from None
    return [*wanted, record]


def _not_ours(path: Path) -> InputError:
    return InputError(f"{path} was not written by chaid-sql, or was changed since. Remove it, or choose another name.")


def _checksum(content: bytes) -> str:
    # Git may have changed the line ends.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
