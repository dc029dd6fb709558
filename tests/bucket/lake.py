"""A catalog on MinIO, and the light clients. Rows are (id, writer), in tables of namespace `ns`."""

import json

import polars as pl
import pyarrow as pa
from pyiceberg.catalog import load_catalog

from tests.support.admin import Admin, unique
from tests.support.tables import create_namespace

SCHEMA = pa.schema([("id", pa.int64()), ("writer", pa.string())])
FSSPEC = {"py-io-impl": "pyiceberg.io.fsspec.FsspecFileIO"}
SIGNED = {"header.X-Iceberg-Access-Delegation": "remote-signing"}


class Lake:
    """A catalog in a bucket of the same name, and a principal that may use its tables."""

    def __init__(self, server, minio, **storage) -> None:
        self.server = server
        self.name = minio.create_catalog(server, **storage)
        self.api = server.api(warehouse=self.name)
        self.user = Admin(self.api).create_user("CATALOG_MANAGE_CONTENT", catalog=self.name)
        create_namespace(self.api, "ns")

    def config(self, client: str, *flags: str) -> str:
        whose = ("--warehouse", self.name, "--credential", self.user.credential)
        return self.server.cli("config", client, *whose, *flags).stdout

    def settings(self, client: str) -> dict[str, str]:
        return json.loads(self.config(client, "--json"))

    def catalog(self, **extra: str):
        return load_catalog("kochab", **(self.settings("pyiceberg") | extra))

    def new_table(self, **properties: str) -> str:
        name = unique("t")
        self.catalog().create_table(("ns", name), SCHEMA, properties=properties)
        return name


class PyIceberg:
    def __init__(self, lake: Lake, **extra: str) -> None:
        self.catalog = lake.catalog(**extra)

    def load(self, table: str):
        return self.catalog.load_table(("ns", table))

    def append(self, table: str, row: tuple[int, str]) -> None:
        self.load(table).append(pa.table([[value] for value in row], SCHEMA))

    def rows(self, table: str) -> list[tuple]:
        return self.load(table).scan().to_polars().rows()


class Polars(PyIceberg):
    """PyIceberg loads the table, and Polars reads and writes the data files where it can."""

    def append(self, table: str, row: tuple[int, str]) -> None:
        frame = pl.LazyFrame([row], SCHEMA.names, orient="row")
        frame.sink_iceberg(self.load(table), mode="append")

    def rows(self, table: str) -> list[tuple]:
        return pl.scan_iceberg(self.load(table)).collect().rows()


class Sql:
    """An engine that has the catalog as `kochab`. `run` gives a statement's rows."""

    def __init__(self, run) -> None:
        self.run = run

    def append(self, table: str, row: tuple[int, str]) -> None:
        self.run(f"INSERT INTO kochab.ns.{table} VALUES {row}")

    def rows(self, table: str) -> list[tuple]:
        return [tuple(row) for row in self.run(f"SELECT id, writer FROM kochab.ns.{table}")]


def light_clients(lake: Lake, duckdb) -> dict:
    duckdb.execute(lake.config("duckdb"))
    return {
        "pyarrow": PyIceberg(lake),
        "fsspec": PyIceberg(lake, **FSSPEC),
        "signed": PyIceberg(lake, **SIGNED),
        "polars": Polars(lake),
        "duckdb": Sql(lambda statement: duckdb.execute(statement).fetchall()),
    }


def write_with_each(clients: dict, table: str) -> list[tuple[int, str]]:
    rows = list(enumerate(clients))
    for row, client in zip(rows, clients.values(), strict=True):
        client.append(table, row)
    return rows


def read_with_each(clients: dict, table: str) -> dict[str, list[tuple]]:
    return {name: sorted(client.rows(table)) for name, client in clients.items()}
