"""Changes reach a webhook signed, in order and at least once."""

import base64
import hmac
import json
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.audit.trail import events
from tests.support.api import Api, path_of
from tests.support.program import kochab
from tests.support.tables import create_namespace, create_table, eventually, set_properties

SECRET = "a secret of enough bytes"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        receiver = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = receiver.status
        (receiver.accepted if status == 204 else receiver.refused).append((self.headers, body))
        receiver.answering.wait()
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *args):
        pass


class Receiver(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hidden-path"
        self.status = 204
        self.accepted: list = []
        self.refused: list = []
        self.answering = threading.Event()
        self.answering.set()

    def handle_error(self, request, client_address):
        """A killed server leaves a broken connection."""

    def changes(self) -> list[dict]:
        """What a receiver that drops repeats would keep."""
        sent = [json.loads(body) for _, body in list(self.accepted)]
        return list({event["id"]: event["data"] for event in sent}.values())

    def expect(self, changes: list[dict]) -> None:
        eventually(lambda: changes[-1] in self.changes())
        assert self.changes() == changes


@pytest.fixture
def receiver():
    with Receiver() as running:
        threading.Thread(target=running.serve_forever, args=[0.05]).start()
        yield running
        running.answering.set()
        running.shutdown()


def changes_of(api) -> list[dict]:
    """Those of the first start come before the webhook."""
    return events(api, kind="change", principal="root")


def is_signed(headers, body: bytes, key: bytes) -> bool:
    covered = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    signature = base64.b64encode(hmac.digest(key, covered, "sha256")).decode()
    return headers["webhook-signature"] == "v1," + signature


def test_later_changes_arrive_as_signed_cloud_events(start_server, receiver):
    server = start_server()
    create_namespace(server.api(), "before")
    server.stop()
    server = start_server("--webhook", receiver.url, env={"KOCHAB_WEBHOOK_SECRET": SECRET})
    api = server.api()
    Api(server.url, None).refused(401, "GET", "namespaces")
    create_table(api, "before", "t")

    receiver.expect(events(api, name="t"))
    headers, body = receiver.accepted[0]
    event = json.loads(body)
    assert is_signed(headers, body, SECRET.encode())
    assert headers["content-type"].startswith("application/cloudevents+json")
    assert (event["specversion"], event["id"]) == ("1.0", headers["webhook-id"])
    assert (event["source"], event["type"]) == ("/kochab/POLARIS", "kochab.create-table")
    assert event["subject"] == "default.before.t" and int(event["sequence"]) == event["data"]["id"]
    sent_ms = datetime.fromisoformat(event["time"]).timestamp() * 1000
    assert round(sent_ms) == event["data"]["timestamp-ms"]


def test_two_replicas_deliver_one_order_under_one_secret(start_server, receiver):
    first = start_server("--webhook", receiver.url)
    file = first.data_dir / "webhook-secret"
    key = base64.b64decode(file.read_text().removeprefix("whsec_"))
    assert file.stat().st_mode & 0o777 == 0o600
    file.unlink()
    apis = [first.api(), start_server("--webhook", receiver.url).api()]
    create_namespace(apis[0], "ns")
    create_table(apis[1], "ns", "t")
    for n in range(30):
        apis[n % 2].ok("POST", path_of("ns", "t"), set_properties({"n": str(n)}))
    receiver.expect(changes_of(apis[0]))

    first.stop()
    create_namespace(apis[1], "last")
    receiver.expect(changes_of(apis[1]))
    assert all(is_signed(headers, body, key) for headers, body in receiver.accepted)


def test_refused_changes_outlast_a_restart_and_their_retention(start_server, receiver):
    receiver.status = 500
    server = start_server("--webhook", receiver.url, "--audit-retention", "0s")
    api = server.api()
    for name in "abc":
        create_namespace(api, name)
    changes = changes_of(api)
    eventually(lambda: len(receiver.refused) >= 2)
    assert {json.loads(body)["subject"] for _, body in receiver.refused} == {"default.a"}

    server.stop()
    server.start()
    eventually(lambda: server.sql("SELECT 1 FROM audit_cursor WHERE name = 'authors'"))
    receiver.status = 204
    receiver.expect(changes)
    assert len(changes) == 3 and "answered 500" in server.log()


def test_a_change_in_flight_at_a_crash_is_sent_again(start_server, receiver):
    receiver.answering.clear()
    server = start_server("--webhook", receiver.url)
    for name in "ab":
        create_namespace(server.api(), name)
    eventually(lambda: receiver.accepted)
    server.kill()
    receiver.answering.set()
    receiver.accepted.clear()

    # Stands for the wait until the dead server's lease ends.
    server.sql("UPDATE audit_cursor SET leased_until_ms = 1")
    server.start()
    receiver.expect(changes_of(server.api()))


def test_the_log_does_not_show_the_url_of_a_receiver_that_is_down(start_server):
    with Receiver() as closed:
        url = closed.url.replace("//", "//user:hidden-word@") + "?key=hidden-key"
    server = start_server("--webhook", url)
    create_namespace(server.api(), "ns")
    eventually(lambda: "The webhook will be tried again" in server.log())
    assert "hidden" not in server.log()


@pytest.mark.parametrize(
    "flags",
    [
        ["--webhook", "ftp://127.0.0.1/"],
        ["--webhook", "http://127.0.0.1/", "--webhook-secret", "short"],
        ["--webhook-secret", SECRET],
        ["--audit-retention", "long"],
        ["--audit-limit", "0"],
    ],
)
def test_a_bad_setting_stops_the_start(tmp_path, flags):
    kochab("serve", "--data-dir", tmp_path / "data", *flags, status=2)
    assert not (tmp_path / "data").exists()
