"""Sentences that tell the reader of a tree what was skipped, and what was taken as missing or as a number."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from chaid_sql.sources.text.conversion import TEXT
from chaid_sql.sources.text.dates import order_of
from chaid_sql.sources.text.loading import TypedRows
from chaid_sql.sources.text.numbers import decimal_marks, is_flagged, other_mark
from chaid_sql.sources.text.shapes import FEW, Tally, count_distinct, without_markers
from chaid_sql.sources.text.table import TextTable

ENCODING_NOTE = "Read the text as Windows-1252. If letters look wrong, pass the reader option encoding=."


def layout_notes(tables: Sequence[TextTable], *, is_encoding_given: bool) -> Iterator[str]:
    skipped = {
        "above the header": sum(table.header.title_rows for table in tables),
        "of labels below the header": sum(table.header.extra_rows for table in tables),
        "of totals, notes or repeated headers": sum(any(each.fields) for table in tables for each in table.body.asides),
    }
    if parts := [f"{_counted(count, 'row')} {what}" for what, count in skipped.items() if count]:
        yield f"Skipped {' and '.join(parts)}."
    if not tables[0].layout.has_header:
        yield "The file has no header, so its first line was read as a case."
    if totals := sum(len(table.body.totals) for table in tables):
        yield f"Kept {_counted(totals, 'row')} starting with 'Total'. Leave out any that sums other rows, with where=."
    if not is_encoding_given and any(table.layout.encoding == "cp1252" for table in tables):
        yield ENCODING_NOTE


def value_notes(typed: TypedRows) -> Iterator[str]:
    yield from _missing_note(typed)
    ways: dict[str, list[str]] = defaultdict(list)
    for name, form in typed.formats.items():
        values = without_markers(typed.tallies[name])
        shapes = "".join(each.shape for each in values)
        if form.unit:
            ways[f"as numbers without {form.unit!r}"].append(name)
        if form.decimal_mark and any(is_flagged(each.shape) for each in values):
            ways["without the flags after some numbers"].append(name)
        if form.decimal_mark and other_mark(form.decimal_mark) in shapes:
            ways[f"with {other_mark(form.decimal_mark)!r} between thousands"].append(name)
        elif form.decimal_mark == ",":
            ways["with decimal commas"].append(name)
        for order in {order for order in map(order_of, form.patterns) if order}:
            ways[f"as dates with the {order}"].append(name)
        if "%y" in "".join(form.patterns):
            ways["with two-digit years as 1969 to 2068"].append(name)
        if form.sql_type == TEXT and _is_mostly_numbers(values):
            ways["as labels, because of the words among the numbers"].append(name)
    if ways:
        yield f"Read {'; '.join(f'{_listed(names)} {way}' for way, names in ways.items())}."


def _is_mostly_numbers(values: Sequence[Tally]) -> bool:
    numbers = [each for each in values if decimal_marks(each.shape)]
    words = [each for each in values if not re.fullmatch(r"[\d.]+", each.shape) and each not in numbers]
    are_rare = 9 * sum(each.rows for each in words) < sum(each.rows for each in numbers)
    return bool(words) and (are_rare or count_distinct(words) <= FEW) and count_distinct(numbers) > FEW


def _missing_note(typed: TypedRows) -> Iterator[str]:
    places: dict[str, list[str]] = defaultdict(list)
    in_labels = None
    for name, form in typed.formats.items():
        for each in typed.tallies[name]:
            if each.is_marker and each.shape and each.shape in form.markers:
                places[each.shape].append(f"{name} ({_counted(each.rows, 'row')})" if name in typed.counted else name)
                in_labels = each.shape if form.sql_type == TEXT else in_labels
    if places:
        found = "; ".join(f"{marker!r} in {_listed(names)}" for marker, names in places.items())
        advice = f" To keep it as a label, pass the reader option keep={in_labels!r}." if in_labels else ""
        yield f"Taken as missing: {found}.{advice}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 5 else f"{', '.join(names[:4])} and {len(names) - 4} more columns"
