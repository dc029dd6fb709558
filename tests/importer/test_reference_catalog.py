"""From Iceberg's reference server, and from the database of its JdbcCatalog."""

import pytest
from pyiceberg.catalog.rest import RestCatalog

from tests.importer.moving import apply, assert_same_table, fill, fingerprint
from tests.support.java import reference_server

pytestmark = [pytest.mark.jvm, pytest.mark.xdist_group("import-reference")]

TABLES = ("a.t", "a.b.é x")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("reference")


@pytest.fixture(scope="module")
def reference(folder):
    with reference_server(folder) as uri:
        catalog = RestCatalog("reference", uri=uri)
        catalog.create_namespace("a", {"owner": "sales"})
        catalog.create_namespace("a.b")
        for name in TABLES:
            fill(catalog, name)
        yield catalog


@pytest.mark.parametrize("through", ["rest", "jdbc"])
def test_its_tables_come_with_their_history(start_server, reference, folder, through):
    target = start_server("--file-root", folder / "warehouse")
    before = fingerprint(folder)

    if through == "rest":
        apply(target, reference.uri, "--warehouse", "reference")
    else:
        apply(target, f"jdbc:sqlite:{folder}/catalog.db")

    new = target.pyiceberg(warehouse="reference")
    for name in TABLES:
        assert_same_table(reference, new, name)
    assert new.load_namespace_properties("a")["owner"] == "sales"
    assert new.load_namespace_properties("a.b")["location"].rstrip("/").endswith("/warehouse/a/b")
    assert fingerprint(folder) == before
