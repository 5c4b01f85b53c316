"""Side and view from a file's name, for files whose header does not give them."""

import re

from mammoviewer.imaging.header import VIEWS

_VIEW = "|".join(sorted(VIEWS, key=len, reverse=True))
_SIDE = "LEFT|RIGHT|L|R"
_PAIRS = (
    re.compile(rf"(?<![A-Z])(?P<side>{_SIDE})[-_. ]*(?P<view>{_VIEW})(?![A-Z])"),
    re.compile(rf"(?<![A-Z])(?P<view>{_VIEW})[-_. ]+(?P<side>{_SIDE})(?![A-Z])"),
)
_INBREAST_OBLIQUE = re.compile(r"_MG_(?P<side>[LR])_ML_ANON")


def side_and_view(name: str) -> tuple[str | None, str | None]:
    """Reads `RCC`, `LEFT_MLO`, `cc-r` and the like. A name that holds two readings gives none."""
    if inbreast := _INBREAST_OBLIQUE.search(name.upper()):
        return inbreast["side"], "MLO"
    for pattern in _PAIRS:
        found = {(match["side"][0], match["view"]) for match in pattern.finditer(name.upper())}
        if found:
            return found.pop() if len(found) == 1 else (None, None)
    return None, None


def around_view(name: str) -> tuple[str, str] | None:
    """What stands before and after the side and view: the same for the files of one study."""
    for pattern in _PAIRS:
        if match := pattern.search(name.upper()):
            return name[: match.start()], name[match.end() :]
    return None
