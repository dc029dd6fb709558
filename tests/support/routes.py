"""The server's route tables, as the program in tests/routes prints them."""

import functools
import json
import subprocess
from dataclasses import dataclass

from tests.support.program import BUILD, environment


@dataclass(frozen=True)
class Route:
    base: str
    method: str
    pattern: str  # below the base, with {placeholders}
    operation: str
    json: bool  # takes a JSON body
    idempotent: bool  # honours Idempotency-Key
    public: bool  # needs no token

    @property
    def path(self) -> str:
        return self.base + self.pattern

    def __str__(self) -> str:
        return f"{self.method} {self.path}"


@functools.cache
def routes() -> tuple[Route, ...]:
    printed = subprocess.check_output([BUILD / "tests/routes/print-routes"], env=environment())
    return tuple(Route(**row) for row in json.loads(printed))
