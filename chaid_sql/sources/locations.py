"""The files that a path, a folder, a glob or a URL stands for."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

import pyarrow as pa

from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.redaction import redacted
from chaid_sql.sources import buckets

_WILDCARD = re.compile(r"[*?\[]")
_DOCUMENT = re.compile(r"(?i)^(readme|licen[cs]e|desktop\.ini|thumbs\.db)|\.(md|pdf|docx?|html|png|jpe?g|ya?ml|crc)$")
# Folders that hold a table's log, without which its data files cannot be told from old ones.
_LOGS = {"_delta_log": "Delta", ".hoodie": "Hudi", "_spark_metadata": "Spark streaming"}


class Location:
    """A local path, or a URL. ``url`` is as it was given, and ``path`` has no credentials and, for a bucket, no query.

    ``may_be_absent`` lets exported SQL name a file that is yet to be written.
    """

    def __init__(self, source: str | os.PathLike[str], *, may_be_absent: bool = False) -> None:
        text = os.fspath(source).removeprefix("file://")
        self.is_bucket = buckets.is_bucket(text)
        self.is_local = "://" not in text
        self.url, self._may_be_absent = text, may_be_absent
        if self.is_local:
            self.path = str(Path(text).expanduser())
        elif self.is_bucket:
            self.path = buckets.public_url(text)
        else:
            self.path = text

    def __str__(self) -> str:
        return redacted(self.path)

    @property
    def is_absent(self) -> bool:
        """Whether it cannot be looked at. Exported SQL is written without reaching any server."""
        if not self._may_be_absent:
            return False
        return not self.is_local or not (Path(self.path).exists() or _matches(self.path))

    @cached_property
    def files(self) -> list[str]:
        """The data files, in order. As pyarrow does, a folder or glob leaves out names that start with . or _."""
        if self.is_absent or not (self.is_local or self.is_bucket) or self.path in self.entries:
            return [self.path]
        _refuse_part_of_a_table(self, self.entries)
        files = [each for each in self.entries if not self._is_skipped(each)]
        if not files:
            raise InputError(f"No files found with data in {self}.")
        if len({tuple(partitions(each)) for each in files}) > 1:
            raise InputError(f"The files in {self} are not all under the same partitions, such as year=2024/.")
        return files

    @cached_property
    def entries(self) -> list[str]:
        """Every file that the location matches, hidden ones too."""
        if self.is_absent or not (self.is_local or self.is_bucket):
            return []
        if self.is_bucket:
            return sorted(self._bucket_entries())
        path = Path(self.path)
        if path.is_file():
            return [self.path]
        if not (path.exists() or _WILDCARD.search(self.path)):
            raise unknown_name("file", self.path, sorted(map(str, path.parent.glob("[!.]*"))))
        return _matches(f"{glob.escape(self.path)}/**" if path.is_dir() else self.path)

    def ends_in(self, endings: tuple[str, ...]) -> bool:
        """Say whether every file has one of these endings."""
        return all(re.sub(r"\?\w+=.*", "", each).lower().endswith(endings) for each in self.files)

    def only_file(self, what: str) -> str:
        """Return the one local file of a kind that is read whole."""
        if len(self.files) > 1 or not self.is_local:
            raise InputError(f"{what} is read from one local file, which {self} is not.")
        return self.files[0]

    def patterns(self) -> list[str]:
        """Name exactly the files for DuckDB. One glob is preferred, as it also finds files that are added later."""
        if self.is_absent or not self.is_local:
            return [self.path]
        if self.files == [self.path]:
            return [glob.escape(self.path)]
        pattern = self.path
        if Path(self.path).is_dir():
            pattern = f"{glob.escape(self.path)}/**/*{PurePath(self.files[0]).suffix}"
        is_exact = _matches(pattern) == self.files and not any(map(_is_behind_link, self.files))
        return [pattern] if is_exact else [glob.escape(each) for each in self.files]

    def not_one_table(self) -> InputError:
        endings = Counter(PurePath(each).suffix.lower() or "no ending" for each in self.files)
        listed = ", ".join(f"{ending} ({count})" for ending, count in endings.most_common(5))
        return InputError(
            f"The files in {self} are not all Parquet, or all text: {listed}. Name those to read with a glob, such as "
            f"{self._root.rstrip('/')}/**/*{PurePath(self.files[0]).suffix}."
        )

    @cached_property
    def filesystem(self) -> Any:
        """A bucket's pyarrow filesystem."""
        with self.reaching():
            return buckets.filesystem_of(self.url)

    @contextmanager
    def reaching(self, *errors: type[Exception]) -> Iterator[None]:
        """Turn a library's failure to read the location into one line, without credentials."""
        try:
            yield
        except InputError:
            raise
        except (OSError, pa.ArrowException, *errors) as error:
            reason = buckets.without_keys(" ".join(str(error).split()), self.url)
        else:
            return
        # Raised out here so that the library's own error is not attached to it.
        raise InputError(f"Cannot read {self}: {redacted(reason)[:500]}")

    @property
    def _root(self) -> str:
        """The folder above any wildcard."""
        wildcard = _WILDCARD.search(self.path)
        if not wildcard or Path(self.path).is_dir():
            return self.path
        return re.sub(r"[^/\\]*$", "", self.path[: wildcard.start()]) or os.curdir

    def _is_skipped(self, file: str) -> bool:
        parts = PurePath(file).relative_to(self._root).parts
        asked = PurePath(self.path).relative_to(self._root).parts
        is_hidden = any(
            part.startswith((".", "_")) and not any(each[0] == part[0] and fnmatchcase(part, each) for each in asked)
            for part in parts
        )
        return is_hidden or bool(_DOCUMENT.search(parts[-1]) and not parts[-1].lower().endswith((".csv", ".parquet")))

    def _bucket_entries(self) -> Iterator[str]:
        from pyarrow import fs

        folder = self._root.rstrip("/")
        key, root = buckets.key_of(self.path), buckets.key_of(folder)
        with self.reaching():
            if key == root and self.filesystem.get_file_info(key).is_file:
                yield self.path
                return
            for entry in self.filesystem.get_file_info(fs.FileSelector(root, recursive=True)):
                if entry.is_file and (key == root or _fits(entry.path.split("/"), key.split("/"))):
                    yield folder + entry.path.removeprefix(root)


