"""How the REST client signs in, follows a catalog's settings and takes its refusals."""

import json
import time
from dataclasses import replace
from urllib.parse import parse_qs

import pytest

from tests.support.postgres import free_port
from tests.support.program import ROOT, kochab
from tests.support.proxy import Reply


def sign_ins(proxy) -> list[dict]:
    requests = [request for request in proxy.requests if request.path.endswith("/oauth/tokens")]
    return [parse_qs(request.body.decode()) for request in requests]


def test_it_signs_in_once_with_the_scope_that_polaris_needs(job, proxy):
    job.ingest(1, via=proxy)
    assert [form["scope"] for form in sign_ins(proxy)] == [["PRINCIPAL_ROLE:ALL"]]


def test_a_given_token_is_sent_in_place_of_signing_in(server):
    command = ("ingest", ROOT / "examples/feed.xml", "--table", "given.token", "--token")
    assert "--token" in server.cli(*command, "stale", status=1).stderr
    assert "6 new" in server.cli(*command, server.token()).stdout


def test_a_refused_token_is_replaced(job, proxy):
    proxy.on_commit = [lambda request: Reply(401)]

    assert job.ingest(1, via=proxy) == 1
    assert len(sign_ins(proxy)) == 2


def test_a_token_is_replaced_before_it_expires(job, proxy):
    def short_lived(request):
        reply = proxy.relay(request)
        if request.path.endswith("/oauth/tokens"):
            reply.body = json.dumps(json.loads(reply.body) | {"expires_in": 1}).encode()
        return reply

    def outlast(request):
        proxy.forward(request)
        time.sleep(1)

    proxy.answer = short_lived
    proxy.on_commit = [outlast]
    job.ingest(1, via=proxy)
    assert proxy.requests[-2].path.endswith("/oauth/tokens")


def test_a_wrong_secret_is_an_error_that_does_not_show_it(job):
    job.publish(1)
    arguments = ["ingest", job.feed, "--table", job.name, "--uri", job.server.uri]

    message = kochab(*arguments, "--credential", "root:s3&cr=et", status=1).stderr
    assert "cannot sign in" in message and "s3" not in message


def test_with_no_credential_it_sends_no_token(job, proxy):
    token = {"authorization": f"Bearer {job.server.token()}"}
    proxy.answer = lambda request: proxy.forward(replace(request, headers=request.headers | token))
    job.publish(1)

    uri = proxy.url + "/api/catalog"
    kochab("ingest", job.feed, "--table", job.name, "--uri", uri, "--data-dir", job.folder)
    assert job.titles() == ["t1"]
    assert not sign_ins(proxy)
    assert not any("authorization" in request.headers for request in proxy.requests)


def test_a_missing_credential_is_asked_for(job):
    job.publish(1)
    arguments = ["--table", job.name, "--uri", job.server.uri, "--data-dir", job.folder]
    assert "--credential" in kochab("ingest", job.feed, *arguments, status=1).stderr


def test_it_follows_the_prefix_and_separator_of_the_warehouse(job, proxy):
    config = {
        "defaults": {"prefix": "unused", "namespace-separator": "%2E"},
        "overrides": {"prefix": "ws/a%20b"},
    }

    def other_catalog(request):
        if request.path.endswith("/v1/config?warehouse=a%20b%26c"):
            return Reply(200, json.dumps(config).encode())
        path = request.path.replace("/ws/a%20b/", "/default/").replace("%2E", "%1F")
        return proxy.forward(replace(request, path=path))

    proxy.answer = other_catalog
    job.name = job.namespace + ".inner.articles"
    job.publish(1)
    job.run("--warehouse", "a b&c", via=proxy)

    assert job.titles() == ["t1"]
    assert f"/v1/ws/a%20b/namespaces/{job.namespace}%2Einner/" in proxy.commits[0].path


def test_an_unknown_warehouse_is_named(job):
    job.publish(1)
    assert "nowhere" in job.run("--warehouse", "nowhere", status=1).stderr


@pytest.mark.parametrize("busy", [Reply(429), Reply(503, headers={"Retry-After": "0"})])
def test_a_busy_catalog_gets_the_same_commit_again(job, proxy, busy):
    proxy.on_commit = [lambda request: busy] * 2

    assert job.ingest(1, via=proxy) == 1
    assert [commit.body for commit in proxy.commits] == [proxy.commits[0].body] * 3


def test_a_catalog_that_stays_busy_is_given_up_on(job, proxy):
    proxy.answer = lambda request: Reply(503)
    job.publish(1)

    assert "503" in job.run(via=proxy, status=1).stderr
    assert len(proxy.requests) == 7


def test_an_address_with_no_catalog_is_a_clear_error(job, proxy):
    job.publish(1)
    proxy.answer = lambda request: Reply(200, b"<html>Welcome</html>")
    assert "did not answer as an Iceberg catalog" in job.run(via=proxy, status=1).stderr

    proxy.url = f"http://127.0.0.1:{free_port()}"
    assert "no answer from the catalog" in job.run(via=proxy, status=1).stderr
