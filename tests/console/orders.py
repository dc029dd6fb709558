"""A table of orders, which PyIceberg loads a day at a time."""

from datetime import date, datetime, time, timedelta

import pyarrow as pa
from pyiceberg.transforms import DayTransform

COLUMNS = pa.schema([("id", pa.int64()), ("placed", pa.timestamp("us")), ("region", pa.string())])
REGIONS = ["east", "north", "south", "west"]


def create_orders(server, namespace: str):
    """It is partitioned by day and by region."""
    table = server.pyiceberg().create_table((namespace, "orders"), COLUMNS)
    with table.update_spec() as spec:
        spec.add_field("placed", DayTransform(), "day")
        spec.add_identity("region")
    return table


def load_day(table, day: date, ids: range) -> int:
    """Each region gets a quarter of the ids, in order, and a file. Returns the snapshot's id."""
    start = datetime.combine(day, time())
    rows = {
        "id": list(ids),
        "placed": [start + timedelta(seconds=i % 86400) for i in range(len(ids))],
        "region": [REGIONS[i * len(REGIONS) // len(ids)] for i in range(len(ids))],
    }
    table.append(pa.table(rows, COLUMNS))
    return table.current_snapshot().snapshot_id
