"""Loads that share round trips and compressed bytes still get their own, present answers."""

import gzip
import json
import random
from concurrent.futures import ThreadPoolExecutor

from tests.support.api import path_of
from tests.support.tables import create_table, set_properties


def test_concurrent_loads_see_their_own_table_and_every_finished_commit(server, api, ns):
    committed = dict.fromkeys("abc", 0)
    for name in committed:
        create_table(api, ns, name, properties={"name": name, "n": "0"})

    def write(name: str) -> None:
        own = server.api()
        for n in range(1, 30):
            own.ok("POST", path_of(ns, name), set_properties({"n": str(n)}))
            committed[name] = n

    def read(seed: int) -> None:
        own = server.api()
        for name in random.Random(seed).choices("abcx", k=60):
            if name == "x":
                own.refused(404, "GET", path_of(ns, name))
                continue
            known = committed[name]
            found = own.ok("GET", path_of(ns, name))["metadata"]["properties"]
            assert found["name"] == name and int(found["n"]) >= known

    with ThreadPoolExecutor(19) as pool:
        jobs = [pool.submit(write, name) for name in "abc"]
        for job in jobs + [pool.submit(read, seed) for seed in range(16)]:
            job.result()


def test_a_compressed_load_is_one_gzip_stream_of_the_plain_one(api, ns):
    noise = {f"key{n}": random.Random(n).randbytes(500).hex() for n in range(200)}
    create_table(api, ns, "t", properties=noise)
    for query in ("", "?snapshots=refs", ""):
        path = path_of(ns, "t") + query
        plain = api.send("GET", path, headers={"Accept-Encoding": "identity"}).content
        packed = api.send("GET", path, headers={"Accept-Encoding": "gzip"}, stream=True).raw.read()
        assert gzip.decompress(packed) == plain and len(packed) < len(plain)
        assert noise.items() <= json.loads(plain)["metadata"]["properties"].items()
