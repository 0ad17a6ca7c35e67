import pytest

from tests.engines.backends import OTHERS, REAL
from tests.engines.stand_ins import STAND_INS

pytest.register_assert_rewrite("tests.engines.checks")


@pytest.fixture(scope="session")
def started(tmp_path_factory):
    """Start each engine when it is first asked for, and once."""
    backends = {}

    def start(name):
        if name not in backends:
            backends[name] = (REAL | OTHERS | STAND_INS)[name](tmp_path_factory.mktemp(name))
        return backends[name]

    yield start
    for backend in backends.values():
        backend.close()


@pytest.fixture
def db(request, started):
    """The engine that ``on`` names. No test may leave a table of the library's in it."""
    backend = started(request.param)
    yield backend
    assert not [name for name in backend.tables() if name.startswith("chaid_")]
