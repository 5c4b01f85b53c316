"""The manual's pages, and the code blocks in them.

A comment on the line above a block's fence changes what the tests do with it:

    <!-- not run: it needs a PACS -->    its commands are only parsed, and its Python compiled
    <!-- file: mine.toml -->             it is saved under this name, as the reader would save it
"""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = sorted((ROOT / "docs").glob("*.md"))

_BLOCK = re.compile(
    r"^(?: *<!-- (?:not run: (?P<reason>[^\n]+)|file: (?P<file>\S+)) -->\n+)?"
    r" *```(?P<language>\w*)\n(?P<code>.*?)^ *```$",
    re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class Block:
    language: str
    code: str
    line: int
    reason: str | None
    """Why it cannot run."""
    file: str | None


def blocks(text):
    return [
        Block(
            found["language"],
            textwrap.dedent(found["code"]),
            text.count("\n", 0, found.start("code")) + 1,
            found["reason"],
            found["file"],
        )
        for found in _BLOCK.finditer(text)
    ]


def prose(text):
    """The text outside the code blocks, on one line."""
    return " ".join(_BLOCK.sub("", text).split())
