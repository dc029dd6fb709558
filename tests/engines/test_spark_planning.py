"""Spark reads the same rows whether it plans or the server does."""

import pytest

from tests.support.admin import Admin
from tests.support.metrics import Metrics
from tests.support.tables import eventually

pytestmark = [pytest.mark.jvm, pytest.mark.xdist_group("spark")]

ROWS = """
    SELECT id, IF(id % 11 = 5, NULL, timestamp_seconds(1768400000 + id * 10800)), 'name ' || id,
           CAST(id / 4 AS DECIMAL(9, 2))
    FROM range({}, {}, 1, 1)"""
PLAN = "/api/catalog/v1/{prefix}/namespaces/{namespace}/tables/{table}/plan"
QUERIES = [
    "SELECT * FROM t",
    "SELECT * FROM t WHERE ts >= '2026-01-16' AND id NOT IN (20, 21)",
    "SELECT * FROM t WHERE ts IS NULL OR label LIKE 'name 3%' OR price = 1.25",
    "SELECT count(*), min(id) FROM t WHERE id > 10",
    "SELECT * FROM t VERSION AS OF 'early' WHERE id > 12",
]


@pytest.fixture
def planned_sql(start_spark, spark_server, namespace):
    """Makes a function like `sql`, for a user with one privilege whose scans the server plans."""

    def sign_in(privilege: str):
        spark = start_spark(spark_server)
        user = Admin(spark_server.api()).create_user(privilege, "NAMESPACE_READ_PROPERTIES")
        spark.conf.set("spark.sql.catalog.kochab.credential", user.credential)
        spark.conf.set("spark.sql.catalog.kochab.scan-planning-mode", "server")
        spark.sql(f"USE kochab.{namespace}")
        return lambda statement: sorted(map(tuple, spark.sql(statement).collect()), key=repr)

    return sign_in


def plans_served(server) -> float:
    return Metrics(server).sum("http_requests_total", route=PLAN)


@pytest.mark.parametrize("version", [2, 3], ids=["position deletes", "deletion vectors"])
def test_rows_are_the_same_with_server_planning(sql, planned_sql, spark_server, version):
    sql(f"""
        CREATE TABLE t (id BIGINT, ts TIMESTAMP, name STRING, price DECIMAL(9, 2)) USING iceberg
        PARTITIONED BY (days(ts))
        TBLPROPERTIES ('format-version' = {version}, 'write.delete.mode' = 'merge-on-read')""")
    sql("INSERT INTO t" + ROWS.format(0, 20))
    sql("ALTER TABLE t CREATE TAG early")
    sql("ALTER TABLE t ADD PARTITION FIELD bucket(2, id)")
    sql("INSERT INTO t" + ROWS.format(20, 40))
    sql("DELETE FROM t WHERE id % 3 = 0")
    sql("ALTER TABLE t RENAME COLUMN name TO label")

    before = plans_served(spark_server)
    as_reader, as_writer = planned_sql("TABLE_READ_DATA"), planned_sql("TABLE_WRITE_DATA")
    for query in QUERIES:
        assert as_reader(query) == as_writer(query) == sql(query) != [], query
    eventually(lambda: plans_served(spark_server) >= before + 2 * len(QUERIES))


def test_rewriting_a_file_keeps_the_row_groups_that_the_filter_skips(
    sql, planned_sql, spark_server, namespace
):
    sql("""
        CREATE TABLE t (id BIGINT, text STRING) USING iceberg
        TBLPROPERTIES ('write.parquet.row-group-size-bytes' = 1000)""")
    sql("INSERT INTO t SELECT id, uuid() FROM range(0, 1000, 1, 1)")
    before = plans_served(spark_server)
    as_writer = planned_sql("TABLE_WRITE_DATA")

    as_writer("DELETE FROM t WHERE id = 7")
    rewritten = as_writer(f"""
        CALL kochab.system.rewrite_data_files(table => '{namespace}.t', where => 'id = 500',
                                              options => map('rewrite-all', 'true'))""")
    assert rewritten[0][0] == 1
    sql("REFRESH TABLE t")
    assert sql("SELECT count(DISTINCT id) FROM t") == [(999,)]
    eventually(lambda: plans_served(spark_server) >= before + 2)
