"""Certificates made by the openssl program."""

import subprocess
from pathlib import Path


def openssl(*args) -> None:
    subprocess.run(["openssl", *map(str, args)], check=True, capture_output=True, timeout=60)


def certificate(folder: Path, name: str, hosts="IP:127.0.0.1", issuer=None) -> tuple[Path, Path]:
    """A certificate's file and its key's. It is self-signed unless `issuer` is such a pair."""
    files = folder / f"{name}.pem", folder / f"{name}.key"
    options = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-days", "2"]
    options += ["-subj", f"/CN={name}", "-addext", f"subjectAltName={hosts}"]
    options += ["-CA", issuer[0], "-CAkey", issuer[1]] if issuer else []
    openssl("req", "-x509", *options, "-out", files[0], "-keyout", files[1])
    return files
