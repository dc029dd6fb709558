"""DuckDB, with only what `kochab config duckdb` prints."""

import pyarrow as pa
import pytest

from tests.support import duck


@pytest.fixture
def sql(server):
    with duck.connect() as db:
        db.execute(server.cli("config", "duckdb").stdout)
        db.execute("CREATE SCHEMA kochab.shop")
        yield lambda statement: db.execute(statement).fetchall()


def rows_for_pyiceberg(server, name):
    table = server.pyiceberg().load_table(name).scan().to_arrow()
    return sorted(tuple(row.values()) for row in table.to_pylist())


def test_it_reads_what_pyiceberg_wrote(server, sql):
    rows = pa.table({"id": [1, 2], "name": ["one", "two"]})
    server.pyiceberg().create_table("shop.items", rows.schema).append(rows)

    assert sql("SHOW TABLES FROM kochab.shop") == [("items",)]
    assert sql("FROM kochab.shop.items ORDER BY id") == [(1, "one"), (2, "two")]


def test_it_creates_inserts_deletes_and_drops(server, sql):
    sql("CREATE TABLE kochab.shop.items (id BIGINT, name VARCHAR)")
    sql("INSERT INTO kochab.shop.items VALUES (1, 'one'), (2, 'two')")
    sql("INSERT INTO kochab.shop.items VALUES (3, 'three')")
    sql("DELETE FROM kochab.shop.items WHERE id = 2")

    assert sql("FROM kochab.shop.items ORDER BY id") == [(1, "one"), (3, "three")]
    assert rows_for_pyiceberg(server, "shop.items") == [(1, "one"), (3, "three")]
    sql("DROP TABLE kochab.shop.items")
    assert server.pyiceberg().list_tables("shop") == []


def test_it_creates_a_table_from_a_query(server, sql):
    sql("CREATE TABLE kochab.shop.squares AS SELECT i, i * i AS square FROM range(3) t(i)")

    assert sql("FROM kochab.shop.squares ORDER BY i") == [(0, 0), (1, 1), (2, 4)]
    assert rows_for_pyiceberg(server, "shop.squares") == [(0, 0), (1, 1), (2, 4)]
