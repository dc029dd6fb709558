"""The manual's pages, and the fenced blocks in them."""

import re
from dataclasses import dataclass

from tests.support.program import ROOT

PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```\n", re.DOTALL | re.MULTILINE)


@dataclass
class Block:
    language: str
    text: str

    @property
    def is_command(self) -> bool:
        """Also one that is labelled as plain output, but starts as a command does."""
        looks_like_one = re.match(r"\$ |kochab |polaris |scripts/|bench/", self.text)
        return self.language in ("sh", "bash", "console", "python") or bool(looks_like_one)


def blocks(page: str) -> list[Block]:
    return [Block(*found) for found in FENCE.findall(PAGES[page].read_text())]


def commands(page: str) -> list[Block]:
    return [each for each in blocks(page) if each.is_command]


def block_with(page: str, part: str) -> Block:
    """The page's only block that holds this text."""
    [found] = [each for each in blocks(page) if part in each.text]
    return found
