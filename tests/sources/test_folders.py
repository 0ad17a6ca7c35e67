"""A folder or a glob gives exactly the rows that pyarrow would give, or is refused."""

import gzip

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import dataset

from chaid_sql import InputError, grow
from tests.support import assert_same_tree, customers, predictors_and

FRAME = predictors_and(customers(600), "churned").rename(columns={"churned": "y"})


def write(folder, name, frame=FRAME):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    text = frame.to_csv(index=False).encode()
    if name.endswith(".gz"):
        path.write_bytes(gzip.compress(text))
    elif "csv" in name.lower():
        path.write_bytes(text)
    else:
        frame.to_parquet(path, index=False)


def test_globs_folders_and_gzip_read_every_file(tmp_path):
    clean, folder = grow(None, FRAME, "y"), tmp_path / "parts"
    write(folder, "a.csv", FRAME[:400])
    write(folder, "b.csv", FRAME[400:].iloc[:, ::-1])
    write(tmp_path, "all.csv.gz")
    for source in (folder, folder / "*.csv", tmp_path / "all.csv.gz"):
        assert_same_tree(grow(None, source, "y"), clean)


@pytest.mark.parametrize(
    ("read", "skipped"),
    [
        (["jan.csv.gz", "feb.csv.gz", "mar.csv"], []),
        (["a.csv", "B.CSV"], [".ipynb_checkpoints/a-checkpoint.csv"]),
        (["a.parquet", "b.parq", "c.pq", "000000_0"], []),
        (["y1/part-0.parquet"], ["_temporary/0/part-0.parquet", ".part-0.parquet"]),
    ],
)
def test_a_folder_is_all_of_its_visible_files(tmp_path, read, skipped):
    folder = tmp_path / "_data [1]"
    for name in (*read, *skipped):
        write(folder, name)
    assert len(dataset.dataset(folder, format="csv", schema=pa.schema([])).files) == len(read)
    (folder / "README.md").write_text("About the data")
    tree = grow(None, folder, "y", max_depth=1)
    assert tree.model.root.n == len(read) * len(FRAME)
    assert len(duckdb.sql(tree.to_sql(str(folder), dialect="DuckDB")).df()) == tree.model.root.n


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_partitions_become_columns(tmp_path, suffix):
    for plan, part in FRAME.groupby("plan"):
        write(tmp_path, f"plan={plan}/0.{suffix}", part.drop(columns="plan"))
    assert grow(None, tmp_path, "y").model.variables["plan"].values == ("basic", "plus", "pro")
    write(tmp_path, f"stray.{suffix}", FRAME.drop(columns="plan"))
    with pytest.raises(InputError, match="same partitions"):
        grow(None, tmp_path, "y")


def test_files_of_two_kinds_are_refused_and_the_glob_in_the_message_works(tmp_path):
    write(tmp_path, "a.csv")
    write(tmp_path, "b.parquet")
    with pytest.raises(InputError, match="not all Parquet") as raised:
        grow(None, tmp_path, "y")
    assert grow(None, str(raised.value).split()[-1].rstrip("."), "y").model.root.n == len(FRAME)


@pytest.mark.parametrize(
    "change", [lambda f: f.drop(columns="age"), lambda f: f.assign(extra=1)], ids=["fewer", "more"]
)
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_files_whose_columns_differ_are_refused(tmp_path, change, suffix):
    write(tmp_path, f"part1.{suffix}")
    write(tmp_path, f"part2.{suffix}", change(FRAME))
    for pattern in ("*", "part[12]"):
        with pytest.raises(InputError, match="union_by_name"):
            grow(None, tmp_path / f"{pattern}.{suffix}", "y")
    assert grow(None, tmp_path / f"*.{suffix}", "y", reader={"union_by_name": True}).model.root.n == 2 * len(FRAME)


def test_scoring_keeps_a_column_that_only_some_text_files_have(tmp_path):
    write(tmp_path, "part1.csv")
    write(tmp_path, "part2.csv", FRAME.assign(extra=1))
    grow(None, tmp_path / "part1.csv", "y").score(None, tmp_path / "part[12].csv", into=str(tmp_path / "out.parquet"))
    assert pd.read_parquet(tmp_path / "out.parquet").extra.count() == len(FRAME)


def test_a_truncated_parquet_file_and_a_glob_with_no_match_get_one_line(tmp_path):
    write(tmp_path, "cut.parquet")
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "cut.parquet").read_bytes()[:-500])
    for source, message in ((tmp_path / "cut.parquet", "cut.parquet"), (tmp_path / "no*.parquet", "No files found")):
        with pytest.raises(InputError, match=message) as raised:
            grow(None, source, "y")
        assert "\n" not in str(raised.value)
