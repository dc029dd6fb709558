"""The routes of openapi/care.yaml, and tables to call them on."""

import pyarrow as pa

from tests.support.api import Api, path_of


def care_path(api: Api, namespace: str, table: str, verb: str) -> str:
    return f"/api/kochab/v1/{api.warehouse}/{path_of(namespace, table)}/{verb}"


def dropped_path(api: Api, *rest: str) -> str:
    return "/".join([f"/api/kochab/v1/{api.warehouse}/dropped-tables", *rest])


def dropped(api: Api, namespace: str, **query) -> list[dict]:
    query["namespace"] = namespace.replace(".", "\x1f")
    return api.ok("GET", dropped_path(api), params=query)["tables"]


def drop(api: Api, namespace: str, table: str, purge: bool = False) -> str:
    """Returns the dropped table's id."""
    api.ok("DELETE", path_of(namespace, table), params={"purgeRequested": purge})
    return dropped(api, namespace, name=table)[0]["id"]


def loaded(catalog, namespace: str, *loads: list[int], name: str = "t", **options):
    """A table that PyIceberg has appended each list of numbers to."""
    table = catalog.create_table((namespace, name), pa.schema({"n": pa.int64()}), **options)
    for numbers in loads:
        table.append(pa.table({"n": numbers}))
    return table


def rows(catalog, namespace: str, name: str = "t") -> list[int]:
    return sorted(catalog.load_table((namespace, name)).scan().to_arrow()["n"].to_pylist())


def snapshot_ids(table) -> list[str]:
    """Oldest first."""
    return [str(snapshot.snapshot_id) for snapshot in table.refresh().snapshots()]
