import json
import os
import time

import pytest

from tests.polaris.calls import EXPIRY, ORPHANS, attach, policies
from tests.support.lakes import Lake, reachable
from tests.support.tables import eventually, local_path

AT_ONCE = {"enable": True, "config": {"max_snapshot_age_days": 0}}


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server("--run-policies", "--policy-interval", "1s", "--delete-grace", "0s")


def set_policy(lake, name, policy_type, content, table=None):
    request = {"name": name, "type": policy_type, "content": json.dumps(content)}
    lake.api.ok("POST", policies(lake.api, lake.ns), request)
    attach(lake.api, f"{policies(lake.api, lake.ns)}/{name}", lake.ns, table)


def ended(lake, table, count=1):
    def jobs():
        found = [job for job in lake.jobs(table) if job["finished-ms"]]
        return len(found) >= count and found

    return eventually(jobs)


def snapshot_count(table):
    return len(table.refresh().snapshots())


def test_the_nearest_policy_runs_again_and_again(lake):
    tables = {name: lake.churned(name) for name in ("plain", "off", "two")}
    tables["long"] = lake.churned("long", properties={"history.expire.min-snapshots-to-keep": "9"})
    set_policy(lake, "off", EXPIRY, AT_ONCE | {"enable": False}, "off")
    two = {"max_snapshot_age_days": "0", "min_snapshot_to_keep": "2", "theirs": "x"}
    set_policy(lake, "two", EXPIRY, {"enable": True, "config": two}, "two")
    everywhere = AT_ONCE["config"] | {"min_snapshot_to_keep": 1}
    set_policy(lake, "all", EXPIRY, {"enable": True, "config": everywhere})

    first = ended(lake, "plain", 2)[-1]
    assert (first["policy"], first["principal"], first["freed"]["files"]) == ("all", None, 5)
    assert ended(lake, "two") and ended(lake, "long") and lake.jobs("off") == []
    counts = {name: snapshot_count(table) for name, table in tables.items()}
    assert counts == {"plain": 1, "off": 3, "two": 2, "long": 3}
    assert lake.files(tables["plain"]) == reachable(tables["plain"])


def test_an_orphan_policy_stays_in_the_table_and_spares_the_last_day(lake):
    table, other = lake.churned(), lake.churned("other")
    old = [lake.put(table, "data/old"), lake.put(table, "elsewhere"), lake.put(other, "stray")]
    for file in old:
        os.utime(local_path(file), (time.time() - 25 * 3600,) * 2)
    young = lake.put(table, "data/young")
    content = {"enable": True, "max_orphan_file_age_in_days": 0}
    content["locations"] = [table.location() + "/data", other.location()]
    set_policy(lake, "p", ORPHANS, content, "t")
    ended(lake, "t")
    assert [local_path(file).exists() for file in (*old, young)] == [False, True, True, True]


def test_a_setting_that_is_no_number_or_may_be_misspelt_fails_the_job(lake):
    cases = {
        "max_snapshot_age_days": (EXPIRY, {"max_snapshot_age_days": "ten"}),
        "min_snapshots_to_keep": (EXPIRY, AT_ONCE["config"] | {"min_snapshots_to_keep": 9}),
        "max_orphan_file_age_in_days": (ORPHANS, {"max_orphan_file_age_in_days": 30}),
    }
    for name, (policy_type, config) in cases.items():
        lake.create(name)
        set_policy(lake, name, policy_type, {"enable": True, "config": config}, name)
    for name in cases:
        job = ended(lake, name)[0]
        assert job["state"] == "failed" and name in job["error"]


def test_policies_run_only_once_turned_on_and_then_on_one_replica(start_server):
    server = start_server("--policy-interval", "1s")
    lake = Lake(server)
    table = lake.churned()
    set_policy(lake, "p", EXPIRY, AT_ONCE)
    server.stop()
    server.start()
    lake.run("orphans")
    assert len(lake.jobs()) == 1

    server.stop()
    server.args = ["--run-policies"]
    server.start()
    if server.database_url:
        start_server("--run-policies")
    eventually(lambda: snapshot_count(table) == 1)
    server.stop()
    server.start()
    lake.run("orphans")
    assert [job["kind"] for job in lake.jobs()] == ["orphans", "expire", "orphans"]
