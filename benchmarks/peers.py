"""The other ways from the same Parquet file to a tree, and the floor under them all. Each returns a job to time."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

Job = Callable[[], object]


def read_once(path: Path) -> Job:
    """Decode every value. MIN, MAX and COUNT would be answered from the file's statistics instead."""
    import duckdb

    columns = duckdb.read_parquet(str(path)).columns
    sums = ", ".join(f"sum(strlen({name}))" if name.startswith("n") else f"sum({name})" for name in columns)
    return lambda: duckdb.execute(f"SELECT {sums} FROM read_parquet(?)", [str(path)]).fetchall()


def lightgbm_tree(path: Path) -> Job:
    import lightgbm
    import pyarrow.parquet as pq

    def job() -> object:
        texts = [name for name in pq.read_schema(path).names if name.startswith("n")]
        frame = pq.read_table(path, read_dictionary=texts).to_pandas()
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
