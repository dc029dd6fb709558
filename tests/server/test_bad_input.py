import copy
import gzip
import http.client
import json
from contextlib import ExitStack

import pytest

from tests.support.api import path_of
from tests.support.tables import (
    append,
    change,
    create_table,
    eventually,
    files_under,
    identifier,
    set_properties,
    table_request,
    view_request,
)

MAX_BODY = 10 * 1024 * 1024


@pytest.fixture
def table(api, server, ns):
    """A table's path. The test must leave the whole catalog as it was."""

    def state():
        return server.sql("SELECT id, version FROM entity ORDER BY id"), files_under(
            server.warehouse
        )

    create_table(api, ns, "t")
    before = state()
    yield path_of(ns, "t")
    assert state() == before


def raw(server, api, target: bytes, headers: bytes = b"", method=b"GET"):
    """Sends what no HTTP library would, and returns the status and the JSON body."""
    token = api.session.headers["Authorization"].encode()
    with server.connect() as connection:
        request = b"%s %s HTTP/1.1\r\nHost: h\r\nAuthorization: %s\r\n%s\r\n"
        connection.sendall(request % (method, target, token, headers))
        response = http.client.HTTPResponse(connection)
        response.begin()
        return response.status, json.loads(response.read())


@pytest.mark.parametrize(
    "body, cause",
    [
        (b"", "Malformed JSON"),
        (b'{"updates": [', "Malformed JSON"),
        (b'{"updates": [], "requirements": []} x', "Malformed JSON"),
        (b'{"updates": [], "updates": []}', "duplicate"),
        (b'{"a": "\xff"}', "Malformed JSON"),
        (b'{"a": "\\u0000"}', "Malformed JSON"),
        (b'{"a": 9223372036854775808}', "too big"),
        (b"[]", "JSON object"),
        (b'{"a":' * 300 + b"1" + b"}" * 300, "nests deeper"),
        (b"[" * 100000, "depth"),
        (b'{"requirements": [], "updates": {}}', "updates"),
        (b'{"requirements": [], "updates": [{"action": "shred"}]}', "shred"),
        (b'{"requirements": [{"type": "assert-luck"}], "updates": []}', "assert-luck"),
        (b'{"requirements": [], "updates": [{"action": "add-view-version"}]}', "add-view-version"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_commit_gets_400_with_its_cause(api, table, body, cause):
    assert cause in api.refused(400, "POST", table, data=body)["message"]


def mistyped(value):
    """Copies of `value` in which one part has a type that it can never have."""
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        part = value[key]
        wrong = [[[]], {"a": {}}] if not isinstance(part, dict | list) else [7]
        inner = mistyped(part) if isinstance(part, dict | list) else []
        for replacement in (*wrong, *inner):
            changed = copy.copy(value)
            changed[key] = replacement
            yield changed


def test_a_wrong_type_anywhere_gets_400(api, ns, table):
    commit = append(api.ok("GET", table)["metadata"])
    names = {"source": identifier(ns, "t"), "destination": identifier(ns, "u")}
    for path, body in [
        ("namespaces", {"namespace": [ns, "new"], "properties": {"a": "1"}}),
        (path_of(ns) + "/properties", {"updates": {"a": "1"}, "removals": ["b"]}),
        (path_of(ns) + "/tables", table_request("u", stage_create=False, properties={"a": "1"})),
        (path_of(ns) + "/views", view_request("v")),
        (path_of(ns) + "/register", {"name": "u", "metadata-location": "/a", "overwrite": False}),
        (table, commit),
        (table, set_properties({"a": "1"})),
        ("tables/rename", names),
        ("transactions/commit", {"table-changes": [commit | {"identifier": names["source"]}]}),
    ]:
        for wrong in mistyped(body):
            assert api.send("POST", path, wrong).status_code == 400, (path, wrong)


@pytest.mark.parametrize(
    "name", ["", ".", "..", "x/y", "t*", "a+b", " a", "a\u00a0", "a\nb", "a\x1fb", "`", "x" * 257]
)
def test_a_bad_name_gets_400_wherever_a_name_is_made(api, ns, table, name):
    names = {"source": identifier(ns, "t"), "destination": identifier(ns, name)}
    for path, body in [
        ("namespaces", {"namespace": [ns, name]}),
        (path_of(ns) + "/tables", table_request(name)),
        (path_of(ns) + "/views", view_request(name)),
        (path_of(ns) + "/register", {"name": name, "metadata-location": "/a"}),
        ("tables/rename", names),
    ]:
        api.refused(400, "POST", path, body)


def test_one_bad_update_undoes_the_good_ones_before_it(api, table):
    good = set_properties({"a": "1"})["updates"][0]
    for bad in (
        {"action": "set-current-schema", "schema-id": 9},
        set_properties({"polaris.a": "1"})["updates"][0],
    ):
        api.refused(400, "POST", table, change(good, bad))


def test_an_oversized_body_gets_413_however_it_is_sent(api, server, table):
    body = json.dumps(set_properties({"a": "x" * MAX_BODY})).encode()
    assert str(MAX_BODY) in api.refused(413, "POST", table, data=body)["message"]
    api.refused(413, "POST", table, data=iter([body[:99], body[99:]]))
    api.refused(413, "POST", table, data=gzip.compress(body), headers={"Content-Encoding": "gzip"})
    api.refused(413, "POST", "/api/catalog/v1/oauth/tokens", data=b"a" * 100000)

    # Refused on its declared size, before any of it arrives.
    target = f"/api/catalog/v1/default/{table}".encode()
    assert raw(server, api, target, b"Content-Length: 99999999999\r\n", b"POST")[0] == 413


def test_a_small_body_of_very_many_values_gets_413(api, table):
    body = b'{"updates": [], "x": [' + b"{}," * 600000 + b"{}]}"
    assert "JSON values" in api.refused(413, "POST", table, data=body)["message"]
    api.ok("POST", table, change() | {"x": '\\"' + "{}," * 600000})


def test_large_bodies_share_a_budget_that_small_ones_do_not_need(api, server, table):
    large = change() | {"x": "x" * 100000}
    head = f"POST /api/catalog/v1/default/{table} HTTP/1.1\r\nContent-Length: {MAX_BODY}\r\n"
    head += f"Host: h\r\nAuthorization: {api.session.headers['Authorization']}\r\n\r\n"
    with ExitStack() as senders:
        for _ in range(4):
            senders.enter_context(server.connect()).sendall(head.encode() + bytes(MAX_BODY - 1))
        eventually(lambda: api.send("POST", table, large).status_code == 429)
        api.ok("POST", table, change())
    eventually(lambda: api.send("POST", table, large).ok)


def test_bodies_may_be_compressed_both_ways(api, ns):
    body = json.dumps(table_request("t", properties={"text": "x" * 5000})).encode()
    path, coding = path_of(ns) + "/tables", {"Content-Encoding": "gzip"}
    api.refused(400, "POST", path, data=gzip.compress(body)[:-9], headers=coding)
    api.refused(415, "POST", path, data=body, headers={"Content-Encoding": "br"})
    created = api.ok("POST", path, data=gzip.compress(b"\xef\xbb\xbf" + body), headers=coding)

    for accepted, used in [("br, GZIP;q=0.5", "gzip"), ("gzip;q=0", None), ("identity", None)]:
        response = api.send("GET", path_of(ns, "t"), headers={"Accept-Encoding": accepted})
        assert (response.headers.get("Content-Encoding"), response.json()) == (used, created)


@pytest.mark.parametrize(
    "status, target",
    [
        (400, b"namespaces/%zz"),
        (400, b"namespaces/a%00b"),
        (400, b"namespaces/%ff"),
        (400, b"namespaces/\xff"),
        (400, b"namespaces?parent=%"),
        (400, b"namespaces?parent=a&parent=b"),
        (400, b"namespaces?pageSize=0"),
        (400, b"namespaces?pageSize=many"),
        (400, b"namespaces?pageToken=!"),
        (400, b"namespaces/a/tables/t?snapshots=some"),
        (404, b"namespaces/a%2Ftables"),
        (404, b"namespaces//tables"),
        (404, b"namespaces/../namespaces"),
        (404, b"namespaces/a/functions"),
        (405, b"tables/rename"),
    ],
)
def test_a_bad_url_gets_the_error_body(api, server, status, target):
    answer, body = raw(server, api, b"/api/catalog/v1/default/" + target)
    assert (answer, body["error"]["code"]) == (status, status)


def test_an_unclear_purge_flag_drops_nothing(api, table):
    api.refused(400, "DELETE", table + "?purgeRequested=maybe")


def test_a_clients_text_cannot_reach_the_log_or_a_header_raw(api, server):
    raw(server, api, b"/escape-\x1b[2J")
    eventually(lambda: "/escape-\\x1b[2J" in server.log())
    response = api.send("GET", "namespaces", headers={"X-Request-ID": "a b"})
    assert response.headers["X-Request-ID"].isalnum()
