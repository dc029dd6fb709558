"""Most tests here share a server, and each works in a namespace of its own."""

import pytest


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server()
