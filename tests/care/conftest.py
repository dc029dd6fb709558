"""The tests of a module share a server, and each works in a namespace of its own."""

import json

import pytest


@pytest.fixture(scope="module")
def server(start_module_server, minio):
    return start_module_server(env=minio.env)


@pytest.fixture
def catalog(server):
    return server.pyiceberg()


@pytest.fixture
def run(server):
    """Runs a subcommand with --json, and gives what it prints."""
    return lambda *args: json.loads(server.cli(*args, "--json").stdout)
