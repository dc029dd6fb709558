import json
import socket
import ssl

import pytest
import requests
from pyiceberg.catalog.rest import RestCatalog

from tests.signin.certificates import certificate, openssl
from tests.support.admin import Admin
from tests.support.api import path_of
from tests.support.program import ROOT, kochab
from tests.support.tables import create_namespace

INGEST = "ingest", ROOT / "examples/feed.xml", "--table", "feeds.articles"


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A self-signed certificate, which `requests` trusts, and its key."""
    made = certificate(tmp_path, "server")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(made[0]))
    return made


def tls_flags(files) -> tuple:
    return "--tls-cert", files[0], "--tls-key", files[1]


def test_ingest_and_the_printed_settings_work_over_https(start_server, files):
    server = start_server(*tls_flags(files))
    assert server.url.startswith("https://127.0.0.1:")

    server.cli(*INGEST)
    settings = json.loads(server.cli("config", "pyiceberg", "--json").stdout)
    assert RestCatalog("k", **settings).load_table("feeds.articles").scan().count() > 0
    assert requests.get(server.health_url + "/q/health", timeout=30).status_code == 200
    with pytest.raises(requests.ConnectionError):
        requests.get(server.uri.replace("https:", "http:"), timeout=30)


def test_a_chain_is_served_under_a_name_that_it_covers(start_server, tmp_path):
    root = certificate(tmp_path, "root")
    middle = certificate(tmp_path, "middle", issuer=root)
    leaf = certificate(tmp_path, "leaf", "DNS:*.example.invalid,DNS:localhost", issuer=middle)
    leaf[0].write_text(leaf[0].read_text() + middle[0].read_text())
    server = start_server(*tls_flags(leaf))
    assert server.url.startswith("https://localhost:")

    server.cli(*INGEST)
    remote = *INGEST, "--uri", server.uri, "--credential", server.credential
    remote += "--data-dir", tmp_path / "unrelated"
    kochab(*remote, "--ca-cert", root[0])
    assert "certificate" in kochab(*remote, status=1).stderr


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion.TLSv1_1 is deprecated")
def test_nothing_older_than_tls_1_2_is_spoken(start_server, files):
    port = int(start_server(*tls_flags(files)).url.split(":")[2])

    def handshake(version: ssl.TLSVersion) -> str:
        context = ssl.create_default_context(cafile=files[0])
        context.set_ciphers("ALL:@SECLEVEL=0")
        context.minimum_version = context.maximum_version = version
        with context.wrap_socket(socket.socket(), server_hostname="127.0.0.1") as connection:
            connection.connect(("127.0.0.1", port))
            return connection.version()

    assert handshake(ssl.TLSVersion.TLSv1_3) == "TLSv1.3"
    assert handshake(ssl.TLSVersion.TLSv1_2) == "TLSv1.2"
    with pytest.raises(ssl.SSLError, match="EOF|PROTOCOL_VERSION"):
        handshake(ssl.TLSVersion.TLSv1_1)


def test_a_refusal_of_a_large_body_reaches_its_sender(start_server, files):
    api = start_server(*tls_flags(files), "--max-body", 1000).api()

    api.refused(413, "POST", "namespaces", data=b" " * 2_000_000)


def test_no_catalog_reaches_the_key(start_server, tmp_path, monkeypatch):
    (tmp_path / "lake/secrets").mkdir(parents=True)
    files = certificate(tmp_path / "lake/secrets", "server")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(files[0]))
    server = start_server(*tls_flags(files), "--file-root", tmp_path / "lake")
    unstructured = {"polaris.config.allow.unstructured.table.location": "true"}
    Admin(server.api()).create_catalog("lake", tmp_path / "lake", unstructured)
    api = server.api(warehouse="lake")
    create_namespace(api, "db")

    for status, file in (400, files[0]), (403, files[1]):
        request = {"name": "t", "metadata-location": str(file)}
        api.refused(status, "POST", path_of("db") + "/register", request)


def test_bad_files_stop_the_start(tmp_path, files):
    cert, key = files
    expired, locked = tmp_path / "expired.pem", tmp_path / "locked.key"
    openssl("x509", "-in", cert, "-key", key, "-days", "-1", "-out", expired)
    openssl("pkey", "-in", key, "-aes128", "-passout", "pass:secret", "-out", locked)

    for flags, cause in [
        (("--tls-cert", cert), "go together"),
        (("--tls-key", key), "go together"),
        (tls_flags((cert, tmp_path / "missing.key")), "missing.key"),
        (tls_flags((key, key)), "no PEM certificate"),
        (tls_flags((cert, cert)), "no unencrypted PEM private key"),
        (tls_flags((cert, locked)), "no unencrypted PEM private key"),
        (tls_flags((cert, certificate(tmp_path, "other")[1])), "not the key"),
        (tls_flags((expired, key)), "expired"),
    ]:
        assert cause in kochab("serve", "--data-dir", tmp_path / "data", *flags, status=2).stderr
