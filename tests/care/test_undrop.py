import pyarrow as pa
import pytest

from tests.care.calls import care_path, drop, dropped, dropped_path, loaded, rows, snapshot_ids
from tests.support.admin import Admin, unique
from tests.support.api import path_of
from tests.support.proxy import Proxy
from tests.support.tables import (
    commit_staged,
    create_namespace,
    create_table,
    eventually,
    files_under,
    identifier,
    local_path,
)


def undrop_path(api, table_id):
    return dropped_path(api, table_id, "undrop")


def jobs_of(server, table_id):
    return server.sql(f"SELECT kind FROM job WHERE entity_id = {table_id}")


@pytest.mark.parametrize("purge", [False, True])
def test_a_table_comes_back_with_its_history_and_grants(server, api, catalog, ns, run, purge):
    table = loaded(catalog, ns, [1], [2])
    reader = Admin(api).create_user()
    Admin(api).grant("default", reader.name, "TABLE_READ_DATA", ns, table="t")
    history = run("table", "history", f"{ns}.t")
    table_id = drop(api, ns, "t", purge)

    (listed,) = run("ls", "--dropped", ns)["tables"]
    assert listed["undrop-until-ms"] - listed["dropped-ms"] == 7 * 86_400_000
    assert listed["purge-requested"] == purge
    assert f"{ns}.t " in server.cli("ls", "--dropped").stdout
    preview = run("table", "undrop", f"{ns}.t", "--dry-run")
    assert preview["grants"] == [{"role": reader.name, "privilege": "TABLE_READ_DATA"}]
    assert (preview["snapshot-count"], preview["files-checked"]) == (2, 6)
    assert dropped(api, ns) == [listed] and bool(jobs_of(server, table_id)) == purge

    assert f"is back as {ns}.t" in server.cli("table", "undrop", f"{ns}.t").stdout
    assert not dropped(api, ns) and not jobs_of(server, table_id)
    assert run("table", "history", f"{ns}.t") == history
    table.refresh().append(pa.table({"n": [3]}))
    assert rows(server.pyiceberg(credential=reader.credential), ns) == [1, 2, 3]
    api.refused(404, "POST", undrop_path(api, table_id))


def test_tables_that_shared_a_name_come_back_under_others(server, api, catalog, ns, run):
    table_ids = []
    for number in (1, 2):
        loaded(catalog, ns, [number])
        table_ids.append(drop(api, ns, "t"))
    loaded(catalog, ns, [3])
    first = api.ok("GET", dropped_path(api), params={"namespace": ns, "pageSize": 1})
    pages = first["tables"] + dropped(api, ns, pageToken=first["next-page-token"])
    assert [each["id"] for each in pages] == table_ids[::-1]

    assert "--as" in server.cli("table", "undrop", f"{ns}.t", status=1).stderr
    assert "--id" in server.cli("table", "purge", f"{ns}.t", "--apply", status=2).stderr
    run("table", "undrop", f"{ns}.t", "--as", f"{ns}.first", "--id", table_ids[0])
    run("table", "undrop", f"{ns}.t", "--as", "second")
    assert [rows(catalog, ns, name) for name in ("first", "second", "t")] == [[1], [2], [3]]


def test_a_dropped_namespace_is_made_again_and_no_other(server, api, catalog, ns, run):
    create_namespace(api, f"{ns}.inner")
    create_table(api, f"{ns}.inner", "t")
    drop(api, f"{ns}.inner", "t")
    for name in (f"{ns}.inner", ns):
        api.ok("DELETE", path_of(name))

    assert [each["namespace"] for each in run("ls", "--dropped", ns)["tables"]] == [[ns, "inner"]]
    assert dropped(api, ns[:-1]) == dropped(api, ns, name="t") == []
    slip = server.cli("table", "undrop", f"{ns}.inner.t", "--as", f"default.{ns}.t", status=1)
    assert "Namespace does not exist" in slip.stderr
    assert run("table", "undrop", f"{ns}.inner.t", "--dry-run")["creates-namespace"]
    api.refused(404, "GET", path_of(ns))
    run("table", "undrop", f"{ns}.inner.t")
    assert catalog.list_tables((ns, "inner")) == [(ns, "inner", "t")]
    api.refused(409, "DELETE", path_of(f"{ns}.inner"))


