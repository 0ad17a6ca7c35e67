import numpy as np
import pandas as pd
import pytest

from tests.support import customers, predictors_and


@pytest.fixture(scope="module")
def frame():
    """Customers with a date, rare labels and an identifier, besides the usual predictors."""
    rows = predictors_and(customers(), "churned")
    number = np.arange(len(rows))
    return rows.assign(
        joined=(pd.Timestamp("2024-01-01") + pd.to_timedelta(number % 300, "D")).date,
        channel=np.where(number % 20, np.where(number % 2, "web", "Macy's"), [f"agent-{each}" for each in number]),
        email=[f"person{each}@example.com" for each in number],
    )


@pytest.fixture(scope="module")
def data_file(frame, tmp_path_factory):
    path = tmp_path_factory.mktemp("explorer") / "customers.parquet"
    frame.to_parquet(path)
    return path
