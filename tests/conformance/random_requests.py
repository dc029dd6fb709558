"""Seeded random requests for tables and views. Most are valid; some have a flaw on purpose."""

import copy
import itertools
import random
import time

# Each type, with a default that fits it and the transforms that take it.
NUMBER = ["identity", "bucket[8]", "truncate[10]"]
MOMENT = ["identity", "bucket[2]", "year", "month", "day", "hour"]
TYPES = {
    "boolean": (True, ["identity"]),
    "int": (-7, NUMBER),
    "long": (2**53 + 1, NUMBER),
    "float": (1.5, ["identity"]),
    "double": (0.1, ["identity"]),
    "decimal(9, 2)": ("14.20", NUMBER),
    "date": ("2024-02-29", MOMENT[:-1]),
    "time": ("22:31:08.123456", MOMENT[:2]),
    "timestamp": ("2017-11-16T22:31:08", MOMENT),
    "timestamptz": ("2017-11-16T22:31:08.5+00:00", MOMENT),
    "string": ("snow \u2603", NUMBER),
    "uuid": ("f79c3e09-677c-4bbd-a479-3f349cb785e7", NUMBER[:2]),
    "fixed[2]": ("00FF", NUMBER[:2]),
    "binary": ("0A", NUMBER),
}
VERSION_3_TYPES = {
    "timestamp_ns": ("2017-11-16T22:31:08.123456789", MOMENT),
    "timestamptz_ns": ("2017-11-16T22:31:08.000000001+00:00", MOMENT),
    "unknown": (None, ["identity"]),
    "variant": (None, ["void"]),
    "geometry(srid:4326)": (None, ["void"]),
    "geography(srid:4326, karney)": (None, ["void"]),
}
ALL_TYPES = TYPES | VERSION_3_TYPES
TRANSFORMS = [*NUMBER, *MOMENT, "void", "DAY", "bucket[0]"]
DEFAULTS = {"initial-default", "write-default"}
REFS = ["main", "main", "audit", "v1.0"]
KEYS = ["owner", "comment", "write.format.default", "\u00e9"]


def update(action: str, **members) -> dict:
    return {"action": action} | {name.replace("_", "-"): value for name, value in members.items()}


def find(items: list[dict], key: str, value: int) -> dict:
    return next(item for item in items if item[key] == value)


def columns(nested: dict):
    """The id and the type of every column at any depth."""
    found = [(field["id"], field["type"]) for field in nested.get("fields", [])]
    parts = [part for part in ("element", "key", "value") if part in nested]
    for column_id, kind in found + [(nested[f"{part}-id"], nested[part]) for part in parts]:
        yield column_id, kind
        if isinstance(kind, dict):
            yield from columns(kind)


class Requests(random.Random):
    """What tables and views share. `state` is the metadata that the next request builds on."""

    def __init__(self, seed: int, location: str) -> None:
        super().__init__(seed)
        self.location = location
        self.state: dict = {}
        self.version = 3
        self.column_ids = itertools.count(self.randrange(20))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def flaw(self) -> bool:
        return self.chance(0.04)

    def some(self, items, most: int) -> list:
        return self.sample(list(items), self.randint(0, min(most, len(items))))

    def past_ms(self) -> int:
        """Recent, but never mistaken for a time that a catalog read from its clock."""
        return time.time_ns() // 10**6 - self.randint(2000, 9000)

    def column_type(self, depth: int):
        shape = self.choice(["struct", "list", "map"]) if depth < 3 and self.chance(0.2) else None
        if shape == "struct":
            fields = [self.column(depth + 1) for _ in range(self.randint(1, 2))]
            return {"type": shape, "fields": fields}
        if shape:
            nested = {"type": shape}
            for part in ["element"] if shape == "list" else ["key", "value"]:
                nested |= {f"{part}-id": next(self.column_ids), part: self.column_type(depth + 1)}
            return nested | {f"{part}-required": self.chance(0.5)}
        return self.choice(list(ALL_TYPES if self.version == 3 or self.chance(0.02) else TYPES))

    def column(self, depth: int = 0) -> dict:
        kind = self.column_type(depth)
        column_id = next(self.column_ids)
        required = self.chance(0.1 if kind == "unknown" else 0.5)
        column = {"id": column_id, "name": f"c{column_id}", "required": required, "type": kind}
        if self.chance(0.1):
            column["doc"] = 'a "quoted" note'
        default = ALL_TYPES[kind][0] if isinstance(kind, str) else None
        if default is not None and self.chance(0.2):
            key = "initial-default" if self.version == 3 or self.flaw() else "write-default"
            column[key] = [default] if self.flaw() else default
        return column

    def schema(self, fields: list[dict] | None = None) -> dict:
        fields = fields or [self.column() for _ in range(self.randint(1, 5))]
        if self.flaw():
            key = self.choice(["id", "name"])
            fields.append(self.column() | {key: fields[0][key]})
        schema = {"type": "struct", "schema-id": self.randrange(4), "fields": fields}
        keys = [f["id"] for f in fields if f["required"] and f["type"] in ("int", "long", "string")]
        if self.flaw():
            keys = [column_id for column_id, _ in columns(schema)]
        return schema | {"identifier-field-ids": self.some(keys, 2)}

    def properties(self, limit_key: str) -> dict:
        properties = {key: str(self.randrange(3)) for key in self.some(KEYS, 2)}
        if self.chance(0.3):
            properties[limit_key] = str(self.randint(0, 4))
        return properties

    def remove_properties(self) -> list[dict]:
        return [update("remove-properties", removals=self.some(KEYS, 2))]

    def set_location(self) -> list[dict]:
        return [update("set-location", location=self.location + self.choice(["", "/", "/moved"]))]

    def updates(self, makers: list) -> list[dict]:
        return [made for maker in self.choices(makers, k=self.randint(1, 3)) for made in maker()]


