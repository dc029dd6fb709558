"""Clients cannot parse a list of grants with a privilege that Polaris's description lacks."""

from tests.polaris.calls import create_policy
from tests.shared.specs import document
from tests.support.admin import grant_body, management_path
from tests.support.tables import create_namespace, create_table, create_view

TARGETS = {
    "Catalog": {},
    "Namespace": {"namespace": "ns"},
    "Table": {"namespace": "ns", "table": "t"},
    "View": {"namespace": "ns", "view": "v"},
    "Policy": {"namespace": "ns", "policy": "p"},
}


def test_each_kind_takes_exactly_the_privileges_that_polaris_lists(api):
    create_namespace(api, "ns")
    create_table(api, "ns", "t")
    create_view(api, "ns", "v")
    create_policy(api, "ns", "p")
    schemas = document("polaris-management.yaml")["components"]["schemas"]
    listed = {kind: set(schemas[kind + "Privilege"]["enum"]) for kind in TARGETS}
    every = set().union(*listed.values())
    path = management_path("catalogs", "default", "catalog-roles", "catalog_admin", "grants")

    for kind, target in TARGETS.items():
        taken = {name for name in every if api.send("PUT", path, grant_body(name, **target)).ok}
        assert taken == listed[kind]
