"""Ways to force each plan on a small table."""

from contextlib import contextmanager

import pytest

from chaid_sql.backends.base import Engine
from chaid_sql.counting.plan import Plan, Thresholds
from chaid_sql.sql.counting.base import CountingSql

THRESHOLDS = {
    "small": Thresholds(large_rows=10**12, pilot_rows=10**12),
    "large": Thresholds(large_rows=1, pilot_rows=10**12, sample_rows=200),
    "piloted": Thresholds(large_rows=1, pilot_rows=0, sample_rows=200),
}


@contextmanager
def planned_as(name, *, billed=False):
    """Plan as for a table of that kind, and with ``billed`` as on an engine that bills by bytes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Plan, "thresholds", THRESHOLDS[name])
        if billed:
            patch.setattr(Engine, "bills_by_bytes", True)
            patch.setattr(CountingSql, "rereads_are_free", True)
        yield