class ViewRequests(Requests):
    def view_version(self, schema_id: int) -> dict:
        dialects = ["spark", *self.some(["trino"], self.chance(0.2))]
        if self.flaw():
            dialects.append("SPARK")
        queries = [{"type": "sql", "dialect": d, "sql": self.choice("abc")} for d in dialects]
        version = {"version-id": self.randint(1, 6), "timestamp-ms": self.past_ms()}
        version |= {"schema-id": schema_id, "summary": {"engine-name": "test"}}
        version |= {"default-namespace": ["db"], "representations": queries}
        return version | ({"default-catalog": "lake"} if self.chance(0.2) else {})

    def view_properties(self) -> dict:
        allowed = {"replace.drop-dialect.allowed": self.choice(["true", "false"])}
        return self.properties("version.history.num-entries") | allowed

    def create(self) -> dict:
        request = {"location": self.location, "schema": self.schema()}
        return request | {
            "view-version": self.view_version(3),
            "properties": self.view_properties(),
        }

    def replace(self) -> list[dict]:
        added = [update("add-schema", schema=self.schema())] if self.chance(0.3) else []
        known = self.choice(self.state["schemas"])["schema-id"]
        version = self.view_version(-1 if added else 99 if self.flaw() else known)
        use = [update("set-current-view-version", view_version_id=-1)] if self.chance(0.8) else []
        return [*added, update("add-view-version", view_version=version), *use]

    def switch(self) -> list[dict]:
        version_id = self.choice(self.state["versions"])["version-id"] + 99 * self.flaw()
        return [update("set-current-view-version", view_version_id=version_id)]

    def set_properties(self) -> list[dict]:
        return [update("set-properties", updates=self.view_properties())]

    def restate(self) -> list[dict]:
        upgrade = update("upgrade-format-version", format_version=1 + self.flaw())
        return [upgrade, update("assign-uuid", uuid=self.state["view-uuid"])]

    def commit(self) -> dict:
        uuid = "other" if self.flaw() else self.state["view-uuid"]
        makers = [self.replace] * 4 + [self.switch] * 2 + [self.set_properties, self.restate]
        updates = self.updates([*makers, self.remove_properties, self.set_location])
        return {"requirements": [{"type": "assert-view-uuid", "uuid": uuid}], "updates": updates}


