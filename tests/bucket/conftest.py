"""Clients on one bucket. Each holds a catalog credential and nothing else."""

import os

import pytest

from tests.bucket.lake import Lake

# `scripts/test engines` installs what these need, and sets the variable.
collect_ignore = [] if "TEST_ENGINES_DIR" in os.environ else ["heavy"]


@pytest.fixture(scope="module", autouse=True)
def no_aws_settings():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        yield


@pytest.fixture(scope="session")
def database():
    return "postgresql"


@pytest.fixture(scope="module")
def server(start_module_server, minio):
    return start_module_server(env=minio.env)


@pytest.fixture(scope="module")
def lake(server, minio):
    return Lake(server, minio)


@pytest.fixture(scope="module")
def lake_without_sts(server, minio):
    return Lake(server, minio, stsUnavailable=True)
