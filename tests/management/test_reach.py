"""Who can reach a table, and through which roles."""

import pytest

from tests.support.tables import create_namespace, create_table


@pytest.fixture
def path(server, catalog):
    api = server.api(warehouse=catalog)
    for namespace in ["a", "a.b", "other"]:
        create_namespace(api, namespace)
    create_table(api, "a.b", "t")
    return f"/api/kochab/v1/{catalog}/namespaces/a%1Fb/tables/t/access"


def test_it_follows_each_grant_that_covers_the_table_to_its_principals(api, admin, catalog, path):
    reader = admin.create_user(catalog=catalog).name
    admin.grant(catalog, reader, "TABLE_READ_DATA", "a")
    admin.grant(catalog, reader, "TABLE_DROP", "a.b", table="t")
    stranger = admin.create_user("VIEW_LIST", catalog=catalog).name
    admin.grant(catalog, stranger, "TABLE_WRITE_DATA", "other")

    answer = api.ok("GET", path)

    assert answer["catalog-roles"] == {"catalog_admin": ["service_admin"], reader: [reader]}
    assert answer["principal-roles"] == {"service_admin": ["root"], reader: [reader]}
    dropping, reading = (each for each in answer["grants"] if each["catalog-role"] == reader)
    assert (dropping["type"], dropping["allows"]) == ("table", ["TABLE_DROP"])
    assert reading == {
        "catalog-role": reader,
        "privilege": "TABLE_READ_DATA",
        "type": "namespace",
        "namespace": ["a"],
        "allows": ["TABLE_LIST", "TABLE_READ_PROPERTIES", "TABLE_READ_DATA"],
    }


def test_only_a_service_administrator_learns_the_principals(server, admin, catalog, path):
    manager = admin.create_user("CATALOG_MANAGE_ACCESS", catalog=catalog)

    answer = server.api(manager.credential).ok("GET", path)

    assert answer["catalog-roles"]["catalog_admin"] == ["service_admin"]
    assert "principal-roles" not in answer
