"""Kochab's expiry against Spark's own, on the same files."""

from tests.support.api import path_of
from tests.support.lakes import Lake, canonical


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


def compare_expiries(lake: Lake, spark, version: int) -> None:
    """Expires a table that Spark wrote, puts the files back, and has Spark expire it."""

    def sql(statement):
        return sorted(map(tuple, spark.sql(statement).collect()), key=repr)

    sql(f"USE kochab.{lake.ns}")
    write_history(sql, lake.ns, version)
    table = lake.catalog.load_table((lake.ns, "t"))
    again = {"name": "t", "metadata-location": table.metadata_location, "overwrite": True}
    copy = {file: table.io.new_input(file).open().read() for file in lake.files(table)}
    rows = sql("SELECT * FROM t")

    def outcome():
        return copy.keys() - lake.files(table), {s.snapshot_id for s in table.refresh().snapshots()}

    freed = lake.end_grace(lake.run("expire", state="waiting", keep=2))["freed"]
    assert freed["kinds"].keys() == {"data", "deletes", "statistics", "manifest", "manifest-list"}
    ours = outcome()
    assert lake.run("orphans")["files"] == []
    sql("REFRESH TABLE t")
    assert sql("SELECT * FROM t") == rows

    for file in ours[0]:
        lake.put(table, file.removeprefix(canonical(table.location()) + "/"), copy[file])
    lake.api.ok("POST", path_of(lake.ns) + "/register", again)
    sql("REFRESH TABLE t")
    sql(f"CALL system.expire_snapshots('{lake.ns}.t', TIMESTAMP '2200-01-01 00:00:00', 2)")
    assert ours == outcome()
