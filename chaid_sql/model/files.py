"""Writing a file so that a failure leaves what was there before."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from chaid_sql.model.errors import InputError, WriteError

PathLike = str | os.PathLike[str]

_DEVICE_FAILURES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.ESTALE)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft's path beside ``path``, and move the draft into place if the block succeeds."""
    target = Path(os.path.realpath(Path(path).expanduser()))
    draft = target.with_name(f".{uuid4().hex[:8]}{''.join(target.suffixes[-2:])}")
    try:
        if os.path.lexists(target) and not target.is_file():
            raise InputError(f"Cannot write {os.fspath(path)}: it is not a regular file.")
        draft.touch()
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        failure = WriteError if error.errno in _DEVICE_FAILURES else InputError
        raise failure(f"Cannot write {os.fspath(path)}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_bytes(path: PathLike, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
