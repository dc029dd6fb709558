"""Clients that are many, or slow."""

import select
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.signin.certificates import certificate
from tests.support.api import path_of
from tests.support.crowd import Crowd, answer_on
from tests.support.metrics import Metrics
from tests.support.program import KOCHAB
from tests.support.tables import eventually, set_properties

CONFIG = b"GET /api/catalog/v1/config HTTP/1.1\r\nHost: h\r\n\r\n"


def await_connections(server, count: int) -> None:
    eventually(lambda: Metrics(server).sum("http_connections") == count)


def assert_turned_away(connection, limit: int) -> None:
    response, body = answer_on(connection)
    assert (response.status, response.headers["Retry-After"]) == (503, "1")
    assert body["error"]["message"] == f"The server is at its limit of {limit} connections"
    assert response.will_close


def test_two_thousand_waiting_connections_stall_nobody(start_server):
    server = start_server("--client-timeout", "1h")
    with Crowd(server) as crowd:
        members = crowd.gather(2000)
        await_connections(server, 2000)

        api = server.api()
        api.ok("POST", path_of("crowd", "small"), set_properties({"a": "b"}))
        assert len(api.ok("GET", path_of("crowd", "large"))["metadata"]["properties"]["text"]) > 1e6
        metrics = Metrics(server)
        assert metrics.sum("http_connections") > 2000
        assert metrics.sum("http_client_timeouts_total") == 0

        slow = members[::500] + list(crowd.unsent)[::20]
        assert {crowd.finish(connection) for connection in slow} == {200}


def test_past_the_limit_the_answer_is_503(start_server):
    server = start_server("--max-connections", 8, "--client-timeout", "1h")
    with Crowd(server) as crowd:
        await_connections(server, 0)
        admitted = [crowd.slow_body() for _ in range(8)]
        await_connections(server, 8)

        def upload(_):
            return requests.post(server.uri + "/v1/default/namespaces", bytes(200_000), timeout=60)

        with ThreadPoolExecutor(16) as pool:
            assert {response.status_code for response in pool.map(upload, range(32))} == {503}

        # Clients that say nothing get their answer as others come, and hold up none of those.
        silent = []
        for _ in range(300):
            silent.append(crowd.silent())
            if len(silent) > 64:
                assert_turned_away(silent.pop(0), 8)
        late = crowd.silent()
        late.sendall(CONFIG)
        assert_turned_away(late, 8)
        assert Metrics(server).sum("http_connections_refused_total") > 200

        assert crowd.finish(admitted[0]) == 200
        admitted[0].close()
        await_connections(server, 7)
        silent[-1].sendall(crowd.request("GET", "small"))
        assert crowd.finish(silent[-1]) == 200


def test_past_the_limit_https_clients_get_503_too(start_server, tmp_path):
    chain, key = certificate(tmp_path, "server")
    server = start_server("--max-connections", 1, "--tls-cert", chain, "--tls-key", key)
    context = ssl.create_default_context(cafile=chain)
    with (
        server.connect(),
        context.wrap_socket(server.connect(), server_hostname="127.0.0.1") as second,
    ):
        second.sendall(CONFIG)
        assert_turned_away(second, 1)


def test_the_limit_fits_the_limit_on_open_files(start_server, tmp_path):
    program = tmp_path / "limited"
    program.write_text(f'#!/bin/sh\nulimit -n 512 && exec "{KOCHAB}" "$@"\n')
    program.chmod(0o700)
    server = start_server("--client-timeout", "1h", program=program)
    assert "Serving at most 256 connections" in server.log()
    with Crowd(server) as crowd:
        await_connections(server, 0)
        admitted = [crowd.slow_body() for _ in range(256)]
        for _ in range(300):
            surplus = crowd.silent()
            surplus.sendall(CONFIG)
            assert_turned_away(surplus, 256)
        assert crowd.finish(admitted[-1]) == 200


def has_answer(connection) -> bool:
    waiting = select.poll()
    waiting.register(connection, select.POLLIN)
    return bool(waiting.poll(0))


@pytest.fixture
def hurried(start_server):
    """A crowd whose server has little patience, once the tables are there."""
    server = start_server()
    with Crowd(server) as crowd:
        server.stop()
        server.args = ["--client-timeout", "1s"]
        server.start()
        yield crowd


def test_a_client_that_takes_too_long_is_cut_off(hurried):
    silent, reader = hurried.silent(), hurried.slow_reader()
    for sender in hurried.slow_headers(), hurried.slow_body():

        def refused(sender=sender):
            return has_answer(sender) or hurried.dribble(sender)

        eventually(refused)
        response, body = answer_on(sender)
        assert (response.status, body["error"]["type"]) == (408, "RequestTimeoutException")
    assert silent.recv(1) == b""

    await_connections(hurried.server, 0)
    assert Metrics(hurried.server).sum("http_client_timeouts_total") >= 4
    assert "/tables/small 408 " in hurried.server.log()
    assert reader.recv(12) == b"HTTP/1.1 200"
