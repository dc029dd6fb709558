"""Spark reads the same rows whether it plans or the server does."""

from random import Random

import pytest

from tests.support.admin import Admin
from tests.support.metrics import Metrics
from tests.support.random_rows import random_filter, random_partitioning, random_rows, sql_text
from tests.support.tables import eventually

pytestmark = [pytest.mark.jvm, pytest.mark.xdist_group("spark")]

ROWS = """
    SELECT id, IF(id % 11 = 5, NULL, timestamp_seconds(1768400000 + id * 10800)), 'name ' || id,
           CAST(id / 4 AS DECIMAL(9, 2))
    FROM range({}, {}, 1, 1)"""
TYPES = {"id": "INT", "ts": "TIMESTAMP", "day": "DATE", "name": "STRING", "price": "DECIMAL(9, 2)"}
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


def insert(rows: list[dict]) -> str:
    def cell(column: str, value) -> str:
        return f"CAST({'NULL' if value is None else sql_text(value)} AS {TYPES[column]})"

    tuples = (", ".join(cell(*each) for each in row.items()) for row in rows)
    return f"INSERT INTO t VALUES ({'), ('.join(tuples)})"


def test_random_filters_on_a_random_table_give_the_same_rows(sql, planned_sql, database):
    random = Random(database)
    sql(f"""
        CREATE TABLE t ({", ".join(map(" ".join, TYPES.items()))}) USING iceberg
        TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')""")
    for column, transform in random_partitioning(random, 2):
        function, _, width = transform.rstrip("]").partition("[")
        sql(f"ALTER TABLE t ADD PARTITION FIELD {function}({width and width + ', '}{column})")
        sql(insert(random_rows(random, 6) + random_rows(random, 6)))
    sql("DELETE FROM t WHERE id % 4 = 0")

    filters = [random_filter(random, random.randrange(2)) for _ in range(12)]
    query = " UNION ALL ".join(f"SELECT {n}, * FROM t WHERE {f}" for n, f in enumerate(filters))
    expected = sql(query)
    assert len({row[0] for row in expected}) > len(filters) / 2
    for privilege in ("TABLE_READ_DATA", "TABLE_WRITE_DATA"):
        assert planned_sql(privilege)(query) == expected, filters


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
