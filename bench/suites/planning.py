"""PyIceberg's plan_files() by itself and through Kochab, with a filter that keeps 1% of files."""

import argparse
import statistics
import time
from collections.abc import Callable

from pyiceberg.manifest import clear_manifest_cache

from bench.lab import Lab, peak_memory_mb
from bench.report import at_least, print_table, progress
from tests.support.synthetic import commit_days, create_events, write_local
from tests.support.tables import create_namespace

FILES_IN_MANIFEST = 100
FILTER = "customer = 42500"
WARM_TARGET = 50
COLD_TARGET = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--manifests", type=int, default=1000, help="each lists 100 files")
    parser.add_argument("--storage", choices=["s3", "local"], default="s3")
    parser.add_argument("--runs", type=int, default=3, help="the median is reported")


def median_seconds(runs: int, prepare: Callable[[], Callable[[], object]]) -> float:
    """Times what `prepare` returns, and not `prepare` itself."""
    times = []
    for _ in range(runs):
        work = prepare()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def run(options: argparse.Namespace, lab: Lab) -> None:
    on_s3 = options.storage == "s3"
    server = lab.kochab(s3=on_s3)
    catalog = lab.minio.create_catalog(server) if on_s3 else "default"
    api = server.api(warehouse=catalog)
    create_namespace(api, "ns")

    def put(location: str, content: bytes) -> None:
        lab.minio.root.put_object(Bucket=catalog, Key=location.split("/", 3)[3], Body=content)

    progress(f"Writing {options.manifests} manifests")
    path = create_events(api, "ns", "events")
    commit_days(api, path, options.manifests, FILES_IN_MANIFEST, put if on_s3 else write_local)
    plans: set[frozenset[str]] = set()

    def planner(mode: str) -> Callable[[], None]:
        client = server.pyiceberg(warehouse=catalog, **{"scan-planning-mode": mode})
        scan = client.load_table("ns.events").scan(FILTER)
        return lambda: plans.add(frozenset(task.file.file_path for task in scan.plan_files()))

    def alone() -> Callable[[], None]:
        clear_manifest_cache()
        return planner("client")

    def cold() -> Callable[[], None]:
        server.stop()
        server.start()
        return planner("server")

    progress("Planning")
    by_itself = median_seconds(options.runs, alone)
    when_cold = median_seconds(options.runs, cold)
    again = planner("server")
    when_warm = median_seconds(5 * options.runs, lambda: again)
    assert [len(plan) for plan in plans] == [options.manifests], "the plans differ"

    print(f"\n{options.manifests * FILES_IN_MANIFEST:,} files on {options.storage}; {FILTER}")
    print_table(
        ["Planned by", "ms", "Times faster"],
        [
            ["PyIceberg", by_itself * 1000, ""],
            ["Kochab, cold", when_cold * 1000, at_least(by_itself / when_cold, COLD_TARGET)],
            ["Kochab, warm", when_warm * 1000, at_least(by_itself / when_warm, WARM_TARGET)],
        ],
    )
    print(f"\nKochab's peak memory: {peak_memory_mb(server.process.pid):.0f} MB")
