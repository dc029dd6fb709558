"""Kochab against itself, on local files and both databases, as tables and snapshots pile up."""

import argparse
import hashlib
import itertools
import multiprocessing
import os
import random
import socket
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from bench.lab import Lab, peak_memory_mb
from bench.report import at_most, print_table, progress
from bench.traffic import Client, drive, encode
from bench.workloads import LARGE, SMALL, Namespace, Table, append

FEW = 1000
PAGE = 100
ROUNDS, WRITES, READS = 9, 20, 300
CACHE_MB = 64 * 1.048576
Row = list[str | float]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tables", type=int, default=100_000)
    parser.add_argument("--databases", nargs="+", default=["sqlite", "postgresql"])


class Crowded:
    """A server whose one namespace has many tables."""

    def __init__(self, lab: Lab, database: str, count: int) -> None:
        server = lab.kochab(database=database, s3=False)
        self.namespace = namespace = Namespace(server.uri, server.token(), "default")
        self.names = [f"{random.getrandbits(48):012x}" for _ in range(count)]
        drive(namespace.tables, [namespace.creator(self.names[n::8]) for n in range(8)], 3600)
        self.tokens = [""]
        while token := namespace.call("GET", self._page(self.tokens[-1], 500))["next-page-token"]:
            self.tokens.append(token)

    def _page(self, token: str, size: int) -> str:
        return f"{self.namespace.tables}?pageSize={size}&pageToken={token}"

    def create(self) -> Client:
        return self.namespace.creator(f"{random.getrandbits(48):012x}" for _ in range(WRITES))

    def load(self, among: int | None = None) -> Client:
        for name in random.choices(self.names[:among], k=READS):
            url = f"{self.namespace.tables}/{name}"
            body = yield encode("GET", url, self.namespace.headers)
            assert name.encode() in bytes(body)

    def page(self) -> Client:
        for token in random.choices(self.tokens, k=READS):
            body = yield encode("GET", self._page(token, PAGE), self.namespace.headers)
            assert bytes(body).count(b'"name"') == PAGE


def many_tables(lab: Lab, database: str, count: int) -> Iterator[Row]:
    """The two servers take turns, so that both meet the same noise."""
    servers = [Crowded(lab, database, FEW), Crowded(lab, database, count)]
    clients: list[tuple[str, Callable[[Crowded], Client]]] = [
        ("Create a table", Crowded.create),
        ("Load one of 100 tables in use", lambda server: server.load(100)),
        ("Load any table, of which the cache holds a part", Crowded.load),
        (f"List a page of {PAGE}", Crowded.page),
    ]
    for title, client in clients:
        rounds = [
            [drive(server.namespace.tables, [client(server)], 60).p50_ms for server in servers]
            for _ in range(ROUNDS)
        ]
        few, many = (statistics.median(times) for times in zip(*rounds, strict=True))
        yield [f"{title}, p50", f"{FEW:,} tables", few, many, at_most(many / few, 1.5)]


def commit_floor_ms(folder: Path, size: int) -> float:
    """Hashing so many bytes, writing and syncing them, and sending them over loopback."""
    content, received = os.urandom(size), bytearray(size)
    times = []
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as sender,
        listener.accept()[0] as receiver,
        ThreadPoolExecutor(1) as reader,
    ):
        for number in range(WRITES):
            started = time.perf_counter()
            hashlib.sha256(content).digest()
            with (folder / str(number)).open("wb", buffering=0) as file:
                file.write(content)
                os.fsync(file.fileno())
            os.fsync(descriptor := os.open(folder, os.O_RDONLY))
            os.close(descriptor)
            arrived = reader.submit(receiver.recv_into, received, size, socket.MSG_WAITALL)
            sender.sendall(content)
            assert arrived.result() == size
            times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


@contextmanager
def meanwhile(*jobs: Callable[[], object]) -> Iterator[None]:
    """Runs each job in a process of its own, and fails if it does."""
    processes = [multiprocessing.get_context("fork").Process(target=job) for job in jobs]
    for process in processes:
        process.start()
    yield
    for process in processes:
        process.join()
        assert process.exitcode == 0


def p99_ms(table: Table) -> dict[int, float]:
    """Of loads, by the number of clients."""
    return {n: statistics.median(table.load(n, 1).p99_ms for _ in range(3)) for n in (16, 1)}


def many_snapshots(lab: Lab, database: str) -> Iterator[Row]:
    server = lab.kochab(database=database, s3=False)
    namespace = Namespace(server.uri, server.token(), "default")
    idle_mb = peak_memory_mb(server.process.pid)
    small, large = Table(namespace, SMALL), Table(namespace, LARGE)
    size = len(large.check())

    floor = commit_floor_ms(lab.folder(), size)
    commit = append([large], 2).p50_ms
    yield [
        "Commit to 20,000 snapshots, p50",
        "the floor",
        floor,
        commit,
        at_most(commit / floor, 2),
    ]

    # The same traffic at another server shows how much of the delay is that of sharing cores.
    other = lab.kochab(database=database, s3=False)
    elsewhere = Table(Namespace(other.uri, other.token(), "default"), LARGE)
    quiet = p99_ms(small)
    for place, table in [("beside it", large), ("with that traffic at another server", elsewhere)]:
        jobs = (partial(drive, table.url, [job()], 8) for job in (table.loader, table.appender))
        with meanwhile(*jobs):
            busy = p99_ms(small)
        for clients, calm in quiet.items():
            title = f"Load a small table {place}, {clients} at a time, p99"
            yield [title, "no other load", calm, busy[clients], at_most(busy[clients] / calm, 3)]

    # In flight: the state that is being loaded, and a commit's old and new ones.
    allowed = idle_mb + CACHE_MB + 3 * size / 1e6
    peak = peak_memory_mb(server.process.pid)
    yield ["Peak memory, MB", "idle, cache and 3 states", allowed, peak, at_most(peak / allowed, 1)]


def run(options: argparse.Namespace, lab: Lab) -> None:
    for database in options.databases:
        rows = []
        parts = many_snapshots(lab, database), many_tables(lab, database, options.tables)
        for row in itertools.chain(*parts):
            progress(f"{database}: {row[0]}: {row[-1]}")
            rows.append(row)
        print_table([f"On {database}, in ms", "Against", "That", "Measured", "Ratio"], rows)
