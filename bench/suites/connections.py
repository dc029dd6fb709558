"""Loads of a small table alone and beside a crowd of slow clients, and refusals past the limit."""

import argparse
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from bench.lab import Lab, peak_memory_mb
from bench.report import at_least, at_most, figure, print_table
from bench.traffic import middle_of_three
from bench.workloads import SMALL, Namespace, Table
from tests.support.crowd import Crowd, answer_on
from tests.support.metrics import Metrics
from tests.support.tables import eventually

CLIENTS = 16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--connections", type=int, default=2000)
    parser.add_argument("--seconds", type=int, default=3, help="of each round")


@contextmanager
def dribbling(crowd: Crowd) -> Iterator[None]:
    """Each slow sender sends about a byte a second."""
    stop = threading.Event()

    def dribble() -> None:
        senders = list(crowd.unsent)
        while not stop.is_set():
            for group in range(100):
                for sender in senders[group::100]:
                    crowd.dribble(sender)
                stop.wait(0.01)

    thread = threading.Thread(target=dribble)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def refusal_ms(crowd: Crowd) -> float:
    started = time.perf_counter()
    with crowd.server.connect() as connection:
        connection.sendall(crowd.request("GET", "small"))
        assert answer_on(connection)[0].status == 503
    return 1000 * (time.perf_counter() - started)


def run(options: argparse.Namespace, lab: Lab) -> None:
    limit = options.connections + 4 * CLIENTS
    server = lab.kochab("--max-connections", str(limit), "--client-timeout", "1h", s3=False)
    table = Table(Namespace(server.uri, server.token(), "default"), SMALL)

    def await_connections(count: int) -> None:
        eventually(lambda: Metrics(server).sum("http_connections") == count)

    with Crowd(server) as crowd:
        alone = middle_of_three(partial(table.load, CLIENTS), options.seconds)
        memory_alone = peak_memory_mb(server.process.pid)
        crowd.gather(options.connections)
        await_connections(options.connections)
        with dribbling(crowd):
            beside = middle_of_three(partial(table.load, CLIENTS), options.seconds)
        memory = peak_memory_mb(server.process.pid)

        await_connections(options.connections)
        crowd.gather(limit - options.connections)
        await_connections(limit)
        refusals = [refusal_ms(crowd) for _ in range(200)]

    print_table(
        [
            f"Load a table, {CLIENTS} clients",
            "Alone",
            f"Beside {options.connections:,} slow clients",
            "Ratio",
        ],
        [
            ("requests a second", alone.rate, beside.rate, at_least(beside.rate / alone.rate, 0.8)),
            ("p50, ms", alone.p50_ms, beside.p50_ms, beside.p50_ms / alone.p50_ms),
            ("p99, ms", alone.p99_ms, beside.p99_ms, at_most(beside.p99_ms / alone.p99_ms, 3)),
            ("peak memory, MB", memory_alone, memory, memory / memory_alone),
        ],
    )
    usual, worst = figure(statistics.median(refusals)), figure(max(refusals))
    print(f"\nPast the limit, a new connection has its 503 in {usual} ms, and at worst {worst}.")
