import pytest

from tests.support.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    """One that can be restarted, or made read-only, without harm to other tests."""
    cluster = Postgres()
    yield cluster
    cluster.remove()
