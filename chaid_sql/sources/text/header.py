"""Find the separator of a text file, and its header among the titles above it and the rows of labels below it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, zip_longest

from chaid_sql.model.errors import InputError
from chaid_sql.model.sources import TextLayout
from chaid_sql.sources.text.markers import MISSING_AMONG_FIGURES
from chaid_sql.sources.text.options import TextOptions
from chaid_sql.sources.text.records import records_of

Row = Sequence[str]

# How many records are looked at.
TOP_ROWS = 200
# A comma comes last so that it loses a tie, since it may be a decimal mark.
SEPARATORS = "\t;|,"
_FIGURE = re.compile(r"[-+−($€£¥ ]*[.,]?\d")
_MISSING = re.compile(MISSING_AMONG_FIGURES)
_SURVEY_MONKEY = {"Response", "Open-Ended Response"}


@dataclass(frozen=True)
class Header:
    """What the top of a file says of its table.

    ``skip`` counts the records before the first case, and ``width`` the fields that a record may have. ``cells`` are
    the header row as written. ``margins`` are columns with neither a name nor, so far, a value.
    """

    names: tuple[str, ...]
    skip: int
    width: int
    cells: tuple[str, ...] = ()
    labels: dict[str, str] = field(default_factory=dict)
    title_rows: int = 0
    extra_rows: int = 0
    has_row_labels: bool = False
    margins: tuple[str, ...] = ()


def choose_delimiter(lines: Sequence[str], layout: TextLayout, expected: Collection[str]) -> str:
    """Return the separator that gives most lines the same number of fields. The empty string stands for blanks."""

    def fit(delimiter: str) -> tuple[int, int]:
        widths: Counter[int] = Counter()
        with suppress(InputError):
            widths.update(len(record.fields) for record in records_of(lines, replace(layout, delimiter=delimiter)))
        return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))

    fits = {delimiter: fit(delimiter) for delimiter in SEPARATORS}
    best = max(fits, key=lambda delimiter: fits[delimiter][0])
    count, width = fits[best]
    blank_count, blank_width = fit("")
    is_aligned = best == "\t" and blank_count >= count and blank_width > width and "  " in lines[0]
    if is_aligned or (blank_count > 3 * count and lines[0].strip().strip('"').casefold() not in expected):
        return ""
    return best if count else ","


def find_header(records: Sequence[Row], options: TextOptions, expected: Collection[str]) -> Header:
    """``expected`` are names, in lower case, of which the header is likely to hold one."""
    rows = [[cell.strip() for cell in record] for record in records]
    filled = [at for at in range(options.skip or 0, len(rows)) if any(rows[at])]
    if not filled:
        raise InputError("It is empty.")
    named = [at for at in filled if any(cell.casefold() in expected for cell in rows[at])]
    first = filled[0] if options.skip is not None else _first_row(rows, filled, named)
    top, below = rows[first], [at for at in filled if at > first and rows[at] != rows[first]]
    titles = sum(at < first for at in filled)
    has_header = options.header
    if has_header is None:
        has_header = first in named or not _is_case(top, [rows[at] for at in below])
    if not has_header:
        names = _names([*options.names, *[""] * (len(top) - len(options.names))])
        return Header(names, skip=first, width=len(top), title_rows=titles)

    extra = [] if options.header else _more_header_rows(top, [rows[at] for at in below])
    body = [rows[at] for at in below[len(extra) :]]
    cells = _joined(top, extra[0]) if extra else [re.sub(r"^# +", "", top[0]), *top[1:]]
    if first and sum(map(bool, rows[first - 1])) > 1 and len(rows[first - 1]) == len(cells):
        # A cell that was merged with the one above it.
        cells = [cell or above for cell, above in zip(cells, rows[first - 1], strict=True)]
    if _has_row_names(cells, body):
        cells = ["", *cells]
    width = max(len(cells), Counter(map(len, body)).most_common(1)[0][0] if body else 0)
    while len(cells) > 1 and not cells[-1] and not any(_column(body, len(cells) - 1)):
        cells.pop()
    cells[: len(options.names)] = options.names
    names = _names(cells)
    return Header(
        names,
        skip=(below[len(extra) - 1] if extra else first) + 1,
        width=width,
        cells=tuple(top),
        labels=_labels(names, extra) if all(top) else {},
        title_rows=titles,
        extra_rows=len(extra),
        has_row_labels=not cells[0],
        margins=tuple(names[at] for at, cell in enumerate(cells) if not cell and not any(_column(body, at))),
    )


def _first_row(rows: Sequence[Row], filled: Sequence[int], named: Sequence[int]) -> int:
    """Return the first row that is about as wide as the table, preferring one with an expected name."""
    width = Counter(len(rows[at]) for at in filled[len(filled) // 2 :]).most_common(1)[0][0]
    most = max(sum(map(bool, rows[at][:width])) for at in filled)
    wide = [at for at in filled if len(rows[at]) >= width - 1 and 2 * sum(map(bool, rows[at])) > most]
    # Of two columns, pandas names only the second.
    named = [at for at in named if at in wide or sum(map(bool, rows[at])) > 1 or not rows[at][0]]
    return next(iter([at for at in named if at in wide] or named or wide or filled))


def _column(rows: Sequence[Row], position: int) -> list[str]:
    return [row[position] for row in rows if position < len(row)]


def _is_value(cell: str) -> bool:
    return bool(cell) and not _MISSING.fullmatch(cell)


def _above_figures(row: Row, body: Sequence[Row]) -> list[str]:
    """Return a row's values in the columns that hold numbers or dates."""

    def holds_figures(position: int) -> bool:
        values = list(islice(filter(_is_value, _column(body, position)), 20))
        return bool(values) and all(map(_FIGURE.match, values))

    return [cell for position, cell in enumerate(row) if _is_value(cell) and holds_figures(position)]


