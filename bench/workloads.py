"""What is asked of a catalog, through the Iceberg REST API alone, and how it is checked."""

import itertools
import json
import random
import re
import time
import uuid
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any

import requests

from bench.traffic import Client, Result, drive, encode, wrk

SMALL, LARGE = 20, 20_000  # snapshots
SCHEMA = {
    "type": "struct",
    "fields": [
        {"id": number, "name": f"column_{number}", "type": kind, "required": False}
        for number, kind in enumerate(["long", "string", "timestamptz", "double", "string"], 1)
    ],
}
# With these, a snapshot takes about 450 bytes.
SUMMARY = {"operation": "append", "added-data-files": "1", "added-records": "1000"}
SUMMARY |= {"added-files-size": "2097152", "total-records": "1000000", "total-data-files": "1000"}
SUMMARY |= {"total-files-size": "2097152000"}


class Namespace:
    """A new namespace in the catalog at `uri`."""

    def __init__(self, uri: str, token: str | None, warehouse: str | None) -> None:
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        config = self.call("GET", f"{uri}/v1/config?warehouse={warehouse or ''}")
        prefix = (config["defaults"] | config["overrides"]).get("prefix")
        base = f"{uri}/v1/{prefix}" if prefix else f"{uri}/v1"
        name = f"b{uuid.uuid4().hex[:6]}"
        self.call("POST", f"{base}/namespaces", {"namespace": [name]})
        self.tables = f"{base}/namespaces/{name}/tables"
        self.names = (f"t{number:06}" for number in itertools.count())

    def send(self, method: str, url: str, body: Any = None) -> requests.Response:
        headers = self.headers | {"Accept-Encoding": "identity"}
        response = requests.request(method, url, json=body, headers=headers, timeout=300)
        assert response.ok, response.text
        return response

    def call(self, method: str, url: str, body: object = None) -> Any:
        return self.send(method, url, body).json()

    def creator(self, names: Iterable[str]) -> Client:
        for name in names:
            body = yield encode("POST", self.tables, self.headers, {"name": name, "schema": SCHEMA})
            assert re.search(f'"location": ?"[^"]*/{name}'.encode(), body), bytes(body)

    def create(self, seconds: float) -> Result:
        return drive(self.tables, [self.creator(self.names)], seconds)


class Table:
    """A table that keeps its number of snapshots. No file that they name exists."""

    def __init__(self, namespace: Namespace, snapshots: int) -> None:
        name = next(namespace.names)
        made = namespace.call("POST", namespace.tables, {"name": name, "schema": SCHEMA})
        self.namespace = namespace
        self.url = f"{namespace.tables}/{name}"
        self.location = made["metadata"]["location"]
        self.uuid = made["metadata"]["table-uuid"]
        self.ids: deque[int] = deque()
        self.sequence_number = 0
        step = max(1, snapshots // SMALL)
        while len(self.ids) < snapshots:
            added = [random.getrandbits(62) for _ in range(step)]
            namespace.send("POST", self.url, self._commit(added))
            self._note(added)

    def _commit(self, added: Sequence[int], removed: int | None = None) -> dict[str, Any]:
        head = self.ids[-1] if self.ids else None
        updates: list[dict[str, Any]] = []
        for offset, (parent, child) in enumerate(itertools.pairwise([head, *added]), 1):
            snapshot = {
                "snapshot-id": child,
                "sequence-number": self.sequence_number + offset,
                "timestamp-ms": int(time.time() * 1000),
                "manifest-list": f"{self.location}/metadata/snap-{child}-1-{self.uuid}.avro",
                "summary": SUMMARY,
                "schema-id": 0,
            } | ({"parent-snapshot-id": parent} if parent else {})
            updates.append({"action": "add-snapshot", "snapshot": snapshot})
        ref = {"ref-name": "main", "type": "branch", "snapshot-id": added[-1]}
        updates.append({"action": "set-snapshot-ref", **ref})
        if removed:
            updates.append({"action": "remove-snapshots", "snapshot-ids": [removed]})
        requirements = [
            {"type": "assert-table-uuid", "uuid": self.uuid},
            {"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": head},
        ]
        return {"requirements": requirements, "updates": updates}

    def _note(self, added: Sequence[int]) -> None:
        self.ids.extend(added)
        self.sequence_number += len(added)

    def loader(self) -> Client:
        while True:
            body = yield encode("GET", self.url, self.namespace.headers)
            assert re.search(self.uuid.encode(), body)

    def appender(self) -> Client:
        while True:
            added = random.getrandbits(62)
            commit = self._commit([added], removed=self.ids[0])
            body = yield encode("POST", self.url, self.namespace.headers, commit)
            current = re.search(rb'"current-snapshot-id": ?(\d+)', body)
            assert current and int(current[1]) == added
            self._note([added])
            self.ids.popleft()

    def property_setter(self, key: str, accepted: dict[str, str]) -> Client:
        while True:
            value = str(random.getrandbits(62))
            updates = [{"action": "set-properties", "updates": {key: value}}]
            commit = {"requirements": [], "updates": updates}
            body = yield encode("POST", self.url, self.namespace.headers, commit)
            assert re.search(value.encode(), body)
            accepted[key] = value

    def check(self) -> bytes:
        """A load must show every accepted commit. Returns its answer."""
        answer = self.namespace.send("GET", self.url).content
        snapshots = json.loads(answer)["metadata"]["snapshots"]
        assert {snapshot["snapshot-id"] for snapshot in snapshots} == set(self.ids)
        return answer

    def load(self, clients: int, seconds: float) -> Result:
        return wrk(self.url, self.namespace.headers, clients, seconds, len(self.check()))

    def set_properties(self, writers: int, seconds: float) -> Result:
        accepted: dict[str, str] = {}
        clients = [self.property_setter(f"writer-{n}", accepted) for n in range(writers)]
        result = drive(self.url, clients, seconds, may_lose=True)
        assert accepted.items() <= json.loads(self.check())["metadata"]["properties"].items()
        return result


def append(tables: Sequence[Table], seconds: float) -> Result:
    """One writer for each table adds a snapshot and drops the oldest."""
    result = drive(tables[0].url, [table.appender() for table in tables], seconds)
    for table in tables:
        table.check()
    return result
