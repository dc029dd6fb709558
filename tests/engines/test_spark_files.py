"""Kochab's own readers and writers of table files, against Spark's."""

import json

import fastavro
import pytest

from tests.ingest.job import rss
from tests.support.api import path_of
from tests.support.tables import change, eventually, files_under

pytestmark = [pytest.mark.jvm, pytest.mark.xdist_group("spark")]

# Iceberg's name for each codec that it can write, and Avro's.
CODECS = {"uncompressed": "null", "gzip": "deflate", "snappy": "snappy", "zstd": "zstandard"}


@pytest.fixture
def ingest(spark_server, namespace, sql, tmp_path):
    """Ingests the numbered entries into table t, and counts the new rows."""

    def run(*numbers):
        feed = tmp_path / "feed.xml"
        feed.write_bytes(rss(*numbers))
        done = spark_server.cli("ingest", feed, "--table", f"{namespace}.t", "--json")
        sql("REFRESH TABLE t")
        return json.loads(done.stdout)["total"]["new"]

    return run


@pytest.mark.parametrize("version", [2, 3])
def test_the_writer_adds_no_duplicate_after_compaction(
    spark_server, namespace, sql, ingest, version
):
    assert ingest(1) == 1
    upgrade = change({"action": "upgrade-format-version", "format-version": version})
    spark_server.api().ok("POST", path_of(namespace, "t"), upgrade)
    assert ingest(1, 2, 3) == 2
    assert sql("SELECT id, title, link, string(published), summary, content FROM t") == [
        (
            f"id-{n}",
            f"t{n}",
            f"https://blog.example/{n}",
            f"2024-01-0{n + 1} 10:00:00",
            f"about {n}",
            None,
        )
        for n in (1, 2, 3)
    ]
    assert sql("SELECT title FROM t WHERE id = 'id-2' AND published > '2024-01-03'") == [("t2",)]

    table = f"table => '{namespace}.t'"
    sql(f"CALL system.rewrite_data_files({table}, options => map('rewrite-all', 'true'))")
    sql(f"CALL system.expire_snapshots({table}, older_than => TIMESTAMP '2200-01-01')")
    assert sql(f"SELECT operation FROM {namespace}.t.snapshots") == [("replace",)]

    assert [ingest(1, 2, 3), ingest(1, 2, 3, 4)] == [0, 1]
    assert sql("SELECT title FROM t") == [("t1",), ("t2",), ("t3",), ("t4",)]
    if version == 3:
        assert sql("SELECT count(DISTINCT _row_id) FROM t") == [(4,)]


def codec_of(file):
    with file.open("rb") as content:
        return fastavro.reader(content).codec


@pytest.mark.parametrize("version", [2, 3])
def test_purge_leaves_no_file_that_spark_wrote(spark_server, namespace, sql, version):
    sql(
        "CREATE TABLE t (id BIGINT, part STRING) USING iceberg PARTITIONED BY (part) TBLPROPERTIES"
        f" ('format-version' = '{version}', 'write.delete.mode' = 'merge-on-read')"
    )
    for codec in CODECS:
        sql(f"ALTER TABLE t SET TBLPROPERTIES ('write.manifest.compression-codec' = '{codec}')")
        sql(f"INSERT INTO t SELECT id, '{codec} */?' FROM range(0, 3, 1, 1)")
    sql("DELETE FROM t WHERE id = 1")
    sql(f"CALL system.compute_table_stats('{namespace}.t')")
    sql(f"CALL system.compute_partition_stats('{namespace}.t')")

    api = spark_server.api()
    metadata = api.ok("GET", path_of(namespace, "t"))["metadata"]
    files = files_under(metadata["location"])
    assert {codec_of(file) for file in files if file.suffix == ".avro"} == set(CODECS.values())
    assert metadata["statistics"] and metadata["partition-statistics"]
    deletes = "-deletes.puffin" if version == 3 else "-deletes.parquet"
    assert any(file.name.endswith(deletes) for file in files)

    api.ok("DELETE", path_of(namespace, "t") + "?purgeRequested=true")
    eventually(lambda: not files_under(metadata["location"]))
