"""The writer is a client of any catalog: here, of Iceberg's reference server."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime

import pytest
from pyiceberg.catalog.rest import RestCatalog

from tests.ingest.job import FOUR_STRINGS, Job, rss
from tests.support.java import reference_server

pytestmark = [pytest.mark.jvm, pytest.mark.xdist_group("reference")]


@dataclass
class Reference:
    uri: str
    credential = None


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    with reference_server(tmp_path_factory.mktemp("reference")) as uri:
        yield Reference(uri)


@pytest.fixture
def job(reference, tmp_path):
    return Job(reference, RestCatalog("reference", uri=reference.uri), tmp_path)


@pytest.mark.parametrize("name", ["articles", "a.b.articles", "é x.my articles"])
def test_it_creates_the_table_and_each_entry_lands_once(job, name):
    job.name = f"{job.namespace}.{name}"

    assert [job.ingest(1, 2), job.ingest(), job.ingest(2, 3)] == [2, 0, 1]
    assert job.titles() == ["t1", "t2", "t3"]
    (row,) = job.rows(row_filter="id = 'id-1'")
    assert row["published"] == datetime(2024, 1, 2, 10, tzinfo=UTC)
    assert not job.orphans()


@pytest.mark.parametrize("version", ["1", "2", "3"])
def test_it_appends_to_a_partitioned_table_and_merges_its_manifests(job, version):
    merging = {"commit.manifest.min-count-to-merge": "2"}
    job.create(properties={"format-version": version} | merging)
    job.table.update_spec().add_field("published", "day").commit()

    assert [job.ingest(1, 2), job.ingest(2, 3), job.ingest()] == [2, 1, 0]
    assert job.titles() == ["t1", "t2", "t3"]
    assert len(job.table.current_snapshot().manifests(job.table.io)) == 1


def test_it_shares_a_table_with_pyiceberg(job):
    job.create(FOUR_STRINGS)
    job.append({"title": "theirs", "link": "https://blog.example/1"})

    assert job.ingest(1, 2) == 1
    job.table.delete("title = 't2'")
    assert [job.ingest(), job.ingest()] == [1, 0]
    assert job.titles() == ["t2", "theirs"]


def test_racing_writers_create_one_table_and_land_each_entry_once(job):
    feeds = [job.folder / f"{number}.xml" for number in range(6)]
    for number, feed in enumerate(feeds):
        feed.write_bytes(rss(number))
    writers = [job.start(feeds=[feed, feeds[0]]) for feed in feeds]

    reports = [json.loads(writer.communicate(timeout=120)[0]) for writer in writers]
    assert [report["error"] for report in reports] == [None] * 6
    assert job.titles() == [f"t{number}" for number in range(6)]
