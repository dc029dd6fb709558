"""Most tests here share a server, and each makes catalogs and principals of its own."""

import pytest

from tests.support.admin import Admin, unique


@pytest.fixture(scope="module")
def server(start_module_server, file_root):
    return start_module_server("--file-root", file_root)


@pytest.fixture
def admin(api):
    return Admin(api)


@pytest.fixture
def catalog(admin, file_root):
    """The name of a new catalog, in a folder of that name."""
    name = unique("catalog")
    admin.create_catalog(name, file_root / name)
    return name
