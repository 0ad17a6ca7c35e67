"""The other ways from the same Parquet file to a tree, and the floor under them all. Each returns a job to time."""

from collections.abc import Callable
from pathlib import Path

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
    import pandas as pd

    return lambda: chaid_from_frame(pd.read_parquet(path))


def chaid_from_frame(frame: object) -> object:
    """Grow PyPI CHAID's depth-3 tree. It has no continuous predictors, so they are binned first."""
    import pandas as pd
    from CHAID import Tree

    assert isinstance(frame, pd.DataFrame)
    kinds = {name: "nominal" if name.startswith("n") else "ordinal" for name in frame.columns if name != "y"}
    for name in (name for name in kinds if name.startswith("x")):
        frame[name] = pd.qcut(frame[name], 10, labels=False)
    tree = Tree.from_pandas_df(frame, kinds, "y", max_depth=3, min_parent_node_size=100, min_child_node_size=50)
    tree.build_tree()
    return tree
