"""Searching needs no grant, so test_search.py has what each caller sees."""

from tests.management.world import MANAGE_ACCESS, Case

CASES = {"LIST_TABLE_ACCESS": Case([MANAGE_ACCESS])}