class TableRequests(Requests):
    def __init__(self, seed: int, location: str) -> None:
        super().__init__(seed, location)
        self.version = self.randint(1, 3)

    def transformed(self, schema: dict) -> list[tuple[int, str]]:
        """A few source ids, each with a transform."""
        if self.flaw():
            sources = [column_id for column_id, _ in columns(schema)]
            return [(self.choice([*sources, 999]), self.choice(TRANSFORMS))]
        plain = [field for field in schema["fields"] if isinstance(field["type"], str)]
        return [(f["id"], self.choice(ALL_TYPES[f["type"]][1])) for f in self.some(plain, 2)]

    def spec(self, schema: dict) -> dict:
        after = 999 if self.version == 1 else self.state.get("last-partition-id", 999)
        fields = []
        for field_id, (source, transform) in enumerate(self.transformed(schema), after + 1):
            name = self.choice(schema["fields"])["name"] if self.flaw() else f"p{source}"
            field = {"name": name, "source-id": source, "transform": transform}
            fields.append(field | {"field-id": field_id + 5 * self.flaw()})
        return {"spec-id": self.randrange(4), "fields": fields}

    def order(self, schema: dict) -> dict:
        fields = [
            {"source-id": source, "transform": transform, "direction": self.choice(["asc", "DESC"])}
            | {"null-order": "middle" if self.flaw() else "nulls-last"}
            for source, transform in self.transformed(schema)
        ]
        return {"order-id": self.randint(1, 4) if fields else 0, "fields": fields}

    def table_properties(self) -> dict:
        return self.properties("write.metadata.previous-versions-max")

    def create(self) -> dict:
        schema = self.schema()
        properties = self.table_properties() | {"format-version": str(self.version), "uuid": "x"}
        if self.flaw():
            key = self.choice(["commit.retry.min-wait-ms", "write.metadata.metrics.column.none"])
            properties[key] = "full"
        request = {"location": self.location, "schema": schema, "properties": properties}
        return request | {"partition-spec": self.spec(schema), "write-order": self.order(schema)}

    def commit_staged(self) -> dict:
        """The commit that Java's client sends for the staged table in `state`."""
        state = self.state
        updates = [
            update("assign-uuid", uuid=state["table-uuid"]),
            update("upgrade-format-version", format_version=state["format-version"]),
            update("add-schema", schema=state["schemas"][0]),
            update("set-current-schema", schema_id=-1),
            update("add-spec", spec=state["partition-specs"][0]),
            update("set-default-spec", spec_id=-1),
            update("add-sort-order", sort_order=state["sort-orders"][0]),
            update("set-default-sort-order", sort_order_id=-1),
            update("set-location", location=state["location"]),
            update("set-properties", updates=state["properties"]),
        ]
        self.begin()
        if self.chance(0.3):  # as DuckDB orders them
            updates.append(updates.pop(3))
        return {"requirements": [{"type": "assert-create"}], "updates": updates + self.append()}

    def begin(self) -> None:
        """Starts a request. These follow the updates that it has so far."""
        self.version = self.state["format-version"]
        self.column_ids = itertools.count(self.state["last-column-id"] + 1)
        self.sequence_number = self.state.get("last-sequence-number", 0)
        self.row_id = self.state.get("next-row-id", 0)
        self.snapshot_ids = [snapshot["snapshot-id"] for snapshot in self.state["snapshots"]]

    def current_schema(self) -> dict:
        return find(self.state["schemas"], "schema-id", self.state["current-schema-id"])

    def snapshot_id(self) -> int:
        return self.choice(self.snapshot_ids) if self.snapshot_ids and not self.flaw() else 404

    def file(self) -> str:
        return f"{self.state['location']}/metadata/{self.getrandbits(64):x}"

    def append(self) -> list[dict]:
        new_id = self.snapshot_id() if self.flaw() else self.getrandbits(63)
        snapshot = {"snapshot-id": new_id, "timestamp-ms": self.past_ms(), "schema-id": 0}
        summary = {"operation": self.choice(["append", "delete"]), "added-records": "3"}
        snapshot |= {"summary": summary, "manifest-list": self.file()}
        if self.snapshot_ids and self.chance(0.9):
            snapshot["parent-snapshot-id"] = self.snapshot_ids[-1]
        if self.version > 1 or self.flaw():
            self.sequence_number += 0 if self.flaw() else self.randint(1, 2)
            snapshot["sequence-number"] = self.sequence_number
        if self.version == 3 and not self.flaw():
            snapshot |= {"first-row-id": self.row_id - self.flaw(), "added-rows": self.randrange(9)}
            self.row_id += snapshot["added-rows"]
        self.snapshot_ids.append(new_id)
        ref = update("set-snapshot-ref", ref_name=self.choice(REFS), type="branch")
        moves = [ref | {"snapshot-id": new_id}] if self.chance(0.85) else []
        return [update("add-snapshot", snapshot=snapshot), *moves]

    def set_ref(self) -> list[dict]:
        name = self.choice(REFS)
        branch = (name != "v1.0") != self.flaw()
        limits = ["max-ref-age-ms"]
        if branch or self.flaw():
            limits += ["min-snapshots-to-keep", "max-snapshot-age-ms"]
        ref = update("set-snapshot-ref", ref_name=name, snapshot_id=self.snapshot_id())
        ref |= {limit: 0 if self.flaw() else 5 for limit in self.some(limits, 2)}
        return [ref | {"type": "branch" if branch else "tag"}]

    def remove_history(self) -> list[dict]:
        if self.chance(0.3):
            return [update("remove-snapshot-ref", ref_name=self.choice(REFS))]
        ids = [self.snapshot_id() for _ in self.some(self.snapshot_ids, 2)]
        return [update("remove-snapshots", snapshot_ids=ids)]

    def evolve(self) -> list[dict]:
        fields = copy.deepcopy(self.current_schema()["fields"])
        victim = self.choice(fields)
        match self.randrange(6):
            case 0:
                fields.remove(victim)
            case 1:
                victim["name"] = self.choice(["r", "p"]) + str(self.randint(1, 4))
            case 2 if isinstance(victim["type"], str) and DEFAULTS.isdisjoint(victim):
                victim["type"] = self.choice(list(TYPES))
            case 3 | 4:
                fields.append(self.column())
        use = [update("set-current-schema", schema_id=-1)] if self.chance(0.8) else []
        return [update("add-schema", schema=self.schema(fields)), *use]

    def add_spec(self) -> list[dict]:
        use = [update("set-default-spec", spec_id=-1)] if self.chance(0.7) else []
        return [update("add-spec", spec=self.spec(self.current_schema())), *use]

    def add_order(self) -> list[dict]:
        use = [update("set-default-sort-order", sort_order_id=-1)] if self.chance(0.7) else []
        return [update("add-sort-order", sort_order=self.order(self.current_schema())), *use]

    def switch(self) -> list[dict]:
        action, key, member, id_key = self.choice(
            [
                ("set-current-schema", "schema-id", "schemas", "schema-id"),
                ("set-default-spec", "spec-id", "partition-specs", "spec-id"),
                ("set-default-sort-order", "sort-order-id", "sort-orders", "order-id"),
            ]
        )
        chosen = self.choice(self.state[member])[id_key] + 99 * self.flaw()
        return [{"action": action, key: chosen}]

    def remove_layout(self) -> list[dict]:
        member, key = self.choice([("schemas", "schema-id"), ("partition-specs", "spec-id")])
        ids = self.some([99, *(item[key] for item in self.state[member])], 2)
        return [{"action": f"remove-{member}", f"{key}s": ids}]

    def statistics(self) -> list[dict]:
        member = self.choice(["statistics", "partition-statistics"])
        file = {"snapshot-id": self.snapshot_id()}
        if self.chance(0.3):
            return [{"action": f"remove-{member}"} | file]
        file |= {"statistics-path": self.file(), "file-size-in-bytes": 90}
        if member == "statistics":
            blob = {"type": "apache-datasketches-theta-v1", "snapshot-id": 1, "fields": [1]}
            blob["sequence-number"] = 2
            blobs = self.some([blob, blob | {"properties": {"ndv": "7"}}], 2)
            file |= {"file-footer-size-in-bytes": 10, "blob-metadata": blobs}
        return [{"action": f"set-{member}", member: file}]

    def encryption_key(self) -> list[dict]:
        key = {"key-id": self.choice("abc")}
        if self.chance(0.4):
            return [update("remove-encryption-key") | key]
        key["encrypted-key-metadata"] = "*" if self.flaw() else self.choice(["b25l", "dHdvIQ=="])
        return [update("add-encryption-key", encryption_key=key)]

    def set_properties(self) -> list[dict]:
        return [update("set-properties", updates=self.table_properties())]

    def upgrade(self) -> list[dict]:
        self.version = self.choice(
            [max(self.version - 1, 1), self.version, min(self.version + 1, 3)]
        )
        return [update("upgrade-format-version", format_version=self.version)]

    def requirements(self) -> list[dict]:
        state = self.state
        name = self.choice(REFS)
        at = state["refs"].get(name, {}).get("snapshot-id")
        requirements = [
            {"type": "assert-table-uuid", "uuid": "other" if self.flaw() else state["table-uuid"]},
            {"type": "assert-ref-snapshot-id", "ref": name}
            | {"snapshot-id": self.choice([None, 404]) if self.chance(0.1) else at},
        ]
        for key, member in [
            ("last-assigned-field-id", "last-column-id"),
            ("last-assigned-partition-id", "last-partition-id"),
            ("current-schema-id", "current-schema-id"),
            ("default-spec-id", "default-spec-id"),
            ("default-sort-order-id", "default-sort-order-id"),
        ]:
            requirements.append({"type": f"assert-{key}", key: state[member] + self.flaw()})
        return self.some(requirements, 3)

    def commit(self) -> dict:
        self.begin()
        makers = [self.append] * 7 + [self.set_ref, self.remove_history, self.evolve] * 3
        makers += [self.add_spec, self.add_order, self.switch, self.statistics] * 2
        makers += [self.encryption_key, self.upgrade, self.set_location]
        makers += [self.set_properties, self.remove_properties]
        # Last, because Java's builder still finds a schema or spec that the request has removed.
        updates = self.updates(makers) + (self.remove_layout() if self.chance(0.1) else [])
        return {"requirements": self.requirements(), "updates": updates}
