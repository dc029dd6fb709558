"""Reads the audit trail through its route."""

from tests.support.api import Api

AUDIT = "/api/kochab/v1/audit"


def page(api: Api, **query) -> dict:
    """Underscores in the parameters' names stand for hyphens."""
    return api.ok("GET", AUDIT, params={k.replace("_", "-"): v for k, v in query.items()})


def events(api: Api, after: int = 0, **query) -> list[dict]:
    """All that match, oldest first."""
    found: list[dict] = []
    while True:
        answer = page(api, after=after, **{"limit": 1000} | query)
        found += answer["events"]
        after = answer["cursor"]
        if not answer["more"]:
            return found


def facts(found: list[dict], *keys: str) -> list[tuple]:
    return [tuple(event.get(key) for key in keys) for event in found]


def insert_events(server, count: int, kind: str, at_ms: int, operation: str = "FILLER") -> None:
    server.sql(f"""
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
        INSERT INTO audit (at_ms, realm_id, merged, kind, operation)
        SELECT {at_ms}, (SELECT min(id) FROM realm), 0, '{kind}', '{operation}' FROM n""")
