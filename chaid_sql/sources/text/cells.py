"""Relations that give the cells of text files as text, a column for each name in the header."""

import glob
import re
from collections import defaultdict, deque
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from sqlglot import Expr, exp

from chaid_sql.model.errors import InputError
from chaid_sql.sources.duckdb_readers import constant, reader_call
from chaid_sql.sources.locations import partitions
from chaid_sql.sources.text.conversion import TEXT
from chaid_sql.sources.text.header import Header
from chaid_sql.sources.text.records import COMPRESSIONS
from chaid_sql.sources.text.table import TextTable
from chaid_sql.sql.expressions import any_of, binary, call, case, column, internal_column, named, negated, number
from chaid_sql.sql.relations import Rows
from chaid_sql.sql.templates import template


def cells_to_load(tables: Sequence[TextTable], folder: Path | None) -> Rows:
    """Read tidy files in place, and the others from copies in ``folder``; or without one, by SQL alone."""
    alike: dict[str, list[tuple[str, dict[str, Any], TextTable]]] = defaultdict(list)
    selects = []
    for at, table in enumerate(tables):
        path, options = table.path, table.reader_options()
        if not table.layout.is_tidy:
            if folder is None:
                selects.append(_split_by_sql(table))
                continue
            copy = Path(folder, str(at), *(f"{key}={value}" for key, value in partitions(path).items()), "cases.csv")
            path, options = str(copy), table.write_copy(copy)
        alike[repr((options, table.header.names))].append((glob.escape(path), options, table))
    for group in alike.values():
        _, options, table = group[0]
        selects.append(_read_csv([path for path, _, _ in group], options, table))
    united = reduce(lambda left, right: exp.Union(this=left, expression=right, distinct=False, by_name=True), selects)
    return Rows(united).where(*_is_no_header(tables[0].header))


def _read_csv(paths: Sequence[str], options: dict[str, Any], table: TextTable) -> Expr:
    header = table.header
    options = options | {"auto_detect": False, "header": False, "columns": dict.fromkeys(header.names, TEXT)}
    options["hive_partitioning"] = bool(partitions(table.path))
    if options["hive_partitioning"]:
        options["hive_types_autocast"] = False
    return Rows(reader_call("read_csv", paths, options)).keep()


def _is_no_header(header: Header) -> list[Expr]:
    """Files that were joined end to end repeat their header, perhaps far from the lines that were looked at."""
    if not len(header.cells) == len(header.names) > 1:
        return []
    ends = [(header.names[at], header.cells[at]) for at in (-1, -2) if header.cells[at]]
    return [any_of(binary(exp.NullSafeNEQ, column(name), constant(cell)) for name, cell in ends)] if ends else []


def _split_by_sql(table: TextTable) -> Expr:
    """Split a file into records and fields with patterns, which is slow, but needs no tidy copy."""
    deque(table.cases(), maxlen=0)
    layout, quote = table.layout, table.layout.quote
    if Path(table.path).suffix.lower() in COMPRESSIONS or layout.escape not in ("", quote):
        raise _beyond_sql(table)
    separator = re.escape(layout.delimiter) if layout.delimiter else r" \t"
    quoted = f" *{quote}(?:[^{quote}]|{quote}{quote})*{quote}[^{separator}\\n]*|" if quote else ""
    if layout.delimiter:
        field = f"({quoted}[^{separator}\\n]*)"
        record, one_field = f"{field}(?:{separator}{field})*\\n", f"{field}[{separator}\\n]"
    else:
        field = f"({quoted.removeprefix(' *')}[^{separator}\\n]+)"
        record, one_field = f"(?:[ \\t]*{field})*[ \\t]*\\n", field
    text = call("REGEXP_REPLACE", _decoded(table), constant(r"\r\n?|\n?$"), constant("\n"), constant("g"))
    fields = internal_column("chaid_fields")
    columns = [
        named(_unquoted(call("TRIM", call("LIST_EXTRACT", fields.copy(), number(at))), quote), name, quoted=True)
        for at, name in enumerate(table.header.names, 1)
    ]
    columns += [named(constant(value), key, quoted=True) for key, value in partitions(table.path).items()]
    noise = f"[ \\t\\n\ufeff{quote}]"
    asides = {"", *(re.sub(noise, "", layout.delimiter.join(each.fields)) for each in table.body.asides)}
    return template(
        "text_fields",
        columns=columns,
        file=reader_call("read_blob", [glob.escape(table.path)]),
        records=call("REGEXP_EXTRACT_ALL", text, constant(record)),
        fields=call("REGEXP_EXTRACT_ALL", internal_column("chaid_record"), constant(one_field), number(1)),
        skip=number(layout.skip),
        asides=constant(sorted(asides)),
        joined=call("REGEXP_REPLACE", internal_column("chaid_record"), constant(noise), constant(""), constant("g")),
    )


def _unquoted(field: Expr, quote: str) -> Expr:
    if quote:
        inner = call("REGEXP_REPLACE", field.copy(), constant(f"(?s)^{quote}(.*){quote}"), constant(r"\1"))
        is_bare = negated(call("PREFIX", field.copy(), constant(quote)))
        field = case([(is_bare, field)], call("REPLACE", inner, constant(quote * 2), constant(quote)))
    return call("NULLIF", field, constant(""))


def _decoded(table: TextTable) -> Expr:
    content, encoding = internal_column("content"), table.layout.encoding
    if encoding in ("utf-8", "utf-8-sig"):
        return call("LTRIM", call("DECODE", content), constant("\ufeff"))
    high_bytes = bytes(range(128, 256))
    letters = "".join(bytes([each]).decode(encoding, "replace") for each in high_bytes)
    if letters.count("\ufffd") > 32:
        raise _beyond_sql(table)
    # DuckDB writes a byte as \xE9. JSON reads \u00E9 as that byte's Latin-1 letter, which is then swapped for its own.
    escaped = call("REPLACE", exp.Cast(this=content, to=exp.DataType.build("TEXT")), constant("\\x"), constant("\\u00"))
    latin = call("JSON_EXTRACT_STRING", call("CONCAT", constant('"'), escaped, constant('"')), constant("$"))
    swaps = {old: new for old, new in zip(high_bytes.decode("latin-1"), letters, strict=True) if old != new}
    return call("TRANSLATE", latin, constant("".join(swaps)), constant("".join(swaps.values())))


def _beyond_sql(table: TextTable) -> InputError:
    return InputError(
        f"SQL alone cannot read {table.path} as it was read for the tree. Score it with score(), or save it as an "
        "uncompressed CSV file in UTF-8."
    )
