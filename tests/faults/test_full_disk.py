"""The kernel stops the server's files from growing, in mid-write, as on a full disk.

A limit on file size does that without the right to mount a small file system.
"""

import itertools
import resource
from contextlib import contextmanager

import pytest
import requests

from tests.support.api import path_of
from tests.support.tables import (
    append,
    create_namespace,
    create_table,
    files_under,
    set_properties,
    table_request,
)

TABLE = path_of("ns", "t")


@contextmanager
def files_limited(server, size: int):
    process = server.process
    before = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, before[1]))
    yield
    if process.poll() is None:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, before)


def after_a_crash(server, api) -> dict:
    written = (server.data_dir / "uri").stat().st_mtime_ns
    server.kill()
    server.start()
    assert (server.data_dir / "uri").stat().st_mtime_ns == written, "a restart needs no room"
    return api.ok("GET", TABLE)["metadata"]


def test_a_full_warehouse_refuses_commits_and_keeps_no_part_of_them(server, api):
    create_namespace(api, "ns")
    metadata = create_table(api, "ns", "t")["metadata"]
    files = files_under(server.warehouse)

    # The log is a file too, and is now full.
    with files_limited(server, 100):
        for request in (TABLE, append(metadata)), (path_of("ns") + "/tables", table_request("u")):
            error = api.refused(500, "POST", *request)
            assert error["type"] == "ServiceFailureException"
            assert "metadata.json: File too large" in error["message"]
        assert api.ok("GET", TABLE)["metadata"] == metadata
        assert requests.get(server.health_url + "/q/health/live", timeout=60).ok
    assert files_under(server.warehouse) == files

    metadata = api.ok("POST", TABLE, append(metadata))["metadata"]
    assert after_a_crash(server, api) == metadata


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
@pytest.mark.parametrize("crash_while_full", [False, True])
def test_a_full_data_directory_loses_no_acknowledged_commit(server, api, crash_while_full):
    create_namespace(api, "ns")
    metadata = create_table(api, "ns", "t")["metadata"]
    # Room for a few commits, and for part of one more.
    limit = (server.data_dir / "kochab.db-wal").stat().st_size + 100_001

    with files_limited(server, limit):
        for number in itertools.count():
            response = api.send("POST", TABLE, set_properties({f"p{number}": ""}))
            if not response.ok:
                break
            metadata = response.json()["metadata"]
        assert number > 0 and response.status_code == 500 and "SQLite: disk" in response.text
        api.refused(500, "DELETE", TABLE)
        # Ready, since a new client can still log in and load.
        assert requests.get(server.health_url + "/q/health/ready", timeout=60).ok
        assert server.api().ok("GET", TABLE)["metadata"] == metadata
        if crash_while_full:
            assert after_a_crash(server, api) == metadata

    metadata = api.ok("POST", TABLE, append(metadata))["metadata"]
    assert after_a_crash(server, api) == metadata
    assert server.sql("PRAGMA integrity_check") == [["ok"]]
