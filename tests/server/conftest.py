"""Most tests here share a server, and each works in a namespace of its own."""

import uuid

import pytest

from tests.support.tables import create_namespace


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server()


@pytest.fixture
def ns(api):
    name = "n" + uuid.uuid4().hex[:12]
    create_namespace(api, name)
    return name
