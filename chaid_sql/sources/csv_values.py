"""Stop where a CSV file's numbers or dates were read as text, which would quietly give another tree."""

from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.values import Value, ValueType
from chaid_sql.model.variables import Column, Kind, Variable
from chaid_sql.sources import csv_queries as statements
from chaid_sql.sources.csv_files import READER_HINT
from chaid_sql.sources.opening import OpenSource
from chaid_sql.sql.relations import Rows

# A column is looked at whole if under this share of its first rows are words.
_HEAD_ROWS, _WORD_SHARE = 400, 0.05
# Up to this many numbers beside words are labels, like 0, 1, 2 and 3+.
_FEW_LABELS = 10


class Form(IntEnum):
    """What a value looks like; csv_text.sql decides."""

    WORD = 0
    GAP = 1
    NUMBER = 2
    CODE = 3
    SEPARATED = 4
    DECORATED = 5
    DATE = 6


class Tally(NamedTuple):
    distinct: int = 0
    rows: int = 0
    example: str = ""


def check_csv_values(workspace: Workspace, opened: OpenSource, used: Sequence[Column], settings: Settings) -> None:
    if not (source := opened.csv):
        return
    first = opened.columns[0]
    if first.value_type is ValueType.TEXT and workspace.fetch(statements.total_rows(opened.rows, first.name)) == [(1,)]:
        raise InputError(
            f"One row has 'Total' in column {first.name!r}, so it seems to sum the others. Remove it from the file, "
            "or leave it out with where=."
        )
    chosen = source.options.get("types") or source.options.get("columns") or ()
    names = [
        each.name
        for each in used
        if each.value_type is ValueType.TEXT
        and settings.kinds.get(each.name, Kind.CONTINUOUS) is Kind.CONTINUOUS
        and each.name not in chosen
    ]
    if not names or source.options.get("all_varchar"):
        return
    head = _tallies(workspace, Rows(opened.rows.sample(names, _HEAD_ROWS)), names, examples=False)
    suspects = [name for name in names if head[name][Form.WORD].rows <= _WORD_SHARE * _rows(head[name])]
    for name, forms in _tallies(workspace, opened.rows, suspects, examples=True).items():
        if problem := _problem(forms):
            raise InputError(
                f"Column {name!r} was read as text, because {problem} If its values are labels, give it the kind "
                f"nominal. {READER_HINT}"
            )


def check_csv_labels(opened: OpenSource, variables: Sequence[Variable], settings: Settings) -> None:
    """Stop at two labels that differ only in blanks, which nobody can see in a spreadsheet."""
    if not opened.csv:
        return
    for variable in (each for each in variables if not each.pooled and each.name not in settings.kinds):
        seen: dict[tuple[str, ...], Value] = {}
        for value in variable.values:
            if (twin := seen.setdefault(tuple(str(value).split()), value)) != value:
                raise InputError(
                    f"Column {variable.name!r} holds both {twin!r} and {value!r}, which differ only in blanks. "
                    "Correct the file, or to keep them apart give the column the kind nominal."
                )


def _tallies(workspace: Workspace, rows: Rows, names: Sequence[str], *, examples: bool) -> dict[str, dict[Form, Tally]]:
    tallies: dict[str, dict[Form, Tally]] = {name: defaultdict(Tally) for name in names}
    for item, form, *tally in workspace.fetch(statements.text_forms(rows, names, examples=examples)) if names else []:
        tallies[names[item]][Form(form)] = Tally(*tally)
    return tallies


def _rows(forms: dict[Form, Tally]) -> int:
    return sum(tally.rows for tally in forms.values())


def _problem(forms: dict[Form, Tally]) -> str | None:
    word, gap, number, code, separated, decorated, date = (forms[form] for form in Form)
    numbers = number.distinct + separated.distinct + decorated.distinct
    has_labels = word.rows or decorated.rows or date.rows
    if date.distinct > _FEW_LABELS:
        odd = (gap if gap.rows else word if word.rows else date).example[:40]
        return f"of {odd!r} among its dates. Pass dateformat=, such as dateformat=%d %b %Y, or nullstr= for a gap."
    if not numbers or code.rows or (has_labels and numbers <= _FEW_LABELS):
        return None
    if separated.rows or not (has_labels or gap.rows):
        example = (separated if separated.rows else number).example[:40]
        return f"it has numbers written like {example!r}. Pass decimal_separator= or thousands=."
    if gap.rows:
        return f"of {gap.example!r} among its numbers. If that means missing, pass nullstr={gap.example!r}."
    odd = (word if word.rows else decorated if decorated.rows else date).example[:40]
    if "inf" in odd.lower():
        return f"of {odd!r} among its numbers. To read infinity, pass types= with DOUBLE for this column."
    return f"of {odd!r} among its numbers. Correct the file, or if that means missing pass nullstr={odd!r}."
