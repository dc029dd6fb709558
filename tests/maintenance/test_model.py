"""Many random histories, written directly, against a model of what is kept."""

import random
import time

import pytest

from tests.support.api import path_of
from tests.support.manifests import ENTRY, LISTED, Chronicle
from tests.support.tables import change, create_table, files_under, local_path

DAY_MS = 86_400_000
EXISTING, ADDED, DELETED = range(3)
DATA, DELETES = range(2)


class Model(Chronicle):
    """Each public method is one random step. A manifest is its entry in a list, with `live`."""

    def __init__(self, location, seed):
        super().__init__(location)
        self.random = random.Random(seed)
        self.now = int(time.time() * 1000)
        self.lists, self.refs = {}, {"main": {"type": "branch"}}
        self.add()

    def _manifest(self, content, entries):
        file = {"content": content, "file_format": "PARQUET", "partition": {}}
        file |= {"record_count": 1, "file_size_in_bytes": 4}
        records = [{"status": s, "data_file": file | {"file_path": p}} for p, s in entries.items()]
        path, length = self._write("", ENTRY, records)
        listed = {field["name"]: 0 for field in LISTED["fields"]}
        listed |= {"manifest_path": path, "manifest_length": length, "content": content}
        for status, name in enumerate(("existing", "added", "deleted")):
            listed[f"{name}_files_count"] = list(entries.values()).count(status)
        return listed | {"live": [path for path, status in entries.items() if status != DELETED]}

    def _commit(self, operation, share_removed, added, merged=False):
        """Rewrites the manifests that lose a file, or all of them into one of each kind."""
        branch = self.random.choice([ref for ref in self.refs.values() if ref["type"] == "branch"])
        parent, manifests, merging = branch.get("snapshot-id"), [], {}
        for old in self.lists.get(parent, []):
            entries = {
                path: DELETED if self.random.random() < share_removed else EXISTING
                for path in old["live"]
            }
            if merged:
                merging.setdefault(old["content"], {}).update(entries)
            else:
                touched = DELETED in entries.values()
                manifests.append(self._manifest(old["content"], entries) if touched else old)
        manifests += [self._manifest(content, entries) for content, entries in merging.items()]
        manifests += [self._manifest(content, {self._data_file(): ADDED}) for content in added]

        number = branch["snapshot-id"] = len(self.snapshots) + 1
        self.lists[number] = manifests
        # Half a day from any limit, and not quite in order.
        age = max(0, 9 - number // 3 + self.random.choice([-1, 0, 0, 1])) * DAY_MS + DAY_MS // 2
        snapshot = dict.fromkeys(["snapshot-id", "sequence-number"], number)
        snapshot |= {"timestamp-ms": self.now - age, "summary": {"operation": operation}}
        snapshot["manifest-list"] = self._write("snap-", LISTED, manifests)[0]
        self.snapshots.append(snapshot | ({"parent-snapshot-id": parent} if parent else {}))

    def _ref(self, name, kind, **limits):
        chosen = {k.replace("_", "-"): n for k, n in limits.items() if self.random.random() < 0.4}
        number = self.random.choice(list(self.lists))
        self.refs[name] = {"type": kind, "snapshot-id": number} | chosen

    def _age(self):
        return self.random.randint(1, 9) * DAY_MS

    def add(self):
        self._commit("append", 0, [DATA, DATA])

    def overwrite(self):
        self._commit("overwrite", 1, [DATA])

    def delete(self):
        self._commit("delete", 0.3, [DELETES])

    def compact(self):
        self._commit("replace", 0.7, [DATA], merged=self.random.random() < 0.5)

    def tag(self):
        self._ref(f"t{len(self.refs)}", "tag", max_ref_age_ms=self._age())

    def branch(self):
        ages = {"max_ref_age_ms": self._age(), "max_snapshot_age_ms": self._age()}
        self._ref(f"b{len(self.refs)}", "branch", min_snapshots_to_keep=3, **ages)

    def roll_back(self):
        self._ref("main", "branch")

    def updates(self):
        refs = [{"action": "set-snapshot-ref", "ref-name": k} | v for k, v in self.refs.items()]
        return super().updates()[:-1] + refs

    def kept(self, age_ms, count):
        """The refs and the snapshots that the table format's retention policy keeps."""

        def within(number, limit):
            return self.now - self.snapshots[number - 1]["timestamp-ms"] <= limit

        refs, kept, led_to = set(), set(), set()
        for name, ref in self.refs.items():
            line = [ref["snapshot-id"]]
            if not within(line[0], ref.get("max-ref-age-ms", self.now)):
                continue
            while ref["type"] == "branch" and "parent-snapshot-id" in self.snapshots[line[-1] - 1]:
                line.append(self.snapshots[line[-1] - 1]["parent-snapshot-id"])
            refs.add(name)
            led_to.update(line)
            for place, number in enumerate(line):
                young = within(number, ref.get("max-snapshot-age-ms", age_ms))
                if place >= ref.get("min-snapshots-to-keep", count) and not young:
                    break
                kept.add(number)
        return refs, kept | {n for n in self.lists.keys() - led_to if within(n, age_ms)}

    def files(self, numbers):
        found = {self.snapshots[number - 1]["manifest-list"] for number in numbers}
        for number in numbers:
            found.update(*([m["manifest_path"], *m["live"]] for m in self.lists[number]))
        return set(map(local_path, found))


@pytest.mark.parametrize("seed", range(20))
def test_exactly_the_files_of_the_kept_snapshots_remain(lake, database, seed):
    location = create_table(lake.api, lake.ns, "t")["metadata"]["location"]
    model = Model(location, f"{database} {seed}")
    steps = [model.add] * 3 + [model.overwrite, model.delete, model.compact] * 2
    for step in model.random.choices([*steps, model.tag, model.branch, model.roll_back], k=36):
        step()
    lake.api.ok("POST", path_of(lake.ns, "t"), change(*model.updates()))

    days, count = model.random.randint(0, 6), model.random.randint(1, 4)
    refs, kept = model.kept(days * DAY_MS, count)
    lake.run("expire", older_than=f"{days}d", keep=count)
    assert lake.run("orphans")["found"]["files"] == 0

    metadata = lake.api.ok("GET", path_of(lake.ns, "t"))["metadata"]
    assert metadata["refs"].keys() == refs
    assert {snapshot["snapshot-id"] for snapshot in metadata["snapshots"]} == kept
    assert {f for f in files_under(location) if f.suffix != ".json"} == model.files(kept)
