import json

import pytest

from tests.polaris.calls import (
    COMPACTION,
    ENABLED,
    EXPIRY,
    ORPHANS,
    applicable,
    attach,
    create_generic,
    create_policy,
    polaris_path,
    policies,
    target,
)
from tests.support.admin import Admin
from tests.support.api import path_of
from tests.support.tables import create_namespace, create_table, create_view, identifier


def test_a_version_rises_only_with_a_change_that_quotes_it(api):
    create_namespace(api, "db")
    text = {"description": "Weekly", "content": ENABLED}
    created = api.ok("POST", policies(api, "db"), {"name": "p", "type": EXPIRY} | text)["policy"]
    path = policies(api, "db") + "/p"
    assert created == {"name": "p", "policy-type": EXPIRY, "inheritable": True, "version": 0} | text

    assert api.ok("PUT", path, text | {"current-policy-version": 0})["policy"] == created
    off = {"content": '{"enable": false}', "current-policy-version": 0}
    changed = api.ok("PUT", path, off)["policy"]
    assert (changed["version"], changed["content"]) == (1, off["content"])
    assert "description" not in changed
    assert api.refused(409, "PUT", path, off)["type"] == "PolicyVersionMismatchException"
    api.refused(400, "PUT", path, text)
    api.refused(400, "PUT", path, {"content": "{}", "current-policy-version": 1})
    assert api.ok("GET", path)["policy"] == changed

    api.ok("DELETE", path)
    assert api.refused(404, "GET", path)["type"] == "NoSuchPolicyException"


def test_names_types_and_content_are_checked(api):
    create_namespace(api, "db")
    good = {"name": "p", "type": ORPHANS, "content": ENABLED}
    for fault in {"name": ""}, {"name": "a b"}, {"name": "a" * 257}, {"type": "custom.x"}:
        api.refused(400, "POST", policies(api, "db"), good | fault)

    settings = {"version": "1"}, {"other": 1}, {"config": []}, {"locations": [1]}, {"enable": None}
    settings += {"max_orphan_file_age_in_days": -1}, {"locations": ["x" * 70000]}
    faults = [{"content": json.dumps({"enable": True} | setting)} for setting in settings]
    faults += [{"content": text} for text in (None, "", "[]", "{", '{"enable": 1}')]
    full = {"enable": False, "version": "2025-02-03", "config": {"a": 1}, "locations": ["s3://b"]}
    good["content"] = json.dumps(full | {"max_orphan_file_age_in_days": 0})
    for fault in [*faults, {"type": EXPIRY}]:
        error = api.refused(400, "POST", policies(api, "db"), good | fault)
        assert error["type"] == "InvalidPolicyException"

    api.ok("POST", policies(api, "db"), good)
    api.refused(409, "POST", policies(api, "db"), good)


def test_lists_are_filtered_by_type_and_paged(api):
    create_namespace(api, "db")
    create_table(api, "db", "a")
    for name, policy_type in ("a", EXPIRY), ("b", COMPACTION), ("c", EXPIRY):
        path = create_policy(api, "db", name, policy_type)
    api.ok("PUT", path, {"content": '{"enable":false}', "current-policy-version": 0})

    assert len(api.ok("GET", policies(api, "db"))["identifiers"]) == 3
    query = {"policyType": EXPIRY, "pageSize": 1}
    first = api.ok("GET", policies(api, "db"), params=query)
    assert first["identifiers"] == [identifier("db", "a")]
    last = api.ok(
        "GET", policies(api, "db"), params=query | {"pageToken": first["next-page-token"]}
    )
    assert last == {"identifiers": [identifier("db", "c")], "next-page-token": None}
    for path in policies(api, "db"), polaris_path(api, "applicable-policies"):
        api.refused(400, "GET", path, params={"policyType": "custom.x"})


def test_the_nearest_policy_of_each_type_applies(api):
    for namespace in "rules", "a", "a.b", "other":
        create_namespace(api, namespace)
    create_table(api, "a.b", "t")
    attach(api, create_policy(api, "rules", "everywhere"))
    attach(api, create_policy(api, "rules", "compact", COMPACTION))
    attach(api, create_policy(api, "rules", "in_a"), "a")
    own = create_policy(api, "a.b", "own")
    attach(api, own, "a.b", "t")

    assert applicable(api) == {"everywhere": False, "compact": False}
    assert applicable(api, "other") == {"everywhere": True, "compact": True}
    assert applicable(api, "a") == {"in_a": False, "compact": True}
    assert applicable(api, "a.b", "t") == {"own": False, "compact": True}
    query = {"namespace": "a\x1fb", "target-name": "t", "policyType": EXPIRY}
    answer = api.ok("GET", polaris_path(api, "applicable-policies"), params=query)
    expected = api.ok("GET", own)["policy"] | {"inherited": False, "namespace": ["a", "b"]}
    assert answer == {"applicable-policies": [expected]}

    api.ok("POST", own + "/mappings", target("a.b", "t"))
    assert applicable(api, "a.b", "t", EXPIRY) == {"in_a": True}
    error = api.refused(404, "POST", own + "/mappings", target("a.b", "t"))
    assert error["type"] == "NoSuchMappingException"


