"""PyIceberg, Polars and DuckDB, with only what `kochab config` prints."""

import pytest
from pyiceberg.io.fsspec import FsspecFileIO
from pyiceberg.io.pyarrow import PyArrowFileIO

from tests.bucket.lake import PyIceberg, light_clients, read_with_each, write_with_each
from tests.support import duck


@pytest.fixture
def clients(lake):
    with duck.connect() as db:
        yield light_clients(lake, db)


def test_each_client_reads_what_all_wrote(lake, clients):
    table = lake.new_table()
    rows = write_with_each(clients, table)
    assert read_with_each(clients, table) == dict.fromkeys(clients, rows)

    ios = [clients[name].load(table).io for name in ("pyarrow", "fsspec", "signed")]
    assert [(type(io), "s3.session-token" in io.properties) for io in ios] == [
        (PyArrowFileIO, True),
        (FsspecFileIO, True),
        (FsspecFileIO, False),
    ]


def test_each_client_reads_a_table_that_duckdb_made_and_changed(clients):
    sql = clients["duckdb"].run
    sql("CREATE TABLE kochab.ns.ducks AS SELECT range AS id, 'old' AS writer FROM range(3)")
    sql("DELETE FROM kochab.ns.ducks WHERE id = 0")
    sql("UPDATE kochab.ns.ducks SET writer = 'new' WHERE id = 2")
    assert read_with_each(clients, "ducks") == dict.fromkeys(clients, [(1, "old"), (2, "new")])


def test_the_same_pyiceberg_settings_serve_a_store_without_sts(lake_without_sts):
    client, table = PyIceberg(lake_without_sts), lake_without_sts.new_table()
    client.append(table, (1, "signed"))
    assert client.rows(table) == [(1, "signed")]
    assert "s3.access-key-id" not in client.load(table).io.properties
