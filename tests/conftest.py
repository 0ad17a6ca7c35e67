import duckdb
import pytest

pytest.register_assert_rewrite("tests.support")


@pytest.fixture
def conn():
    with duckdb.connect() as connection:
        yield connection