def test_a_target_takes_one_policy_of_a_type(api):
    create_namespace(api, "db")
    first, second = create_policy(api, "db", "first"), create_policy(api, "db", "second")
    attach(api, first, "db")

    api.ok("PUT", first + "/mappings", target("db") | {"parameters": {"a": "b"}})
    error = api.refused(409, "PUT", second + "/mappings", target("db"))
    assert error["type"] == "PolicyMappingAlreadyExistsException"
    api.refused(404, "POST", second + "/mappings", target("db"))
    assert applicable(api, "db") == {"first": False}


def test_a_bad_target_never_falls_back_to_the_catalog(api):
    create_namespace(api, "db")
    create_view(api, "db", "v")
    create_generic(api, "db", "g")
    mappings = create_policy(api, "db", "p") + "/mappings"

    for missing in target("missing"), target("db", "missing"), target("db", "v"), target("db", "g"):
        api.refused(404, "PUT", mappings, missing)
    for status, bad in [
        (400, {"type": "realm"}),
        (400, {"type": "catalog", "path": ["db"]}),
        (400, {"type": "namespace"}),
        (404, {"type": "namespace", "path": []}),
        (404, {"type": "table-like", "path": []}),
        (404, {"type": "table-like", "path": ["db"]}),
    ]:
        api.refused(status, "PUT", mappings, {"target": bad})
    assert applicable(api, "db") == {}
    api.refused(400, "GET", polaris_path(api, "applicable-policies"), params={"target-name": "t"})


def test_a_renamed_table_keeps_its_own_policies_and_inherits_anew(api):
    for namespace in "old", "new":
        create_namespace(api, namespace)
        attach(api, create_policy(api, namespace, namespace, COMPACTION), namespace)
    create_table(api, "old", "t")
    attach(api, create_policy(api, "old", "own"), "old", "t")

    rename = {"source": identifier("old", "t"), "destination": identifier("new", "u")}
    api.ok("POST", "tables/rename", rename)
    assert applicable(api, "new", "u") == {"own": False, "new": True}


def test_an_attached_policy_is_dropped_only_with_detach_all(api):
    create_namespace(api, "db")
    policy = create_policy(api, "db", "p")
    attach(api, policy)

    assert api.refused(400, "DELETE", policy)["type"] == "PolicyInUseException"
    api.refused(409, "DELETE", path_of("db"))
    api.ok("DELETE", policy, params={"detach-all": "true"})
    assert applicable(api) == {}


def test_dropped_targets_neither_hold_a_policy_nor_pass_it_to_a_namesake(server, api):
    create_namespace(api, "rules")
    policy = create_policy(api, "rules", "p")
    create_namespace(api, "db")
    create_table(api, "db", "t")
    attach(api, policy, "db")
    attach(api, policy, "db", "t")
    api.ok("DELETE", path_of("db", "t"))
    api.ok("DELETE", path_of("db"))

    create_namespace(api, "db")
    create_table(api, "db", "t")
    assert applicable(api, "db", "t") == {}
    api.ok("DELETE", policy)
    assert server.sql("SELECT count(*) FROM policy_attachment") == [["0"]]


@pytest.mark.parametrize(
    ("kind", "where"), [("CATALOG", ()), ("NAMESPACE", ("db",)), ("TABLE", ("db", "t"))]
)
def test_attaching_and_detaching_take_a_privilege_on_each_side(server, api, kind, where):
    create_namespace(api, "db")
    create_table(api, "db", "t")
    mappings = create_policy(api, "db", "p") + "/mappings"
    admin = Admin(api)

    for method, verb in ("PUT", "ATTACH"), ("POST", "DETACH"):
        user = admin.create_user()
        caller = server.api(user.credential)
        admin.grant("default", user.name, f"POLICY_{verb}", "db", policy="p")
        caller.refused(403, method, mappings, target(*where))
        leaf = {"table": "t"} if kind == "TABLE" else {}
        admin.grant("default", user.name, f"{kind}_{verb}_POLICY", *where[:1], **leaf)
        caller.ok(method, mappings, target(*where))
        admin.revoke("default", user.name, f"POLICY_{verb}", "db", policy="p")
        caller.refused(403, method, mappings, target(*where))
