"""Runs `kochab import`, and compares a table on both sides."""

import hashlib
import json
from pathlib import Path

import pyarrow as pa

from tests.support.manual import block_with
from tests.support.tables import files_under

SCHEMA = pa.schema([("id", pa.int64())])


class Report:
    def __init__(self, done) -> None:
        self.output = done.stdout + done.stderr
        self.whole = json.loads(done.stdout)
        self.items = {item["what"]: item for item in self.whole["items"]}

    def having(self, *actions: str) -> set[str]:
        return {what for what, item in self.items.items() if item["action"] in actions}

    def reason(self, what: str) -> str:
        return self.items[what]["reason"]


def plan(target, source: str, *flags, **options) -> Report:
    return Report(target.cli("import", source, "--json", *flags, **options))


def apply(target, source: str, *flags, **options) -> Report:
    return plan(target, source, "--apply", *flags, **options)


def secrets_file(target) -> Path:
    return target.data_dir / "imported-secrets.jsonl"


def new_credentials(target) -> dict[str, str]:
    entries = map(json.loads, secrets_file(target).read_text().splitlines())
    return {each["principal"]: "{client-id}:{client-secret}".format(**each) for each in entries}


def add_rows(table, *ids: int) -> None:
    table.append(pa.table({"id": list(ids)}, SCHEMA))


def fill(catalog, name: str, **options):
    """A table with two snapshots, of which the first has a tag."""
    table = catalog.create_table(name, SCHEMA, **options)
    add_rows(table, 1, 2)
    table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "first").commit()
    add_rows(table, 3)
    return table


def ids_of(table, snapshot_id=None) -> list[int]:
    return sorted(table.scan(snapshot_id=snapshot_id).to_arrow()["id"].to_pylist())


def assert_same_table(source, target, name: str) -> None:
    """Of a table from fill()."""
    theirs, ours = source.load_table(name), target.load_table(name)
    assert ours.metadata_location == theirs.metadata_location
    assert ours.history() == theirs.history() and ours.refs() == theirs.refs()
    assert ids_of(ours) == ids_of(theirs) and ids_of(ours)[:3] == [1, 2, 3]
    assert ids_of(ours, ours.snapshot_by_name("first").snapshot_id) == [1, 2]


def move_back(old, kochab) -> None:
    """Runs the manual's own code."""
    exec(block_with("import", "def move_back(").text, {"old": old, "kochab": kochab})


def fingerprint(folder: Path) -> dict[Path, str]:
    return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in files_under(folder)}
