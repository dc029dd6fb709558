import gzip
import json
import re

import pyarrow as pa
import pytest
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import LongType, NestedField, StringType

from tests.support.api import path_of
from tests.support.tables import (
    append,
    change,
    commit_staged,
    create_namespace,
    create_table,
    create_view,
    files_under,
    identifier,
    local_path,
    set_properties,
    table_request,
    view_request,
    view_version,
)


def names(api, ns, kind="tables"):
    return [entry["name"] for entry in api.ok("GET", f"{path_of(ns)}/{kind}")["identifiers"]]


def rename(source, destination):
    return {"source": identifier(*source), "destination": identifier(*destination)}


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_new_table_is_a_standard_metadata_file(api, server, ns, version):
    created = create_table(api, ns, "t", properties={"format-version": version})
    folder = f"file://{server.warehouse}/{ns}/t"
    name = r"/metadata/00000-[0-9a-f-]{36}\.metadata\.json"
    assert re.fullmatch(re.escape(folder) + name, created["metadata-location"])
    assert json.loads(local_path(created["metadata-location"]).read_text()) == created["metadata"]
    assert created["metadata"]["format-version"] == version
    assert created["metadata"]["location"] == folder
    assert api.ok("GET", path_of(ns, "t")) == created

    exists = api.send("HEAD", path_of(ns, "t"))
    assert (exists.status_code, exists.content) == (204, b"")


def test_a_missing_table_is_a_missing_table_even_without_its_namespace(api, ns):
    create_view(api, ns, "v")
    for namespace, name in ((ns, "t"), (ns, "v"), (f"{ns}.t", "snapshots")):
        assert api.send("HEAD", path_of(namespace, name)).status_code == 404
        for method, body in (("GET", None), ("DELETE", None), ("POST", change())):
            error = api.refused(404, method, path_of(namespace, name), body)
            assert error["type"] == "NoSuchTableException"
            assert error["message"] == f"Table does not exist: {namespace}.{name}"


def test_tables_and_views_share_their_names(api, ns):
    create_table(api, ns, "t")
    create_view(api, ns, "v")
    for kind, body, message in [
        ("tables", table_request("t"), "Table already exists"),
        ("tables", table_request("t", stage_create=True), "Table already exists"),
        ("tables", table_request("v"), "View with same name already exists"),
        ("views", view_request("v"), "View already exists"),
        ("views", view_request("t"), "Table with same name already exists"),
    ]:
        error = api.refused(409, "POST", f"{path_of(ns)}/{kind}", body)
        assert error["message"] == f"{message}: {ns}.{body['name']}"
    assert (names(api, ns), names(api, ns, "views")) == (["t"], ["v"])


def test_a_rename_moves_the_name_and_no_file(api, ns):
    create_namespace(api, f"{ns}.other")
    created = create_table(api, ns, "t")
    create_view(api, ns, "v")

    error = api.refused(409, "POST", "tables/rename", rename((ns, "t"), (ns, "v")))
    assert error["message"] == f"Cannot rename {ns}.t to {ns}.v. View already exists"
    error = api.refused(404, "POST", "tables/rename", rename((ns, "t"), ("absent", "t")))
    assert error["type"] == "NoSuchNamespaceException"

    api.ok("POST", "tables/rename", rename((ns, "t"), (f"{ns}.other", "u")))
    assert names(api, ns) == []
    assert api.ok("GET", path_of(f"{ns}.other", "u")) == created
    committed = api.ok("POST", path_of(f"{ns}.other", "u"), append(created["metadata"]))
    assert committed["metadata-location"].startswith(created["metadata"]["location"] + "/")


@pytest.mark.parametrize(
    "name",
    ["x%2Fy", "a b", "a.b", "entries", "history", "files", "é表", "it's;--", "a$b", "表" * 256],
)
def test_whatever_can_be_created_can_be_used_and_dropped(api, server, ns, name):
    rows = pa.table({"n": [1]})
    catalog = server.pyiceberg()
    catalog.create_table((ns, name), rows.schema).append(rows)
    assert catalog.load_table((ns, name)).scan().to_arrow().equals(rows)
    assert names(api, ns) == [name]
    api.ok("DELETE", path_of(ns, name))


def test_a_staged_table_appears_only_when_committed(api, ns):
    staged = create_table(api, ns, "t", stage_create=True)
    assert "metadata-location" not in staged
    assert names(api, ns) == [] and not files_under(staged["metadata"]["location"])

    committed = api.ok("POST", path_of(ns, "t"), commit_staged(staged["metadata"]))["metadata"]
    assert committed["table-uuid"] == staged["metadata"]["table-uuid"]
    error = api.refused(409, "POST", path_of(ns, "t"), commit_staged(staged["metadata"]))
    assert error["message"] == "Requirement failed: table already exists"


