"""PyIceberg reads the same rows whether it plans or the server does."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.exceptions import BadRequestError
from pyiceberg.expressions import EqualTo, GreaterThanOrEqual, In, LessThan
from pyiceberg.expressions.visitors import bind
from pyiceberg.io.pyarrow import expression_to_pyarrow, schema_to_pyarrow
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.transforms import BucketTransform, DayTransform, TruncateTransform
from pyiceberg.typedef import Record
from pyiceberg.types import LongType

from tests.support.api import path_of
from tests.support.random_rows import random_filter, random_partitioning, random_rows
from tests.support.tables import create_namespace, local_path

SERVER = {"scan-planning-mode": "server"}
START = datetime(2026, 1, 14, tzinfo=UTC)
SCHEMA = pa.schema(
    {
        "id": pa.int32(),
        "ts": pa.timestamp("us", "UTC"),
        "day": pa.date32(),
        "name": pa.string(),
        "price": pa.decimal128(9, 2),
        "score": pa.float64(),
        "blob": pa.binary(),
    }
)
SCORES = [-0.0, -0.0, 1.5, float("nan"), None, 7.25]
FILTERS = [
    "true",
    "id = 7",
    "id in (3, 30, 300) or id > 34",
    "not (id < 20) and name is not null",
    "ts >= '2026-01-15T12:00:00+00:00'",
    "ts is null",
    "day < '2026-01-16'",
    "name like 'a very long prefix that bounds cut off 1%'",
    "name not like 'a very long prefix that bounds cut off 2%'",
    "price > 7.50",
    "score = 0.0",
    "score != 1.5",
    "score is nan",
    "id > 2.5",
    GreaterThanOrEqual("ts", START + timedelta(days=2)),
    LessThan("day", date(2026, 1, 17)),
    EqualTo("price", Decimal("1.25")),
    In("blob", [b"\x01\xff", b"\x20\xff"]),
]


def rows(first: int) -> pa.Table:
    made = [
        {
            "id": id,
            "ts": None if id % 11 == 5 else START + timedelta(hours=3 * id),
            "day": (START + timedelta(hours=3 * id)).date(),
            "name": None if id % 7 == 0 else f"a very long prefix that bounds cut off {id}",
            "price": Decimal(id) / 4,
            "score": SCORES[id // 3 % 6],
            "blob": bytes([id, 255]),
        }
        for id in range(first, first + 12)
    ]
    return pa.Table.from_pylist(made, SCHEMA)


@pytest.fixture(scope="module")
def tables(shared_server):
    """One table, as a client that plans sees it, and as one that leaves that to the server."""
    table = shared_server.pyiceberg().create_table("ns.evolved", SCHEMA)
    table.append(rows(0))
    table.update_spec().add_field("ts", DayTransform(), "ts_day").commit()
    table.append(rows(12))
    with table.update_spec() as spec:
        spec.add_field("id", BucketTransform(2), "id_bucket")
        spec.add_field("name", TruncateTransform(3), "name_start")
    table.update_schema().update_column("id", LongType()).commit()
    table.append(rows(24))
    table.delete("id = 13")
    return table, shared_server.pyiceberg(**SERVER).load_table("ns.evolved")


def ids(scan) -> list[int]:
    return sorted(scan.to_arrow()["id"].to_pylist())


def test_rows_and_counts_are_the_same(tables):
    local, remote = tables
    for filter in FILTERS:
        expected = ids(local.scan(filter))
        assert ids(remote.scan(filter)) == expected != [], filter
    for filter in FILTERS[:5]:
        assert remote.scan(filter).count() == len(ids(local.scan(filter))), filter
    assert len(remote.scan("id = 30").plan_files()) < len(remote.scan().plan_files()) / 3


def test_an_earlier_snapshot_is_the_same(tables):
    local, remote = tables
    past = {"snapshot_id": local.snapshots()[1].snapshot_id, "case_sensitive": False}
    assert ids(remote.scan("ID > 9", **past)) == ids(local.scan("ID > 9", **past)) != []


def test_random_filters_on_a_random_table_give_the_same_rows(shared_server, name, database):
    random = Random(database)
    local = shared_server.pyiceberg().create_table(f"ns.{name}", SCHEMA)
    for column, transform in random_partitioning(random, 3):
        local.append(pa.Table.from_pylist(random_rows(random, 5), SCHEMA))
        local.update_spec().add_field(column, transform).commit()
        local.append(pa.Table.from_pylist(random_rows(random, 3), SCHEMA))
    remote = shared_server.pyiceberg(**SERVER).load_table(f"ns.{name}")

    # PyIceberg's own planner fails to compare a null partition, so every row is filtered instead.
    everything = local.scan().to_arrow()
    counts = set()
    for filter in (random_filter(random, random.randrange(3)) for _ in range(30)):
        scan = remote.scan(filter)
        wanted = everything.filter(
            expression_to_pyarrow(bind(local.schema(), scan.row_filter, True))
        )
        assert sorted(map(str, scan.to_arrow().to_pylist())) == sorted(map(str, wanted.to_pylist()))
        counts.add(len(wanted))
    assert len(counts) > 8


def test_a_column_that_only_the_partition_holds_is_read(shared_server, name):
    """As in the files of a table that came from Hive."""
    local = shared_server.pyiceberg().create_table(f"ns.{name}", SCHEMA)
    local.update_spec().add_identity("day").add_identity("ts").commit()
    path = f"{local.location()}/metadata/hive.parquet"
    only_id = schema_to_pyarrow(local.schema().select("id"))
    pq.write_table(pa.Table.from_pylist([{"id": 1}], only_id), local_path(path))
    file = DataFile.from_args(
        content=DataFileContent.DATA,
        file_path=path,
        file_format=FileFormat.PARQUET,
        partition=Record(20468, int(START.timestamp()) * 10**6),
        record_count=1,
        file_size_in_bytes=local_path(path).stat().st_size,
    )
    file.spec_id = local.spec().spec_id
    with local.transaction() as commit, commit.update_snapshot().fast_append() as append:
        append.append_data_file(file)

    remote = shared_server.pyiceberg(**SERVER).load_table(f"ns.{name}")
    scan = remote.scan("day = '2026-01-15'", selected_fields=("id", "ts", "day"))
    assert scan.to_arrow().to_pylist() == [{"id": 1, "ts": START, "day": date(2026, 1, 15)}]


def test_it_is_the_server_that_plans(tables):
    with pytest.raises(BadRequestError, match="Cannot find field 'nope'"):
        tables[1].scan("nope = 1").plan_files()


def test_a_plan_on_s3_brings_keys_when_asked(start_server, minio):
    server = start_server(env=minio.env)
    catalog = minio.create_catalog(server)
    api = server.api(warehouse=catalog)
    create_namespace(api, "ns")
    table = server.pyiceberg(warehouse=catalog, **SERVER).create_table("ns.t", SCHEMA)
    table.append(rows(0))
    table.append(rows(12))
    assert ids(table.scan("id > 20")) == [21, 22, 23]

    path = path_of("ns", "t") + "/plan"
    wish = {"X-Iceberg-Access-Delegation": "vended-credentials"}
    plan = api.ok("POST", path, {})
    assert "storage-credentials" not in plan
    bucket, key = plan["file-scan-tasks"][0]["data-file"]["file-path"][5:].split("/", 1)
    for answer in (
        api.ok("POST", path, {}, headers=wish),
        api.ok("GET", f"{path}/{plan['plan-id']}", headers=wish),
    ):
        store = minio.vended(answer["storage-credentials"][0]["config"])
        assert store.get_object(Bucket=bucket, Key=key)["Body"].read(4) == b"PAR1"
