"""`kochab check` names each fault and its cure."""

import json
import shutil

import pytest
import requests
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from tests.backup.place import flags_of
from tests.support.admin import Admin
from tests.support.api import path_of
from tests.support.postgres import free_port
from tests.support.program import kochab
from tests.support.proxy import Loopback, Reply
from tests.support.tables import (
    create_namespace,
    create_table,
    create_view,
    local_path,
    set_properties,
)


def failures(server, env=None, flags=()) -> dict[tuple, dict]:
    """Runs a check that must fail."""
    done = kochab("check", "--json", *flags_of(server), *flags, status=1, env=env)
    report = json.loads(done.stdout)
    failed = [finding for finding in report["findings"] if not finding["ok"]]
    assert len(failed) == report["failures"] and all(finding["cure"] for finding in failed)
    return {(finding["check"], finding.get("object")): finding for finding in failed}


def test_lost_and_changed_files_are_found_and_the_cure_works(server, api):
    create_namespace(api, "ns")
    create_table(api, "ns", "sound")
    earlier = create_table(api, "ns", "lost")["metadata-location"]
    lost = api.ok("POST", path_of("ns", "lost"), set_properties({"a": "1"}))["metadata-location"]
    changed = local_path(create_view(api, "ns", "changed")["metadata-location"])
    dropped = create_table(api, "ns", "dropped")["metadata-location"]
    api.ok("DELETE", path_of("ns", "dropped"))
    local_path(dropped).unlink()
    assert "2 of tables, 1 of views" in kochab("check", *flags_of(server)).stdout

    original = changed.read_bytes()
    changed.write_bytes(original + b" ")
    local_path(lost).unlink()
    found = failures(server)
    assert found.keys() == {("pointer", "default.ns.lost"), ("pointer", "default.ns.changed")}
    assert "has changed" in found["pointer", "default.ns.changed"]["message"]
    text = kochab("check", *flags_of(server), status=1).stdout
    assert local_path(lost).name in text and "overwrite" in text

    changed.write_bytes(original)
    body = {"name": "lost", "metadata-location": earlier, "overwrite": True}
    api.ok("POST", path_of("ns") + "/register", body)
    kochab("check", *flags_of(server))


def test_every_page_of_tables_is_checked(server, api):
    for n in range(100):
        create_namespace(api, f"n{n}")
        for name in "abc":
            create_table(api, f"n{n}", name)
    shutil.rmtree(server.warehouse)
    assert "Mount" in failures(server)["storage", None]["cure"]
    server.warehouse.mkdir()
    assert len(failures(server)) == 300


def test_a_folder_that_cannot_be_used_is_found(start_server, tmp_path):
    (tmp_path / "root").mkdir()
    root = ["--file-root", tmp_path / "root"]
    server = start_server(*root)
    Admin(server.api()).create_catalog("other", tmp_path / "root/not/yet")
    assert "--file-root" in failures(server)["storage", "other"]["cure"]
    kochab("check", *flags_of(server), *root)
    assert list((tmp_path / "root").iterdir()) == []

    (tmp_path / "root/not").write_text("a file")
    assert failures(server, flags=root).keys() == {("storage", "other")}


def test_buckets_and_vending_are_tried(start_server, minio):
    server = start_server(env=minio.env)
    good = minio.create_catalog(server)
    unvended = minio.create_catalog(server, stsUnavailable=True)
    api = server.api(warehouse=good)
    create_namespace(api, "ns")
    create_table(api, "ns", "t")
    files = minio.keys(f"s3://{good}")
    text = kochab("check", *flags_of(server), env=minio.env).stdout
    assert f"{good}: vended keys open" in text and f"{unvended}: off" in text
    assert minio.keys(f"s3://{good}") == files

    wrong = failures(server, minio.env | {"AWS_SECRET_ACCESS_KEY": "not-the-secret"})
    assert wrong.keys() == {("storage", good), ("storage", unvended)}
    assert "not-the-secret" not in str(wrong)

    # The catalog's STS is a port on which nothing listens.
    no_sts = minio.create_catalog(server, stsEndpoint=f"http://127.0.0.1:{free_port()}")
    minio.root.delete_bucket(Bucket=unvended)
    minio.root.delete_object(Bucket=good, Key=files.pop())
    assert failures(server, minio.env).keys() == {
        ("pointer", f"{good}.ns.t"),
        ("storage", unvended),
        ("vending", no_sts),
    }


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_keys_that_open_too_much_are_found(start_server, minio):
    def assume_role_with_no_policy(request):
        form = AWSRequest("POST", minio.url, data="Action=AssumeRole&Version=2011-06-15")
        form.headers["Content-Type"] = "application/x-www-form-urlencoded"
        SigV4Auth(Credentials(minio.key, minio.secret), "sts", "us-east-1").add_auth(form)
        answer = requests.post(form.url, form.body, headers=dict(form.headers), timeout=60)
        return Reply(answer.status_code, answer.content)

    server = start_server(env=minio.env)
    with Loopback(assume_role_with_no_policy) as sts:
        name = minio.create_catalog(server, stsEndpoint=sts.url)
        found = failures(server, minio.env)
    assert found.keys() == {("vending", name)}
    assert "also open another" in found["vending", name]["message"]


def test_a_lost_table_of_the_database_is_found(server):
    server.stop()
    server.sql("DROP TABLE idempotency")
    assert "idempotency" in failures(server)["database", None]["message"]


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_damage_to_the_sqlite_file_is_found(server):
    server.stop()
    server.sql("INSERT INTO role_member VALUES (1, 2)")
    assert "role_member" in failures(server)["database", None]["message"]

    ((page, size),) = server.sql(
        "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = 'credential'"
    )
    server.sql("DELETE FROM role_member WHERE member_id = 1")
    with (server.data_dir / "kochab.db").open("r+b") as file:
        file.seek((int(page) - 1) * int(size))
        file.write(b"\xff" * int(size))
    assert "kochab restore" in failures(server)["database", None]["cure"]


def test_a_missing_database_is_a_finding(tmp_path):
    assert "--data-dir" in kochab("check", "--data-dir", tmp_path / "typo", status=1).stdout
    assert list(tmp_path.iterdir()) == []
