"""Makes catalogs, principals, roles and grants through the management API."""

import uuid
from dataclasses import dataclass
from urllib.parse import quote

from tests.support.api import Api

MANAGEMENT = "/api/management/v1"
STORAGE_TYPES = {"s3": "S3", "gs": "GCS", "abfss": "AZURE", "file": "FILE"}


def management_path(*segments: str) -> str:
    return "/".join([MANAGEMENT, *(quote(segment, safe="") for segment in segments)])


def unique(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:8]}"


def catalog_body(name: str, location, properties=None, storage=None, **members) -> dict:
    """`location` is a URI or a local path. `members` are the catalog's own, such as `type`."""
    base = str(location) if "://" in str(location) else f"file://{location}"
    return {
        "name": name,
        "type": "INTERNAL",
        "properties": {"default-base-location": base} | (properties or {}),
        "storageConfigInfo": {"storageType": STORAGE_TYPES[base.split(":")[0]]} | (storage or {}),
    } | members


def grant_body(privilege: str, namespace: str | None = None, **leaf: str) -> dict:
    """On the catalog, on a dotted `namespace`, or on its `table=`, `view=` or `policy=`."""
    grant: dict = {"type": "catalog", "privilege": privilege}
    if namespace:
        grant |= {"type": "namespace", "namespace": namespace.split(".")}
    for kind, name in leaf.items():
        grant |= {"type": kind, f"{kind}Name": name}
    return grant


@dataclass
class User:
    """A principal with a principal role and a catalog role that are named after it."""

    name: str
    credential: str
    catalog: str


class Admin:
    """Acts with the token of `api`, usually root's."""

    def __init__(self, api: Api) -> None:
        self.api = api

    def ok(self, method: str, *segments: str, body=None):
        return self.api.ok(method, management_path(*segments), body)

    def refused(self, status: int, method: str, *segments: str, body=None) -> dict:
        return self.api.refused(status, method, management_path(*segments), body)

    def create_catalog(self, name: str, location, properties=None, storage=None, **members) -> dict:
        """As in Polaris, root cannot read or write data in it until that is granted."""
        body = catalog_body(name, location, properties, storage, **members)
        return self.ok("POST", "catalogs", body={"catalog": body})

    def set_properties(self, catalog: str, properties: dict) -> dict:
        """Adds to a catalog's properties."""
        old = self.ok("GET", "catalogs", catalog)
        body = {"currentEntityVersion": old["entityVersion"]}
        body["properties"] = old["properties"] | properties
        return self.ok("PUT", "catalogs", catalog, body=body)

    def create_principal(self, name: str, **members) -> str:
        """Returns its ID:SECRET."""
        made = self.ok("POST", "principals", body={"principal": {"name": name}} | members)
        return "{clientId}:{clientSecret}".format(**made["credentials"])

    def create_principal_role(self, name: str, *principals: str) -> None:
        body = {"principalRole": {"name": name}}
        self.ok("POST", "principal-roles", body=body)
        for principal in principals:
            self.ok("PUT", "principals", principal, "principal-roles", body=body)

    def create_catalog_role(self, catalog: str, name: str, *principal_roles: str) -> None:
        body = {"catalogRole": {"name": name}}
        self.ok("POST", "catalogs", catalog, "catalog-roles", body=body)
        for role in principal_roles:
            self.ok("PUT", "principal-roles", role, "catalog-roles", catalog, body=body)

    def grant(self, catalog: str, role: str, privilege: str, namespace=None, **leaf: str) -> None:
        body = {"grant": grant_body(privilege, namespace, **leaf)}
        self.ok("PUT", "catalogs", catalog, "catalog-roles", role, "grants", body=body)

    def revoke(self, catalog: str, role: str, privilege: str, namespace=None, **leaf: str) -> None:
        body = {"grant": grant_body(privilege, namespace, **leaf)}
        self.ok("POST", "catalogs", catalog, "catalog-roles", role, "grants", body=body)

    def create_user(self, *privileges: str, catalog: str = "default") -> User:
        """A new principal that has these privileges on the whole catalog."""
        name = unique("user")
        credential = self.create_principal(name)
        self.create_principal_role(name, name)
        self.create_catalog_role(catalog, name, name)
        for privilege in privileges:
            self.grant(catalog, name, privilege)
        return User(name, credential, catalog)
