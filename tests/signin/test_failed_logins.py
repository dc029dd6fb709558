import http.client
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlencode

import pytest

from tests.support.admin import Admin, unique
from tests.support.api import Api


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server()


def log_in(server, client_id: str, secret: str, source: str = "127.0.0.1") -> int:
    form = {"grant_type": "client_credentials", "client_id": client_id, "client_secret": secret}
    address = server.url.removeprefix("http://")
    with closing(
        http.client.HTTPConnection(address, timeout=60, source_address=(source, 0))
    ) as web:
        web.request("POST", "/api/catalog/v1/oauth/tokens", urlencode(form))
        return web.getresponse().status


def guess_until_stopped(server, client_id: str) -> None:
    """A slow run earns a try or two back, so the bounds are loose."""
    with ThreadPoolExecutor(8) as pool:
        statuses = Counter(pool.map(lambda n: log_in(server, client_id, f"{n:032x}"), range(40)))
    assert statuses[401] >= 10 and statuses[429] >= 20 and statuses.total() == 40


def client_with_secret(server, secret: str) -> str:
    admin, name = Admin(server.api()), unique("client")
    admin.create_principal(name)
    admin.ok("POST", "principals", name, "reset", body={"clientId": name, "clientSecret": secret})
    return name


def test_a_guesser_learns_nothing_and_hinders_no_other_client_or_address(server):
    victim, neighbour = (client_with_secret(server, "chosen") for _ in range(2))
    guess_until_stopped(server, victim)

    assert log_in(server, victim, "chosen") == 429
    assert log_in(server, victim, "chosen", source="127.0.0.2") == 200
    assert log_in(server, neighbour, "chosen") == 200
    assert log_in(server, neighbour, "wrong") == 401


def test_a_generated_secret_works_even_from_the_guessers_address(server):
    client_id, secret = Admin(server.api()).create_principal(unique("client")).split(":")
    guess_until_stopped(server, client_id)

    assert log_in(server, client_id, secret) == 200
    assert log_in(server, client_id, "wrong") == 429


def test_an_unknown_client_id_is_answered_like_a_known_one(server):
    guess_until_stopped(server, unique("nobody"))


def test_successful_logins_are_not_limited(server):
    client_id = client_with_secret(server, "chosen")

    assert {log_in(server, client_id, "chosen") for _ in range(30)} == {200}


@pytest.mark.parametrize("flags, status", [(["--behind-proxy"], 200), ([], 429)])
def test_a_proxys_word_counts_only_if_it_is_trusted(start_server, flags, status):
    server = start_server(*flags, env={"POLARIS_BOOTSTRAP_CREDENTIALS": "POLARIS,root,chosen"})

    def log_in_from(addresses, secret):
        form = {"grant_type": "client_credentials", "client_id": "root", "client_secret": secret}
        headers = {"X-Forwarded-For": addresses}
        return (
            Api(server.url, None)
            .send("POST", "/api/catalog/v1/oauth/tokens", data=form, headers=headers)
            .status_code
        )

    assert 429 in [log_in_from(f"192.0.2.{n}, 198.51.100.1", "wrong") for n in range(20)]
    assert log_in_from("198.51.100.2", "chosen") == status
