"""Scan plans, over plain HTTP."""

from tests.support.api import Api


def pages_of(api: Api, table: str, request: dict, then: Api | None = None) -> list[dict]:
    """`table` is its path. Pages after the first are fetched through `then`, if it is given."""
    pages = [api.ok("POST", table + "/plan", request)]
    for page in pages:
        for task in page.get("plan-tasks", []):
            pages.append((then or api).ok("POST", table + "/tasks", {"plan-task": task}))
    return pages


def files_in(pages: list[dict]) -> dict[str, list[dict]]:
    """Each data file's path, with its delete files."""
    found = [
        (
            task["data-file"]["file-path"],
            [page["delete-files"][index] for index in task.get("delete-file-references", [])],
        )
        for page in pages
        for task in page["file-scan-tasks"]
    ]
    assert len(found) == len(dict(found)), "a file is planned twice"
    return dict(found)
