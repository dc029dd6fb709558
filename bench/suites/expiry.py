"""Expires a long history with Kochab, and its twin with Spark's procedure in a warm session."""

import argparse
import time
from collections.abc import Callable

from bench.lab import Lab
from bench.report import at_least, print_table, progress
from tests.support.api import Api, path_of
from tests.support.java import TARGET, class_path
from tests.support.manifests import Chronicle
from tests.support.spark import local_spark
from tests.support.tables import change, create_namespace, create_table, files_under

TARGET_RATIO = 10
COMPACT_EVERY = 100
WARM_UPS = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--snapshots", type=int, default=1000, help="how many expire")


def timed(
    api: Api, name: str, snapshots: int, expire: Callable[[str], object]
) -> tuple[float, int]:
    """The seconds and the deleted files for a table of appends, with a compaction now and then."""
    location = create_table(api, "ns", name)["metadata"]["location"]
    chronicle = Chronicle(location)
    for number in range(snapshots, -1, -1):
        (chronicle.append if number % COMPACT_EVERY else chronicle.replace)(1)
    api.ok("POST", path_of("ns", name), change(*chronicle.updates()))
    before = files_under(location)

    began = time.perf_counter()
    expire(f"ns.{name}")
    return time.perf_counter() - began, len(before - files_under(location))


def run(options: argparse.Namespace, lab: Lab) -> None:
    server = lab.kochab("--delete-grace", "0s", s3=False)
    api = server.api()
    create_namespace(api, "ns")

    def with_kochab(table: str) -> None:
        server.cli("table", "expire", table, "--older-than", "0s", "--apply")

    progress("Kochab")
    ours, our_files = timed(api, "kochab", options.snapshots, with_kochab)

    progress("Spark")
    class_path()  # the build also fetches the runtime jar
    start = lab.enter_context(local_spark(lab.folder(), TARGET / "iceberg-spark-runtime.jar"))
    spark = start(server.cli("config", "spark").stdout)

    def with_spark(table: str) -> None:
        spark.sql(f"CALL kochab.system.expire_snapshots('kochab.{table}', TIMESTAMP '2200-01-01')")

    for number in range(WARM_UPS):
        timed(api, f"warm{number}", options.snapshots // 10, with_spark)
    theirs, their_files = timed(api, "spark", options.snapshots, with_spark)

    assert our_files == their_files > 0, (our_files, their_files)
    print_table(
        ["Snapshots expired", "Files deleted", "Kochab, s", "Spark, s", "Times faster"],
        [[options.snapshots, our_files, ours, theirs, at_least(theirs / ours, TARGET_RATIO)]],
    )
