"""The npm package oidc-provider, run by provider/provider.js."""

import fcntl
import json
import subprocess
from pathlib import Path

import requests

PROJECT = Path(__file__).parent / "provider"


def install() -> None:
    """Of pytest-xdist's workers, the first installs and the others wait."""
    stamp = PROJECT / "node_modules" / ".installed"
    with (PROJECT / "package-lock.json").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        wanted = lock.read()
        if not stamp.exists() or stamp.read_text() != wanted:
            command = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
            subprocess.run(command, cwd=PROJECT, check=True, timeout=600)
            stamp.write_text(wanted)


class Provider:
    """Runs within a `with` block, over HTTPS if given a certificate and its key."""

    def __init__(self, *tls_files: Path) -> None:
        self.tls_files = tls_files
        self.issuer = "http://127.0.0.1:0"

    def start(self) -> None:
        """A restart keeps the issuer and changes the keys."""
        install()
        command = ["node", PROJECT / "provider.js", self.issuer.split(":")[2], *self.tls_files]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.issuer = next(line for line in self.process.stdout if line.startswith("ready "))[6:-1]

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def __enter__(self) -> "Provider":
        self.start()
        return self

    def __exit__(self, *exception) -> None:
        self.stop()

    @property
    def flags(self) -> tuple[str, ...]:
        return "--oidc-issuer", self.issuer, "--oidc-audience", "kochab"

    def send(self, method: str, path: str, **options):
        verify = str(self.tls_files[0]) if self.tls_files else True
        response = requests.request(
            method, self.issuer + path, verify=verify, timeout=30, **options
        )
        assert response.status_code == 200, response.text
        return response.json()

    def token(self, sub: str | None, alg: str = "RS256", header=None, **claims) -> str:
        """A claim that is None is left out."""
        form = {"grant_type": "client_credentials", "scope": "PRINCIPAL_ROLE:ALL"}
        form |= {"client_id": "test", "client_secret": "test"}
        wishes = json.dumps({"alg": alg, "header": header, "claims": {"sub": sub} | claims})
        return self.send("POST", "/token", data=form, headers={"X-Token": wishes})["access_token"]

    def fetches(self) -> int:
        return self.send("GET", "/fetches")
