"""Kochab's expiry against Spark's own, on the same files."""

import json
import shutil

import pytest

from tests.support.api import path_of
from tests.support.tables import files_under, local_path

pytestmark = [pytest.mark.jvm, pytest.mark.xdist_group("spark")]


@pytest.fixture(scope="module")
def spark_server(start_module_server):
    return start_module_server("--delete-grace", "0s")


def write_history(sql, namespace, version):
    def call(procedure, *arguments):
        sql(f"CALL system.{procedure}({', '.join([repr(f'{namespace}.t'), *arguments])})")

    sql(f"""CREATE TABLE t (id int, part string) PARTITIONED BY (part) TBLPROPERTIES (
        'format-version' = '{version}', 'write.delete.mode' = 'merge-on-read')""")
    sql("INSERT INTO t VALUES (1, 'a b'), (2, 'a b'), (3, 'a b'), (4, 'c'), (5, 'c')")
    call("compute_table_stats")
    sql("DELETE FROM t WHERE id = 1")
    sql("DELETE FROM t WHERE id = 2")
    call("rewrite_data_files", "options => map('rewrite-all', 'true')")
    sql("ALTER TABLE t CREATE TAG compacted")
    [(compacted,)] = sql(f"SELECT snapshot_id FROM {namespace}.t.refs WHERE name = 'main'")
    sql("INSERT OVERWRITE t VALUES (6, 'c')")
    call("rollback_to_snapshot", str(compacted))
    sql("ALTER TABLE t CREATE BRANCH side WITH SNAPSHOT RETENTION 1 SNAPSHOTS")
    sql(f"INSERT INTO {namespace}.t.branch_side VALUES (7, 'c')")
    sql(f"INSERT OVERWRITE {namespace}.t.branch_side VALUES (8, 'c')")
    sql("INSERT INTO t VALUES (9, 'c'), (10, 'c')")
    sql("DELETE FROM t WHERE id = 9")


@pytest.mark.parametrize("version", [2, 3])
def test_expiry_deletes_what_spark_deletes(spark_server, namespace, sql, tmp_path, version):
    write_history(sql, namespace, version)
    api = spark_server.api()
    loaded = api.ok("GET", path_of(namespace, "t"))
    folder = local_path(loaded["metadata"]["location"])
    shutil.copytree(folder, tmp_path / "copy")
    before, rows = files_under(folder), sql("SELECT * FROM t")

    def outcome():
        snapshots = api.ok("GET", path_of(namespace, "t"))["metadata"]["snapshots"]
        return before - files_under(folder), {snapshot["snapshot-id"] for snapshot in snapshots}

    def run(verb, *flags):
        flags += ("--older-than", "0s", "--apply", "--json")
        return json.loads(spark_server.cli("table", verb, f"{namespace}.t", *flags).stdout)

    freed = run("expire", "--keep", "2")["freed"]
    assert freed["kinds"].keys() == {"data", "deletes", "statistics", "manifest", "manifest-list"}
    ours = outcome()
    assert run("orphans")["files"] == []
    sql("REFRESH TABLE t")
    assert sql("SELECT * FROM t") == rows

    shutil.copytree(tmp_path / "copy", folder, dirs_exist_ok=True)
    again = {"name": "t", "metadata-location": loaded["metadata-location"], "overwrite": True}
    api.ok("POST", path_of(namespace) + "/register", again)
    sql("REFRESH TABLE t")
    sql(f"CALL system.expire_snapshots('{namespace}.t', TIMESTAMP '2200-01-01 00:00:00', 2)")
    assert ours == outcome()
