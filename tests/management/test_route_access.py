"""Walks every route table. A new route fails here until `CASES` says who may call it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import pytest

from tests.polaris.calls import (
    ENABLED,
    EXPIRY,
    attach,
    create_generic,
    create_policy,
    generic_request,
    target,
)
from tests.support.admin import Admin, catalog_body, grant_body, unique
from tests.support.api import Api, path_of
from tests.support.routes import Route, routes
from tests.support.tables import (
    create_namespace,
    create_table,
    create_view,
    identifier,
    set_properties,
    table_request,
    view_request,
)

SERVICE_ADMIN = "service_admin"
MANAGE_ACCESS = "CATALOG_MANAGE_ACCESS on catalog"
GRANT = grant_body("TABLE_LIST")
UPDATE = {"currentEntityVersion": 1, "properties": {}}
NAMED = {"name": "new"}


class World:
    """A new catalog. Each thing in it is made when its name is first asked for."""

    def __init__(self, server, file_root, catalog_type: str) -> None:
        self.catalog = unique("catalog")
        self.folder = file_root / self.catalog
        self.api = server.api(warehouse=self.catalog)
        self.admin = Admin(self.api)
        self.admin.create_catalog(self.catalog, self.folder, type=catalog_type)

    @cached_property
    def namespace(self):
        create_namespace(self.api, "ns")
        return "ns"

    @cached_property
    def table(self):
        create_table(self.api, self.namespace, "t")
        return "t"

    @cached_property
    def view(self):
        create_view(self.api, self.namespace, "v")
        return "v"

    @cached_property
    def generic_table(self):
        return create_generic(self.api, self.namespace, "g")["name"]

    @cached_property
    def policy_path(self):
        return create_policy(self.api, self.namespace, "p")

    @property
    def policy(self):
        return self.policy_path.rsplit("/", 1)[1]

    @cached_property
    def other(self):
        """The name of a principal, of its principal role, and of that role's catalog role."""
        return self.admin.create_user(GRANT["privilege"], catalog=self.catalog).name

    def fill(self, placeholder: str) -> str:
        aliases = {"prefix": "catalog", "catalogName": "catalog", "policy-name": "policy"}
        aliases |= dict.fromkeys(["principalName", "principalRoleName", "catalogRoleName"], "other")
        return getattr(self, aliases.get(placeholder, placeholder).replace("-", "_"))

    def give(self, user: str, need: str, method: str = "PUT") -> None:
        """Grants `need`, or with the method POST revokes it."""
        if need == SERVICE_ADMIN:
            held = ("principals", user, "principal-roles")
            if method == "PUT":
                self.admin.ok("PUT", *held, body={"name": need})
            else:
                self.admin.ok("DELETE", *held, need)
            return
        privilege, kind = need.split(" on ")
        leaf = {} if kind in ("catalog", "namespace") else {kind: getattr(self, kind)}
        if "generic_table" in leaf:
            leaf = {"table": leaf["generic_table"]}
        body = grant_body(privilege, None if kind == "catalog" else self.namespace, **leaf)
        self.admin.ok(method, "catalogs", self.catalog, "catalog-roles", user, "grants", body=body)


@dataclass
class Case:
    """`needs` is the least that can be granted, each as `PRIVILEGE on KIND` or SERVICE_ADMIN."""

    needs: list[str]
    body: dict | Callable[[World], dict] | None = None
    query: Callable[[World], dict] = lambda world: {}
    placeholders: dict[str, str] = field(default_factory=dict)
    catalog_type: str = "INTERNAL"


def registration(kind: str):
    def body(world: World) -> dict:
        path = path_of(world.namespace, getattr(world, kind), kind + "s")
        file = world.api.ok("GET", path)["metadata-location"]
        world.admin.set_properties(world.catalog, {"allow.overlapping.table.location": "true"})
        return {"name": "new", "metadata-location": file}

    return body


def renaming(kind: str):
    return lambda world: {
        "source": identifier(world.namespace, getattr(world, kind)),
        "destination": identifier(world.namespace, "new"),
    }


def transaction(world: World) -> dict:
    change = set_properties({"a": "b"}) | {"identifier": identifier(world.namespace, world.table)}
    return {"table-changes": [change]}


def notification(world: World) -> dict:
    payload = {"table-name": "t", "timestamp": 1, "table-uuid": "u"}
    payload["metadata-location"] = f"file://{world.folder}/ns/t/metadata/1.metadata.json"
    return {"notification-type": "VALIDATE", "payload": payload}


def attached(world: World) -> dict:
    attach(world.api, world.policy_path, world.namespace, world.table)
    return target(world.namespace, world.table)


def common_cases(kind: str, create_body: dict) -> dict[str, Case]:
    on, upper = f"on {kind}", kind.upper()
    moves = [f"{upper}_DROP {on}", f"{upper}_CREATE on namespace"]
    return {
        f"LIST_{upper}S": Case([f"{upper}_LIST on namespace"]),
        f"CREATE_{upper}": Case([f"{upper}_CREATE on namespace"], create_body),
        f"REGISTER_{upper}": Case([f"{upper}_CREATE on namespace"], registration(kind)),
        f"LOAD_{upper}": Case([f"{upper}_READ_PROPERTIES {on}"]),
        f"{upper}_EXISTS": Case([f"{upper}_LIST {on}"]),
        f"DROP_{upper}": Case([f"{upper}_DROP {on}"]),
        f"RENAME_{upper}": Case(moves, renaming(kind)),
    }


