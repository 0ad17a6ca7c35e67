"""Local frames as Arrow tables, recognised without importing their libraries."""

from collections.abc import Collection
from typing import Any

import pyarrow as pa

from chaid_sql.model.errors import InputError
from chaid_sql.model.values import Value


def library_of(value: object) -> set[str]:
    """Name the top-level packages that define an object's class and its bases."""
    return {each.__module__.partition(".")[0] for each in type(value).__mro__}


def to_arrow(frame: Any, wanted: Collection[str] | None = None) -> pa.Table:
    """Convert a pandas, Polars or Arrow frame; with ``wanted``, only the columns of those names, in any case."""
    folded = wanted and {name.casefold() for name in wanted}
    if "pandas" in library_of(frame) and hasattr(frame, "columns"):
        kept = [at for at, name in enumerate(frame.columns) if folded is None or str(name).casefold() in folded]
        table = pa.table([_from_pandas(frame.iloc[:, at]) for at in kept], [str(frame.columns[at]) for at in kept])
    elif "polars" in library_of(frame):
        table = frame.lazy().collect().to_arrow()
    elif isinstance(frame, dict) or hasattr(frame, "__arrow_c_stream__"):
        try:
            table = pa.table(frame)
        except (pa.ArrowException, TypeError) as error:
            raise InputError(f"The source is not a table: {error}") from None
    else:
        raise InputError(
            f"The source is of type {type(frame).__name__}. Give a table's name, a SELECT, a Parquet or CSV path, "
            "a pandas, Polars or Arrow frame, or a DuckDB relation."
        )
    names = [name.casefold() for name in table.column_names]
    kept = [at for at, name in enumerate(names) if folded is None or name in folded]
    if repeated := next((at for at in kept if names.count(names[at]) > 1), None):
        raise InputError(f"The frame has more than one column named {table.column_names[repeated]!r}, ignoring case.")
    return table.select(kept)


def category_orders(table: pa.Table) -> dict[str, tuple[Value, ...]]:
    """Return the labels of each ordered categorical column, which DuckDB would forget."""
    return {
        field.name: tuple(column.unify_dictionaries().chunk(0).dictionary.to_pylist())
        for field, column in zip(table.schema, table.columns, strict=True)
        if pa.types.is_dictionary(field.type) and field.type.ordered and column.num_chunks
    }


def _from_pandas(series: Any) -> Any:
    if series.dtype == "category" and series.cat.categories.dtype.name.startswith("interval"):
        series = series.cat.rename_categories(str)
    try:
        array = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(
            f"Column {series.name!r} mixes types or holds objects that a database cannot ({error}). "
            "Convert it, for example with astype('string'), or drop it."
        ) from None
    return array.cast(pa.float32()) if pa.types.is_float16(array.type) else array
