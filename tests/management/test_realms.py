"""Nothing crosses from one realm to another."""

import pytest
import requests

from tests.support.admin import Admin, catalog_body, unique
from tests.support.api import Api
from tests.support.tables import create_namespace

OTHER = {"Polaris-Realm": "OTHER"}


@pytest.fixture(scope="module")
def server(start_module_server):
    roots = {"POLARIS_BOOTSTRAP_CREDENTIALS": "POLARIS,root,first;OTHER,root,second"}
    return start_module_server("--realm", "POLARIS", "--realm", "OTHER", env=roots)


@pytest.fixture
def other(server):
    api = Api(server.url, server.token("root:second", headers=OTHER))
    api.session.headers.update(OTHER)
    return Admin(api)


def test_tokens_and_secrets_work_only_in_their_own_realm(server, api, other):
    api.refused(401, "GET", "/api/management/v1/principals", headers=OTHER)
    other.api.refused(401, "GET", "namespaces", headers={"Polaris-Realm": "POLARIS"})
    form = {"grant_type": "client_credentials", "client_id": "root", "client_secret": "first"}
    answer = requests.post(server.uri + "/v1/oauth/tokens", form, headers=OTHER, timeout=30)
    assert answer.status_code == 401


def test_an_unknown_realm_is_not_the_default_one(api):
    error = api.refused(404, "GET", "namespaces", headers={"Polaris-Realm": "polaris"})
    assert error["type"] == "MissingOrInvalidRealm"


def test_names_are_a_realms_own(admin, other):
    name = unique("twin")
    admin.create_catalog(name, f"s3://{name}/first")
    user = admin.create_user(catalog=name)
    admin.api.warehouse = other.api.warehouse = name
    create_namespace(admin.api, "ns")

    for path in [("catalogs", name), ("principals", user.name), ("principal-roles", user.name)]:
        other.refused(404, "GET", *path)
        other.refused(404, "DELETE", *path)
        assert path[1] not in str(other.ok("GET", path[0]))
    other.refused(404, "PUT", "principals", "root", "principal-roles", body={"name": user.name})

    other.create_catalog(name, f"s3://{name}/second")
    assert other.api.ok("GET", "namespaces")["namespaces"] == []
    other.refused(404, "GET", "catalogs", name, "catalog-roles", user.name)


def test_a_client_id_of_one_realm_is_free_in_another(server, admin, other):
    user = admin.create_user("NAMESPACE_LIST")
    other.create_principal(user.name)
    other.ok(
        "POST", "principals", user.name, "reset", body={"clientId": user.credential.split(":")[0]}
    )
    server.api(user.credential).ok("GET", "namespaces")


def test_a_catalog_cannot_reach_the_storage_of_another_realm(server, admin, other):
    name, bucket = unique("private"), "s3://" + unique("bucket")
    admin.create_catalog(name, bucket + "/lake")
    for location in (bucket, server.warehouse / "inside"):
        error = other.refused(400, "POST", "catalogs", body=catalog_body("intruder", location))
        assert "overlaps" in error["message"] and name not in error["message"]


@pytest.mark.parametrize("endpoint", ["http://127.0.0.1:1/{}", "http://{}.localhost:1"])
@pytest.mark.parametrize("member", ["endpoint", "endpointInternal"])
def test_an_endpoint_cannot_give_another_realms_bucket_a_second_name(
    admin, other, endpoint, member
):
    earlier, later = (unique("bucket").replace("_", "-") for _ in range(2))
    admin.create_catalog(earlier, f"s3://{earlier}/wh")
    alias = catalog_body(later, f"s3://wh/{later}", storage={member: endpoint.format(earlier)})
    assert "overlaps" in other.refused(400, "POST", "catalogs", body=alias)["message"]

    other.create_catalog(later, f"s3://wh/{later}", storage={member: endpoint.format(later)})
    admin.refused(400, "POST", "catalogs", body=catalog_body(later, f"s3://{later}/wh"))
