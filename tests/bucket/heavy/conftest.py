"""Each engine starts once in a run, so all the tests that need one are in one module."""

import pytest

from tests.bucket.heavy.engines import ENGINES, Trino, local_flink
from tests.bucket.lake import Lake
from tests.support.minio import KMS_KEY
from tests.support.spark import local_spark


@pytest.fixture(scope="module")
def start_spark(tmp_path_factory):
    jars = ["iceberg-spark-runtime-4.1_2.13.jar", "iceberg-aws-bundle.jar"]
    paths = [ENGINES / "jars" / jar for jar in jars]
    with local_spark(tmp_path_factory.mktemp("spark"), *paths) as start:
        yield start


@pytest.fixture(scope="module")
def encrypted_lake(server, minio):
    return Lake(server, minio, currentKmsKey=KMS_KEY, kmsUnavailable=True)


@pytest.fixture(scope="module")
def trino(tmp_path_factory, server, lake, encrypted_lake):
    catalogs = {
        "kochab": lake.config("trino"),
        "encrypted": encrypted_lake.config("trino"),
        "files": server.cli("config", "trino").stdout,
    }
    with Trino(tmp_path_factory.mktemp("trino"), catalogs) as running:
        yield running


@pytest.fixture(scope="module")
def flink(tmp_path_factory, lake):
    with local_flink(tmp_path_factory.mktemp("flink")) as send:
        for mode in ("batch", "stream"):
            send(mode, lake.config("flink"))
        yield send
