"""What a case of test_route_access.py is, and the catalog that it runs in."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from tests.care.calls import drop
from tests.polaris.calls import create_generic, create_policy
from tests.support.admin import Admin, grant_body, unique
from tests.support.api import path_of
from tests.support.synthetic import commit_days
from tests.support.tables import create_namespace, create_table, create_view

SERVICE_ADMIN = "service_admin"
MANAGE_ACCESS = "CATALOG_MANAGE_ACCESS on catalog"
GRANT = grant_body("TABLE_LIST")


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

    ref = "side"

    @cached_property
    def dropped_table(self):
        create_table(self.api, self.namespace, "dropped")
        return drop(self.api, self.namespace, "dropped")

    @cached_property
    def plan_id(self):
        self.admin.grant(self.catalog, "catalog_admin", "TABLE_READ_DATA")
        table = path_of(self.namespace, self.table)
        commit_days(self.api, table, days=0, shards=0)
        return self.api.ok("POST", table + "/plan", {})["plan-id"]

    @cached_property
    def manifest(self):
        """The index of a manifest, which the table then has."""
        table = path_of(self.namespace, self.table)
        commit_days(self.api, table, days=1, shards=0)
        return "0"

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
    def job(self):
        self.admin.grant(self.catalog, "catalog_admin", "TABLE_READ_DATA")
        table = f"{self.catalog}/namespaces/{self.namespace}/tables/{self.table}"
        return self.api.ok("POST", f"/api/kochab/v1/{table}/expire")["id"]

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
