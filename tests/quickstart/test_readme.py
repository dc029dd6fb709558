"""Does what a new user does, with the README's own commands and the optimised build."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support.program import ROOT, environment

# These tests all use the one build folder.
pytestmark = pytest.mark.xdist_group("quickstart")

SERVE, INGEST, CONFIG, PYTHON = re.findall(
    r"```(?:sh|python)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL
)


@pytest.fixture
def user(request, database, tmp_path):
    """A user's environment. Only the ports are not the defaults."""
    env = environment(XDG_DATA_HOME=str(tmp_path / "share"), PYICEBERG_HOME=str(tmp_path))
    env |= {"KOCHAB_LISTEN": "127.0.0.1:0", "KOCHAB_HEALTH_LISTEN": "127.0.0.1:0"}
    if database == "postgresql":
        env["KOCHAB_DATABASE"] = request.getfixturevalue("postgres").new_database()
        env["KOCHAB_DEFAULT_CATALOG"] = str(tmp_path / "warehouse")
    return {"env": env, "cwd": tmp_path, "text": True}


@contextmanager
def serving(command, user):
    with subprocess.Popen(
        ["sh", "-c", "exec " + command], stdout=subprocess.PIPE, **user
    ) as server:
        try:
            assert any(
                re.search(r"http://127.0.0.1:\d+/api/catalog", line) for line in server.stdout
            )
            yield
        finally:
            server.terminate()
    assert server.returncode == 0


def shell(command, user):
    return subprocess.check_output(["sh", "-ec", command], timeout=120, **user)


def test_the_readme_serves_ingests_and_reads(user, tmp_path):
    for name in ("scripts", "build", "examples"):
        (tmp_path / name).symlink_to(ROOT / name)
    with serving(SERVE, user):
        assert "6 new" in shell(INGEST, user)
        assert "0 new" in shell(INGEST, user)
        shell(CONFIG, user)
        printed = subprocess.check_output([sys.executable, "-c", PYTHON], timeout=120, **user)
        listed = json.loads(shell("build/kochab config curl | sh", user))
    assert "shape: (6, 2)" in printed and "Moving our event tables" in printed
    assert printed.endswith("7 rows now, 6 at first\n")
    assert listed["namespaces"] == [["engineering"]]


def test_the_installed_program_needs_nothing_from_the_checkout(user, tmp_path):
    shell(f"meson install --quiet -C '{ROOT}/build' --destdir '{tmp_path}/root'", user)
    [program] = (tmp_path / "root").rglob("bin/kochab")
    (tmp_path / "feed.xml").write_bytes((ROOT / "examples/feed.xml").read_bytes())
    assert str(ROOT) not in shell(f"ldd {program}", user)
    with serving(f"{program} serve", user):
        assert "6 new" in shell(f"{program} ingest feed.xml --table a.b", user)
