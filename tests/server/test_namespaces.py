from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import path_of
from tests.support.tables import create_namespace, create_table, create_view, table_request


def children(api, parent, **query):
    return api.ok("GET", "namespaces", params={"parent": parent, **query})["namespaces"]


def test_config_names_the_catalog_and_the_routes(api, server):
    config = api.ok("GET", "/api/catalog/v1/config")
    assert config["defaults"] == {"default-base-location": f"file://{server.warehouse}"}
    assert config["overrides"] == {"prefix": "default", "namespace-separator": "%1F"}
    assert "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}" in config["endpoints"]
    assert not [entry for entry in config["endpoints"] if "function" in entry or "oauth" in entry]
    assert api.ok("GET", "/polaris/api/catalog/v1/config?warehouse=default") == config

    error = api.refused(404, "GET", "/api/catalog/v1/config?warehouse=DEFAULT")
    assert error["message"] == "Unable to find warehouse DEFAULT"


def test_a_namespace_lives_from_create_to_drop(api, server, ns):
    name, path = f"{ns}.child", path_of(f"{ns}.child")
    created = create_namespace(api, name, owner="data", size=3, ratio=0.1, hot=True)
    location = f"file://{server.warehouse}/{ns}/child/"
    properties = {"owner": "data", "size": "3", "ratio": "0.1", "hot": "true", "location": location}
    assert created == api.ok("GET", path) == {"namespace": [ns, "child"], "properties": properties}
    assert api.send("HEAD", path).status_code == 204
    error = api.refused(409, "POST", "namespaces", {"namespace": [ns, "child"]})
    assert error["message"] == f"Namespace already exists: {name}"

    body = {"updates": {"owner": "ml"}, "removals": ["size", "absent"]}
    answer = api.ok("POST", path + "/properties", body)
    assert answer == {"updated": ["owner"], "removed": ["size"], "missing": ["absent"]}
    del properties["size"]
    assert api.ok("GET", path)["properties"] == properties | {"owner": "ml"}

    api.ok("DELETE", path)
    assert api.send("HEAD", path).status_code == 404


def test_a_missing_namespace_is_named_everywhere(api):
    for request in [
        ("GET", path_of("no.such")),
        ("DELETE", path_of("no.such")),
        ("GET", path_of("no.such") + "/tables"),
        ("GET", path_of("no.such") + "/views"),
        ("GET", "namespaces?parent=no%1Fsuch"),
        ("POST", path_of("no.such") + "/properties", {}),
        ("POST", path_of("no.such") + "/tables", table_request("t")),
        ("POST", "namespaces", {"namespace": ["no", "such", "child"]}),
    ]:
        error = api.refused(404, *request)
        assert error["type"] == "NoSuchNamespaceException"
        assert error["message"] == "Namespace does not exist: no.such"


def test_lists_hold_direct_children_however_the_parent_is_encoded(api, ns):
    for name in ("a b", "a b.c", "a b.c.d", "50%"):
        create_namespace(api, f"{ns}.{name}")
    create_namespace(api, f"{ns}.50%.x")

    assert [ns] in children(api, "") and [ns, "a b"] not in children(api, "")
    assert children(api, ns) == [[ns, "50%"], [ns, "a b"]]
    assert children(api, f"{ns}\x1f50%") == [[ns, "50%", "x"]]
    for parent in ("%1Fa%20b", "%1Fa+b", "%1Fa%2520b", "%251Fa%2Bb"):
        assert api.ok("GET", f"namespaces?parent={ns}{parent}")["namespaces"] == [[ns, "a b", "c"]]
    for spelling in ("a%20b", "a+b"):
        assert api.ok("GET", f"namespaces/{ns}%1F{spelling}")["namespace"] == [ns, "a b"]


@pytest.mark.parametrize(
    "fill", [lambda api, ns, name: create_namespace(api, f"{ns}.{name}"), create_table, create_view]
)
def test_a_namespace_with_anything_in_it_stays(api, ns, fill):
    fill(api, ns, "x")
    error = api.refused(409, "DELETE", path_of(ns))
    assert error["type"] == "NamespaceNotEmptyException" and "is not empty" in error["message"]


@pytest.mark.parametrize(
    "status, body",
    [
        (422, {"updates": {"a": "1"}, "removals": ["a"]}),
        (400, {"updates": {"polaris.x": "1"}}),
        (400, {"updates": {"a": "1", "location": "file:///elsewhere"}}),
        (400, {"updates": {"a": "1"}, "removals": ["location"]}),
        (400, {"updates": {"a": "x" * 1100000}}),
    ],
)
def test_a_refused_property_update_changes_nothing(api, ns, status, body):
    before = api.ok("GET", path_of(ns))
    api.refused(status, "POST", path_of(ns) + "/properties", body)
    assert api.ok("GET", path_of(ns)) == before


def test_a_drop_and_a_create_inside_never_both_succeed(api, server, ns):
    other = server.api()
    with ThreadPoolExecutor(2) as pool:
        for number in range(30):
            name = f"{ns}.c{number}"
            create_namespace(api, name)
            create = pool.submit(api.send, "POST", path_of(name) + "/tables", table_request("t"))
            drop = pool.submit(other.send, "DELETE", path_of(name))
            statuses = create.result().status_code, drop.result().status_code
            assert statuses in ((200, 409), (404, 204))


def test_dropping_a_sibling_does_not_disturb_a_staged_create(api, server, ns):
    def churn(other):
        for _ in range(30):
            create_namespace(other, f"{ns}.n1")
            other.ok("DELETE", path_of(f"{ns}.n1"))

    with ThreadPoolExecutor(1) as pool:
        churning = pool.submit(churn, server.api())
        for _ in range(30):
            assert "metadata" in create_table(api, ns, "t", stage_create=True)
        churning.result()
