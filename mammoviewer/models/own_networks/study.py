"""Which of a study's images fills each of a network's views."""

from collections.abc import Callable, Sequence
from pathlib import Path

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.study import Study
from mammoviewer.errors import Refusal
from mammoviewer.imaging.mammogram import Mammogram

_OTHER_SIDE = {"L": "R", "R": "L"}


def filled_views(
    images: Sequence[Mammogram],
    views: Sequence[str],
    missing: str,
    check: Callable[[Mammogram], object],
) -> tuple[list[int | None], list[str]]:
    """For each view its image's index, or None for a blank; and a note for each stand-in.

    An image that `check` refuses counts as missing.
    """
    records = (ImageRecord("", Path(), 0, 0, x.header, id=index) for index, x in enumerate(images))
    study, notes = Study(tuple(records)), []

    def find(view: str) -> int | str:
        if (record := study.view(view)) is None:
            return f"The study has no {view} view."
        try:
            check(images[record.id])
        except Refusal as refusal:
            return f"The {view} view cannot be used. {refusal}"
        return record.id

    def fill(view: str) -> int | None:
        if isinstance(found := find(view), int):
            return found
        other = _OTHER_SIDE[view[0]] + view[1:]
        if missing == "other-side" and isinstance(stand_in := find(other), int):
            notes.append(f"{found} The {other} view stood in for it.")
            return stand_in
        if missing != "blank":
            raise Refusal(f"{found} This network needs {', '.join(views)}.")
        notes.append(f"{found} A blank image stood in for it.")
        return None

    filled = [fill(view) for view in views]
    if all(index is None for index in filled):
        raise Refusal(f"The study has no usable view among {', '.join(views)}.")
    return filled, notes
