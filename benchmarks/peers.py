"""The other ways from the same Parquet file to a tree, and the floor under them all. Each returns a job to time."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

Job = Callable[[], object]

_DECODED = {"varchar": "strlen({})", "date": "epoch({})", "timestamp": "epoch({})"}


def read_once(path: Path) -> Job:
    """Decode every value. MIN, MAX and COUNT would be answered from the file's statistics instead."""
    import duckdb

    table = duckdb.read_parquet(str(path))
    sums = [
        f"sum({_DECODED.get(type.id, '{}').format(name)})"
        for name, type in zip(table.columns, table.types, strict=True)
    ]
    return lambda: duckdb.execute(f"SELECT {', '.join(sums)} FROM read_parquet(?)", [str(path)]).fetchall()


def lightgbm_tree(path: Path) -> Job:
    """Read text as dictionaries, and decimals and dates as plain numbers, which is LightGBM's fastest way in."""
    import lightgbm
    import pyarrow as pa
    import pyarrow.parquet as pq

    def as_number(column: Any) -> Any:
        if pa.types.is_decimal(column.type):
            return column.cast(pa.float64())
        if pa.types.is_temporal(column.type):
            return column.cast(pa.int32() if column.type.bit_width == 32 else pa.int64())
        return column

    def job() -> object:
        texts = [field.name for field in pq.read_schema(path) if "string" in str(field.type)]
        table = pq.read_table(path, read_dictionary=texts)
        frame = pa.table([as_number(column) for column in table.columns], table.column_names).to_pandas()
        target = frame.pop("y")
        settings = {"objective": "binary", "num_leaves": 64, "max_bin": 15, "min_data_in_leaf": 50, "verbose": -1}
        return lightgbm.train(settings, lightgbm.Dataset(frame, target), num_boost_round=1)

    return job


def pypi_chaid(path: Path) -> Job:
    """Give it integer codes, on which it is much faster than on text."""
    import pandas as pd

    def job() -> object:
        frame = pd.read_parquet(path)
        return chaid_from_frame(frame.assign(**{name: frame[name].factorize()[0] for name in frame if name[0] == "n"}))

    return job


def chaid_from_frame(frame: Any) -> object:
    """Grow PyPI CHAID's depth-3 tree. It has no continuous predictors, so they are binned first."""
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):
        from CHAID import Tree

    binned = frame.assign(**{name: pd.qcut(frame[name], 10, labels=False) for name in frame if name[0] == "x"})
    kinds = {name: "nominal" if name[0] == "n" else "ordinal" for name in frame if name != "y"}
    tree = Tree.from_pandas_df(binned, kinds, "y", max_depth=3, min_parent_node_size=100, min_child_node_size=50)
    tree.build_tree()
    return tree
