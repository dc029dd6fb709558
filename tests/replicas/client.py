"""An HTTP client of several replicas. It is bare, so that it leaves the cores to the servers."""

import asyncio
import json
import re
import uuid
from dataclasses import dataclass
from random import Random

from tests.replicas.history import History, Outcome

CONTENT_LENGTH = re.compile(rb"\r\nContent-Length: (\d+)")
PAUSE_AFTER_FAILURE = 0.05


@dataclass(slots=True)
class Answer:
    start: int
    end: int
    status: int  # 0 if the connection failed
    body: dict

    @property
    def error(self) -> dict:
        return self.body.get("error", {})

    @property
    def outcome(self) -> Outcome:
        """Stricter than the protocol, which lets every 500 mean unknown."""
        if 200 <= self.status < 300:
            return Outcome.ACKNOWLEDGED
        if self.status == 0 or self.error["type"] == "CommitStateUnknownException":
            return Outcome.UNKNOWN
        return Outcome.REFUSED

    @property
    def failed(self) -> bool:
        return self.status in (0, 429) or self.status >= 500


class Client:
    """Sends each request to `preferred` if that is set, or else to a replica chosen at random."""

    def __init__(self, ports: list[int], history: History, random: Random) -> None:
        self.ports = ports
        self.preferred: int | None = None
        self.history = history
        self.random = random
        self.streams: dict[int, tuple[asyncio.StreamReader, asyncio.StreamWriter]] = {}

    def close(self) -> None:
        for _, writer in self.streams.values():
            writer.close()

    async def _exchange(self, port: int, request: bytes) -> tuple[int, dict]:
        if port not in self.streams:
            self.streams[port] = await asyncio.open_connection("127.0.0.1", port)
        reader, writer = self.streams[port]
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        length = CONTENT_LENGTH.search(head)
        body = await reader.readexactly(int(length[1])) if length else b""
        return int(head.split(b" ", 2)[1]), json.loads(body or b"{}")

    async def send(self, token: str, method: str, path: str, body=None, headers="") -> Answer:
        text = json.dumps(body) if body else ""
        request = (
            f"{method} {path} HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer {token}\r\n{headers}"
            f"Content-Type: application/json\r\nContent-Length: {len(text)}\r\n\r\n{text}"
        )
        port = self.preferred or self.random.choice(self.ports)
        start = self.history.now()
        try:
            status, content = await self._exchange(port, request.encode())
        except (ConnectionError, asyncio.IncompleteReadError):
            status, content = 0, {}
            if port in self.streams:
                self.streams.pop(port)[1].close()
        answer = Answer(start, self.history.now(), status, content)

        if answer.error.get("type") == "CommitStateUnknownException":
            self.history.counts["answers of CommitStateUnknownException"] += 1
        if status >= 500 and status != 503 and "PostgreSQL" not in answer.error["message"]:
            self.history.surprises.append(f"{method} {path}: {answer}")
        if answer.failed:
            self.preferred = None
            await asyncio.sleep(PAUSE_AFTER_FAILURE)
        return answer

    async def insist(self, token: str, method: str, path: str, body=None) -> Answer:
        """Sends it again, with one Idempotency-Key, until it is accepted or refused for good."""
        key = f"Idempotency-Key: {uuid.uuid4()}\r\n"
        answer = await self.send(token, method, path, body, key)
        start = answer.start
        while answer.failed:
            answer = await self.send(token, method, path, body, key)
        answer.start = start
        return answer
