"""`kochab config`, with values that each client's syntax has to quote."""

import json
import subprocess

import pytest
import strictyaml

from tests.support.program import kochab

SECRET = 'it\'s "a" $(secret) \\ é:#{x}'
ELSEWHERE = ("--uri", "http://127.0.0.1:1/api/catalog/", "--credential", f"id:{SECRET}")


def test_the_printed_yaml_holds_what_the_json_does():
    settings = json.loads(kochab("config", "pyiceberg", "--json", *ELSEWHERE).stdout)
    printed = strictyaml.load(kochab("config", "pyiceberg", *ELSEWHERE).stdout).data
    assert printed == {"catalog": {"kochab": settings}}
    assert settings["credential"] == f"id:{SECRET}"
    assert settings["uri"] == "http://127.0.0.1:1/api/catalog"


@pytest.mark.parametrize("client", ["spark", "trino"])
def test_the_printed_properties_hold_what_the_json_does(client):
    settings = json.loads(kochab("config", client, "--json", *ELSEWHERE).stdout)
    lines = kochab("config", client, *ELSEWHERE).stdout.encode("ascii").decode("unicode_escape")
    assert dict(line.split("=", 1) for line in lines.splitlines() if line[0] != "#") == settings


def test_the_printed_shell_commands_sign_in(start_server):
    server = start_server(env={"POLARIS_BOOTSTRAP_CREDENTIALS": f"POLARIS,id,{SECRET}"})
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
