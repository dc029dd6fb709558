import pytest
from pyiceberg.catalog.sql import SqlCatalog

from tests.support.admin import Admin
from tests.support.server import Server
from tests.support.tables import create_namespace, create_table


@pytest.fixture
def lake(tmp_path):
    """The folder that holds the source's files."""
    (tmp_path / "lake").mkdir()
    return tmp_path / "lake"


@pytest.fixture
def target(start_server, lake):
    return start_server("--file-root", lake)


@pytest.fixture
def old_kochab(tmp_path, lake):
    (tmp_path / "old").mkdir()
    flags = ["--file-root", lake, "--realm", "POLARIS", "--realm", "SECOND"]
    flags += ["--feature", "ENABLE_CATALOG_FEDERATION=true"]
    server = Server(tmp_path / "old", None, None, flags, None, None)
    server.start()
    yield server
    server.stop()


class Old:
    """A Kochab with catalog `lake`, table a.t, and a principal that may read it."""

    def __init__(self, server, lake) -> None:
        self.server = server
        self.api = server.api(warehouse="lake")
        self.admin = Admin(self.api)
        self.admin.create_catalog("lake", lake)
        create_namespace(self.api, "a")
        create_table(self.api, "a", "t")
        self.user = self.admin.create_user(catalog="lake").name
        self.admin.grant("lake", self.user, "TABLE_READ_DATA", "a", table="t")
        self.command = [server.uri, "--source-credential", server.credential]


@pytest.fixture
def old(old_kochab, lake):
    return Old(old_kochab, lake)


@pytest.fixture
def sql_url(request, database, tmp_path):
    """The source's database is of the same kind as the target's."""
    if database == "sqlite":
        return f"sqlite:///{tmp_path}/pyiceberg.db"
    url = request.getfixturevalue("postgres").new_database()
    return url.replace("postgresql:", "postgresql+psycopg2:")


@pytest.fixture
def open_sql(sql_url, lake):
    opened = []

    def open_catalog(name: str = "lake", **properties: str) -> SqlCatalog:
        opened.append(SqlCatalog(name, uri=sql_url, **{"warehouse": f"file://{lake}"} | properties))
        return opened[-1]

    yield open_catalog
    for catalog in opened:
        catalog.close()
