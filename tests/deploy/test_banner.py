"""The command that `kochab serve` suggests works wherever the program lies."""

import re
import shlex
import shutil

import pytest

from tests.support.program import KOCHAB, ROOT, kochab
from tests.support.server import Server


@pytest.mark.parametrize("installed", [False, True])
def test_the_suggested_ingest_runs_from_any_folder(installed, tmp_path):
    program = KOCHAB
    if installed:
        shutil.copytree(ROOT / "examples", tmp_path / "my usr/share/kochab/examples")
        (tmp_path / "my usr/bin").mkdir()
        program = shutil.copy(KOCHAB, tmp_path / "my usr/bin")
    server = Server(tmp_path, None, None, [], None, program)
    server.start()
    try:
        suggested = shlex.split(re.search(" (ingest .*)", server.log())[1])
        assert "6 new" in kochab(*suggested, cwd=tmp_path).stdout
    finally:
        server.stop()
