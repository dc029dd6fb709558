"""The server's peak memory while it cleans a table of a million files, which are really there."""

import argparse
import os
import time
import uuid
from pathlib import Path

from bench.lab import Lab, peak_memory_mb
from bench.report import at_most, print_table, progress
from tests.support.api import path_of
from tests.support.lakes import Lake
from tests.support.manifests import Chronicle
from tests.support.tables import change, create_table, local_path

TARGET_MB = 300
FILES_PER_PARTITION = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--files", type=int, default=1_000_000)


def fill(folder: Path, count: int) -> list[str]:
    """Hard links are the quickest way to so many files."""
    folder.mkdir(parents=True)
    first, *others = (f"{folder}/00000-0-{uuid.uuid4()}.parquet" for _ in range(count))
    Path(first).write_bytes(b"PAR1")
    for path in others:
        os.link(first, path)
    return [f"file://{path}" for path in (first, *others)]


def run(options: argparse.Namespace, lab: Lab) -> None:
    server = lab.kochab("--delete-grace", "0s", s3=False)
    lake = Lake(server)
    location = create_table(lake.api, lake.ns, "t")["metadata"]["location"]

    progress(f"Writing {options.files:,} files")
    chronicle = Chronicle(location)
    for first in range(0, options.files, FILES_PER_PARTITION):
        count = min(FILES_PER_PARTITION, options.files - first)
        chronicle.append(fill(local_path(location) / f"data/batch={first}", count))
    chronicle.replace(1)
    lake.api.ok("POST", path_of(lake.ns, "t"), change(*chronicle.updates()))

    def measure(label: str, verb: str, data_files: int, **request: object) -> list[str | float]:
        progress(label)
        began = time.perf_counter()
        freed = lake.run(verb, **request)["freed"]["kinds"]
        assert freed.get("data", {}).get("files", 0) == data_files and "orphan" not in freed
        peak = peak_memory_mb(server.process.pid)
        return [label, time.perf_counter() - began, at_most(peak, TARGET_MB)]

    print_table(
        [f"{options.files:,} files", "Seconds", "Peak memory so far, MB"],
        [
            measure("Orphans, with all in use", "orphans", 0),
            measure("Expiry that keeps them all", "expire", 0, keep=2),
            measure("Expiry that deletes them all", "expire", options.files),
        ],
    )
