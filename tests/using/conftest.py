import shutil

import pytest

import chaid_sql
from tests.support import customers, predictors_and, skip_outside_ci


@pytest.fixture(scope="session")
def run_pmml():
    """Score rows with jpmml-evaluator, the reference reader of PMML."""
    try:
        import jpmml_evaluator
    except ImportError:
        skip_outside_ci("jpmml-evaluator is not installed")
    if not shutil.which("java"):
        skip_outside_ci("jpmml-evaluator needs Java")

    def run(pmml, frame):
        # The JVM has a process of its own, since it would take over this one's signals.
        evaluator = jpmml_evaluator.make_evaluator(pmml.encode(), backend=backend)
        return evaluator.evaluateAll(frame, nan_as_missing=False)

    backend = jpmml_evaluator.make_backend("py4j")
    yield run
    backend.destroyGateway()


@pytest.fixture(scope="session")
def train():
    return predictors_and(customers(), "churned")


@pytest.fixture(scope="session")
def tree(train):
    return chaid_sql.grow(None, train, target="churned")