CASES = {
    "LIST_NAMESPACES": Case(["NAMESPACE_LIST on catalog"]),
    "CREATE_NAMESPACE": Case(["NAMESPACE_CREATE on catalog"], {"namespace": ["new"]}),
    "LOAD_NAMESPACE_METADATA": Case(["NAMESPACE_READ_PROPERTIES on namespace"]),
    "NAMESPACE_EXISTS": Case(["NAMESPACE_LIST on namespace"]),
    "UPDATE_NAMESPACE_PROPERTIES": Case(
        ["NAMESPACE_WRITE_PROPERTIES on namespace"], {"updates": {"a": "b"}}
    ),
    "DROP_NAMESPACE": Case(["NAMESPACE_DROP on namespace"]),
    **common_cases("table", table_request("new")),
    **common_cases("view", view_request("new")),
    "UPDATE_TABLE": Case(["TABLE_SET_PROPERTIES on table"], set_properties({"a": "b"})),
    "REPLACE_VIEW": Case(["VIEW_WRITE_PROPERTIES on view"], set_properties({"a": "b"})),
    "UNREGISTER_TABLE": Case(["TABLE_DROP on table", "TABLE_READ_PROPERTIES on table"]),
    "REPORT_METRICS": Case(["TABLE_READ_DATA on table"], {"report-type": "scan-report"}),
    "LOAD_CREDENTIALS": Case(["TABLE_READ_DATA on table"]),
    "COMMIT_TRANSACTION": Case(
        ["TABLE_WRITE_PROPERTIES on table", "TABLE_CREATE on namespace"], transaction
    ),
    "SEND_NOTIFICATIONS": Case(
        [
            "TABLE_CREATE on catalog",
            "TABLE_WRITE_PROPERTIES on catalog",
            "TABLE_DROP on catalog",
            "NAMESPACE_CREATE on catalog",
            "NAMESPACE_DROP on catalog",
        ],
        notification,
        placeholders={"table": "t"},
        catalog_type="EXTERNAL",
    ),
    "LIST_GENERIC_TABLES": Case(["TABLE_LIST on namespace"]),
    "CREATE_GENERIC_TABLE": Case(["TABLE_CREATE on namespace"], generic_request("new")),
    "LOAD_GENERIC_TABLE": Case(["TABLE_READ_PROPERTIES on generic_table"]),
    "DROP_GENERIC_TABLE": Case(["TABLE_DROP on generic_table"]),
    "LIST_POLICY": Case(["POLICY_LIST on namespace"]),
    "CREATE_POLICY": Case(
        ["POLICY_CREATE on namespace"], NAMED | {"type": EXPIRY, "content": ENABLED}
    ),
    "LOAD_POLICY": Case(["POLICY_READ on policy"]),
    "UPDATE_POLICY": Case(
        ["POLICY_WRITE on policy"], {"content": ENABLED, "current-policy-version": 0}
    ),
    "DROP_POLICY": Case(["POLICY_DROP on policy"]),
    "ATTACH_POLICY": Case(
        ["POLICY_ATTACH on policy", "TABLE_ATTACH_POLICY on table"],
        lambda world: target(world.namespace, world.table),
    ),
    "DETACH_POLICY": Case(["POLICY_DETACH on policy", "TABLE_DETACH_POLICY on table"], attached),
    "GET_APPLICABLE_POLICIES": Case(
        ["TABLE_READ_PROPERTIES on table"],
        query=lambda world: {"namespace": world.namespace, "target-name": world.table},
    ),
    "LIST_CATALOGS": Case([SERVICE_ADMIN]),
    "CREATE_CATALOG": Case(
        [SERVICE_ADMIN], lambda world: catalog_body(unique("new"), f"{world.folder}-new")
    ),
    "GET_CATALOG": Case(["CATALOG_READ_PROPERTIES on catalog"]),
    "UPDATE_CATALOG": Case(["CATALOG_WRITE_PROPERTIES on catalog"], UPDATE),
    "DELETE_CATALOG": Case([SERVICE_ADMIN]),
    "LIST_PRINCIPALS": Case([SERVICE_ADMIN]),
    "CREATE_PRINCIPAL": Case([SERVICE_ADMIN], NAMED),
    "GET_PRINCIPAL": Case([SERVICE_ADMIN]),
    "UPDATE_PRINCIPAL": Case([SERVICE_ADMIN], UPDATE),
    "DELETE_PRINCIPAL": Case([SERVICE_ADMIN]),
    "LIST_PRINCIPAL_ROLES": Case([SERVICE_ADMIN]),
    "CREATE_PRINCIPAL_ROLE": Case([SERVICE_ADMIN], NAMED),
    "GET_PRINCIPAL_ROLE": Case([SERVICE_ADMIN]),
    "UPDATE_PRINCIPAL_ROLE": Case([SERVICE_ADMIN], UPDATE),
    "DELETE_PRINCIPAL_ROLE": Case([SERVICE_ADMIN]),
    "LIST_ASSIGNEE_PRINCIPALS_FOR_PRINCIPAL_ROLE": Case([SERVICE_ADMIN]),
    "LIST_PRINCIPAL_ROLES_ASSIGNED": Case([SERVICE_ADMIN]),
    "ASSIGN_PRINCIPAL_ROLE": Case([SERVICE_ADMIN], {"name": SERVICE_ADMIN}),
    "REVOKE_PRINCIPAL_ROLE": Case([SERVICE_ADMIN]),
    "LIST_CATALOG_ROLES_FOR_PRINCIPAL_ROLE": Case([SERVICE_ADMIN]),
    "LIST_CATALOG_ROLES": Case([MANAGE_ACCESS]),
    "CREATE_CATALOG_ROLE": Case([MANAGE_ACCESS], NAMED),
    "GET_CATALOG_ROLE": Case([MANAGE_ACCESS]),
    "UPDATE_CATALOG_ROLE": Case([MANAGE_ACCESS], UPDATE),
    "DELETE_CATALOG_ROLE": Case([MANAGE_ACCESS]),
    "LIST_ASSIGNEE_PRINCIPAL_ROLES_FOR_CATALOG_ROLE": Case([MANAGE_ACCESS]),
    "ASSIGN_CATALOG_ROLE_TO_PRINCIPAL_ROLE": Case([MANAGE_ACCESS], {"name": "catalog_admin"}),
    "REVOKE_CATALOG_ROLE_FROM_PRINCIPAL_ROLE": Case([MANAGE_ACCESS]),
    "LIST_GRANTS_FOR_CATALOG_ROLE": Case([MANAGE_ACCESS]),
    "ADD_GRANT_TO_CATALOG_ROLE": Case([MANAGE_ACCESS], GRANT),
    "REVOKE_GRANT_FROM_CATALOG_ROLE": Case([MANAGE_ACCESS], GRANT),
}

