"""Where the server's own keys come from. Each platform's service is a stand-in on loopback."""

import itertools
import json
from urllib.parse import parse_qs

import boto3
import pytest

from tests.s3.faults import in_seconds, refusal
from tests.support.api import path_of
from tests.support.proxy import Loopback, Reply
from tests.support.tables import create_namespace, eventually, table_request

ROLE = "arn:aws:iam::123456789012:role/server"
ROLES = "/latest/meta-data/iam/security-credentials/"


@pytest.fixture(scope="module")
def database():
    return "sqlite"


class Writer:
    """A server with this environment, whose catalog is reached through `store`."""

    def __init__(self, server, minio, store) -> None:
        self.server, self.store = server, store
        self.api = server.api(warehouse=minio.create_catalog(server, endpoint=store.url))
        self.numbers = itertools.count()
        create_namespace(self.api, "ns")

    def create(self):
        body = table_request(f"t{next(self.numbers)}")
        return self.api.send("POST", path_of("ns") + "/tables", body)

    def key_used(self) -> str:
        created = self.create()
        assert created.ok, created.text
        return self.store.requests[-1].headers["authorization"].split("=")[1].split("/")[0]


@pytest.fixture
def start(start_server, minio, store):
    return lambda **env: Writer(start_server(env=env), minio, store)


@pytest.fixture
def mint(minio):
    """Makes temporary keys that MinIO accepts, and that claim to end in a few seconds."""
    session = boto3.Session(minio.key, minio.secret, region_name="us-east-1")
    sts = session.client("sts", endpoint_url=minio.url)

    def make() -> dict[str, str]:
        keys = sts.assume_role(RoleArn=ROLE, RoleSessionName="test")["Credentials"]
        return keys | {"Token": keys["SessionToken"], "Expiration": in_seconds(4)}

    return make


def assert_renews(writer: Writer) -> None:
    first = writer.key_used()
    eventually(lambda: writer.key_used() != first)
    for request in writer.store.requests:
        assert request.headers["x-amz-security-token"] not in writer.server.log()


def test_with_no_keys_the_answer_says_what_to_set(start, store):
    answer = start().create()
    assert answer.status_code == 502 and "AWS_ACCESS_KEY_ID" in answer.text
    assert not store.requests


def test_the_environment_comes_first_and_may_hold_a_session(start, mint, tmp_path):
    keys = mint()
    (tmp_path / "keys").write_text("[default]\naws_access_key_id=a\naws_secret_access_key=b\n")
    writer = start(
        AWS_ACCESS_KEY_ID=keys["AccessKeyId"],
        AWS_SECRET_ACCESS_KEY=keys["SecretAccessKey"],
        AWS_SESSION_TOKEN=keys["Token"],
        AWS_SHARED_CREDENTIALS_FILE=str(tmp_path / "keys"),
    )
    assert writer.key_used() == keys["AccessKeyId"]

    # As AWS does, the refusal repeats what was signed.
    echo = f"No match.\n\nThe Canonical String should have been\ntoken:{keys['Token']}"
    writer.store.answer = lambda request: refusal(500, "SignatureDoesNotMatch", echo)
    said = writer.create().text + writer.server.log()
    assert "No match." in said
    assert keys["Token"][:40] not in said and keys["SecretAccessKey"] not in said


def test_a_profile_of_the_credentials_file(start, minio, tmp_path):
    file = tmp_path / "keys"
    writer = start(AWS_SHARED_CREDENTIALS_FILE=str(file), AWS_PROFILE="lake")
    default = "; a comment\r\n[default]\r\naws_access_key_id=a\r\naws_secret_access_key=b\r\n"
    for text, reason in [(default, "no keys for AWS_PROFILE"), (minio.secret, "is not made of")]:
        file.write_text(text)
        said = writer.create().text
        assert reason in said and minio.secret not in said + writer.server.log()

    lake = f"[lake]\naws_access_key_id = {minio.key} \naws_secret_access_key = {minio.secret}\n"
    file.write_text(default + lake)
    assert writer.key_used() == minio.key


def test_a_web_identity_whose_token_is_replaced(start, mint, tmp_path):
    token = tmp_path / "token"
    token.write_text("first+token\n")

    def sts(request):
        token.write_text("second")
        xml = "".join(f"<{name}>{value}</{name}>" for name, value in mint().items())
        action = "AssumeRoleWithWebIdentity"
        for name in ("Credentials", action + "Result", action + "Response"):
            xml = f"<{name}>{xml}</{name}>"
        return Reply(200, xml.encode())

    with Loopback(sts) as mock:
        env = {"AWS_WEB_IDENTITY_TOKEN_FILE": str(token), "AWS_ROLE_ARN": ROLE}
        assert_renews(start(AWS_ENDPOINT_URL_STS=mock.url, **env))
    forms = [parse_qs(request.body.decode()) for request in mock.requests]
    assert [form["WebIdentityToken"] for form in forms] == [["first+token"], ["second"]]
    assert (forms[0]["Action"], forms[0]["RoleArn"]) == (["AssumeRoleWithWebIdentity"], [ROLE])
    assert "authorization" not in mock.requests[0].headers


def test_a_containers_role(start, mint, tmp_path):
    (tmp_path / "token").write_text("pod-token\n")
    with Loopback(lambda request: Reply(500)) as agent:
        writer = start(
            AWS_CONTAINER_CREDENTIALS_FULL_URI=agent.url + "/v1/credentials",
            AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=str(tmp_path / "token"),
        )
        said = writer.create().text
        assert "answered 500" in said and "pod-token" not in said + writer.server.log()
        agent.answer = lambda request: Reply(200, json.dumps(mint()).encode())
        assert_renews(writer)
    asked = {(request.path, request.headers["authorization"]) for request in agent.requests}
    assert asked == {("/v1/credentials", "pod-token")}


def test_an_instances_role(start, mint):
    def service(request):
        if (request.method, request.path) == ("PUT", "/latest/api/token"):
            assert int(request.headers["x-aws-ec2-metadata-token-ttl-seconds"]) > 0
            return Reply(200, b"session")
        assert request.headers["x-aws-ec2-metadata-token"] == "session"
        assert request.path in (ROLES, ROLES + "server")
        return Reply(200, b"server\n" if request.path == ROLES else json.dumps(mint()).encode())

    with Loopback(service) as mock:
        env = {"AWS_EC2_METADATA_SERVICE_ENDPOINT": mock.url}
        assert start(**env).create().status_code == 502 and not mock.requests
        # Turned on only here, where its address is the stand-in's.
        assert_renews(start(AWS_EC2_METADATA_DISABLED="false", **env))
