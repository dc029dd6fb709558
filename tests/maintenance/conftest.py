import pytest

from tests.support.lakes import Lake


@pytest.fixture(scope="module")
def server(start_module_server, minio):
    return start_module_server("--delete-grace", "0s", "--undrop-window", "0s", env=minio.env)


@pytest.fixture
def lake(server):
    return Lake(server)


@pytest.fixture(params=["local", "minio"])
def any_lake(request, server, minio):
    if request.param == "local":
        return Lake(server)
    return Lake(server, minio.create_catalog(server), minio)
