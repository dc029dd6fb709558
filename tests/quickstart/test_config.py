"""`kochab config`, with values that each client's syntax has to quote."""

import json
import subprocess

import pytest
import strictyaml

from tests.support.program import kochab

SECRET = 'it\'s "a" $(secret) \\ é:#{x}'
BOOTSTRAP = {"POLARIS_BOOTSTRAP_CREDENTIALS": f"POLARIS,id,{SECRET}"}
ELSEWHERE = ("--uri", "http://127.0.0.1:1/api/catalog/", "--credential", f"id:{SECRET}")


def test_the_printed_yaml_holds_what_the_json_does():
    settings = json.loads(kochab("config", "pyiceberg", "--json", *ELSEWHERE).stdout)
    printed = strictyaml.load(kochab("config", "pyiceberg", *ELSEWHERE).stdout).data
    assert printed == {"catalog": {"kochab": settings}}
    assert settings["credential"] == f"id:{SECRET}"
    assert settings["uri"] == "http://127.0.0.1:1/api/catalog"


@pytest.mark.parametrize("client", ["spark", "trino"])
def test_the_printed_properties_hold_what_the_json_does(start_server, client):
    server = start_server(env=BOOTSTRAP)
    settings = json.loads(server.cli("config", client, "--json", env=BOOTSTRAP).stdout)
    assert f"id:{SECRET}" in settings.values()
    lines = (
        server.cli("config", client, env=BOOTSTRAP).stdout.encode("ascii").decode("unicode_escape")
    )
    assert dict(line.split("=", 1) for line in lines.splitlines() if line[0] != "#") == settings


def test_the_printed_flink_statement_doubles_quotes():
    quoted = SECRET.replace("'", "''")
    assert f"'credential' = 'id:{quoted}',\n" in kochab("config", "flink", *ELSEWHERE).stdout


def test_trino_gets_no_settings_unless_the_server_names_the_store(server):
    refused = server.cli("config", "trino", "--warehouse", "absent", status=1)
    assert "absent" in refused.stderr and not refused.stdout


def test_the_printed_shell_commands_sign_in(start_server):
    server = start_server(env=BOOTSTRAP)
    script = server.cli("config", "curl", env=server.env).stdout
    assert json.loads(subprocess.check_output(["sh", "-ec", script]))["namespaces"] == []
    assert "--credential" in server.cli("config", "curl", status=2).stderr


def test_roots_secret_is_used_only_for_its_own_server(server):
    assert server.credential in server.cli("config", "pyiceberg", "--uri", server.uri).stdout
    assert "--credential" in server.cli("config", "pyiceberg", *ELSEWHERE[:2], status=2).stderr


def test_a_wrong_call_says_what_to_do(tmp_path):
    assert "pyiceberg, spark" in kochab("config", "excel", status=2).stderr
    assert "kochab serve" in kochab("config", "curl", "--data-dir", tmp_path, status=1).stderr
    assert "unknown command" in kochab("frobnicate", status=2).stderr