# No grant decides these; test_credentials.py covers the first two.
BY_IDENTITY = {"ROTATE_CREDENTIALS", "RESET_CREDENTIALS"}
FOR_ANYONE_SIGNED_IN = {"GET_CONFIG"}
PUBLIC = {"GET_TOKEN"}
# These need a store, so tests/s3/test_signing.py has their privileges.
ON_S3 = {
    "SIGN_REQUEST": Case([], {"method": "GET", "uri": "http://store.invalid/b/k", "headers": {}}),
    "DELETE_FILES": Case([], query=lambda world: {"uri": "http://store.invalid/b?delete"}),
}

GUARDED = [route for route in routes() if not route.public]


def path_with(route: Route, fill: Callable[[str], str]) -> str:
    return re.sub(r"\{(.*?)\}", lambda found: fill(found[1]), route.path)


def test_every_route_has_a_case_and_every_case_a_route():
    assert {route.operation for route in routes() if route.public} == PUBLIC
    elsewhere = BY_IDENTITY | FOR_ANYONE_SIGNED_IN | ON_S3.keys()
    assert {route.operation for route in GUARDED} == {*CASES, *elsewhere}


def test_no_route_answers_without_a_token(server):
    nobody = Api(server.url, None)
    for route in GUARDED:
        assert nobody.send(route.method, path_with(route, str)).status_code == 401, route


@pytest.mark.parametrize("route", [r for r in GUARDED if r.operation in CASES], ids=str)
def test_the_least_privileges_are_needed_and_enough(server, file_root, route):
    case = CASES[route.operation]
    world = World(server, file_root, case.catalog_type)
    path = path_with(route, lambda name: case.placeholders.get(name) or world.fill(name))
    body = case.body(world) if callable(case.body) else case.body
    query = case.query(world)
    if case.needs == [SERVICE_ADMIN]:
        user = unique("user")
        caller = server.api(world.admin.create_principal(user))
    else:
        made = world.admin.create_user(catalog=world.catalog)
        user, caller = made.name, server.api(made.credential)

    def status() -> int:
        return caller.send(route.method, path, body, params=query).status_code

    assert status() == 403
    for need in case.needs:
        world.give(user, need)
    for need in case.needs:
        world.give(user, need, "POST")
        assert status() == 403, f"allowed without {need}"
        world.give(user, need)
    caller.ok(route.method, path, body, params=query)


def test_a_deleted_principal_is_refused_everywhere(server, file_root):
    world = World(server, file_root, "INTERNAL")
    user = world.admin.create_user("CATALOG_MANAGE_CONTENT", catalog=world.catalog)
    gone = server.api(user.credential)
    gone.ok("GET", f"/api/catalog/v1/{world.catalog}/namespaces")
    world.admin.ok("DELETE", "principals", user.name)

    for route in GUARDED:
        case = (CASES | ON_S3).get(route.operation, Case([]))
        body = case.body(world) if callable(case.body) else case.body
        path = path_with(route, world.fill)
        response = gone.send(route.method, path, body, params=case.query(world))
        assert response.status_code == 401, route
