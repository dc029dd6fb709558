"""Manifests and manifest lists, exchanged with Iceberg's Java library."""

import json
import subprocess

import pytest

from tests.formats.driver import call
from tests.support.java import java_command

pytestmark = pytest.mark.jvm

TEXT = {"id": 1, "name": "text", "type": "string", "required": False}
TIME = {"id": 2, "name": "time", "type": "timestamptz", "required": False}
PRICE = {"id": 3, "name": "price", "type": "decimal(9, 2)", "required": False}
SCHEMA = {"type": "struct", "schema-id": 0, "fields": [TEXT, TIME, PRICE]}
SPEC = {
    "spec-id": 0,
    "fields": [
        {"source-id": 2, "field-id": 1000, "name": "the day", "transform": "day"},
        {"source-id": 3, "field-id": 1001, "name": "price", "transform": "identity"},
        # Java defines the Avro type of a decimal once, and refers to it by name here.
        {"source-id": 3, "field-id": 1002, "name": "gr\u00f6\u00dfe", "transform": "truncate[100]"},
    ],
}


@pytest.fixture(scope="module")
def java():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(java_command("kochab.Manifests"), **pipes) as process:
        yield process


@pytest.fixture
def ask(java, tmp_path):
    def ask(operation, **request):
        request |= {"operation": operation, "location": str(tmp_path)}
        print(json.dumps(request), file=java.stdin, flush=True)
        return json.loads(java.stdout.readline())

    return ask


def data_file(name, records):
    return {
        "spec-id": 0,
        "content": "data",
        "file-path": f"s3://bucket/{name}",
        "file-format": "parquet",
        "partition": ["2024-02-29", "-1.25", "-2.00"],
        "file-size-in-bytes": 900,
        "record-count": records,
        "column-sizes": {"keys": [1, 2], "values": [30, 40]},
        "value-counts": {"keys": [1], "values": [records]},
        "null-value-counts": {"keys": [1], "values": [0]},
        "nan-value-counts": {"keys": [3], "values": [0]},
        "lower-bounds": {"keys": [1], "values": ["61"]},
        "upper-bounds": {"keys": [1], "values": ["7A"]},
        "split-offsets": [4, 500],
        "sort-order-id": 0,
    }


def delete_file(version):
    file = data_file("deletes", 1) | {"content": "position-deletes"}
    del file["sort-order-id"]
    if version >= 3:
        file |= {"file-format": "puffin", "content-offset": 4, "content-size-in-bytes": 40}
    return file | {"referenced-data-file": "s3://bucket/b"}


def history(ask, first, version):
    """A snapshot from Java with added, deleted and delete files, perhaps across an upgrade."""
    ask("create", version=first, schema=SCHEMA, spec=SPEC)
    ask("add", file=data_file("a", 10))
    ask("add", file=data_file("b", 20))
    ask("upgrade", version=version)
    ask("add", file=data_file("gone", 30))
    if version >= 2:
        ask("add", file=delete_file(version))
    ask("add", file=data_file("c", 40))
    return ask("delete", path="s3://bucket/gone")


def append(tmp_path, version, parent, merge):
    """Gives our snapshot, after `parent`, and what writing it reported."""
    snapshot = {
        "snapshot-id": 77,
        "timestamp-ms": 1,
        "sequence-number": 50 if version > 1 else 0,
        "manifest-list": str(tmp_path / "ours.avro"),
    }
    file = {"columns": [TEXT], "rows": [["x"], ["y"]], "partition": [1, b"\x07", None]}
    result = call(
        "write-snapshot",
        path=snapshot["manifest-list"],
        parent=parent["manifest-list"],
        version=version,
        schema=SCHEMA,
        spec=SPEC,
        snapshot_id=77,
        sequence_number=snapshot["sequence-number"],
        first_row_id=1000,
        merge=merge,
        files=[{**file, "path": tmp_path / "ours.parquet"}],
    )
    return snapshot, result


VERSIONS = [(1, 1), (1, 2), (2, 2), (1, 3), (3, 3)]


@pytest.mark.parametrize(("first", "version"), VERSIONS)
def test_reads_the_files_that_java_reads(ask, first, version):
    snapshot = history(ask, first, version)
    entries = call("read-snapshot", path=snapshot["manifest-list"], summary=snapshot["summary"])

    assert [entry["path"] for entry in entries if entry["status"] == 2] == ["s3://bucket/gone"]
    live = [entry for entry in entries if entry["status"] != 2]
    for ours, theirs in zip(live, ask("list", snapshot=snapshot), strict=True):
        assert ours["path"] == theirs["file-path"]
        assert ours["format"].lower() == theirs["file-format"]
        assert ["data", "position-deletes"][ours["content"]] == theirs["content"]
        assert ours["records"] == theirs["record-count"]
        assert ours["sequence_number"] == theirs["sequence-number"]
        assert ours["file_sequence_number"] == theirs["file-sequence-number"]
        assert ours["first_row_id"] == theirs.get("first-row-id", -1)


@pytest.mark.parametrize("merge", [False, True])
@pytest.mark.parametrize(("first", "version"), VERSIONS)
def test_java_finds_its_files_unchanged_after_our_append(ask, tmp_path, first, version, merge):
    parent = history(ask, first, version)
    snapshot, result = append(tmp_path, version, parent, merge)
    assert result["refusals"] == (["It holds delete files"] if merge and version > 1 else [])

    ours, *theirs = ask("list", snapshot=snapshot)
    assert theirs == ask("list", snapshot=parent)
    assert ours["partition"] == ["1970-01-02", "0.07", None]
    assert (ours["record-count"], ours["upper-bounds"]) == (2, {"keys": [1], "values": ["79"]})
    assert ours["sequence-number"] == snapshot["sequence-number"]
    assert ours.get("first-row-id") == (1000 if version >= 3 else None)


@pytest.mark.parametrize("merge", [False, True])
def test_first_append_after_an_upgrade_gives_ids_to_old_rows(ask, tmp_path, merge):
    parent = history(ask, 2, 2)
    snapshot, result = append(tmp_path, 3, parent, merge)

    files = ask("list", snapshot=snapshot)
    assert [file.get("first-row-id") for file in files] == [1000, 1002, 1042, 1062, None]
    assert result["added_rows"] == 72
