"""deploy/kubernetes.yaml, with each replica run as a local process."""

import json
from contextlib import ExitStack

import requests
import yaml
from pyiceberg.catalog.rest import RestCatalog

from tests.deploy.containers import Container, Network
from tests.deploy.dockerfile import IMAGE
from tests.support.program import ROOT

DEPLOYMENT, *_ = yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text())
[SPEC] = DEPLOYMENT["spec"]["template"]["spec"]["containers"]


def passes(pod: Container, probe: str) -> bool:
    get = SPEC[probe]["httpGet"]
    [port] = [port["containerPort"] for port in SPEC["ports"] if port["name"] == get["port"]]
    return requests.get(pod.move(f"http://127.0.0.1:{port}{get['path']}"), timeout=30).ok


def test_replicas_start_together_pass_their_probes_and_share_tables(postgres, minio, tmp_path):
    secret = {
        "database": postgres.new_database().replace("127.0.0.1", "localhost"),
        "bootstrap-credentials": "POLARIS,root,a-secret",
        "aws-access-key-id": minio.key,
        "aws-secret-access-key": minio.secret,
    }
    env = IMAGE.env | {
        entry["name"]: entry.get("value") or secret[entry["valueFrom"]["secretKeyRef"]["key"]]
        for entry in SPEC["env"]
    }
    minio.root.create_bucket(Bucket=env["KOCHAB_DEFAULT_CATALOG"].split("/")[2])
    mounts = dict.fromkeys(mount["mountPath"] for mount in SPEC["volumeMounts"])

    with ExitStack() as running:
        pods = []
        for number in range(DEPLOYMENT["spec"]["replicas"]):
            pods.append(pod := Container(tmp_path / str(number), Network(), env, mounts))
            pod.env["AWS_ENDPOINT_URL"] = minio.url
            running.callback(pod.stop)
            pod.start(IMAGE.command("ENTRYPOINT") + SPEC["args"])
        for pod in pods:
            pod.wait_until(lambda pod=pod: "is serving" in pod.log())
            assert all(passes(pod, f"{x}Probe") for x in ("startup", "liveness", "readiness"))

        status, printed = pods[0].run("kochab", "ingest", "examples/feed.xml", "--table", "a.b")
        assert status == 0, printed
        settings = json.loads(pods[-1].run("kochab", "config", "pyiceberg", "--json")[1])
        assert RestCatalog("k", **settings).load_table("a.b").scan().to_arrow().num_rows == 6
