from tests.polaris.calls import create_generic, generic_request, generics, policies
from tests.support.admin import Admin
from tests.support.api import path_of
from tests.support.tables import (
    commit_staged,
    create_namespace,
    create_table,
    create_view,
    identifier,
    set_properties,
    table_request,
    view_request,
)


def names(answer: dict) -> list[str]:
    return [entry["name"] for entry in answer["identifiers"]]


def test_a_generic_table_is_returned_as_it_was_given_until_it_is_dropped(server, api):
    create_namespace(api, "db")
    table = generic_request("sales é", server.warehouse / "db/sales")
    table |= {"doc": "Daily", "properties": {"a": "b"}}
    path = generics(api, "db") + "/sales é"

    assert api.ok("POST", generics(api, "db"), table) == {"table": table}
    assert api.ok("GET", path) == {"table": table}
    api.refused(409, "DELETE", path_of("db"))
    api.ok("DELETE", path)
    for method in "GET", "DELETE":
        assert api.refused(404, method, path)["type"] == "NoSuchTableException"
    assert create_generic(api, "db", "bare") == {
        "name": "bare",
        "format": "delta",
        "properties": {},
    }


def test_a_bad_request_makes_no_table(api):
    create_namespace(api, "db")
    good = generic_request("g")
    for fault in {"name": "a/b"}, {"format": None}, {"doc": 1}, {"properties": {"polaris.x": "y"}}:
        api.refused(400, "POST", generics(api, "db"), good | fault)
    api.refused(404, "POST", generics(api, "missing"), good)
    assert names(api.ok("GET", generics(api, "db"))) == []


def test_each_kind_is_listed_and_found_only_as_itself(api):
    create_namespace(api, "db")
    create_table(api, "db", "t")
    create_view(api, "db", "v")
    create_generic(api, "db", "g")

    assert names(api.ok("GET", generics(api, "db"))) == ["g"]
    for kind, name in ("tables", "t"), ("views", "v"):
        assert names(api.ok("GET", f"{path_of('db')}/{kind}")) == [name]
        assert api.send("HEAD", path_of("db", "g", kind)).status_code == 404
        for method in "GET", "DELETE":
            api.refused(404, method, f"{generics(api, 'db')}/{name}")
            api.refused(404, method, path_of("db", "g", kind))
        api.refused(404, "POST", path_of("db", "g", kind), set_properties({"a": "b"}))
        rename = {"source": identifier("db", "g"), "destination": identifier("db", "new")}
        api.refused(404, "POST", f"{kind}/rename", rename)

    change = set_properties({"a": "b"}) | {"identifier": identifier("db", "g")}
    api.refused(404, "POST", "transactions/commit", {"table-changes": [change]})
    api.refused(404, "GET", path_of("db", "g") + "/credentials")
    api.refused(404, "POST", path_of("db", "g") + "/unregister")


def test_tables_views_and_generic_tables_cannot_take_each_others_names(api):
    create_namespace(api, "db")
    table = create_table(api, "db", "t")
    view = create_view(api, "db", "v")
    staged = create_table(api, "db", "g", stage_create=True)
    generic = create_generic(api, "db", "g")
    db = path_of("db")
    to_g = {"destination": identifier("db", "g")}
    file = {"name": "g", "metadata-location": table["metadata-location"]}

    for path, body in [
        (generics(api, "db"), generic_request("t")),
        (generics(api, "db"), generic_request("v")),
        (generics(api, "db"), generic_request("g")),
        (db + "/tables", table_request("g")),
        (db + "/views", view_request("g")),
        (db + "/tables/g", commit_staged(staged["metadata"])),
        (db + "/register", file),
        (db + "/register", file | {"overwrite": True}),
        (db + "/register-view", file | {"metadata-location": view["metadata-location"]}),
        ("tables/rename", to_g | {"source": identifier("db", "t")}),
        ("views/rename", to_g | {"source": identifier("db", "v")}),
    ]:
        assert api.refused(409, "POST", path, body)["type"] == "AlreadyExistsException"
    assert api.ok("GET", generics(api, "db") + "/g")["table"] == generic


def test_a_base_location_is_checked_like_a_tables(server, api):
    create_namespace(api, "db")
    table = create_table(api, "db", "t")["metadata"]["location"]

    for status, location in [
        (403, server.folder / "elsewhere"),
        (403, server.warehouse / "other/g"),
        (403, server.warehouse / "db"),
        (403, table + "/data"),
        (400, f"{server.warehouse}/db/../g"),
    ]:
        api.refused(status, "POST", generics(api, "db"), generic_request("g", location))
    assert names(api.ok("GET", generics(api, "db"))) == []


def test_no_table_lands_on_a_generic_tables_files_even_after_its_drop(server, api):
    create_namespace(api, "db")
    folder = f"file://{server.warehouse}/db/t"
    create_generic(api, "db", "g", folder)

    api.refused(403, "POST", path_of("db") + "/tables", table_request("t", location=folder))
    api.ok("DELETE", generics(api, "db") + "/g")
    assert create_table(api, "db", "t")["metadata"]["location"] != folder
    assert create_generic(api, "db", "g", folder)["base-location"] == folder


def test_a_dropped_generic_table_does_not_hold_up_its_catalogs_drop(server, api):
    create_namespace(api, "db")
    create_generic(api, "db", "g", server.warehouse / "db/g")
    api.ok("DELETE", generics(api, "db") + "/g")
    api.ok("DELETE", path_of("db"))

    Admin(api).ok("DELETE", "catalogs", "default")
    assert Admin(api).ok("GET", "catalogs") == {"catalogs": []}


def endpoints(api) -> list[str]:
    return api.ok("GET", "/api/catalog/v1/config")["endpoints"]


def test_endpoints_are_spelled_as_polariss_clients_expect(api):
    assert {
        "GET polaris/v1/{prefix}/namespaces/{namespace}/generic-tables/{generic-table}",
        "PUT /polaris/v1/{prefix}/namespaces/{namespace}/policies/{policy-name}/mappings",
        "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials",
    } <= set(endpoints(api))


def test_features_that_are_off_are_neither_served_nor_advertised(start_server):
    flags = "--feature", "ENABLE_GENERIC_TABLES=false", "--feature", "ENABLE_POLICY_STORE=false"
    api = start_server(*flags).api()

    assert "ENABLE_GENERIC_TABLES" in api.refused(406, "GET", generics(api, "db"))["message"]
    assert "ENABLE_POLICY_STORE" in api.refused(406, "GET", policies(api, "db"))["message"]
    assert [endpoint for endpoint in endpoints(api) if "polaris" in endpoint] == []
