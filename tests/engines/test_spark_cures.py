"""What `kochab table health` prescribes runs in Spark, and cures."""

import json

import pytest

pytestmark = [pytest.mark.jvm, pytest.mark.xdist_group("spark")]


def test_the_cures_for_small_files_and_deletes(spark_server, namespace, sql):
    def findings():
        done = spark_server.cli("table", "health", f"{namespace}.it's-1", "--json")
        return {each["check"]: each["cures"] for each in json.loads(done.stdout)["findings"]}

    sql(
        "CREATE TABLE `it's-1` (n bigint, part bigint) PARTITIONED BY (part)"
        " TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'gc.enabled' = 'false')"
    )
    for start in range(0, 20, 4):
        sql(f"INSERT INTO `it's-1` SELECT id, id % 2 FROM range({start}, {start + 4}, 1, 1)")
    sql("DELETE FROM `it's-1` WHERE n % 5 = 0")

    found = findings()
    assert list(found) == ["no-deletion", "small-files", "delete-files"]
    for cures in found.values():
        for cure in cures:
            sql(cure["text"])
    assert findings() == {}
    assert sql("SELECT count(*) FROM `it's-1`") == [(16,)]
