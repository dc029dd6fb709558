"""Polaris's own command line. It runs in this process, since each start of it takes seconds."""

import io
import os
import sys
from contextlib import chdir, redirect_stdout
from importlib.metadata import entry_points
from unittest.mock import patch


def run(server, *args: str) -> str:
    """Runs `polaris ARGS` as root, in the server's folder, and returns what it prints."""
    client_id, secret = server.credential.split(":")
    env = {"HOME": str(server.folder), "CLIENT_ID": client_id, "CLIENT_SECRET": secret}
    with (
        patch.dict(os.environ, env),
        patch.object(sys, "argv", ["polaris", "--base-url", server.url, *args]),
        chdir(server.folder),
        redirect_stdout(io.StringIO()) as printed,
    ):
        entry_points(group="console_scripts")["polaris"].load()()
    return printed.getvalue()
