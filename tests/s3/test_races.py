"""The catalog changes after a commit has made its plan, while it waits for the store."""

import threading

import pytest

from tests.care.calls import drop, dropped_path
from tests.support.admin import Admin
from tests.support.api import path_of
from tests.support.tables import (
    create_namespace,
    create_table,
    eventually,
    identifier,
    table_request,
)

TABLES = path_of("ns") + "/tables"


@pytest.fixture(scope="module")
def server(start_module_server, minio):
    return start_module_server(env=minio.env)


@pytest.fixture
def lake(new_lake, store):
    return new_lake(endpointInternal=store.url)


def after_next(store, matches, action) -> None:
    """Runs `action` before the server gets the answer to the next call that matches."""

    def interrupt(request):
        reply = store.forward(request)
        if matches(request):
            store.answer = store.relay
            action()
        return reply

    store.answer = interrupt


def is_put(request) -> bool:
    return request.method == "PUT"


@pytest.mark.parametrize(
    ("rival", "staged"), [("a/b", False), ("a", False), ("a/b/c", False), ("a", True)]
)
def test_a_folder_that_was_vacant_goes_to_one_table(lake, store, minio, rival, staged):
    base = f"s3://{lake.name}/wh/ns"
    members = {"location": f"{base}/{rival}", "stage_create": staged}
    after_next(store, is_put, lambda: create_table(lake.api, "ns", "rival", **members))

    lake.api.refused(403, "POST", TABLES, table_request("t", location=f"{base}/a/b"))
    assert len(minio.keys(base)) == (0 if staged else 1)


def test_a_default_folder_that_is_taken_meanwhile_gets_a_suffix(lake, store):
    usual = f"s3://{lake.name}/wh/ns/t"
    after_next(store, is_put, lambda: create_table(lake.api, "ns", "rival", location=usual))
    assert create_table(lake.api, "ns", "t")["metadata"]["location"].startswith(usual + "-")


def test_a_name_that_was_free_goes_to_one_table(lake, store):
    create_table(lake.api, "ns", "rival")
    rename = {"source": identifier("ns", "rival"), "destination": identifier("ns", "t")}
    after_next(store, is_put, lambda: lake.api.ok("POST", "tables/rename", rename))
    assert lake.api.refused(409, "POST", TABLES, table_request("t"))["type"].startswith("Already")


def test_a_table_lands_in_the_namespace_that_has_the_name_by_then(lake, store):
    def replace_namespace():
        lake.api.ok("DELETE", path_of("ns"))
        create_namespace(lake.api, "ns")

    after_next(store, is_put, replace_namespace)
    made = create_table(lake.api, "ns", "t")
    assert lake.api.ok("GET", path_of("ns", "t"))["metadata"] == made["metadata"]


def test_a_table_that_is_undropped_meanwhile_keeps_its_folder(lake, store):
    api = lake.api
    Admin(api).set_properties(lake.name, {"allow.overlapping.table.location": "true"})
    old = create_table(api, "ns", "old")["metadata"]
    undrop = dropped_path(api, drop(api, "ns", "old"), "undrop")
    after_next(store, is_put, lambda: api.ok("POST", undrop, {}))

    create_table(api, "ns", "new", location=old["location"])
    assert api.ok("GET", path_of("ns", "old"))["metadata"] == old


def test_files_that_are_purged_meanwhile_are_not_registered(lake, store, server):
    api = lake.api
    file = create_table(api, "ns", "old")["metadata-location"]
    table_id = drop(api, "ns", "old")

    def purge():
        api.ok("POST", dropped_path(api, table_id, "purge"), {})
        eventually(lambda: not server.sql(f"SELECT 1 FROM job WHERE entity_id = {table_id}"))

    after_next(store, lambda request: request.method == "GET", purge)
    api.refused(404, "POST", path_of("ns") + "/register", {"name": "t", "metadata-location": file})


def test_files_whose_purge_begins_meanwhile_are_not_registered(lake, store):
    api = lake.api
    file = create_table(api, "ns", "old")["metadata-location"]
    table_id = drop(api, "ns", "old")
    deleting, answered = threading.Event(), threading.Event()

    def hold_deletions(request):
        if request.method in ("POST", "DELETE"):
            deleting.set()
            answered.wait(60)
        return store.relay(request)

    def begin_purge():
        store.answer = hold_deletions
        api.ok("POST", dropped_path(api, table_id, "purge"), {})
        assert deleting.wait(60)

    after_next(store, lambda request: request.method == "GET", begin_purge)
    body = {"name": "t", "metadata-location": file}
    try:
        assert (
            "being purged" in api.refused(409, "POST", path_of("ns") + "/register", body)["message"]
        )
    finally:
        answered.set()
