import os
from contextlib import ExitStack

import pytest

from tests.support.server import Server

collect_ignore = [] if "TEST_ROOTS_DIR" in os.environ else ["roots"]


@pytest.fixture
def start_server_on(tmp_path):
    """Starts a server whose environment, and no flag, chooses the database."""
    with ExitStack() as running:

        def start(env, *args):
            server = Server(tmp_path, None, None, args, env, None)
            running.callback(server.stop)
            server.start()
            return server

        yield start