def test_undrop_gives_nobody_what_they_did_not_have(server, api, catalog, ns):
    loaded(catalog, ns, [1])
    table_id = drop(api, ns, "t")
    own = unique("own")
    create_namespace(api, own)
    user = Admin(api).create_user("TABLE_FULL_METADATA")
    Admin(api).grant("default", user.name, "TABLE_READ_DATA", own)
    theirs = server.api(user.credential)
    path = undrop_path(api, table_id)
    theirs.refused(403, "POST", path, {"as": identifier(own, "t")})
    assert theirs.ok("POST", path, {"dry-run": True})["grants"] is None

    # Whoever has a later namespace of the same name has no right to the earlier one's tables.
    api.ok("DELETE", path_of(ns))
    theirs.refused(403, "POST", path)
    create_namespace(api, ns)
    heir = Admin(api).create_user()
    Admin(api).grant("default", heir.name, "CATALOG_MANAGE_CONTENT", ns)
    assert dropped(server.api(heir.credential), ns) == []
    server.api(heir.credential).refused(403, "POST", path)


def test_a_missing_file_stops_an_undrop_unless_it_is_forced(server, api, catalog, ns, run):
    table = loaded(catalog, ns, [1], [2])
    old, new = table.snapshots()
    data = next(iter(table.scan().plan_files())).file.file_path
    manifest = new.manifests(table.io)[0].manifest_path
    # From here on, only the table's history reads those.
    table.delete()
    table_id = drop(api, ns, "t", purge=True)
    for path in [table.metadata_location, old.manifest_list, new.manifest_list, manifest, data]:
        file = local_path(path)
        content = file.read_bytes()
        file.unlink()
        assert file.name in api.refused(422, "POST", undrop_path(api, table_id))["message"]
        file.write_bytes(content)

    file.unlink()
    assert file.name in server.cli("table", "undrop", f"{ns}.t", status=1).stderr
    assert jobs_of(server, table_id)
    run("table", "undrop", f"{ns}.t", "--force")
    assert len(snapshot_ids(table)) == 3

    drop(api, ns, "t")
    local_path(table.metadata_location).unlink()
    assert "file is lost" in server.cli("table", "undrop", f"{ns}.t", "--force").stdout
    earlier = table.metadata.metadata_log[-1].metadata_file
    mend = {"name": "t", "metadata-location": earlier, "overwrite": True}
    assert len(api.ok("POST", path_of(ns) + "/register", mend)["metadata"]["snapshots"]) == 2


def test_a_table_that_gave_way_or_left_the_catalog_stays_gone(api, catalog, ns):
    location = loaded(catalog, ns, [1]).location()
    table_id = drop(api, ns, "t")
    create_table(api, ns, "heir", location=location)
    assert "another table" in api.refused(409, "POST", undrop_path(api, table_id))["message"]
    api.ok("POST", path_of(ns, "heir") + "/unregister")
    assert dropped(api, ns) == []


def test_a_create_that_was_only_staged_in_its_folder_gives_way(server, api, catalog, ns, run):
    location = loaded(catalog, ns, [1]).location()
    drop(api, ns, "t")
    staged = create_table(api, ns, "new", location=location, stage_create=True)["metadata"]
    create_table(api, ns, "t2", stage_create=True)
    run("table", "undrop", f"{ns}.t")
    api.refused(404, "GET", path_of(ns, "new") + "/credentials")
    api.refused(403, "POST", path_of(ns, "new"), commit_staged(staged))
    api.ok("GET", path_of(ns, "t2") + "/credentials")
    assert rows(catalog, ns) == [1]


