from dataclasses import dataclass

import pytest

from tests.support.admin import Admin, User
from tests.support.api import Api
from tests.support.proxy import Proxy
from tests.support.server import Server
from tests.support.tables import create_namespace


@pytest.fixture(scope="module")
def server(start_module_server, minio):
    return start_module_server("--undrop-window", "0s", env=minio.env)


@dataclass
class Lake:
    """A catalog with namespace `ns`. Its name is also its bucket's."""

    server: Server
    name: str
    api: Api

    def user(self, *privileges: str) -> tuple[User, Api]:
        user = Admin(self.api).create_user(*privileges, catalog=self.name)
        return user, self.server.api(user.credential, self.name)

    def pyiceberg(self, **properties: str):
        return self.server.pyiceberg(warehouse=self.name, **properties)


@pytest.fixture
def new_lake(server, minio):
    """Takes members of the catalog's storage settings."""

    def make(**storage) -> Lake:
        name = minio.create_catalog(server, **storage)
        api = server.api(warehouse=name)
        create_namespace(api, "ns")
        return Lake(server, name, api)

    return make


@pytest.fixture
def lake(new_lake):
    return new_lake()


@pytest.fixture
def store(minio):
    """A proxy in front of MinIO."""
    with Proxy(minio.url) as proxy:
        yield proxy
