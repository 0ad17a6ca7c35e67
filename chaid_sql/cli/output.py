"""Print a table for a person, or as JSON or CSV for a job."""

import csv
import json
import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from pandas import DataFrame


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"


FormatOption = Annotated[Format, typer.Option(help="How to print the result.")]


def print_json(value: Any) -> None:
    from chaid_sql.export.codec import to_json

    print(json.dumps(to_json(value), indent=1, ensure_ascii=False))


def print_table(frame: "DataFrame", style: Format) -> None:
    from chaid_sql.export.spreadsheet import as_text
    from chaid_sql.report.terminal import table_text

    records: list[Any] = frame.astype(object).where(frame.notna(), None).to_dict("records")
    if style is Format.JSON:
        print_json(records)
    elif style is Format.CSV:
        rows = [list(frame.columns), *(record.values() for record in records)]
        csv.writer(sys.stdout, lineterminator="\n").writerows([as_text(cell) for cell in row] for row in rows)
    else:
        print(table_text(list(frame.columns), records))
