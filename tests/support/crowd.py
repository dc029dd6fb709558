"""Connections that keep a server waiting: idle ones, slow senders and slow readers."""

import http.client
import json
import resource
import socket
from contextlib import ExitStack

from tests.support.api import path_of
from tests.support.tables import create_namespace, create_table

BODY = b'{"requirements": [], "updates": []}'.rjust(1000)


def answer_on(connection: socket.socket) -> tuple[http.client.HTTPResponse, dict]:
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response, json.loads(response.read())


class Crowd(ExitStack):
    """Each way of joining it returns the new socket."""

    def __init__(self, server) -> None:
        super().__init__()
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        self.server = server
        self.token = server.token()
        self.unsent: dict[socket.socket, bytes] = {}
        api = server.api()
        with api.session:
            create_namespace(api, "crowd")
            create_table(api, "crowd", "small")
            # More than Linux buffers for a socket, which is 4 MiB.
            create_table(api, "crowd", "large", properties={"text": "x" * 5_000_000})

    def request(self, method: str, table: str, body: bytes = b"") -> bytes:
        return (
            f"{method} /api/catalog/v1/default/{path_of('crowd', table)} HTTP/1.1\r\nHost: h\r\n"
            f"Authorization: Bearer {self.token}\r\nContent-Length: {len(body)}\r\n\r\n"
        ).encode() + body

    def _join(self, request: bytes, sent: int) -> socket.socket:
        connection = self.enter_context(self.server.connect())
        connection.sendall(request[:sent])
        self.unsent[connection] = request[sent:]
        return connection

    def silent(self) -> socket.socket:
        return self.enter_context(self.server.connect())

    def slow_headers(self) -> socket.socket:
        request = self.request("GET", "small")
        return self._join(request, request.index(b"Host"))

    def slow_body(self) -> socket.socket:
        return self._join(self.request("POST", "small", BODY), 1 - len(BODY))

    def slow_reader(self) -> socket.socket:
        connection = self.silent()
        connection.sendall(self.request("GET", "large"))
        return connection

    def gather(self, count: int) -> list[socket.socket]:
        """One in a hundred is a slow reader, since each fills megabytes of the kernel's buffers."""
        others = (self.silent, self.slow_headers, self.slow_body)
        return [self.slow_reader() if n % 100 == 0 else others[n % 3]() for n in range(count)]

    def dribble(self, connection: socket.socket) -> None:
        """Sends one more byte, but never the last."""
        rest = self.unsent[connection]
        if len(rest) > 1:
            connection.sendall(rest[:1])
            self.unsent[connection] = rest[1:]

    def finish(self, connection: socket.socket) -> int:
        """Sends the rest of a slow request, and returns the answer's status."""
        connection.sendall(self.unsent.pop(connection, b""))
        return answer_on(connection)[0].status
