"""The routes that explain a plan, and `kochab table files`."""

import json
import re

import pytest

from tests.support.api import path_of
from tests.support.synthetic import commit_days, create_events
from tests.support.tables import change

EVENTS = "/api/kochab/v1/default/" + path_of("ns", "events")
WHERE = "ts >= '2026-01-03' and customer = 1500"


@pytest.fixture(scope="module", autouse=True)
def snapshots(root):
    """The first has 1,200 files and the tag `big`; the current one has 4 days of 5."""
    table = create_events(root, "ns", "events")
    ids = [commit_days(root, table, *size)["snapshot-id"] for size in [(3, 400), (4, 5)]]
    tag = {"action": "set-snapshot-ref", "ref-name": "big", "type": "tag", "snapshot-id": ids[0]}
    root.ok("POST", table, change(tag))
    return [str(id) for id in ids]


def get(api, path: str, **query):
    return api.ok("GET", f"{EVENTS}/{path}", params=query)


def test_manifests_say_why_they_are_pruned_and_each_step_is_counted(root, snapshots):
    page = get(root, "manifests", where=WHERE)
    assert page["snapshot-id"] == page["manifests"][0]["added-snapshot-id"] == snapshots[1]
    assert page["summary"] == {
        "manifests": {"total": 4, "kept": 2, "pruned": {"empty": 0, "partition-summary": 2}},
        "data-files": {
            "total": 20,
            "kept": 2,
            "pruned": {"partition-summary": 10, "partition": 0, "column-bounds": 8},
        },
        "delete-files": {"total": 0, "kept": 0},
        "records": 2000,
        "bytes": 100_000,
    }
    verdicts = [(each["pruned-by"], each["kept-files"]) for each in page["manifests"]]
    assert verdicts == [("partition-summary", 0)] * 2 + [(None, 1)] * 2
    assert page["manifests"][1]["reason"] == (
        "day(ts) is '2026-01-02', so no row has ts >= '2026-01-03T00:00:00+00:00'"
    )
    assert page["manifests"][1]["partitions"][0]["upper"] == "2026-01-02"


def test_files_say_why_they_are_pruned(root):
    files = get(root, "manifests/2/files", where=WHERE)["files"]
    assert [file["kept"] for file in files] == [False, True, False, False, False]
    assert files[0]["pruned-by"] == "column-bounds"
    assert files[0]["reason"] == "customer is from 0 to 999, so no row has customer = 1500"
    assert files[1]["partition"] == {"day": "2026-01-03"}
    assert files[1]["columns"][1:] == [
        {"name": "customer", "lower": "1000", "upper": "1999", "values": 1000, "nulls": 0}
    ]
    skipped = get(root, "manifests/0/files", where=WHERE)["files"]
    assert [file["pruned-by"] for file in skipped] == ["partition-summary"] * 5


@pytest.mark.parametrize(
    ("path", "only", "count"),
    [("manifests", None, 4), ("manifests/2/files", "pruned", 4), ("files", None, 2)],
)
def test_pages_give_each_item_once(root, path, only, count):
    key = path.split("/")[-1]
    whole = get(root, path, where=WHERE, only=only)
    items, token = [], ""
    while token is not None:
        page = get(root, path, where=WHERE, only=only, pageSize=1, pageToken=token)
        assert len(page[key]) == 1
        items, token = items + page[key], page["next-page-token"]
    assert items == whole[key] and len(items) == count


FILTERS = {
    "": 20,
    "Customer BETWEEN 1000 AND 2000": 8,
    "customer not between 1000 and 4999": 4,
    'customer in (1, 4001) and "status" <> 7': 8,
    "not (customer < 4000 or `ts` < '2026-01-04 00:00')": 1,
    "customer == 1 or customer = 1001 and day(ts) = '2026-01-01'": 5,
    "year(ts) = 2026 and month(ts) in ('2025-12', '2026-01')": 20,
    "year(ts) < 2026 or month(ts) > '2026-01'": 0,
    "hour(ts) between '2026-01-02-23' and '2026-01-03 00'": 10,
    "ts >= date '2026-01-02' and ts < TIMESTAMP '2026-01-03 00:00:00'": 5,
    "country = 49": 0,
    "truncate(2000, customer) = 2000": 8,
    "country like 'ZZ%' or country is null or amount > 1e2": 0,
    "country not like 'A%' and country != 'it''s' and amount is not nan": 20,
    "customer > 99999999999999999999 or false": 0,
    " or ".join(f"id = {number}" for number in range(500)): 1,
}


def test_the_text_of_a_filter_is_understood(root):
    for text, count in FILTERS.items():
        assert len(get(root, "files", where=text)["files"]) == count, text[:100]


MISTAKES = {
    "nope = 1": "Cannot find field 'nope'",
    "ts >= 2026-01-15": "single quotes, at: 2026-01-15",
    "ts >= 'soon'": "field 'ts', of type timestamptz",
    "ts >= 20260115": "looks like '2026-01-15T14:30:00+01:00'",
    "day(ts) = 15": "looks like '2026-01-15'",
    "year(ts) = 56": "the year in the form '2026' at: 56",
    "month(ts) = 1": "the month in the form '2026-01'",
    "hour(ts) in ('2026-01-15-24')": "the hour in the form",
    "ts > date(1)": "single quotes",
    "country = DE": "single quotes, at: DE",
    "country = 'DE": "closing quote",
    "country like '%E'": "'prefix%'",
    "id = 1 id = 2": "AND, OR or the end at: id = 2",
    "(id = 1": "closing parenthesis at its end",
    "id in (1,": "at its end",
    "id not between 1 or 2": "expected AND",
    "id is 5": "NULL or NAN",
    "id": "expected a comparison",
    "week(ts) = 1": "year, month",
    "(" * 60: "deeper than 50",
    "id=1" + " " * 8200: "longer than 8192",
}


def test_mistakes_are_named(root):
    for text, said in MISTAKES.items():
        error = root.refused(400, "GET", EVENTS + "/files", params={"where": text})
        assert said in error["message"], text[:100]
    for query in [{"only": "some"}, {"pageSize": 0}, {"pageToken": "x"}, {"snapshot-id": 5}]:
        root.refused(400, "GET", EVENTS + "/manifests", params=query)
    root.refused(404, "GET", EVENTS + "/manifests/4/files")


def test_the_command_prints_the_files_and_the_steps(shared_server, snapshots):
    printed = shared_server.cli("table", "files", "ns.events", "--where", WHERE).stdout
    assert re.findall(r"^day=(\S+) +1,000 ", printed, re.MULTILINE) == ["2026-01-03", "2026-01-04"]
    assert re.search(r"^Skipped by partition summaries +2 +10 ", printed, re.MULTILINE)
    assert re.search(r"^Skipped by column bounds +- +8 ", printed, re.MULTILINE)
    assert snapshots[1] in printed


def test_the_command_reads_every_page_of_an_earlier_snapshot(shared_server, snapshots):
    done = shared_server.cli("table", "files", "ns.events", "--at", "big", "--json")
    plan = json.loads(done.stdout)
    assert plan["snapshot-id"] == snapshots[0]
    assert len({file["path"] for file in plan["files"]}) == len(plan["files"]) == 1200


def test_the_command_explains_a_bad_filter_and_an_empty_table(shared_server, root, name):
    done = shared_server.cli("table", "files", "ns.events", "--where", "nope = 1", status=1)
    assert "Cannot find field 'nope'" in done.stderr
    create_events(root, "ns", name)
    assert "no snapshot" in shared_server.cli("table", "files", f"ns.{name}").stdout