def test_a_staged_table_keeps_the_ids_that_its_files_use(server, ns):
    catalog = server.pyiceberg()
    schema = Schema(NestedField(7, "n", LongType()), NestedField(9, "kind", StringType()))
    spec = PartitionSpec(PartitionField(9, 1005, IdentityTransform(), "kind"))
    with catalog.create_table_transaction((ns, "t"), schema, partition_spec=spec) as transaction:
        transaction.append(pa.table({"n": [1, 2], "kind": ["a", "b"]}))
        staged = transaction.table_metadata

    table = catalog.load_table((ns, "t"))
    assert (table.schema(), table.spec()) == (staged.schema(), staged.spec())
    assert table.sort_order().order_id == staged.default_sort_order_id
    assert table.scan(row_filter="kind = 'b'").to_arrow()["n"].to_pylist() == [2]


def test_a_listing_is_whole_without_paging_and_exact_with_it(api, ns):
    # These sort differently by bytes and by any language's rules.
    expected = sorted(f"{'aB_é'[number % 4]}{number}" for number in range(250))
    for name in expected:
        create_table(api, ns, name)
    create_view(api, ns, "a00")
    assert names(api, ns) == expected

    paged, token = [], ""
    while token is not None:
        page = api.ok("GET", path_of(ns) + "/tables", params={"pageToken": token, "pageSize": 7})
        assert 0 < len(page["identifiers"]) <= 7
        paged += [entry["name"] for entry in page["identifiers"]]
        token = page["next-page-token"]
    assert paged == expected
    assert api.ok("GET", path_of(ns) + "/tables?pageSize=250")["next-page-token"] is None


def test_the_etag_follows_the_state_and_the_snapshots_asked_for(api, ns):
    path = path_of(ns, "t")
    metadata = create_table(api, ns, "t")["metadata"]
    for snapshot_id in (1, 2):
        metadata = api.ok("POST", path, append(metadata, snapshot_id))["metadata"]
    whole, refs = api.send("GET", path), api.send("GET", path + "?snapshots=refs")
    assert [s["snapshot-id"] for s in refs.json()["metadata"]["snapshots"]] == [2]
    assert refs.json()["metadata"]["snapshot-log"] == metadata["snapshot-log"]

    def status(query, tag):
        return api.send("GET", path + query, headers={"If-None-Match": tag}).status_code

    tag = whole.headers["ETag"]
    assert status("", tag) == status("?snapshots=all", f'W/"other", {tag}') == 304
    assert status("?snapshots=refs", refs.headers["ETag"]) == 304
    assert status("?snapshots=refs", tag) == status("", refs.headers["ETag"]) == 200
    api.ok("POST", path, set_properties({"a": "1"}))
    assert status("", tag) == 200


def test_write_metadata_properties_place_and_compress_the_file(api, server, ns):
    folder = f"file://{server.warehouse}/{ns}/elsewhere"
    create_table(api, ns, "t")
    properties = {"write.metadata.path": folder + "/", "write.metadata.compression-codec": "gzip"}
    committed = api.ok("POST", path_of(ns, "t"), set_properties(properties))
    file = committed["metadata-location"]
    assert re.fullmatch(re.escape(folder) + r"/00001-[0-9a-f-]+\.gz\.metadata\.json", file)
    assert json.loads(gzip.decompress(local_path(file).read_bytes())) == committed["metadata"]
    api.refused(
        400, "POST", path_of(ns, "t"), set_properties({"write.metadata.compression-codec": "lz4"})
    )


@pytest.mark.parametrize("name", ["a.metadata.json", "a.gz.metadata.json", "a.metadata.json.gz"])
def test_an_unregistered_table_can_be_registered_again(api, ns, name):
    metadata = create_table(api, ns, "t")["metadata"]
    last = api.ok("POST", path_of(ns, "t"), append(metadata))
    gone = api.ok("POST", path_of(ns, "t") + "/unregister")
    assert (gone["metadata-location"], gone["metadata"]) == (
        last["metadata-location"],
        last["metadata"],
    )
    api.refused(404, "POST", path_of(ns, "t"), set_properties({"a": "1"}))

    text = json.dumps(last["metadata"] | {"x-vendor": {"kept": [1]}}, indent=2).encode()
    file = local_path(metadata["location"]) / "metadata" / name
    file.write_bytes(gzip.compress(text) if ".gz" in name else text)
    body = {"name": "u", "metadata-location": f"file:{file}"}
    registered = api.ok("POST", path_of(ns) + "/register", body)
    assert registered["metadata-location"] == f"file:{file}"
    after = api.ok("POST", path_of(ns, "u"), append(registered["metadata"]))["metadata"]
    assert len(after["snapshots"]) == 2 and after["x-vendor"] == {"kept": [1]}


