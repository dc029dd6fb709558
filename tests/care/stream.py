"""A table that has had a 2 MB file committed every minute for two weeks."""

import json
import time

import pyarrow as pa
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    FileFormat,
    ManifestEntry,
    ManifestEntryStatus,
    write_manifest,
    write_manifest_list,
)
from pyiceberg.transforms import DayTransform
from pyiceberg.typedef import Record

from tests.support.api import path_of
from tests.support.tables import local_path

MINUTES = 20_000
MANIFESTS = 200
FILE_BYTES = 2_000_000
FIRST_DAY = 20_468  # 2026-01-15


def write_manifests(table) -> str:
    """One entry for each minute, in partitions by day. No data file is written."""
    folder = table.location() + "/metadata"
    listed = table.io.new_output(f"{folder}/list.avro")
    with write_manifest_list(2, listed, MINUTES, None, MINUTES, "null") as manifests:
        for number in range(MANIFESTS):
            output = table.io.new_output(f"{folder}/{number}.avro")
            with write_manifest(2, table.spec(), table.schema(), output, MINUTES, "null") as writer:
                for minute in range(number, MINUTES, MANIFESTS):
                    file = DataFile.from_args(
                        content=DataFileContent.DATA,
                        file_path=f"{table.location()}/data/{minute}.parquet",
                        file_format=FileFormat.PARQUET,
                        partition=Record(FIRST_DAY + minute // 1440),
                        record_count=1000,
                        file_size_in_bytes=FILE_BYTES,
                    )
                    added = ManifestEntryStatus.ADDED
                    writer.add_entry(ManifestEntry.from_args(status=added, data_file=file))
            manifests.add_manifests([writer.to_manifest_file()])
    return listed.location


def stream_for_two_weeks(api, catalog, ns) -> None:
    """Registers the state that a commit a minute leaves. Its snapshots share one manifest list."""
    table = catalog.create_table((ns, "t"), pa.schema({"ts": pa.timestamp("us")}))
    table.update_spec().add_field("ts", DayTransform(), "day").commit()
    manifest_list = write_manifests(table)
    now = int(time.time() * 1000)
    snapshots = [
        {
            "snapshot-id": number,
            "parent-snapshot-id": number - 1,
            "sequence-number": number,
            "timestamp-ms": now - (MINUTES - number) * 60_000,
            "manifest-list": manifest_list,
            "summary": {
                "operation": "append",
                "added-files-size": str(FILE_BYTES),
                "total-records": str(number * 1000),
            },
        }
        for number in range(1, MINUTES + 1)
    ]
    metadata = api.ok("GET", path_of(ns, "t"))["metadata"] | {
        "snapshots": snapshots,
        "last-sequence-number": MINUTES,
        "current-snapshot-id": MINUTES,
        "refs": {"main": {"snapshot-id": MINUTES, "type": "branch"}},
    }
    file = table.location() + "/metadata/streamed.metadata.json"
    local_path(file).write_text(json.dumps(metadata))
    request = {"name": "t", "metadata-location": file, "overwrite": True}
    api.ok("POST", path_of(ns) + "/register", request)
