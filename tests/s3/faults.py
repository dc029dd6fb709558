"""Answers that a store might give."""

import re
import time
from datetime import UTC, datetime

from tests.support.proxy import Reply


def refusal(status: int, code: str, message: str = "as the test wished") -> Reply:
    body = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
    return Reply(status, body.encode())


def in_seconds(seconds: int) -> str:
    return datetime.fromtimestamp(int(time.time()) + seconds, UTC).isoformat()


def ending_in(seconds: int, reply: Reply) -> Reply:
    """STS's reply, with keys that claim to end early."""
    end = in_seconds(seconds).encode()
    return Reply(reply.status, re.sub(b"(?<=<Expiration>)[^<]*", end, reply.body))
