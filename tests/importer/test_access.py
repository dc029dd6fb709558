"""An import gives nobody access that they have on neither side, or that was taken from them."""

from tests.importer.moving import SCHEMA, apply, new_credentials, plan
from tests.polaris import calls
from tests.support.admin import Admin
from tests.support.api import path_of
from tests.support.tables import create_namespace, create_table


def test_strangers_with_the_same_names_gain_nothing(old, target, lake):
    second = old.admin.create_user("TABLE_READ_DATA", catalog="lake").name
    new = target.api(warehouse="lake")
    admin = Admin(new)
    admin.create_catalog("lake", lake / "other")
    create_namespace(new, "a")
    own_table = create_table(new, "a", "t")["metadata-location"]
    namesake, member = admin.create_principal(old.user), admin.create_principal("member")
    admin.create_principal_role(second, "member")

    report = apply(target, *old.command, status=1)

    assert "another by that name" in report.reason("table lake.a.t")
    assert "another client id" in report.reason(f"principal {old.user}")
    assert report.having("extra") == {f"assignment of principal role {second} to principal member"}
    assert new.ok("GET", path_of("a", "t"))["metadata-location"] == own_table
    assert admin.ok("GET", "catalogs", "lake", "catalog-roles", old.user, "grants")["grants"] == []
    for credential in (namesake, member):
        target.api(credential, "lake").refused(403, "GET", path_of("a", "t"))


def test_a_shared_role_or_catalog_opens_none_of_the_targets_own_tables(old, target, lake):
    wide = old.admin.create_user("TABLE_READ_DATA", catalog="lake").name
    old.admin.ok(
        "PUT", "principal-roles", wide, "catalog-roles", "lake", body={"name": "catalog_admin"}
    )
    calls.attach(old.api, calls.create_policy(old.api, "a", "expiry"))
    new = target.api(warehouse="lake")
    admin = Admin(new)
    admin.create_catalog("lake", lake / "other")
    for api in (new, target.api()):
        create_namespace(api, "own")
        create_table(api, "own", "t")
    admin.create_principal_role(old.user)
    admin.create_catalog_role("default", "readers", old.user)
    admin.grant("default", "readers", "TABLE_READ_DATA")
    local = admin.create_user("TABLE_LIST", catalog="lake").name
    command = [*old.command, "--source-warehouse", "lake"]

    report = apply(target, *command, status=1)

    assert report.having("skip") == {
        f"assignment of principal role {old.user} to principal {old.user}",
        f"assignment of catalog role lake.catalog_admin to principal role {wide}",
        f"grant of TABLE_READ_DATA on catalog lake to catalog role lake.{wide}",
        "attachment of policy lake.a.expiry to catalog lake",
    }
    assert report.having("extra") == {
        f"grant of TABLE_LIST on catalog lake to catalog role lake.{local}"
    }
    for credential in new_credentials(target).values():
        for catalog in ("lake", "default"):
            target.api(credential, catalog).refused(403, "GET", path_of("own", "t"))
    assert apply(target, *command, "--widen-access").having("create") == report.having("skip")


def test_a_catalog_with_roles_is_not_opened_to_overlap(target, open_sql, sql_url, lake):
    old = open_sql("default")
    old.create_namespace("a")
    for name in ("a.one", "a.two"):
        old.create_table(name, SCHEMA, location=f"file://{lake}/a/both")
    admin = Admin(target.api())
    assert plan(target, sql_url).having("update") == {"catalog default"}
    admin.create_user("TABLE_CREATE")

    assert "may overlap" in apply(target, sql_url, status=1).reason("catalog default")
    assert admin.ok("GET", "catalogs", "default")["entityVersion"] == 1
    assert "table default.a.two" in apply(target, sql_url, "--widen-access").having("create")


def test_a_rerun_joins_nobody_to_what_only_the_other_side_added(old, target):
    apply(target, *old.command)
    admin = Admin(target.api())
    for side, name, privilege in ((old.admin, "a", "VIEW_LIST"), (admin, "b", "TABLE_LIST")):
        side.create_principal(name)
        side.ok("PUT", "principals", name, "principal-roles", body={"name": old.user})
        side.grant("lake", old.user, privilege)

    assert plan(target, *old.command, status=1).having("skip") == {
        f"assignment of principal role {old.user} to principal a",
        f"grant of VIEW_LIST on catalog lake to catalog role lake.{old.user}",
    }


def test_what_was_taken_away_at_the_target_comes_back_only_on_request(old, target):
    gone = old.admin.create_user("TABLE_LIST", catalog="lake").name
    old.admin.grant("lake", old.user, "TABLE_LIST", "a")
    old.admin.grant("lake", old.user, "VIEW_LIST")
    policy = calls.create_policy(old.api, "a", "expiry")
    calls.attach(old.api, policy, "a")
    apply(target, *old.command)
    shut_out = new_credentials(target)[gone]
    admin = Admin(target.api(warehouse="lake"))
    admin.revoke("lake", old.user, "TABLE_READ_DATA", "a", table="t")
    admin.revoke("lake", old.user, "TABLE_LIST", "a")
    admin.revoke("lake", old.user, "VIEW_LIST")
    admin.ok("DELETE", "principals", old.user, "principal-roles", old.user)
    admin.ok("DELETE", "principal-roles", old.user, "catalog-roles", "lake", old.user)
    for kind in (["principals"], ["principal-roles"], ["catalogs", "lake", "catalog-roles"]):
        admin.ok("DELETE", *kind, gone)
    admin.api.ok("POST", policy + "/mappings", calls.target("a"))
    old.admin.grant("lake", old.user, "NAMESPACE_LIST")

    report = apply(target, *old.command, status=1)

    assert [what.split()[2] for what in report.having("create")] == ["NAMESPACE_LIST"]
    assert sum("someone removed it" in report.reason(what) for what in report.having("skip")) == 9
    assert apply(target, *old.command, "--widen-access").having("create") == report.having("skip")
    assert new_credentials(target)[gone] != shut_out and target.token(new_credentials(target)[gone])
