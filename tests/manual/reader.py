"""Someone who types the manual's blocks as they stand, in a folder of their own."""

import re
import shlex
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support import polaris_cli
from tests.support.manual import Block
from tests.support.program import BUILD, ROOT, environment

ADDRESS = re.compile(r"(https?|postgresql)://|0\.0\.0\.0")
SERVE = re.compile(r"\S*kochab serve|scripts/run")


class Reader:
    """Only the ports are not the defaults. `server` is the one that `polaris` talks to."""

    def __init__(self, folder: Path, server=None) -> None:
        self.folder, self.server = folder, server
        (folder / "examples").symlink_to(ROOT / "examples")
        self.env = environment(XDG_DATA_HOME=str(folder / "share"), PYICEBERG_HOME=str(folder))
        self.env |= {"KOCHAB_LISTEN": "127.0.0.1:0", "KOCHAB_HEALTH_LISTEN": "127.0.0.1:0"}
        self.env["PATH"] = f"{BUILD}:{self.env['PATH']}"
        # A page's example, such as a host, and what stands in for it: a value or a function.
        self.stand_ins: dict = {"0.0.0.0:8181": "127.0.0.1:0"}
        if server:
            (folder / "share").mkdir()
            (folder / "share/kochab").symlink_to(server.data_dir)

    def follow(self, block: Block) -> str:
        """Returns what it prints. A server that it starts gets its own data, and is stopped."""
        text = self._fill_in(block.text)
        if block.language == "python":
            return self._run(sys.executable, "-c", text)
        if text.startswith("polaris "):
            lines = text.replace("\\\n", "").splitlines()
            words = [shlex.split(line, comments=True) for line in lines]
            assert {line[0] for line in words} == {"polaris"}
            return "".join(polaris_cli.run(self.server, *line[1:]) for line in words)
        if SERVE.search(text):
            data_dir = tempfile.mkdtemp(dir=self.folder)
            with self.serving(SERVE.sub(rf"\g<0> --data-dir {data_dir}", text)):
                return ""
        return self.shell(text)

    def shell(self, script: str) -> str:
        return self._run("bash", "-eo", "pipefail", "-c", script)

    @contextmanager
    def serving(self, script: str):
        """For a script that ends by serving. Asserts that it gets so far, and stops cleanly."""
        command = ["bash", "-ec", SERVE.sub(r"exec \g<0>", script)]
        options = {"env": self.env, "cwd": self.folder, "text": True}
        with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as server:
            try:
                assert any("/api/catalog" in line for line in server.stdout), script
                yield
            finally:
                server.terminate()
                server.communicate(timeout=60)
        assert server.returncode == 0

    def _fill_in(self, text: str) -> str:
        def stand_in(example: re.Match) -> str:
            value = self.stand_ins[example[0]]
            return str(value() if callable(value) else value)

        examples = re.compile("|".join(map(re.escape, self.stand_ins)))
        assert not ADDRESS.search(examples.sub("", text)), f"An address has no stand-in:\n{text}"
        return examples.sub(stand_in, text)

    def _run(self, *command: str) -> str:
        done = subprocess.run(
            command, env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, f"{command[-1]}\n{done.stdout}{done.stderr}"
        return done.stdout
