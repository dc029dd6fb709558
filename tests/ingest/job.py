"""One feed file and one table, for tests of `kochab ingest`."""

import json
import subprocess
import uuid
from pathlib import Path
from xml.sax.saxutils import escape

import pyarrow as pa
from pyiceberg.schema import Schema
from pyiceberg.types import NestedField, StringType, TimestamptzType

from tests.support.program import KOCHAB, environment, kochab

DEFAULT_COLUMNS = "id title link published summary content author feed ingested_at"
FOUR_STRINGS = pa.schema(
    [(name, pa.string()) for name in ("title", "link", "published", "summary")]
)


def entry(number: int, **changes: str | None) -> dict[str, str | None]:
    """An RSS item, by element name. None leaves an element out."""
    return {
        "guid": f"id-{number}",
        "title": f"t{number}",
        "link": f"https://blog.example/{number}",
        "pubDate": f"{number % 28 + 1:02} Jan 2024 10:00:00 GMT",
        "description": f"about {number}",
        **changes,
    }


def rss(*entries: dict[str, str | None] | int) -> bytes:
    """A number stands for entry(number)."""
    items = ""
    for item in entries:
        elements = (entry(item) if isinstance(item, int) else item).items()
        items += "<item>"
        items += "".join(f"<{tag}>{escape(text)}</{tag}>" for tag, text in elements if text)
        items += "</item>"
    return f'<rss version="2.0"><channel><title>Blog</title>{items}</channel></rss>'.encode()


def schema(names: str = DEFAULT_COLUMNS, required: str = "", **types) -> Schema:
    types = {"published": TimestamptzType(), "ingested_at": TimestamptzType(), **types}
    return Schema(
        *(
            NestedField(number, name, types.get(name, StringType()), required=name == required)
            for number, name in enumerate(names.split(), 1)
        )
    )


def local(location: str) -> Path:
    return Path(location.removeprefix("file://"))


class Job:
    def __init__(self, server, catalog, folder: Path) -> None:
        self.server = server
        self.catalog = catalog
        self.folder = folder
        self.feed = folder / "feed.xml"
        self.namespace = "n" + uuid.uuid4().hex[:12]
        self.name = self.namespace + ".articles"

    def publish(self, *entries) -> None:
        """Replaces the feed at once, since a poller may be reading it."""
        draft = self.feed.with_suffix(".draft")
        draft.write_bytes(rss(*entries))
        draft.replace(self.feed)

    def arguments(self, *extra, feeds=None, via=None) -> list[str]:
        """`via` is a proxy of the server."""
        connection = ["--uri", via.url + "/api/catalog" if via else self.server.uri]
        if self.server.credential:
            connection += ["--credential", self.server.credential]
        arguments = ["ingest", *(feeds or [self.feed]), "--table", self.name, *connection, *extra]
        return list(map(str, arguments))

    def run(self, *extra, status=0, **options) -> subprocess.CompletedProcess[str]:
        return kochab(*self.arguments(*extra, **options), status=status)

    def start(self, *extra, **options) -> subprocess.Popen[str]:
        command = [KOCHAB, *self.arguments("--json", *extra, **options)]
        return subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, text=True)

    def report(self, **options) -> dict:
        return json.loads(self.run("--json", **options).stdout)

    def ingest(self, *entries, **options) -> int:
        """Publishes the entries, if any are given, ingests the feed and counts the new rows."""
        if entries:
            self.publish(*entries)
        return self.report(**options)["total"]["new"]

    def create(self, columns=None, **options):
        self.catalog.create_namespace_if_not_exists(self.namespace)
        return self.catalog.create_table(self.name, columns or schema(), **options)

    @property
    def table(self):
        return self.catalog.load_table(self.name)

    def rows(self, **scan) -> list[dict]:
        return self.table.scan(**scan).to_arrow().to_pylist()

    def titles(self, **scan) -> list[str]:
        return sorted(row["title"] for row in self.rows(**scan))

    def append(self, *rows: dict) -> None:
        """Appends as PyIceberg."""
        table = self.table
        table.append(pa.Table.from_pylist(list(rows), table.schema().as_arrow()))

    def commit(self, *updates: dict) -> None:
        path = f"namespaces/{self.namespace}/tables/articles"
        self.server.api().ok("POST", path, {"requirements": [], "updates": updates})

    def stored_files(self) -> set[Path]:
        """The data files, manifests and manifest lists below the table's location."""
        files = local(self.table.location()).rglob("*")
        return {file for file in files if file.suffix in (".parquet", ".avro")}

    def data_files(self) -> list[Path]:
        return [local(task.file.file_path) for task in self.table.scan().plan_files()]

    def orphans(self) -> set[Path]:
        """Asserts that every file of every snapshot exists, and gives the files of none."""
        table = self.table
        used = set()
        for snapshot in table.snapshots():
            used.add(local(snapshot.manifest_list))
            for manifest in snapshot.manifests(table.io):
                used.add(local(manifest.manifest_path))
                entries = manifest.fetch_manifest_entry(table.io)
                used.update(local(item.data_file.file_path) for item in entries)
        assert used <= self.stored_files()
        return self.stored_files() - used
