"""Local frames as Arrow tables, recognised without importing their libraries."""

import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import pyarrow as pa

from chaid_sql.model.errors import InputError


def library_of(value: object) -> set[str]:
    """Name the top-level packages that define an object's class and its bases."""
    return {each.__module__.partition(".")[0] for each in type(value).__mro__}


def is_frame(value: object) -> bool:
    """Say whether ``to_arrow`` takes an object."""
    is_known = isinstance(value, dict) or library_of(value) & {"pandas", "polars"}
    return bool(is_known) or hasattr(value, "__arrow_c_stream__")


def to_arrow(
    frame: Any, wanted: Collection[str] | Callable[[Sequence[str]], Collection[str]] | None = None
) -> pa.Table:
    """Convert a pandas, Polars or Arrow frame, or a dict of columns.

    ``wanted`` names the columns to convert, in any case, or is a function that picks them from all the names.
    """

    def positions(labels: Iterable[object]) -> list[int]:
        names = [str(label) for label in labels]
        chosen = names if wanted is None else wanted(names) if callable(wanted) else wanted
        folded = {name.casefold() for name in chosen}
        kept = [at for at, name in enumerate(names) if name.casefold() in folded]
        counts = Counter(names[at].casefold() for at in kept)
        for at in kept:
            if counts[names[at].casefold()] > 1:
                raise InputError(f"The frame has more than one column named {names[at]!r}, ignoring case.")
        return kept

    if "pandas" in library_of(frame) and hasattr(frame, "columns"):
        kept = positions(frame.columns)
        return pa.table([_from_pandas(frame.iloc[:, at]) for at in kept], [str(frame.columns[at]) for at in kept])
    if "polars" in library_of(frame) and hasattr(frame, "collect_schema"):
        names = frame.collect_schema().names()
        return frame.lazy().select(sys.modules["polars"].nth(positions(names))).collect().to_arrow()
    try:
        if isinstance(frame, dict):
            names = list(frame)
            return pa.table({str(names[at]): frame[names[at]] for at in positions(names)})
        table = pa.table(frame)
    except InputError:
        raise
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise InputError(f"The source, of type {type(frame).__name__}, is not a table: {error}") from None
    return table.select(positions(table.column_names))


def _from_pandas(series: Any) -> Any:
    if series.dtype == "category" and series.cat.categories.dtype.name.startswith("interval"):
        series = series.cat.rename_categories(str)
    try:
        array = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        # Arrow's own message would quote a value.
        raise InputError(
            f"Column {series.name!r} mixes types or holds objects that a database cannot. "
            "Convert it, for example with astype('string'), or exclude it."
        ) from None
    return array.cast(pa.float32()) if pa.types.is_float16(array.type) else array
