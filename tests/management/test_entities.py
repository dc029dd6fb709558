"""What catalogs, principals, principal roles and catalog roles have in common."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.admin import Admin, catalog_body, management_path, unique


class Kind:
    def __init__(self, admin: Admin, wrapper: str, path: tuple[str, ...]) -> None:
        self.admin, self.wrapper, self.path = admin, wrapper, path

    def body(self, name: str, properties=None) -> dict:
        if self.wrapper == "catalog":
            return catalog_body(name, f"s3://{unique('bucket')}", properties)
        return {"name": name, "properties": properties or {}}

    def create(self, name: str, properties=None) -> dict:
        body = {self.wrapper: self.body(name, properties)}
        response = self.admin.api.send("POST", management_path(*self.path), body)
        assert response.status_code == 201, response.text
        return response.json().get("principal", response.json())

    def listed(self) -> list[dict]:
        (entities,) = self.admin.ok("GET", *self.path).values()
        return entities


@pytest.fixture(params=["catalog", "principal", "principalRole", "catalogRole"])
def kind(request, admin):
    paths = {"catalog": ("catalogs",), "principal": ("principals",)}
    paths |= {"principalRole": ("principal-roles",)}
    paths |= {"catalogRole": ("catalogs", "default", "catalog-roles")}
    return Kind(admin, request.param, paths[request.param])


def own_properties(entity: dict) -> dict:
    return {k: v for k, v in entity["properties"].items() if k != "default-base-location"}


def test_create_get_and_list_agree_until_the_delete(admin, kind):
    name = unique("a b+c/é'%")
    made = kind.create(name, {"team": "ü"})
    assert (made["name"], made["entityVersion"], own_properties(made)) == (name, 1, {"team": "ü"})
    assert made["createTimestamp"] == made["lastUpdateTimestamp"] > 0
    assert admin.ok("GET", *kind.path, name) == made
    assert made in kind.listed()

    admin.ok("DELETE", *kind.path, name)
    assert made not in kind.listed()
    for method in ("GET", "DELETE"):
        assert admin.refused(404, method, *kind.path, name)["type"] == "NotFoundException"
    assert own_properties(kind.create(name)) == {}


def test_a_bare_body_is_as_good_as_a_wrapped_one(admin, kind):
    name = unique("bare")
    admin.ok("POST", *kind.path, body=kind.body(name))
    assert admin.ok("GET", *kind.path, name)["name"] == name


def test_a_taken_name_is_a_conflict(admin, kind):
    name = kind.create(unique("twice"))["name"]
    error = admin.refused(409, "POST", *kind.path, body=kind.body(name))
    assert error["type"] == "AlreadyExistsException"


def test_an_update_replaces_the_properties_and_raises_the_version(admin, kind):
    name = kind.create(unique("edited"), {"old": "1"})["name"]
    body = {"currentEntityVersion": 1, "properties": {"new": "2"}}
    updated = admin.ok("PUT", *kind.path, name, body=body)
    assert (updated["entityVersion"], own_properties(updated)) == (2, {"new": "2"})

    admin.refused(409, "PUT", *kind.path, name, body=body | {"properties": {}})
    admin.refused(400, "PUT", *kind.path, name, body={"properties": {}})
    assert admin.ok("GET", *kind.path, name) == updated


def test_of_updates_to_one_version_only_one_lands(server, kind):
    path = management_path(*kind.path, kind.create(unique("raced"))["name"])

    def update(number: int) -> int:
        body = {"currentEntityVersion": 1, "properties": {"by": str(number)}}
        return server.api().send("PUT", path, body).status_code

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(update, range(4))) == [200, 409, 409, 409]


def test_bad_names_are_refused_in_bodies_and_in_paths(admin, kind):
    for name in ["x" * 257, "system$a", "  SyStEm$a", "line\nbreak", "escape\x1b[2J"]:
        assert "Invalid value:" in admin.refused(400, "GET", *kind.path, name)["message"]
        admin.refused(400, "POST", *kind.path, body=kind.body(name))
    for body in [kind.body(""), {}, {kind.wrapper: None}, {kind.wrapper: []}, {"name": 1}]:
        admin.refused(400, "POST", *kind.path, body=body)
    kind.create(unique("é" * 247))


def test_reserved_and_oversized_properties_are_refused(admin, kind):
    name = kind.create(unique("plain"))["name"]
    before = kind.listed()
    for properties, reason in [
        ({"polaris.x": "1"}, "reserved prefix"),
        ({"x": "x" * 2**20}, "limit"),
    ]:
        update = {"currentEntityVersion": 1, "properties": properties}
        assert reason in admin.refused(400, "PUT", *kind.path, name, body=update)["message"]
        new = kind.body(unique("refused"), properties)
        assert reason in admin.refused(400, "POST", *kind.path, body=new)["message"]
    assert kind.listed() == before


@pytest.mark.parametrize(
    "path",
    [
        "principals/root",
        "principal-roles/service_admin",
        "catalogs/default/catalog-roles/catalog_admin",
    ],
)
def test_the_built_in_ones_cannot_be_deleted(admin, path):
    admin.refused(400, "DELETE", *path.split("/"))
    admin.ok("GET", *path.split("/"))


def test_changes_are_audited(server, admin):
    name = unique("audited")
    admin.create_principal(name)
    admin.ok("DELETE", "principals", name)
    rows = server.sql(f"SELECT operation, principal FROM audit WHERE entity_name = '{name}'")
    assert sorted(rows) == [["CREATE_PRINCIPAL", "root"], ["DELETE_PRINCIPAL", "root"]]
