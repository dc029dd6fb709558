"""What may happen to a table between an expiry's commit and its deletions."""

import pytest

from tests.support.admin import Admin
from tests.support.api import path_of
from tests.support.lakes import numbers_in, reachable, rows
from tests.support.tables import change, eventually


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server("--undrop-window", "0s")


class Expired:
    """`old` is a reader's view of the table from before the expiry."""

    def __init__(self, lake):
        self.table = lake.churned()
        self.old = lake.catalog.load_table(self.table.name())
        self.first = self.old.snapshots()[0]
        self.job = lake.run("expire", state="waiting")
        self.table.refresh()

    def old_rows(self):
        return numbers_in(self.old, self.first.snapshot_id)


@pytest.fixture
def expired(lake):
    return Expired(lake)


def test_files_stay_an_hour_for_readers_even_through_orphan_removal(lake, server, expired):
    job = expired.job
    assert 3_600_000 <= job["due-ms"] - job["created-ms"] < 3_700_000
    assert len(expired.table.snapshots()) == 1
    assert lake.run("orphans")["found"]["files"] == 0
    server.kill()
    server.start()
    assert expired.old_rows() == [1]
    assert "deletes at" in lake.cli("jobs", f"{lake.ns}.t").stdout

    assert lake.end_grace(job)["freed"] == job["found"]
    assert lake.files(expired.table) == reachable(expired.table)


def test_a_file_waits_for_the_last_grace_period_that_covers_it(lake):
    table = lake.create()
    table.append(rows(1))
    table.append(rows(2))
    reader = lake.catalog.load_table(table.name())
    first = lake.run("expire", state="waiting")
    table.refresh().overwrite(rows(3))
    second = lake.run("expire", state="waiting")

    assert lake.end_grace(first)["freed"]["files"] == 1
    assert numbers_in(reader) == [1, 2]
    assert lake.end_grace(second)["freed"] == second["found"]
    assert lake.files(table) == reachable(table)


def test_a_data_file_that_is_added_again_stays(lake, expired):
    [task] = expired.old.scan(snapshot_id=expired.first.snapshot_id).plan_files()
    expired.table.add_files([task.file.file_path])
    lake.end_grace(expired.job)
    assert numbers_in(expired.table) == [1, 2]
    assert lake.files(expired.table) == reachable(expired.table)


def test_a_new_snapshot_that_uses_an_expired_ones_manifests_keeps_them(lake, expired):
    snapshot = expired.first.model_dump(mode="json") | {"snapshot-id": 5, "sequence-number": 99}
    lake.api.ok(
        "POST", path_of(lake.ns, "t"), change({"action": "add-snapshot", "snapshot": snapshot})
    )
    assert lake.end_grace(expired.job)["freed"]["files"] > 0
    assert numbers_in(expired.table.refresh(), 5) == [1]


@pytest.mark.parametrize("how", ["overwrite", "after a drop", "beside it"])
def test_registering_the_old_metadata_file_keeps_its_files(lake, expired, how):
    request = {"name": "t", "metadata-location": expired.old.metadata_location}
    files = lake.files(expired.table)
    if how == "overwrite":
        request["overwrite"] = True
    elif how == "after a drop":
        lake.catalog.drop_table(expired.table.name())
    else:
        Admin(lake.api).set_properties("default", {"allow.overlapping.table.location": "true"})
        request["name"] = "copy"
    lake.api.ok("POST", path_of(lake.ns) + "/register", request)

    if how == "after a drop":
        assert lake.follow(expired.job)["state"] == "cancelled"
    else:
        assert lake.end_grace(expired.job)["freed"]["files"] == 0
    assert lake.files(expired.table) == files


def test_turning_gc_off_stops_the_deletion(lake, expired):
    expired.table.transaction().set_properties({"gc.enabled": "false"}).commit_transaction()
    assert "gc.enabled" in lake.end_grace(expired.job)["error"]
    assert expired.old_rows() == [1]


def test_a_renamed_table_is_still_cleaned(lake, expired):
    table = lake.catalog.rename_table(expired.table.name(), (lake.ns, "renamed"))
    lake.end_grace(expired.job)
    assert lake.files(table) == reachable(table)


def test_a_purge_lets_the_expiry_go_first_and_leaves_nothing(lake, expired):
    lake.catalog.purge_table(expired.table.name())
    purge = eventually(lambda: [job for job in lake.jobs() if job["kind"] == "purge"])[0]
    assert lake.follow(purge, ["done"])["freed"]["kinds"]["data"]["files"] == 1
    assert lake.follow(expired.job)["state"] == "done"
    assert not lake.files(expired.table)
