"""A plan shows the bounds of a table's columns, so all of it needs the right to read the data."""

from tests.management.world import Case

READ = ["TABLE_READ_DATA on table"]

CASES = {
    "PLAN_TABLE_SCAN": Case(READ, {}),
    "FETCH_PLANNING_RESULT": Case(READ),
    "CANCEL_PLANNING": Case(READ),
    "FETCH_SCAN_TASKS": Case(READ, lambda world: {"plan-task": world.plan_id}),
    "LIST_MANIFESTS": Case(READ),
    "LIST_MANIFEST_FILES": Case(READ),
    "LIST_SCANNED_FILES": Case(READ),
}
