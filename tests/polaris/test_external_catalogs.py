"""EXTERNAL catalogs, which mirror tables that are written elsewhere, and their notifications."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.polaris.calls import create_generic
from tests.support.admin import Admin, unique
from tests.support.api import Api, path_of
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

DELEGATION = {"X-Iceberg-Access-Delegation": "vended-credentials"}
NEEDS = "TABLE_CREATE", "TABLE_WRITE_PROPERTIES", "TABLE_DROP", "NAMESPACE_CREATE", "NAMESPACE_DROP"


@pytest.fixture(scope="module")
def server(start_module_server, file_root):
    return start_module_server("--file-root", file_root)


@pytest.fixture(scope="module")
def samples(server):
    """The metadata of a table and of a view."""
    api = server.api()
    create_namespace(api, "db")
    return create_table(api, "db", "t")["metadata"], create_view(api, "db", "v")["metadata"]


@pytest.fixture
def admin(server):
    return Admin(server.api())


@pytest.fixture
def folder(file_root):
    return file_root / unique("mirror")


@pytest.fixture
def mirror(server, admin, folder) -> Api:
    admin.create_catalog(folder.name, folder, type="EXTERNAL")
    admin.grant(folder.name, "catalog_admin", "CATALOG_MANAGE_CONTENT")
    return server.api(warehouse=folder.name)


def write_metadata(sample: dict, table: Path, **members) -> str:
    file = table / "metadata" / f"{uuid.uuid4()}.metadata.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(sample | {"location": f"file://{table}"} | members))
    return f"file://{file}"


def notification(kind: str, table: str, file: str, timestamp: int = 1) -> tuple[str, str, dict]:
    namespace, name = table.rsplit(".", 1)
    payload = {"table-name": name, "timestamp": timestamp, "metadata-location": file}
    body = {"notification-type": kind, "payload": payload}
    return "POST", path_of(namespace, name) + "/notifications", body


def test_a_mirror_takes_tables_from_anywhere_in_it_and_changes_none(mirror, folder, samples):
    create_namespace(mirror, "db")
    db = path_of("db")
    table = {"name": "t", "metadata-location": write_metadata(samples[0], folder / "x/t")}
    view = {"name": "v", "metadata-location": write_metadata(samples[1], folder / "x/v")}
    mirror.ok("POST", db + "/register", table)
    mirror.ok("POST", db + "/register-view", view)
    change = set_properties({"a": "b"})
    together = {"table-changes": [change | {"identifier": identifier("db", "t")}]}
    to_new = {"destination": identifier("db", "new")}

    for words, method, path, body in [
        ("create table", "POST", db + "/tables", table_request("new")),
        ("create table", "POST", db + "/tables", table_request("new", stage_create=True)),
        ("create view", "POST", db + "/views", view_request("new")),
        ("update table", "POST", db + "/tables/t", change),
        ("update table", "POST", db + "/tables/new", commit_staged(samples[0])),
        ("update table", "POST", "transactions/commit", together),
        ("update view", "POST", db + "/views/v", change),
        ("rename table", "POST", "tables/rename", to_new | {"source": identifier("db", "t")}),
        ("rename view", "POST", "views/rename", to_new | {"source": identifier("db", "v")}),
        ("drop table", "DELETE", db + "/tables/t?purgeRequested=true", None),
    ]:
        message = mirror.refused(400, method, path, body)["message"]
        assert message == f"Cannot {words} on static-facade external catalogs."
    error = mirror.refused(400, "POST", db + "/register", table | {"overwrite": True})
    assert "only supported for internal" in error["message"]

    assert mirror.ok("GET", db + "/tables/t")["metadata-location"] == table["metadata-location"]
    mirror.ok("DELETE", db + "/tables/t")


def test_notifications_move_the_pointer_in_order_and_make_namespaces(mirror, folder, samples):
    first, second = (write_metadata(samples[0], folder / "a/b/c/t") for _ in range(2))
    create_namespace(mirror, "a")
    table = path_of("a.b.c", "t")

    mirror.ok(*notification("UPDATE", "a.b.c.t", first, 10))
    assert mirror.ok("GET", table)["metadata-location"] == first
    assert mirror.ok("GET", path_of("a.b"))["properties"] == {"location": f"file://{folder}/a/b/"}
    mirror.refused(409, *notification("UPDATE", "a.b.c.t", second, 10))
    mirror.ok(*notification("CREATE", "a.b.c.t", second, 20))
    mirror.refused(409, *notification("UPDATE", "a.b.c.t", first, 19))
    assert mirror.ok("GET", table)["metadata-location"] == second

    for _ in range(2):
        mirror.ok(*notification("DROP", "a.b.c.t", second, 30))
    mirror.refused(404, "GET", table)
    mirror.ok(*notification("CREATE", "a.b.c.t", first, 40))
    assert mirror.ok("GET", table)["metadata-location"] == first


def test_racing_notifications_share_namespaces_and_leave_the_newest(
    server, mirror, folder, samples
):
    files = {
        (t, n): write_metadata(samples[0], folder / f"t{t}") for n in range(4) for t in range(4)
    }

    def send(key) -> int:
        request = notification("UPDATE", f"a.b.t{key[0]}", files[key], key[1])
        return server.api(warehouse=folder.name).send(*request).status_code

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(send, files)) <= {204, 409}
    for t in range(4):
        assert mirror.ok("GET", path_of("a.b", f"t{t}"))["metadata-location"] == files[t, 3]


def test_a_refused_notification_leaves_no_namespace(mirror, folder, file_root, samples):
    sample, table, outside = samples[0], folder / "t", file_root / "outside"
    taken = write_metadata(sample, folder / "taken")
    mirror.ok(*notification("CREATE", "db.taken", taken))
    create_generic(mirror, "db", "generic")
    good = write_metadata(sample, table)

    for status, name, file in [
        (403, "a.b.t", write_metadata(sample, outside)),
        (403, "a.b.t", write_metadata(sample, table, location=str(outside))),
        (403, "a.b.t", write_metadata(sample, table, properties={"write.data.path": str(outside)})),
        (403, "a.b.t", taken),
        (403, "a.b.t", write_metadata(sample, folder / "a/b")),
        (400, "a.b.t", write_metadata(sample, table, location=str(folder / "other"))),
        (400, "a.b.t", write_metadata(samples[1], table)),
        (404, "a.b.t", f"file://{table}/metadata/missing.json"),
        (400, "a.b*.t", good),
        (400, "a.b.t*", good),
        (409, "db.generic", good),
    ]:
        mirror.refused(status, *notification("CREATE", name, file))
    mirror.refused(400, *notification("UNKNOWN", "a.b.t", good))
    assert mirror.ok("GET", "namespaces")["namespaces"] == [["db"]]


def test_validate_checks_the_location_and_changes_nothing(mirror, folder, file_root):
    mirror.ok(*notification("VALIDATE", "a.t", f"file://{folder}/t/metadata/unwritten.json"))
    mirror.refused(403, *notification("VALIDATE", "a.t", f"file://{file_root}/t/metadata/v1.json"))
    assert mirror.ok("GET", "namespaces")["namespaces"] == []


def test_an_internal_catalog_takes_no_notification(server, samples):
    for kind in "CREATE", "UPDATE", "DROP", "VALIDATE":
        error = server.api().refused(400, *notification(kind, "db.t", "file:///x"))
        assert error["message"] == "Cannot update internal catalog via notifications"


def test_a_notification_takes_all_five_privileges(server, admin, mirror, folder, samples):
    request = notification("CREATE", "a.t", write_metadata(samples[0], folder / "t"))
    user = admin.create_user(*NEEDS, catalog=folder.name)
    api = server.api(user.credential, folder.name)

    for privilege in NEEDS:
        admin.revoke(folder.name, user.name, privilege)
        api.refused(403, *request)
        admin.grant(folder.name, user.name, privilege)
    api.ok(*request)


def test_a_mirror_can_turn_delegation_off(admin, mirror, folder, samples):
    mirror.ok(*notification("CREATE", "db.t", write_metadata(samples[0], folder / "t")))
    other = {"name": "u", "metadata-location": write_metadata(samples[0], folder / "u")}
    requests = [
        ("GET", path_of("db", "t")),
        ("GET", path_of("db", "t") + "/credentials"),
        ("POST", path_of("db") + "/register", other),
    ]

    admin.set_properties(folder.name, {"polaris.config.enable.credential.vending": "false"})
    for request in requests:
        error = mirror.refused(400, *request, headers=DELEGATION)
        assert "is not enabled for this external catalog" in error["message"]
    mirror.ok("GET", path_of("db", "t"))

    admin.set_properties(folder.name, {"polaris.config.enable.credential.vending": "true"})
    for request in requests:
        mirror.ok(*request, headers=DELEGATION)
