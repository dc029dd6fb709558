"""Request bodies, and shortcuts that send them."""

import random
import time
from pathlib import Path

from tests.support.api import Api, path_of

SCHEMA = {
    "type": "struct",
    "fields": [
        {"id": 1, "name": "id", "type": "long", "required": False},
        {"id": 2, "name": "text", "type": "string", "required": False},
    ],
}


def create_namespace(api: Api, name: str, **properties: str) -> dict:
    return api.ok("POST", "namespaces", {"namespace": name.split("."), "properties": properties})


def table_request(name: str, **members) -> dict:
    """Underscores in the members' names stand for hyphens."""
    return {"name": name, "schema": SCHEMA} | {k.replace("_", "-"): v for k, v in members.items()}


def create_table(api: Api, namespace: str, name: str, **members) -> dict:
    return api.ok("POST", path_of(namespace) + "/tables", table_request(name, **members))


def view_version(sql: str = "SELECT 1") -> dict:
    return {
        "version-id": 1,
        "timestamp-ms": int(time.time() * 1000),
        "schema-id": 0,
        "summary": {},
        "default-namespace": [],
        "representations": [{"type": "sql", "sql": sql, "dialect": "spark"}],
    }


def view_request(name: str, **members) -> dict:
    return table_request(name, view_version=view_version(), **members)


def create_view(api: Api, namespace: str, name: str, **members) -> dict:
    return api.ok("POST", path_of(namespace) + "/views", view_request(name, **members))


def identifier(namespace: str, name: str) -> dict:
    return {"namespace": namespace.split("."), "name": name}


def change(*updates: dict, requirements=()) -> dict:
    return {"requirements": list(requirements), "updates": list(updates)}


def set_properties(properties: dict) -> dict:
    return change({"action": "set-properties", "updates": properties})


def append(metadata: dict, snapshot_id: int | None = None, branch: str = "main") -> dict:
    """A commit that puts a new snapshot on the branch. Its manifest list is not written."""
    snapshot_id = snapshot_id or random.getrandbits(62) + 1
    head = metadata.get("refs", {}).get(branch, {}).get("snapshot-id")
    parent = head or metadata.get("refs", {}).get("main", {}).get("snapshot-id")
    snapshot = {
        "snapshot-id": snapshot_id,
        "sequence-number": metadata["last-sequence-number"] + 1,
        "timestamp-ms": int(time.time() * 1000),
        "manifest-list": f"{metadata['location']}/metadata/snap-{snapshot_id}.avro",
        "summary": {"operation": "append"},
    } | ({"parent-snapshot-id": parent} if parent else {})
    ref = {"ref-name": branch, "type": "branch", "snapshot-id": snapshot_id}
    return change(
        {"action": "add-snapshot", "snapshot": snapshot},
        {"action": "set-snapshot-ref", **ref},
        requirements=[{"type": "assert-ref-snapshot-id", "ref": branch, "snapshot-id": head}],
    )


def commit_staged(staged: dict) -> dict:
    """The commit that creates the table whose staged metadata is given."""
    return change(
        {"action": "assign-uuid", "uuid": staged["table-uuid"]},
        {"action": "upgrade-format-version", "format-version": staged["format-version"]},
        {"action": "add-schema", "schema": staged["schemas"][0]},
        {"action": "set-current-schema", "schema-id": -1},
        {"action": "add-spec", "spec": staged["partition-specs"][0]},
        {"action": "set-default-spec", "spec-id": -1},
        {"action": "add-sort-order", "sort-order": staged["sort-orders"][0]},
        {"action": "set-default-sort-order", "sort-order-id": -1},
        {"action": "set-location", "location": staged["location"]},
        {"action": "set-properties", "updates": staged["properties"]},
        requirements=[{"type": "assert-create"}],
    )


def local_path(location: str) -> Path:
    return Path("/" + location.removeprefix("file:").lstrip("/"))


def files_under(folder: Path | str) -> set[Path]:
    return {path for path in local_path(str(folder)).rglob("*") if path.is_file()}


def eventually(condition, seconds: float = 60):
    """Waits for background work. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return result
