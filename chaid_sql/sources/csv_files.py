"""Read a CSV file once, with DuckDB's reader, under options that keep it from altering values."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import InputError
from chaid_sql.model.sources import FileSource, Source, TableSource
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Column
from chaid_sql.sources import csv_queries as statements
from chaid_sql.sql import Expr
from chaid_sql.sql.relations import Rows, relation_of

READER_HINT = "Reader options go in reader={...}, or --reader NAME=VALUE."

# Left to guess, the reader would drop rows that start with # and miss quotes that first appear late in a file.
_DEFAULTS = {"comment": "", "quote": '"'}
# Types guessed from the first rows alone would round a later 1.5 in a column of whole numbers.
_WHOLE_FILE = {"sample_size": -1, "files_to_sniff": -1}
_OWN_TYPES = {"types", "dtypes", "column_types", "columns", "all_varchar", "auto_type_candidates"}
_SEVERAL_FILES = {"files_to_sniff", "union_by_name", "hive_partitioning", "filename"}
_LARGE_BYTES = 4_000_000
_SNIFFED_ROWS = 20_000


def load_csv(workspace: Workspace, source: FileSource) -> Source:
    """Return a scratch table of the file's rows, or where none is allowed the file itself."""
    workspace.report("Reading the file")
    source = replace(source, options=_DEFAULTS | dict(source.options))
    try:
        if _is_large(source) and workspace.may_write and workspace.engine.is_embedded:
            with suppress(InputError):
                return _load_by_first_rows(workspace, source)
        return _load_by_all_rows(workspace, replace(source, options=_WHOLE_FILE | dict(source.options)))
    except InputError as error:
        # The reader goes on to list every one of its settings.
        reason = re.split(r" (?:file =|The search space|Possible fixes: \*|Possible Solution)", str(error))[0].rstrip(
            "."
        )
        raise InputError(f"{reason}. {_advice(reason)}{READER_HINT}") from None


def _load_by_all_rows(workspace: Workspace, source: FileSource) -> Source:
    def load(source: FileSource) -> Source:
        return _stored(workspace, Rows(_reader(workspace, source)).keep()) if workspace.may_write else source

    loaded = load(source)
    columns = workspace.describe(relation_of(loaded, workspace.dialect))
    _check_header(workspace, loaded, columns)
    _check_files_agree(workspace, source, columns)
    words = _words_read_as_booleans(workspace, source, columns)
    loaded = load(_with(source, types=words)) if words else loaded
    _check_dates(workspace, source, loaded, columns)
    return loaded


def _load_by_first_rows(workspace: Workspace, source: FileSource) -> Source:
    """Guess the types from the first rows, four times as fast, and raise InputError wherever that could differ."""
    columns = workspace.describe(_reader(workspace, source))
    _check_header(workspace, source, columns)
    _check_files_agree(workspace, source, columns)
    texts = [each.name for each in columns if each.value_type is ValueType.TEXT]
    head = Rows(Rows(_reader(workspace, source)).sample(texts, _SNIFFED_ROWS))
    if texts and not all(workspace.fetch(statements.filled(head, texts))[0]):
        raise InputError("A column is empty in the first rows.")
    as_text = {each.name: "VARCHAR" for each in columns if each.value_type in (ValueType.INTEGER, ValueType.DATE)}
    as_text |= _words_read_as_booleans(workspace, source, columns)
    reader = _reader(workspace, _with(source, types=as_text) if as_text else source)
    loaded = _stored(workspace, statements.strictly_typed(reader, columns, as_text))
    _check_dates(workspace, source, loaded, columns)
    return loaded


def _words_read_as_booleans(workspace: Workspace, source: FileSource, columns: Sequence[Column]) -> dict[str, str]:
    """Find the columns of yes and no, or of T and F, whose labels the reader would turn into true and false."""
    names = [each.name for each in columns if each.value_type is ValueType.BOOLEAN]
    if not names or _OWN_TYPES & source.options.keys():
        return {}
    as_text = _with(source, types=dict.fromkeys(names, "VARCHAR"), sample_size=_SNIFFED_ROWS)
    [found] = workspace.fetch(
        statements.true_or_false(Rows(Rows(_reader(workspace, as_text)).sample(names, 1000)), names)
    )
    return {name: "VARCHAR" for name, count in zip(names, found, strict=True) if count == 0}