def test_register_replaces_a_table_only_with_overwrite(api, ns):
    first = create_table(api, ns, "t")
    api.ok("POST", path_of(ns, "t"), append(first["metadata"]))
    body = {"name": "t", "metadata-location": first["metadata-location"]}
    api.refused(409, "POST", path_of(ns) + "/register", body)
    assert api.ok("POST", path_of(ns) + "/register", body | {"overwrite": True}) == first
    assert api.ok("GET", path_of(ns, "t")) == first


def test_a_rewritten_file_that_is_registered_again_gets_a_new_etag(api, ns):
    created = create_table(api, ns, "t")
    tag = api.send("GET", path_of(ns, "t")).headers["ETag"]
    body = {"name": "t", "metadata-location": created["metadata-location"], "overwrite": True}
    for value in "12":
        rewritten = created["metadata"] | {"properties": {"a": value}}
        local_path(created["metadata-location"]).write_text(json.dumps(rewritten))
        api.ok("POST", path_of(ns) + "/register", body)
        response = api.send("GET", path_of(ns, "t"), headers={"If-None-Match": tag})
        assert response.json()["metadata"] == rewritten
        tag = response.headers["ETag"]


def test_register_refuses_what_is_no_table_metadata(api, server, ns):
    view = create_view(api, ns, "v")["metadata-location"]
    api.ok("DELETE", path_of(ns, "v", "views"))
    damaged = server.warehouse / ns / "t" / "a.metadata.json"
    damaged.parent.mkdir()
    damaged.write_text('{"format-version": 2, ')
    for status, file in ((400, view), (400, damaged), (404, damaged.with_name("absent.json"))):
        body = {"name": "t", "metadata-location": str(file)}
        api.refused(status, "POST", path_of(ns) + "/register", body)
    assert names(api, ns) == []


def test_a_view_is_created_replaced_renamed_dropped_and_registered(api, ns):
    create_view(api, ns, "v")
    replace = change(
        {"action": "add-view-version", "view-version": view_version("SELECT 2")},
        {"action": "set-current-view-version", "view-version-id": -1},
    )
    replaced = api.ok("POST", path_of(ns, "v", "views"), replace)
    assert replaced["metadata"]["current-version-id"] == 2
    api.ok("POST", "views/rename", rename((ns, "v"), (ns, "w")))
    assert api.ok("GET", path_of(ns, "w", "views")) == replaced
    assert api.send("HEAD", path_of(ns, "w", "views")).status_code == 204

    api.ok("DELETE", path_of(ns, "w", "views"))
    assert api.refused(404, "GET", path_of(ns, "w", "views"))["type"] == "NoSuchViewException"
    body = {"name": "back", "metadata-location": replaced["metadata-location"]}
    assert api.ok("POST", path_of(ns) + "/register-view", body) == replaced


def test_metrics_reports_are_accepted_for_tables_that_exist(api, ns):
    create_table(api, ns, "t")
    report = {"report-type": "commit-report", "table-name": "t", "snapshot-id": 1}
    report |= {"sequence-number": 1, "operation": "append", "metrics": {}}
    assert api.send("POST", path_of(ns, "t") + "/metrics", report).status_code == 204
    api.refused(404, "POST", path_of(ns, "u") + "/metrics", report)
    api.refused(400, "POST", path_of(ns, "t") + "/metrics", {})


@pytest.mark.parametrize(
    "damage, status", [(None, 404), (lambda text: text[:99], 500), (lambda text: text + " ", 500)]
)
def test_a_lost_or_changed_metadata_file_fails_only_its_own_load(start_server, damage, status):
    server = start_server()
    api = server.api()
    create_namespace(api, "ns")
    file = local_path(create_table(api, "ns", "t")["metadata-location"])
    sound = create_table(api, "ns", "sound")
    server.stop()
    file.write_text(damage(file.read_text())) if damage else file.unlink()
    server.start()

    error = api.refused(status, "GET", path_of("ns", "t"))
    assert error["type"] != "NoSuchTableException" and str(file) in error["message"]
    assert names(api, "ns") == ["sound", "t"]
    assert api.ok("GET", path_of("ns", "sound")) == sound
    api.ok("DELETE", path_of("ns", "t"))
    create_table(api, "ns", "t")
