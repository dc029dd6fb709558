"""Search and the console's pages, with very many tables and snapshots."""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from bench.lab import Lab
from bench.report import print_table, progress
from bench.traffic import drive
from bench.workloads import LARGE, Namespace, Table
from tests.console.browser import chromium, sign_in, table_address
from tests.support.admin import Admin

ROUNDS = 5
# Playwright's own waits poll too slowly to time anything.
VISIT = """async ([address, selector]) => {
    document.querySelector("main").replaceChildren();
    location.hash = `#/${address}?visit=${Math.random()}`;
    while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
}"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tables", type=int, default=100_000)
    parser.add_argument("--snapshots", type=int, default=LARGE)
    parser.add_argument("--databases", nargs="+", default=["sqlite", "postgresql"])


def median_ms(action: Callable[[], None]) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def search(api: Any, query: str, expected: int) -> None:
    answer = api.ok("GET", "/api/kochab/v1/search", params={"query": query})
    assert len(answer["results"]) == expected, answer


def searches(server: Any, namespace: str, last: str) -> dict[str, float]:
    root = server.api()
    user = Admin(root).create_user()
    Admin(root).grant("default", user.name, "TABLE_LIST", namespace, table=last)
    cases = {
        "Search: every table matches": (root, "orders", 50),
        "Search: one matches": (root, last, 1),
        "Search: all match, and the caller may list one": (
            server.api(user.credential),
            "orders",
            1,
        ),
    }
    return {title: median_ms(partial(search, *case)) for title, case in cases.items()}


def pages(server: Any, namespace: str, table: str) -> dict[str, float]:
    """From a click on a link until the page is there."""
    cases = {
        "Page: the namespace": (f"catalogs/default/namespaces/{namespace}", "main .more button"),
        "Page: a table's overview": (table_address(namespace, table), ".chart"),
        "Page: its history": (table_address(namespace, table, "history"), ".timeline"),
    }
    with chromium() as browser:
        page = browser.new_page()
        sign_in(page, server)

        def visit(address: str, selector: str) -> None:
            page.evaluate(VISIT, [address, selector])

        return {title: median_ms(partial(visit, *case)) for title, case in cases.items()}


def measure(lab: Lab, database: str, options: argparse.Namespace) -> dict[str, float]:
    progress(f"{database}: making {options.tables:,} tables")
    server = lab.kochab(database=database, s3=False)
    namespace = Namespace(server.uri, server.token(), "default")
    names = [f"orders_{number:07}" for number in range(options.tables)]
    drive(namespace.tables, [namespace.creator(names[n::8]) for n in range(8)], 3600)
    namespace_name, _, table = Table(namespace, options.snapshots).url.split("/")[-3:]
    return searches(server, namespace_name, names[-1]) | pages(server, namespace_name, table)


def run(options: argparse.Namespace, lab: Lab) -> None:
    results = [measure(lab, database, options) for database in options.databases]
    print_table(
        [
            f"Milliseconds at {options.tables:,} tables, {options.snapshots:,} snapshots",
            *options.databases,
        ],
        ([title, *(result[title] for result in results)] for title in results[0]),
    )
