"""Ways to force each plan on a small table."""

from contextlib import contextmanager

import pytest

from chaid_sql.counting.plan import Plan, Thresholds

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
            patch.setattr(Plan, "is_billed", True)
        yield