def test_nothing_comes_back_after_its_window(start_server):
    server = start_server("--undrop-window", "0s")
    api = server.api()
    create_namespace(api, "ns")
    create_table(api, "ns", "t")
    api.ok("DELETE", path_of("ns", "t"))
    assert "undrop window" in server.cli("table", "undrop", "ns.t", status=1).stderr
    [[table_id]] = server.sql("SELECT id FROM entity WHERE dropped_ms IS NOT NULL")
    assert "ended at" in api.refused(409, "POST", undrop_path(api, table_id))["message"]
    for unknown in ["1", "x", "-1"]:
        api.refused(404, "POST", undrop_path(api, unknown))


@pytest.mark.parametrize("purge", [False, True])
def test_an_administrator_purges_now(server, api, catalog, ns, purge):
    table = loaded(catalog, ns, [1])
    table_id = drop(api, ns, "t", purge)
    assert "Add --apply" in server.cli("table", "purge", f"{ns}.t").stdout
    assert dropped(api, ns) and files_under(table.location())

    server.cli("table", "purge", f"{ns}.t", "--apply")
    assert api.send("POST", undrop_path(api, table_id)).status_code in (404, 409)
    eventually(lambda: not files_under(table.location()))


def test_a_purge_that_may_delete_nothing_leaves_the_window_open(server, api, ns, run):
    create_table(api, ns, "t", properties={"gc.enabled": "false"})
    drop(api, ns, "t")
    assert "gc.enabled" in server.cli("table", "purge", f"{ns}.t", "--apply", status=1).stderr
    assert run("table", "undrop", f"{ns}.t")["applied"]


def test_a_registered_table_is_purged_only_once_adopted(server, api, catalog, ns, run):
    table = loaded(catalog, ns, [1])
    drop(api, ns, "t")
    catalog.register_table((ns, "t"), table.metadata_location)
    assert run("table", "adopt", f"{ns}.t", "--dry-run")["folders"] == [table.location()]
    drop(api, ns, "t")
    assert "adopt" in server.cli("table", "purge", f"{ns}.t", "--apply", status=1).stderr

    run("table", "undrop", f"{ns}.t")
    assert "now owns" in server.cli("table", "adopt", f"{ns}.t").stdout
    catalog.load_table((ns, "t")).append(pa.table({"n": [2]}))
    assert api.ok("POST", care_path(api, ns, "t", "adopt"))["owned-before"]
    drop(api, ns, "t")
    run("table", "purge", f"{ns}.t", "--apply")
    eventually(lambda: not files_under(table.location()))


def test_on_s3_a_purge_that_begins_during_the_check_wins(server, minio):
    with Proxy(minio.url) as store:
        name = minio.create_catalog(server, endpointInternal=store.url)
        api, catalog = server.api(warehouse=name), server.pyiceberg(warehouse=name)
        create_namespace(api, "ns")
        table = loaded(catalog, "ns", [1], [2])
        data = next(iter(table.scan().plan_files())).file.file_path
        api.ok("POST", undrop_path(api, drop(api, "ns", "t", purge=True)))
        assert rows(catalog, "ns") == [1, 2]
        assert not any(".parquet" in request.path for request in store.requests)

        table_id = drop(api, "ns", "t", purge=True)
        lease = f"UPDATE job SET attempts = %d WHERE entity_id = {table_id}"

        def begin_purge(request):
            server.sql(lease % 1)
            return store.forward(request)

        store.answer = begin_purge
        assert "purged" in api.refused(409, "POST", undrop_path(api, table_id))["message"]
        assert dropped(api, "ns") == []

        store.answer = store.forward
        server.sql(lease % 0)
        table.io.delete(data)
        assert data in api.refused(422, "POST", undrop_path(api, table_id))["message"]
