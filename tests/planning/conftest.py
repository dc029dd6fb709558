import pytest

from tests.support.admin import unique
from tests.support.tables import create_namespace


@pytest.fixture(scope="module")
def shared_server(start_module_server):
    server = start_module_server()
    create_namespace(server.api(), "ns")
    return server


@pytest.fixture(scope="module")
def root(shared_server):
    return shared_server.api()


@pytest.fixture
def name():
    return unique("t")
