"""What each request costs in calls to the store and round trips to PostgreSQL."""

import struct

import pytest

from tests.support.api import path_of
from tests.support.program import BUILD
from tests.support.tables import append, create_namespace, create_table, identifier, table_request

PLENTY = 1_000_000


@pytest.fixture(scope="module")
def database():
    return "postgresql"


def test_round_trips_and_puts(start_server, minio, store, tmp_path):
    # With no local files, all that this program counts in a request are its round trips.
    control = tmp_path / "control"
    control.write_bytes(struct.pack("qqq", PLENTY, 0, 0))
    env = minio.env | {"FAULT_CONTROL": str(control)}
    server = start_server(env=env, program=BUILD / "tests/faults/kochab-faults")
    api = server.api(
        warehouse=minio.create_catalog(server, endpointInternal=store.url, stsUnavailable=True)
    )
    create_namespace(api, "ns")
    first, second = (create_table(api, "ns", name)["metadata"] for name in "ab")

    def cost(status: int, *request) -> tuple[int, list[str]]:
        store.requests.clear()
        before = struct.unpack("qqq", control.read_bytes())[0]
        assert api.send(*request).status_code == status
        trips = before - struct.unpack("qqq", control.read_bytes())[0]
        return trips, [call.method for call in store.requests]

    assert cost(200, "GET", path_of("ns", "a")) == (1, [])
    assert cost(200, "POST", path_of("ns", "a"), append(first)) == (2, ["PUT"])
    assert cost(409, "POST", path_of("ns", "a"), append(first)) == (1, [])
    assert cost(200, "GET", path_of("ns", "a")) == (1, [])
    assert cost(200, "POST", path_of("ns") + "/tables", table_request("c")) == (3, ["PUT"])

    changes = [
        append(second) | {"identifier": identifier("ns", "b")},
        append(first) | {"identifier": identifier("ns", "a")},
    ]
    assert cost(409, "POST", "transactions/commit", {"table-changes": changes}) == (2, [])
