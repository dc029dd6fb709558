"""Paths and shortcuts for the routes that Polaris adds to a catalog."""

import json

from tests.support.api import Api, path_of

EXPIRY = "system.snapshot-expiry"
COMPACTION = "system.data-compaction"
ORPHANS = "system.orphan-file-removal"
ENABLED = json.dumps({"enable": True})


def polaris_path(api: Api, path: str) -> str:
    return f"/api/catalog/polaris/v1/{api.warehouse}/{path}"


def generics(api: Api, namespace: str) -> str:
    return polaris_path(api, path_of(namespace) + "/generic-tables")


def create_generic(api: Api, namespace: str, name: str, location=None) -> dict:
    return api.ok("POST", generics(api, namespace), generic_request(name, location))["table"]


def generic_request(name: str, location=None) -> dict:
    return {"name": name, "format": "delta", "base-location": location and str(location)}


def policies(api: Api, namespace: str) -> str:
    return polaris_path(api, path_of(namespace) + "/policies")


def create_policy(api: Api, namespace: str, name: str, policy_type: str = EXPIRY) -> str:
    """Returns the policy's path."""
    request = {"name": name, "type": policy_type, "content": ENABLED}
    api.ok("POST", policies(api, namespace), request)
    return f"{policies(api, namespace)}/{name}"


def target(namespace: str | None = None, table: str | None = None) -> dict:
    """The body that attaches to, or detaches from, the catalog, a namespace or a table."""
    if namespace is None:
        return {"target": {"type": "catalog"}}
    path = namespace.split(".") + ([table] if table else [])
    return {"target": {"type": "table-like" if table else "namespace", "path": path}}


def attach(api: Api, policy: str, namespace: str | None = None, table: str | None = None) -> None:
    api.ok("PUT", policy + "/mappings", target(namespace, table))


def applicable(api: Api, namespace=None, table=None, policy_type=None) -> dict[str, bool]:
    """Maps the name of each policy in force to whether it is inherited."""
    query = {"namespace": namespace and namespace.replace(".", "\x1f"), "target-name": table}
    query["policyType"] = policy_type
    answer = api.ok("GET", polaris_path(api, "applicable-policies"), params=query)
    return {policy["name"]: policy["inherited"] for policy in answer["applicable-policies"]}
