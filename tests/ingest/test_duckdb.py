"""Format version 3 and merge-on-read deletes, which DuckDB writes and PyIceberg does not."""

import pytest
from pyiceberg.types import TimestamptzNanoType

from tests.ingest.job import entry, local, schema
from tests.support import duck


@pytest.fixture
def sql(job):
    """Runs a statement, in which {} is the job's table."""
    with duck.connect() as db:
        db.execute(
            f"ATTACH 'default' AS lake (TYPE iceberg, ENDPOINT '{job.server.uri}',"
            f" TOKEN '{job.server.token()}', ACCESS_DELEGATION_MODE 'none')"
        )
        yield lambda statement: db.execute(statement.format(f"lake.{job.name}")).fetchall()


@pytest.mark.parametrize("how", ["copy-on-write", "position deletes", "deletion vectors"])
def test_a_deleted_entry_that_is_still_in_the_feed_lands_again_once(job, sql, how):
    job.create(properties={"format-version": "3" if how == "deletion vectors" else "2"})
    job.ingest(1, 2, 3, 4)
    for title in ("t2", "t4"):
        if how == "copy-on-write":
            job.table.delete(f"title = '{title}'")
        else:
            sql(f"DELETE FROM {{}} WHERE title = '{title}'")

    assert [job.ingest(1, 2, 3), job.ingest()] == [1, 0]
    assert sql("SELECT title FROM {} ORDER BY 1") == [("t1",), ("t2",), ("t3",)]
    deletes = job.table.current_snapshot().summary["total-position-deletes"]
    assert deletes == ("0" if how == "copy-on-write" else "2")


@pytest.mark.parametrize("version", ["2", "3"])
def test_rows_that_duckdb_updated_are_still_there(job, sql, version):
    job.create(properties={"format-version": version, "commit.manifest.min-count-to-merge": "2"})
    job.ingest(1, 2)
    sql("UPDATE {} SET title = 'read' WHERE title = 't1'")

    assert [job.ingest(1, 2, 3), job.ingest()] == [1, 0]
    assert sql("SELECT title FROM {} ORDER BY 1") == [("read",), ("t2",), ("t3",)]


def test_row_ids_are_unique_and_survive_upgrade_and_merging(job, sql):
    job.create(properties={"commit.manifest.min-count-to-merge": "4"})
    job.ingest(0, 1)
    job.commit({"action": "upgrade-format-version", "format-version": 3})
    ids = {}
    for number in range(2, 7):
        job.ingest(number)
        now = dict(sql("SELECT title, _row_id FROM {}"))
        assert ids.items() <= now.items()
        ids = now

    assert len(set(ids.values())) == 7
    assert max(ids.values()) < job.table.metadata.next_row_id


def test_nanosecond_timestamps_hold_what_fits(job, sql):
    columns = schema("id published", published=TimestamptzNanoType())
    job.create(columns, properties={"format-version": "3"})

    assert [job.ingest(1), job.ingest()] == [1, 0]
    assert job.table.scan().to_arrow()["published"].cast("int64").to_pylist() == [
        1704189600 * 10**9
    ]
    job.publish(entry(2, pubDate="1 Jan 2400 00:00:00 GMT"))
    assert "cannot hold the date" in job.run(status=1).stderr


def test_a_damaged_deletion_vector_is_an_error(job, sql):
    job.create(properties={"format-version": "3"})
    job.ingest(1, 2)
    sql("DELETE FROM {} WHERE title = 't1'")
    (file,) = local(job.table.location()).rglob("*.puffin")
    content = bytearray(file.read_bytes())
    content[content.index(b"\xd1\xd3\x39\x64") + 20] ^= 1
    file.write_bytes(content)

    assert "fails its checksum" in job.run(status=1).stderr
