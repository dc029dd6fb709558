import uuid
from concurrent.futures import ThreadPoolExecutor

from tests.support.api import path_of
from tests.support.tables import (
    change,
    create_table,
    files_under,
    identifier,
    local_path,
    set_properties,
    table_request,
    view_request,
)

CHANGES = "SELECT count(*) FROM audit WHERE kind = 'change'"


def new_key():
    return {"Idempotency-Key": str(uuid.uuid4())}


def test_every_mutation_is_answered_the_same_and_made_once(api, server, ns):
    def twice(method, path, body=None):
        key = new_key()
        first = api.ok(method, path, body, headers=key)
        state = server.sql(CHANGES), files_under(server.warehouse / ns)
        assert api.ok(method, path, body, headers=key) == first, path
        assert (
            server.sql(CHANGES),
            files_under(server.warehouse / ns),
        ) == state
        return first

    child = path_of(f"{ns}.c")
    twice("POST", "namespaces", {"namespace": [ns, "c"], "properties": {"a": "1"}})
    twice("POST", child + "/properties", {"removals": ["a"]})
    twice("DELETE", child)
    twice("POST", path_of(ns) + "/tables", table_request("staged", stage_create=True))

    for kind, request, register in [
        ("tables", table_request, "register"),
        ("views", view_request, "register-view"),
    ]:
        twice("POST", f"{path_of(ns)}/{kind}", request(kind))
        last = twice("POST", path_of(ns, kind, kind), set_properties({"a": "1"}))
        twice("POST", path_of(ns, kind, kind), change())
        names = {"source": identifier(ns, kind), "destination": identifier(ns, "moved")}
        twice("POST", f"{kind}/rename", names)
        twice("DELETE", path_of(ns, "moved", kind))
        body = {"name": kind, "metadata-location": last["metadata-location"]}
        twice("POST", f"{path_of(ns)}/{register}", body)

    update = set_properties({"b": "2"}) | {"identifier": identifier(ns, "tables")}
    twice("POST", "transactions/commit", {"table-changes": [update]})
    twice("POST", path_of(ns, "tables") + "/unregister")


def test_a_repeated_drop_spares_the_table_that_took_the_name(api, ns):
    key = new_key()
    create_table(api, ns, "t")
    api.ok("DELETE", path_of(ns, "t"), headers=key)
    second = create_table(api, ns, "t")
    api.ok("DELETE", path_of(ns, "t"), headers=key)
    assert api.ok("GET", path_of(ns, "t")) == second


def test_a_refusal_is_final_too(api, ns):
    key = new_key()
    refusal = api.refused(404, "DELETE", path_of(ns, "t"), headers=key)
    create_table(api, ns, "t")
    assert api.refused(404, "DELETE", path_of(ns, "t"), headers=key) == refusal
    api.ok("GET", path_of(ns, "t"))


def test_a_key_serves_one_request(api, ns):
    key = new_key()
    create_table(api, ns, "t")
    first = api.ok("POST", path_of(ns, "t"), set_properties({"a": "1", "b": "2"}), headers=key)
    api.refused(422, "POST", path_of(ns, "t"), set_properties({"a": "2"}), headers=key)
    api.refused(422, "DELETE", path_of(ns, "t"), headers=key)
    api.refused(400, "DELETE", path_of(ns, "t"), headers={"Idempotency-Key": "1"})
    reordered = set_properties({"b": "2", "a": "1"})
    assert api.ok("POST", path_of(ns, "t"), reordered, headers=key) == first
    assert api.ok("GET", path_of(ns, "t")) == first


def test_a_landed_request_whose_answer_is_gone_is_never_refused(api, ns):
    key = new_key()
    created = api.ok("POST", path_of(ns) + "/tables", table_request("t"), headers=key)
    api.ok("POST", path_of(ns, "t"), set_properties({"a": "1"}))
    local_path(created["metadata-location"]).unlink()
    error = api.refused(500, "POST", path_of(ns) + "/tables", table_request("t"), headers=key)
    assert error["type"] == "CommitStateUnknownException"


def test_duplicates_in_flight_on_two_replicas_get_one_answer(server, start_module_server, ns):
    servers = [server, start_module_server()] * 4
    key = new_key()

    def create(api):
        return api.ok("POST", path_of(ns) + "/tables", table_request("t"), headers=key)

    with ThreadPoolExecutor(len(servers)) as pool:
        answers = list(pool.map(create, [each.api() for each in servers]))
    assert answers == [answers[0]] * len(servers)
