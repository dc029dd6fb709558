"""Real writers against a server that keeps being killed."""

import multiprocessing
import random
import time
from concurrent.futures import ProcessPoolExecutor

import pyarrow as pa
import requests
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import CommitFailedException

from tests.support.tables import eventually

WRITERS = 8
APPENDS = 6


def write(settings, writer):
    """Returns the rows whose append was acknowledged, and those whose outcome it never learnt."""
    acknowledged, unknown = [], []
    catalog = None
    row = writer * 1000
    give_up = time.monotonic() + 300
    while len(acknowledged) < APPENDS:
        assert time.monotonic() < give_up
        try:
            catalog = catalog or RestCatalog("kochab", **settings)
            catalog.load_table("ns.t").append(pa.table({"n": [row]}))
            acknowledged.append(row)
            row += 1
        except CommitFailedException:
            time.sleep(random.random() / 5)
        except requests.RequestException:
            unknown.append(row)
            row += 1
            time.sleep(0.1)
    return acknowledged, unknown


def test_every_acknowledged_append_is_there_once(start_server):
    server = start_server()
    catalog = server.pyiceberg()
    catalog.create_namespace("ns")
    catalog.create_table("ns.t", pa.schema([("n", pa.int64())]))

    def commits():
        return len(catalog.load_table("ns.t").snapshots())

    kills = 0
    with ProcessPoolExecutor(WRITERS, multiprocessing.get_context("spawn")) as pool:
        writers = [pool.submit(write, catalog.properties, writer) for writer in range(WRITERS)]
        while not all(writer.done() for writer in writers):
            goal = commits() + 4
            eventually(lambda g=goal: commits() >= g or all(w.done() for w in writers), 300)
            server.kill()
            server.start()
            kills += 1
    results = [writer.result() for writer in writers]
    acknowledged = {row for rows, _ in results for row in rows}
    unknown = {row for _, rows in results for row in rows}

    table = catalog.load_table("ns.t")
    rows = table.scan().to_arrow()["n"].to_pylist()
    assert kills >= 3 and len(acknowledged) == WRITERS * APPENDS
    assert len(rows) == len(set(rows)) == len(table.history())
    assert acknowledged <= set(rows) <= acknowledged | unknown
