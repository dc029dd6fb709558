"""The audit trail. tests/audit/ covers the narrower right to one catalog's part of it."""

from tests.management.world import SERVICE_ADMIN, Case

CASES = {"READ_AUDIT": Case([SERVICE_ADMIN])}