def partitions(file: str) -> dict[str, str]:
    """Return the Hive partitions, such as ``year=2024``, that a file lies under."""
    return dict(part.split("=") for part in PurePath(file).parent.parts if re.fullmatch(r"[^=]+=[^=]*", part))


def _matches(pattern: str) -> list[str]:
    found = glob.glob(pattern, recursive=True, include_hidden=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)
    return sorted({each for each in found if Path(each).is_file()})


def _fits(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    """Match a path to a glob, folder by folder."""
    if not parts or not pattern:
        return not parts and not pattern
    if pattern[0] == "**":
        return len(pattern) == 1 or _fits(parts, pattern[1:]) or _fits(parts[1:], pattern)
    return fnmatchcase(parts[0], pattern[0]) and _fits(parts[1:], pattern[1:])


def _is_behind_link(file: str) -> bool:
    return Path(file).resolve() != Path(file).absolute()


def _refuse_part_of_a_table(location: Location, entries: Sequence[str]) -> None:
    """A table with a log keeps its deleted rows in files beside the current ones."""
    folders = {folder for each in entries for folder in PurePath(each).parents}
    marks = {folder for folder in folders if folder.name in _LOGS}
    marks |= {PurePath(each).parent for each in entries if each.endswith(".metadata.json")}
    if location.is_local:
        above = {folder for each in folders for folder in Path(each, "file").absolute().parents}
        marks |= {folder / log for folder in above for log in _LOGS if (folder / log).is_dir()}
        marks |= {folder / "metadata" for folder in above if any(folder.glob("metadata/*.metadata.json"))}
    for mark in sorted(marks):
        kind = _LOGS.get(mark.name, "Iceberg")
        can_read = kind in ("Delta", "Iceberg")
        advice = "Give that folder as the source, and filter with where=." if can_read else "Read it through Spark."
        raise InputError(
            f"{location} holds files of the {kind} table in {mark.parent}, and only its log knows which are current. "
            f"{advice}"
        )
