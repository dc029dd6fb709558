"""Writes a table's history directly: far faster than a client, and with any paths and times."""

import io
import json
import time
import uuid

import fastavro

from tests.support.tables import SCHEMA, local_path


def record(name: str, *fields: tuple[str, int, str | dict]) -> dict:
    members = [{"name": field, "field-id": id, "type": type} for field, id, type in fields]
    return {"type": "record", "name": name, "fields": members}


FILE = record(
    "r2",
    ("content", 134, "int"),
    ("file_path", 100, "string"),
    ("file_format", 101, "string"),
    ("partition", 102, record("r102")),
    ("record_count", 103, "long"),
    ("file_size_in_bytes", 104, "long"),
)
ENTRY = record("manifest_entry", ("status", 0, "int"), ("data_file", 2, FILE))
COUNTS = [
    *((f"{s}_files_count", 504 + n, "int") for n, s in enumerate(("added", "existing", "deleted"))),
    *((f"{s}_rows_count", 512 + n, "long") for n, s in enumerate(("added", "existing", "deleted"))),
]
LISTED = record(
    "manifest_file",
    ("manifest_path", 500, "string"),
    ("manifest_length", 501, "long"),
    ("partition_spec_id", 502, "int"),
    ("content", 517, "int"),
    ("sequence_number", 515, "long"),
    ("min_sequence_number", 516, "long"),
    ("added_snapshot_id", 503, "long"),
    *COUNTS,
)
HEADER = {
    "format-version": "2",
    "content": "data",
    "schema": json.dumps(SCHEMA),
    "partition-spec": "[]",
    "partition-spec-id": "0",
}


def put_local(location: str, content: bytes) -> None:
    local_path(location).parent.mkdir(parents=True, exist_ok=True)
    local_path(location).write_bytes(content)


class Chronicle:
    """Snapshots 1, 2, ... of an unpartitioned table of version 2. Data files hold no rows."""

    def __init__(self, location: str, put=put_local) -> None:
        self.location, self.put = location, put
        self.snapshots: list[dict] = []
        self.manifests: list[dict] = []

    def _write(self, prefix: str, schema: dict, records) -> tuple[str, int]:
        content = io.BytesIO()
        fastavro.writer(content, schema, records, "deflate", metadata=dict(HEADER))
        path = f"{self.location}/metadata/{prefix}{uuid.uuid4()}.avro"
        self.put(path, content.getvalue())
        return path, content.tell()

    def _data_file(self) -> str:
        path = f"{self.location}/data/00000-0-{uuid.uuid4()}.parquet"
        self.put(path, b"PAR1")
        return path

    def append(self, files: int | list[str], timestamp_ms: int | None = None) -> list[str]:
        """Adds so many new files, or ones that are named. Returns the snapshot's manifests."""
        paths = [self._data_file() for _ in range(files)] if isinstance(files, int) else files
        number = len(self.snapshots) + 1
        file = {"content": 0, "file_format": "PARQUET", "partition": {}}
        file |= {"record_count": 1, "file_size_in_bytes": 4}
        entries = ({"status": 1, "data_file": file | {"file_path": path}} for path in paths)
        path, length = self._write("", ENTRY, entries)
        self.manifests.append(
            {field["name"]: 0 for field in LISTED["fields"]}
            | {"manifest_path": path, "manifest_length": length}
            | dict.fromkeys(["sequence_number", "min_sequence_number", "added_snapshot_id"], number)
            | dict.fromkeys(["added_files_count", "added_rows_count"], len(paths))
        )
        total = sum(manifest["added_files_count"] for manifest in self.manifests)
        self.snapshots.append(
            dict.fromkeys(["snapshot-id", "sequence-number"], number)
            | ({"parent-snapshot-id": number - 1} if number > 1 else {})
            | {
                "timestamp-ms": timestamp_ms or int(time.time() * 1000) - 1000,
                "manifest-list": self._write("snap-", LISTED, self.manifests)[0],
                "summary": {"operation": "append", "total-data-files": str(total)},
            }
        )
        return [manifest["manifest_path"] for manifest in self.manifests]

    def replace(self, files: int | list[str]) -> list[str]:
        """The same, in place of all the files before."""
        self.manifests = []
        manifests = self.append(files)
        self.snapshots[-1]["summary"]["operation"] = "overwrite"
        return manifests

    def updates(self) -> list[dict]:
        """What commits the snapshots to an empty table."""
        head = {"ref-name": "main", "type": "branch", "snapshot-id": len(self.snapshots)}
        added = [{"action": "add-snapshot", "snapshot": snapshot} for snapshot in self.snapshots]
        return [*added, {"action": "set-snapshot-ref", **head}]
