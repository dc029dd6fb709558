"""History, rollback and health on a table with 20,000 snapshots and 20,000 files."""

import argparse
import statistics
import time
from collections.abc import Iterator

from bench.lab import Lab, peak_memory_mb
from bench.report import at_most, print_table
from tests.care.calls import care_path
from tests.care.stream import MINUTES, stream_for_two_weeks
from tests.support.tables import create_namespace

CALLS = 9
# What the console calls while someone waits, and how long each may take.
ROUTES = [
    ("The first page of history", "GET", "history", None, 50),
    ("The last page of history", "GET", "history?from=100", None, 50),
    ("A series of 500 points", "GET", "series", None, 50),
    ("A preview of a long rollback", "POST", "rollback", {"to": "1", "dry-run": True}, 100),
    ("Health", "GET", "health", None, 1000),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--databases", nargs="+", default=["sqlite", "postgresql"])


def measure(lab: Lab, database: str) -> Iterator[list[str]]:
    server = lab.kochab(database=database, s3=False)
    api = server.api()
    create_namespace(api, "ns")
    stream_for_two_weeks(api, server.pyiceberg(), "ns")
    # A registered file names no authors, and a table that was written here has them all.
    server.sql(
        "INSERT INTO snapshot_author WITH RECURSIVE minute(n) AS"
        f" (SELECT 1 UNION ALL SELECT n + 1 FROM minute WHERE n < {MINUTES})"
        " SELECT id, n, 'root' FROM entity, minute WHERE kind = 'table'"
    )
    for title, method, route, body, limit_ms in ROUTES:
        times = []
        for _ in range(CALLS):
            started = time.perf_counter()
            api.ok(method, care_path(api, "ns", "t", route), body)
            times.append(1000 * (time.perf_counter() - started))
        yield [f"{title}, p50 ms", database, at_most(statistics.median(times), limit_ms)]
    yield ["Peak memory, MB", database, at_most(peak_memory_mb(server.process.pid), 100)]


def run(options: argparse.Namespace, lab: Lab) -> None:
    rows = (row for database in options.databases for row in measure(lab, database))
    print_table(["Measure", "Database", "Result"], rows)
