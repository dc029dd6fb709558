"""Runs in Dagster's own venv, with the output of `kochab config pyiceberg --json` as its input."""

import json
import sys

import pyarrow as pa
from dagster import asset, materialize
from dagster_iceberg.config import IcebergCatalogConfig
from dagster_iceberg.io_manager.arrow import PyArrowIcebergIOManager


@asset
def harvest() -> pa.Table:
    return pa.table({"id": [1, 2], "writer": ["dagster", "dagster"]})


@asset
def first_of_harvest(harvest: pa.Table) -> pa.Table:
    return harvest.sort_by("id").slice(0, 1)


if __name__ == "__main__":
    config = IcebergCatalogConfig(properties=json.load(sys.stdin))
    manager = PyArrowIcebergIOManager(name="kochab", config=config, namespace="ns")
    materialize([harvest, first_of_harvest], resources={"io_manager": manager})