def _recurring(row: Row, body: Sequence[Row]) -> list[str]:
    return [cell for position, cell in enumerate(row) if cell and cell in _column(body, position)]


def _is_case(row: Row, body: Sequence[Row]) -> bool:
    """Say whether the first row is like those below it, so that the file has no header."""
    if cells := _above_figures(row, body):
        # A header may hold years, but then its words are not among the few labels below them.
        labels = {cell: set(_column(body, at)) for at, cell in enumerate(row) if _is_value(cell) and cell not in cells}
        recurs = [cell in below for cell, below in labels.items() if 10 * len(below) <= len(body)]
        return all(map(_FIGURE.match, cells)) and (not recurs or any(recurs))
    return 2 * len(_recurring(row, body)) > len(row)


def _more_header_rows(top: Row, rows: Sequence[Row]) -> list[Row]:
    """Return the rows of questions, options or units that follow the header."""
    if len(rows) < 3:
        return []
    second, body = rows[0], rows[1:]
    if rows[1][0].startswith('{"ImportId"'):
        return list(rows[:2])
    recurring = _recurring(second, body)
    if _SURVEY_MONKEY & set(second) - set(recurring):
        return [second]
    unnamed = [second[position] for position in range(1, min(len(top), len(second))) if not top[position]]
    names_options = bool(unnamed) and all(unnamed) and not second[0] and not any(map(_FIGURE.match, unnamed))
    words = _above_figures(second, body)
    is_all_words = bool(words) and not any(map(_FIGURE.match, words)) and not recurring
    return [second] if names_options or is_all_words else []


def _joined(top: Row, second: Row) -> list[str]:
    """Where one header spans several columns, name each by both rows: "Which apps?: Mail"."""
    cells, question = [], ""
    for position, (upper, lower) in enumerate(zip_longest(top, second, fillvalue="")):
        question = upper or question
        next_is_spanned = position + 1 < min(len(top), len(second)) and not top[position + 1] and second[position + 1]
        is_spanned = lower and lower not in _SURVEY_MONKEY and (not upper or next_is_spanned)
        cells.append(f"{question}: {lower}".removeprefix(": ") if is_spanned else upper)
    return cells


def _labels(names: Row, extra: Sequence[Row]) -> dict[str, str]:
    """Take a second header row as labels, unless it holds units or SurveyMonkey's filler."""
    if not extra or _SURVEY_MONKEY & set(extra[0]):
        return {}
    is_qualtrics = len(extra) > 1
    is_wordy = all(extra[0]) and any(" " in each for each in extra[0])
    labels = dict(zip(names, extra[0], strict=False)) if is_qualtrics or is_wordy else {}
    return {name: " ".join(label.split()) for name, label in labels.items() if label not in ("", name)}


def _has_row_names(cells: Row, body: Sequence[Row]) -> bool:
    """R's write.table gives each row a distinct name, and the header no field for them."""
    is_wider = bool(body) and all(len(row) == len(cells) + 1 for row in body) and any(row[-1] for row in body)
    return is_wider and len(set(_column(body, 0))) == len(body)


def _names(cells: Row) -> tuple[str, ...]:
    """Name unnamed and repeated columns as DuckDB does."""
    names: dict[str, str] = {}
    digits = len(str(len(cells) - 1))
    for position, cell in enumerate(cells):
        name = stem = cell or f"column{position:0{digits}}"
        repeats = 0
        while name.casefold() in names:
            repeats += 1
            name = f"{stem}_{repeats}"
        names[name.casefold()] = name
    return tuple(names.values())