def _check_header(workspace: Workspace, source: Source, columns: Sequence[Column]) -> None:
    first = columns[0].name
    if len(columns) == 1 and first == "column0":
        raise InputError("The file is empty, or has one column and no header.")
    if len(columns) == 1:
        raise InputError(
            f"The file was read as one column, {first[:60]!r}: its lines differ in their number of fields. Pass "
            "delim=, with skip= for lines above the header, or null_padding=true for short lines."
        )
    unnamed = [each.name for each in columns[1:] if re.fullmatch(r"column\d+", each.name)]
    if 2 * len(unnamed) >= len(columns) and not re.fullmatch(r"column0+", first):
        head = Rows(Rows(relation_of(source, workspace.dialect)).sample(unnamed, 1000))
        if any(workspace.fetch(statements.filled(head, unnamed))[0]):
            raise InputError(
                f"The first line, which starts {first[:60]!r}, names few of the columns, so it seems to be a title. "
                "Pass skip=, the number of lines above the header."
            )


def _check_files_agree(workspace: Workspace, source: FileSource, columns: Sequence[Column]) -> None:
    """The reader refuses a file that lacks one of the first file's columns, but would drop any that it adds."""
    if "*" not in source.pattern and "?" not in source.pattern:
        return
    together = workspace.describe(_reader(workspace, _with(source, union_by_name=True, sample_size=100)))
    if added := {each.name for each in together} - {each.name for each in columns}:
        raise InputError(
            f"The files' columns differ: only some have {min(added)!r}. To combine them, pass union_by_name=true."
        )


def _check_dates(workspace: Workspace, source: FileSource, loaded: Source, columns: Sequence[Column]) -> None:
    names = [each.name for each in columns if each.value_type in (ValueType.DATE, ValueType.TIMESTAMP)]
    if not names or {"dateformat", "timestampformat"} & source.options.keys():
        return
    [(first,)] = workspace.fetch(statements.first_file(source.pattern))
    options = {name: value for name, value in source.options.items() if name not in _SEVERAL_FILES}
    sniffer = _reader(workspace, FileSource(first, "csv", options | {"sample_size": _SNIFFED_ROWS}))
    rows = Rows(relation_of(loaded, workspace.dialect))
    [(*formats, latest_day)] = workspace.fetch(statements.date_formats(rows, names, sniffer))
    for option, guessed in zip(("dateformat", "timestampformat"), formats, strict=True):
        if guessed and ("%y" in guessed or (not guessed.startswith("%Y") and (latest_day or 0) <= 12)):
            raise InputError(
                f"The dates in {names[0]!r} can be read in more than one order of day, month and year. "
                f"Pass {option}=, such as {option}={guessed}."
            )


def _advice(reason: str) -> str:
    if re.search("(?i)unicode|utf-8", reason):
        return "Pass encoding=, such as encoding=latin-1 or encoding=utf-16. "
    if "mismatch" in reason.lower():
        return "To combine files by their column names, pass union_by_name=true. "
    if "sniffing" in reason:
        return (
            "Its line ends or quotes may be uneven (pass strict_mode=false), some lines short or blank "
            "(null_padding=true), or there may be lines above the header (skip=). "
        )
    return ""


def _is_large(source: FileSource) -> bool:
    is_small = Path(source.pattern).is_file() and Path(source.pattern).stat().st_size < _LARGE_BYTES
    return not is_small and not (_OWN_TYPES | {"sample_size", "union_by_name"}) & source.options.keys()


def _with(source: FileSource, **options: Any) -> FileSource:
    return replace(source, options={**source.options, **options})


def _reader(workspace: Workspace, source: FileSource) -> Expr:
    return relation_of(source, workspace.dialect)


def _stored(workspace: Workspace, rows: Expr) -> TableSource:
    return TableSource(workspace.store(rows).name)
