"""Delta and Iceberg tables at their current snapshot, and Parquet in a bucket that moto serves on loopback."""

import io

import boto3
import duckdb
import fsspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from moto.server import ThreadedMotoServer
from pyarrow import fs
from pyiceberg.catalog.sql import SqlCatalog

from chaid_sql import InputError, grow
from chaid_sql.sources.locations import Location
from tests.support import assert_same_tree, customers, predictors_and

FRAME = predictors_and(customers(2000), "churned")
TABLE = pa.Table.from_pandas(FRAME, preserve_index=False).replace_schema_metadata()
KEY, SECRET = "MADEUPKEY", "madeupsecret"


@pytest.fixture
def offline():
    with duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}) as conn:
        yield conn


@pytest.fixture(scope="module")
def expected():
    return grow(None, FRAME[FRAME.visits > 0], "churned")


def test_a_delta_table_is_read_at_its_current_version(offline, expected, tmp_path):
    folder = tmp_path / "orders"
    write_deltalake(folder, TABLE[:500], partition_by=["plan"])
    write_deltalake(folder, TABLE, partition_by=["plan"], mode="overwrite")
    DeltaTable(folder).delete("visits = 0")
    assert_same_tree(tree := grow(offline, folder, "churned"), expected)
    assert "DELTA_SCAN" in tree.to_sql(folder)
    for part in (tmp_path, folder / "plan=pro", folder / "**/*.parquet"):
        with pytest.raises(InputError, match=r"Delta table in .*orders"):
            grow(offline, part, "churned")


@pytest.mark.parametrize("temp_tables", [True, False])
def test_an_iceberg_table_is_read_at_its_current_snapshot(offline, expected, tmp_path, temp_tables):
    catalog = SqlCatalog("lake", uri="sqlite://", warehouse=tmp_path.as_uri())
    catalog.create_namespace("shop")
    renamed = TABLE.rename_columns({"age": "years"})
    table = catalog.create_table("shop.orders", renamed.schema)
    table.append(renamed)
    table.delete("visits = 0")
    table.update_schema().rename_column("years", "age").commit()
    for source in (table, table.location(), table.metadata_location):
        assert_same_tree(grow(offline, source, "churned", temp_tables=temp_tables), expected)
    with pytest.raises(InputError, match="Iceberg table"):
        grow(offline, f"{table.location()}/data", "churned")


@pytest.fixture(scope="module")
def bucket():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    variables = {"ENDPOINT_URL": endpoint, "ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET, "REGION": "us-east-1"}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (variables | {"EC2_METADATA_DISABLED": "true", "ALLOW_HTTP": "true"}).items():
            patch.setenv(f"AWS_{name}", value)
        boto3.client("s3", endpoint_url=endpoint, region_name="us-east-1").create_bucket(Bucket="lake")
        filesystem = fs.S3FileSystem(endpoint_override=endpoint, region="us-east-1")
        kept = TABLE.filter(FRAME.visits.to_numpy() > 0)
        pq.write_to_dataset(kept, "lake/orders", partition_cols=["plan"], filesystem=filesystem)
        pq.write_table(kept, "lake/orders/_temporary/0.parquet", filesystem=filesystem)
        pq.write_table(kept, "lake/one.parquet", filesystem=filesystem)
        with filesystem.open_output_stream("lake/one.csv") as stream:
            stream.write(kept.to_pandas().to_csv(index=False, sep=";").encode())
        write_deltalake("s3://lake/delta", TABLE)
        write_deltalake("s3://lake/delta", kept, mode="overwrite")
        yield endpoint
    server.stop()


@pytest.mark.parametrize("path", ["one.parquet", "orders/", "orders/*/*.parquet", "one.csv", "delta"])
def test_a_bucket(bucket, offline, expected, path):
    assert_same_tree(grow(offline, f"s3://lake/{path}", "churned", predictors=list(FRAME)[:-1]), expected)


def test_an_iceberg_table_in_a_bucket(bucket, offline, expected):
    properties = {"s3.endpoint": bucket, "s3.region": "us-east-1"}
    catalog = SqlCatalog("lake", uri="sqlite://", warehouse="s3://lake/iceberg", **properties)
    catalog.create_namespace("shop")
    table = catalog.create_table("shop.orders", TABLE.schema)
    table.append(TABLE.filter(FRAME.visits.to_numpy() > 0))
    assert_same_tree(grow(offline, table.location(), "churned"), expected)


def test_no_key_appears_in_any_output(bucket, offline):
    url = f"s3://{KEY}:{SECRET}@lake/one.parquet?endpoint_override={bucket}"
    tree = grow(offline, url, "churned")
    shown = [str(tree), tree.to_json(), tree.to_sql(url), *(query.sql for query in tree.queries)]
    with pytest.raises(InputError, match="s3://lake/none") as raised:
        grow(offline, url.replace("one", "none"), "churned")
    assert not [text for text in [*shown, str(raised.value)] if KEY in text or SECRET in text]


class CountingFiles(fs.FSSpecHandler):
    """A stand-in for a bucket, in memory, that counts the bytes read from it."""

    bytes_read = 0

    def open_input_file(self, path):
        outer = self

        class Counted(io.BytesIO):
            def read(self, size=-1):
                outer.bytes_read += len(content := super().read(size))
                return content

        return pa.PythonFile(Counted(self.fs.cat(path)), mode="r")

    def get_file_info(self, paths):
        return [fs.FileInfo(path, fs.FileType.File, size=self.fs.size(path)) for path in paths]


@pytest.mark.parametrize("scheme", ["gs", "az"])
def test_only_the_columns_in_use_are_fetched(offline, monkeypatch, scheme):
    store = CountingFiles(fsspec.filesystem("memory"))
    wide = TABLE.append_column("bulk", pa.array(np.random.default_rng(0).bytes(2000) for _ in range(2000)))
    with store.fs.open("lake/wide.parquet", "wb") as stream:
        pq.write_table(wide, stream, use_dictionary=False, compression=None)
    monkeypatch.setattr(Location, "filesystem", fs.PyFileSystem(store))
    tree = grow(offline, f"{scheme}://lake/wide.parquet", "churned", exclude=["bulk"])
    assert_same_tree(tree, grow(None, FRAME, "churned"))
    assert 0 < store.bytes_read < store.fs.size("lake/wide.parquet") / 4
