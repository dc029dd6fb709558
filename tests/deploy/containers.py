"""Runs what a container would, as a local process: the same command and environment, with its
addresses moved to free ports on loopback and its mounts to folders."""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

from tests.deploy.dockerfile import IMAGE
from tests.support.postgres import free_port
from tests.support.program import BUILD, ROOT, environment
from tests.support.tables import eventually


class Network:
    def __init__(self, *hosts: str) -> None:
        self.ports = defaultdict(free_port)
        self.address = re.compile(rf"\b(?:{'|'.join(hosts + ('127.0.0.1', '0.0.0.0'))}):(\d+)")

    def move(self, text: str) -> str:
        return self.address.sub(lambda found: f"127.0.0.1:{self.ports[int(found[1])]}", text)


class Container:
    def __init__(self, folder: Path, network: Network, env: dict, mounts: dict, programs=()):
        """`mounts` maps a path to its source, or to None for an empty folder."""
        self.network = network
        self.mounts = {IMAGE.env["KOCHAB_DATA_DIR"]: None} | mounts
        for number, (target, source) in enumerate(self.mounts.items()):
            self.mounts[target] = str(source or folder / f"mount{number}")
        folder.mkdir()
        self.log_file = folder / "log"
        self.env = environment(HOME=str(folder), **{k: self.move(v) for k, v in env.items()})
        self.env["PATH"] = ":".join(map(str, [BUILD, *programs, self.env["PATH"]]))
        self.process = None

    def move(self, text: str) -> str:
        targets = rf"(?<![^ ])({'|'.join(map(re.escape, self.mounts))})\b"
        return re.sub(targets, lambda found: self.mounts[found[1]], self.network.move(text))

    def _spawn(self, command: list[str], output) -> subprocess.Popen:
        # The checkout has the examples where the image's working directory has them.
        command = list(map(self.move, command))
        return subprocess.Popen(
            command, env=self.env, cwd=ROOT, stdout=output, stderr=subprocess.STDOUT, text=True
        )

    def run(self, *command: str) -> tuple[int, str]:
        process = self._spawn(list(command), subprocess.PIPE)
        printed, _ = process.communicate(timeout=120)
        return process.returncode, printed

    def start(self, command: list[str]) -> None:
        with self.log_file.open("ab") as log:
            self.process = self._spawn(command, log)

    def wait_until(self, condition) -> None:
        def holds() -> bool:
            assert self.process.poll() is None, self.log()
            return condition()

        eventually(holds)

    def stop(self) -> None:
        process, self.process = self.process, None
        if process:
            process.terminate()
            try:
                assert process.wait(60) == 0, self.log()
            finally:
                process.kill()

    def log(self) -> str:
        return self.log_file.read_text()
