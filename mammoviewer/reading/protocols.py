"""Reading protocols: the steps in which a study is hung. The user's replace the shipped ones."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import msgspec

from mammoviewer import locations
from mammoviewer.domain.study import STANDARD_VIEWS
from mammoviewer.errors import UserError
from mammoviewer.files import writing
from mammoviewer.imaging.header import VIEWS

MOST_VIEWS = 4
MOST_STEPS = 100
PRIOR = "prior "
_VIEW = re.compile(f"({PRIOR})?([RL](?:{'|'.join(VIEWS)})[A-Z]*)", re.IGNORECASE)


class Shows(StrEnum):
    """What a step does with its views."""

    FITTED = "fitted"
    TILES = "tiles"
    """One stored pixel on one device pixel, tile by tile."""
    EXTRAS = "extras"
    """It has no views of its own, and shows in turn the images that no other step does."""


@dataclass(frozen=True)
class ProtocolStep:
    """One step of a protocol."""

    name: str
    views: tuple[str, ...] = ()
    """From left to right, such as `prior RCC` and `RCC`."""
    shows: Shows = Shows.FITTED


@dataclass(frozen=True)
class ReadingProtocol:
    """A named list of steps."""

    name: str
    steps: tuple[ProtocolStep, ...]


USUAL_STEPS = {
    "overview": ProtocolStep("Overview", STANDARD_VIEWS),
    "cc": ProtocolStep("CC pair", ("RCC", "LCC")),
    "mlo": ProtocolStep("MLO pair", ("RMLO", "LMLO")),
    "right": ProtocolStep("Right breast", ("RCC", "RMLO")),
    "left": ProtocolStep("Left breast", ("LCC", "LMLO")),
    "prior_cc": ProtocolStep("CC pair between priors", ("prior RCC", "RCC", "LCC", "prior LCC")),
    "prior_mlo": ProtocolStep(
        "MLO pair between priors", ("prior RMLO", "RMLO", "LMLO", "prior LMLO")
    ),
}
"""The hangings that the View menu offers under any protocol."""


def shipped_protocols() -> list[ReadingProtocol]:
    return _read(locations.resources() / "protocols.json")


def stored_protocols() -> list[ReadingProtocol]:
    """The user's protocols, or else the shipped ones."""
    return _read(_user_file()) if _user_file().exists() else shipped_protocols()


def store_protocols(protocols: Sequence[ReadingProtocol]) -> list[ReadingProtocol]:
    """Check and store the user's protocols, and return them as they are stored."""
    tidy = _checked(protocols)
    with writing(_user_file()) as scratch:
        scratch.write_bytes(msgspec.json.format(msgspec.json.encode(tidy)))
    return tidy


def typed_views(text: str) -> tuple[str, ...]:
    """The views in a line such as `prior rcc, R-CC`. What is no view is kept, to be named."""
    joined = re.sub(r"\b([RL])[-_ ](?=[A-Z])", r"\1", text, flags=re.IGNORECASE)
    return tuple(re.findall(r"(?:prior\s+)?[^\s,;|]+", joined, flags=re.IGNORECASE))


def _user_file() -> Path:
    return locations.config_folder() / "protocols.json"


def _read(path: Path) -> list[ReadingProtocol]:
    try:
        return _checked(
            msgspec.json.decode(path.read_text("utf-8-sig"), type=list[ReadingProtocol])
        )
    except (OSError, ValueError, msgspec.DecodeError, UserError) as error:
        raise UserError(f"{path}: {error}") from error


def _checked(protocols: Sequence[ReadingProtocol]) -> list[ReadingProtocol]:
    names = [protocol.name.strip() for protocol in protocols]
    if not names or not all(names) or len(set(names)) < len(names):
        raise UserError("There must be a protocol, and each needs a name of its own")
    for protocol in protocols:
        if not 0 < len(protocol.steps) <= MOST_STEPS:
            raise UserError(f"“{protocol.name}” needs from 1 to {MOST_STEPS} steps")
    return [
        ReadingProtocol(name, tuple(map(_checked_step, protocol.steps)))
        for name, protocol in zip(names, protocols, strict=True)
    ]


def _checked_step(step: ProtocolStep) -> ProtocolStep:
    if step.shows is Shows.EXTRAS:
        return ProtocolStep(step.name.strip() or "Extra views", (), step.shows)
    views = []
    for view in step.views:
        if not (match := _VIEW.fullmatch(" ".join(view.split()))):
            raise UserError(f"“{view}” is no view. Write it as RCC, LMLO or prior RCC")
        views.append(PRIOR * bool(match[1]) + match[2].upper())
    name = step.name.strip() or ", ".join(views)
    if not 0 < len(views) <= MOST_VIEWS or len(set(views)) < len(views):
        raise UserError(f"The step “{name}” needs from 1 to {MOST_VIEWS} different views")
    return ProtocolStep(name, tuple(views), step.shows)
