"""Kochab beside Iceberg's reference server and any other catalog, on PostgreSQL and MinIO."""

import argparse
import itertools
import json
import os
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from bench import chart, peers
from bench.lab import Lab, peak_memory_mb
from bench.report import at_least, figure, print_table, progress
from bench.traffic import Client, Result, drive, encode, middle_of_three, warm_up
from bench.workloads import LARGE, SCHEMA, SMALL, Namespace, Table, append

# A JVM compiles for a minute or so, and in a shorter window noise would hide its gains.
JVM_WINDOW_SECONDS = 10
# The first workload has the most to compile: the code that all requests share.
FIRST_FLAT_WINDOWS, FLAT_WINDOWS = 4, 2


@dataclass
class Tables:
    """Each is made when a workload first needs it."""

    namespace: Namespace

    @cached_property
    def small(self) -> list[Table]:
        return [Table(self.namespace, SMALL) for _ in range(8)]

    @cached_property
    def large(self) -> Table:
        return Table(self.namespace, LARGE)

    def file_size(self, table: Table | None) -> int:
        """That of its metadata, or of a new table's."""
        url, body = self.namespace.tables, {"name": next(self.namespace.names), "schema": SCHEMA}
        answer = json.loads(table.check()) if table else self.namespace.call("POST", url, body)
        return len(json.dumps(answer["metadata"], separators=(",", ":")))


@dataclass
class Workload:
    title: str
    run: Callable[[Tables, float], Result]
    times_polaris: float
    times_reference: float
    # For a write: how many PUTs can go at once, and the table whose file they write.
    floor: tuple[int, Callable[[Tables], Table | None]] | None = None


WORKLOADS = {
    "load": Workload(
        "Load a table of 20 snapshots, 16 clients", lambda t, s: t.small[0].load(16, s), 15, 5.5
    ),
    "append": Workload(
        "Append a snapshot and drop the oldest of 20, 1 writer",
        lambda t, s: append(t.small[:1], s),
        3,
        2.2,
        (1, lambda t: t.small[0]),
    ),
    "append-8": Workload(
        "The same, 8 writers on 8 tables",
        lambda t, s: append(t.small, s),
        3,
        1.8,
        (8, lambda t: t.small[0]),
    ),
    "property": Workload(
        "Set a property, 8 writers on one table",
        lambda t, s: t.small[0].set_properties(8, s),
        3.5,
        2,
        (1, lambda t: t.small[0]),
    ),
    "create": Workload(
        "Create a table, 1 client", lambda t, s: t.namespace.create(s), 9, 1.7, (1, lambda t: None)
    ),
    "load-large": Workload(
        "Load a table of 20,000 snapshots, 4 clients", lambda t, s: t.large.load(4, s), 12, 11
    ),
    "commit-large": Workload(
        "Commit to that table", lambda t, s: append([t.large], s), 3.5, 3.3, (1, lambda t: t.large)
    ),
}


@dataclass
class Figures:
    results: dict[str, Result] = field(default_factory=dict)
    floors: dict[str, Result] = field(default_factory=dict)
    memory_mb: float | None = None
    start_seconds: float | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--peer", metavar="URL", help="another catalog, held to Polaris's targets")
    parser.add_argument("--credential", metavar="ID:SECRET", help="for a running peer")
    parser.add_argument("--warehouse", help="a running peer's catalog, where tables are left")
    parser.add_argument(
        "--start", metavar="COMMAND", help="starts the peer, given Polaris's environment variables"
    )
    parser.add_argument("--peer-name", default="Polaris")
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--seconds", type=int, default=2, help="of one round")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")


def bare_puts(bucket: str, size: int, writers: int, seconds: float) -> Result:
    content = os.urandom(size)

    def writer() -> Client:
        folder = f"{bucket}/w/{uuid.uuid4()}/metadata"
        for number in itertools.count():
            yield encode("PUT", f"{folder}/{number}.json", {}, content)

    return drive(bucket, [writer() for _ in range(writers)], seconds)


def measure(
    name: str,
    server: AbstractContextManager[peers.Peer],
    options: argparse.Namespace,
    window: float = JVM_WINDOW_SECONDS,
    floor_bucket: str | None = None,
) -> Figures:
    with server as peer:
        tables = Tables(peer.namespace)
        figures = Figures(start_seconds=peer.start_seconds)
        for key in options.only:
            workload = WORKLOADS[key]
            flat = FLAT_WINDOWS if figures.results else FIRST_FLAT_WINDOWS
            rates = warm_up(partial(workload.run, tables), window, flat)
            figures.results[key] = middle_of_three(partial(workload.run, tables), options.seconds)
            warming = " ".join(map(figure, rates))
            progress(f"{name}, {key}: {figure(figures.results[key].rate)}/s, after {warming}")
            if floor_bucket and workload.floor:
                writers, table = workload.floor
                puts = partial(bare_puts, floor_bucket, tables.file_size(table(tables)), writers)
                figures.floors[key] = middle_of_three(puts, options.seconds)
        figures.memory_mb = peak_memory_mb(peer.pid) if peer.pid else None
    return figures


def cell(result: Result | None) -> str:
    if not result:
        return ""
    return f"{figure(result.rate)} ({figure(result.p50_ms)}, {figure(result.p99_ms)})"


def report(figures: dict[str, Figures]) -> None:
    ours, *others = figures.values()
    rows = []
    for key, result in ours.results.items():
        workload = WORKLOADS[key]
        targets = (workload.times_reference, workload.times_polaris)
        rates = [cell(each.results[key]) for each in figures.values()]
        ratios = [
            at_least(result.rate / other.results[key].rate, target)
            for other, target in zip(others, targets, strict=False)
        ]
        rows.append([workload.title, *rates, cell(ours.floors.get(key)), *ratios])

    for title, values, target in [
        ("Peak memory, MB", [each.memory_mb for each in figures.values()], 12),
        ("Start to first token, s", [each.start_seconds for each in figures.values()], 20),
    ]:
        amounts = [figure(value) if value else "" for value in values]
        ratios = [at_least(v / values[0], target) if v and values[0] else "" for v in values[1:]]
        rows.append([title, *amounts, "", *ratios])
    ratio_headings = [f"Times {name}" for name in list(figures)[1:]]
    print_table(["Requests a second (p50, p99 in ms)", *figures, "Floor", *ratio_headings], rows)


def run(options: argparse.Namespace, lab: Lab) -> None:
    figures = {
        "Kochab": measure("Kochab", peers.kochab(lab), options, 1, peers.public_bucket(lab)),
        "Reference": measure("Reference", peers.reference(lab), options),
    }
    if options.peer:
        server = (
            peers.polaris_like(lab, options.start, options.peer)
            if options.start
            else peers.running(options.peer, options.credential, options.warehouse)
        )
        figures[options.peer_name] = measure(options.peer_name, server, options)
    report(figures)
    if options.chart:
        rates = {
            WORKLOADS[key].title: {name: each.results[key].rate for name, each in figures.items()}
            for key in options.only
        }
        chart.draw(options.chart, rates)
