from tests.support.admin import Admin
from tests.support.api import path_of
from tests.support.tables import change, create_namespace, create_table

DELEGATION = {"X-Iceberg-Access-Delegation": "vended-credentials"}
TABLE = path_of("db", "t")


def test_credentials_take_a_data_privilege_and_local_files_have_none(server, api):
    create_namespace(api, "db")
    create_table(api, "db", "t")
    admin = Admin(api)

    for privilege in "TABLE_READ_DATA", "TABLE_WRITE_DATA":
        reader = server.api(admin.create_user(privilege).credential)
        assert reader.ok("GET", TABLE + "/credentials") == {"storage-credentials": []}
    manager = server.api(admin.create_user("CATALOG_MANAGE_METADATA").credential)
    manager.refused(403, "GET", TABLE + "/credentials")
    manager.refused(403, "GET", TABLE, headers=DELEGATION)


def test_delegation_follows_the_catalogs_present_locations(start_server, tmp_path):
    (tmp_path / "lake").mkdir()
    server = start_server("--file-root", tmp_path / "lake")
    old, new = (f"file://{tmp_path}/lake/{name}" for name in ("old", "new"))
    admin = Admin(server.api())
    properties = {"polaris.config.allow.unstructured.table.location": "true"}
    admin.create_catalog("lake", old, properties, {"allowedLocations": [old, new]})
    admin.grant("lake", "catalog_admin", "TABLE_WRITE_DATA")
    api = server.api(warehouse="lake")
    create_namespace(api, "db")
    create_table(api, "db", "t")
    create_table(api, "db", "moved")
    api.ok(
        "POST", path_of("db", "moved"), change({"action": "set-location", "location": new + "/m"})
    )

    update = {"currentEntityVersion": 1, "properties": {"default-base-location": new}}
    update["storageConfigInfo"] = {"storageType": "FILE", "allowedLocations": [new]}
    admin.ok("PUT", "catalogs", "lake", body=update)
    assert "Invalid locations" in api.refused(403, "GET", TABLE + "/credentials")["message"]
    api.refused(403, "GET", TABLE, headers=DELEGATION)
    api.ok("GET", path_of("db", "moved") + "/credentials")
