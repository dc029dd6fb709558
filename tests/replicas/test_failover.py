"""A database that changes under a running server."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.replicas.database_proxy import DatabaseProxy
from tests.support.admin import unique
from tests.support.metrics import Metrics
from tests.support.server import Server
from tests.support.tables import create_namespace, eventually

pytestmark = pytest.mark.parametrize("database", ["postgresql"], indirect=True)


def is_ready(server) -> bool:
    response = requests.get(server.health_url + "/q/health/ready", timeout=60)
    assert response.status_code in (200, 503)
    return response.ok


def test_a_database_that_takes_no_writes_is_not_ready(server, api, postgres):
    name = server.database_url.rpartition("/")[2]

    def turn_read_only(state: str) -> None:
        admin = postgres.url("postgres")
        postgres.sql(admin, f"ALTER DATABASE {name} SET default_transaction_read_only = {state}")
        sessions = f"FROM pg_stat_activity WHERE datname = '{name}'"
        postgres.sql(admin, f"SELECT pg_terminate_backend(pid, 60000) {sessions}")

    turn_read_only("on")
    assert not is_ready(server)
    api.refused(503, "POST", "namespaces", {"namespace": ["ns"]})
    turn_read_only("off")
    assert is_ready(server)
    create_namespace(api, "ns")


def fill_pool(server) -> None:
    clients = [server.api() for _ in range(12)]
    with ThreadPoolExecutor(len(clients)) as pool:

        def is_full() -> bool:
            list(pool.map(lambda api: create_namespace(api, unique("ns")), clients))
            return Metrics(server).sum("database_connects_total") >= 6

        eventually(is_full)


def test_one_dead_connection_ends_the_idle_ones_too(database, postgres, tmp_path):
    """Else each would fail a request of its own, perhaps after the whole wait for an answer."""

    async def fail_over() -> list[bool]:
        async with DatabaseProxy(postgres.port) as proxy:
            url = proxy.url_for(postgres.new_database())
            server = Server(tmp_path, postgres, url, [], None, None)
            try:
                await asyncio.to_thread(server.start)
                await asyncio.to_thread(fill_pool, server)
                proxy.generation += 1
                return [await asyncio.to_thread(is_ready, server) for _ in range(10)]
            finally:
                await asyncio.to_thread(server.stop)

    # A background job may hold one more connection at that moment.
    assert asyncio.run(fail_over()).count(False) <= 2
