import os

import duckdb
import pytest

pytest.register_assert_rewrite("tests.support", "tests.using.agreement", "tests.using.combinations")


@pytest.fixture
def conn():
    with duckdb.connect() as connection:
        yield connection


def pytest_sessionfinish(session):
    """Fail .ci/run if any test was skipped, for whatever reason."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CHAID_SQL_RUN_ALL") and reporter and reporter.stats.get("skipped"):
        reporter.write_line(f"\nNo test may skip here: {reporter.stats['skipped'][0].nodeid}", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
