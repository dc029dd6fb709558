"""Each entry lands once, whatever happens to the feed and to the table between runs."""

from datetime import UTC, datetime

import pytest
from pyiceberg.types import StringType

from tests.ingest.job import FOUR_STRINGS, entry, rss, schema

NO_ID = {"guid": None}
NO_KEY = {"guid": None, "link": None}


@pytest.mark.parametrize(
    ("kept", "edit"),
    [
        ({}, {"title": "fixed", "link": "https://moved.example/", "pubDate": "1 May 2024"}),
        (NO_ID, {"title": "fixed", "pubDate": "1 May 2024"}),
        (NO_KEY, {"pubDate": "1 May 2024"}),
    ],
)
def test_an_edit_that_keeps_the_key_is_not_new(job, kept, edit):
    assert job.ingest(entry(1, **kept), entry(2, **kept)) == 2
    assert job.ingest(entry(3, **kept), entry(1, **kept, **edit)) == 1
    assert job.titles() == ["t1", "t2", "t3"]


def test_the_same_id_in_two_feeds_is_two_entries(job):
    other = job.folder / "other.xml"
    other.write_bytes(rss(1))

    assert job.ingest(1, feeds=[job.feed, other]) == 2
    assert job.ingest(feeds=[other, job.feed]) == 0


def test_a_file_is_one_feed_by_any_path(job):
    link = job.folder / "link.xml"
    link.symlink_to(job.feed)

    assert job.ingest(1, feeds=[job.feed, link]) == 1
    assert job.ingest(feeds=[link]) == 0


def test_entries_that_share_a_key_are_told_apart_by_date_then_text(job):
    first, later = entry(1), entry(2, guid="id-1")
    same_day = entry(2, guid="id-1", title="t2b")

    assert job.ingest(first, first) == 1
    assert job.ingest(later, first | {"title": "edited"}) == 1
    assert job.ingest(same_day, later, first) == 1
    assert job.ingest(first, same_day, later, same_day) == 0
    assert job.ingest(same_day) == 0
    assert job.titles() == ["t1", "t2", "t2b"]


@pytest.mark.parametrize("undated", [{}, {"pubDate": None}])
def test_a_feed_whose_entries_all_share_one_link_can_slide(job, undated):
    entries = [entry(n, guid=None, link="https://status.example/", **undated) for n in range(5)]

    assert [job.ingest(*entries[start : start + 3]) for start in (0, 1, 2, 2)] == [3, 1, 1, 0]
    assert job.titles() == ["t0", "t1", "t2", "t3", "t4"]


def test_an_undated_row_with_no_id_does_not_hide_another_entry_with_its_link(job):
    page = {"link": "https://status.example/", "pubDate": None}

    assert [job.ingest(entry(1, guid=None, **page)), job.ingest(entry(2, **page))] == [1, 1]
    assert job.titles() == ["t1", "t2"]


def test_pyicebergs_four_strings_are_enough(job):
    job.create(FOUR_STRINGS)
    job.append({"title": "t1", "link": "https://blog.example/1", "published": "yesterday"})
    entries = [1, 2, entry(3, **NO_KEY), entry(4, link=None), entry(4, link=None, guid="twin")]

    assert job.ingest(*entries) == 4
    assert job.ingest(*entries) == 0
    assert job.ingest(entry(2, title="edited")) == 0
    assert job.titles() == ["t1", "t2", "t3", "t4", "t4"]
    assert job.rows(row_filter="title = 't2'")[0]["published"] == "03 Jan 2024 10:00:00 GMT"


def test_without_a_feed_column_small_ids_of_two_feeds_do_not_collide(job):
    job.create(schema("id title link"))
    other = job.folder / "other.xml"
    other.write_bytes(rss(entry(2, guid="id-1")))

    assert job.ingest(1) == 1
    assert job.ingest(feeds=[job.feed, other]) == 1
    assert job.ingest(entry(1, title="edited"), feeds=[job.feed, other]) == 0


def test_other_engines_rows_hide_no_entry(job):
    job.ingest(1)
    job.append({"title": "a note"}, {"author": "nobody"}, {"id": "id-2", "link": "elsewhere"})

    assert job.ingest(1, 2, entry(3, **NO_KEY)) == 2


def compact(job) -> None:
    table = job.table
    table.overwrite(table.scan().to_arrow())


MIXED = [
    entry(1),
    entry(2, **NO_ID),
    entry(3, **NO_KEY),
    entry(4, link=None),
    entry(5, guid="id-1"),
]


@pytest.mark.parametrize(
    "steps",
    [
        ["-id"],
        ["-feed", "-published"],
        ["-id", "+id"],
        ["-feed", "+feed", "-link", "+link"],
        ["-summary", "+summary", "+note"],
        ["link>url", "id>guid"],
        ["link>url", "url>link"],
    ],
    ids=" ".join,
)
def test_schema_changes_make_no_entry_new(job, steps):
    job.ingest(*MIXED)
    for step in steps:
        with job.table.update_schema() as update:
            if step[0] == "-":
                update.delete_column(step[1:])
            elif step[0] == "+":
                update.add_column(step[1:], StringType())
            else:
                update.rename_column(*step.split(">"))
        assert job.ingest() == 0

    assert job.ingest(*MIXED, 6) == 1
    compact(job)
    assert job.ingest() == 0
    assert job.titles() == [f"t{number}" for number in range(1, 7)]


def test_adding_id_and_feed_to_four_strings_makes_no_entry_new(job):
    job.create(FOUR_STRINGS)
    job.ingest(*MIXED)
    with job.table.update_schema() as update:
        update.add_column("id", StringType()).add_column("feed", StringType())

    assert job.ingest(entry(1, title="edited"), *MIXED[1:], 6) == 1
    compact(job)
    assert job.ingest() == 0
    assert job.titles(row_filter="id = 'id-6'") == ["t6"]


def test_rolled_back_entries_land_again_once(job):
    job.ingest(1)
    first = job.table.current_snapshot().snapshot_id
    job.ingest(1, 2)
    job.table.manage_snapshots().rollback_to_snapshot(first).commit()

    assert [job.ingest(), job.ingest()] == [1, 0]
    assert job.titles() == ["t1", "t2"]


def test_compaction_and_expiry_change_nothing(job):
    job.ingest(*MIXED[:2])
    job.ingest(*MIXED)
    replaced = job.data_files()
    compact(job)
    job.table.maintenance.expire_snapshots().older_than(datetime.now(UTC)).commit()
    for file in replaced:
        file.unlink()

    assert len(job.table.snapshots()) == 1
    assert job.ingest(*MIXED, 6) == 1
    assert len(job.rows()) == 6


def test_rows_on_another_branch_do_not_count(job):
    job.ingest(1)
    first = job.table.current_snapshot().snapshot_id
    job.ingest(2)
    table = job.table
    table.manage_snapshots().create_branch(table.current_snapshot().snapshot_id, "audit").commit()
    job.commit({"action": "remove-snapshot-ref", "ref-name": "main"})

    assert job.ingest(1, 2) == 2
    assert job.titles(snapshot_id=first) == ["t1"]
