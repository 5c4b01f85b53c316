"""Which image a file of annotations or a mask belongs to, by its name."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from mammoviewer.exchange.file_names import (
    IMAGE_SUFFIXES,
    MASK_ENDING,
    SPLIT_NAMES,
    case_folders,
    is_mask,
    stem_of,
)
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.finder import NotFound
from mammoviewer.exchange.incoming.staged import Entry
from mammoviewer.exchange.own_files import is_exported_picture
from mammoviewer.exchange.pseudonyms import IMAGE_NAME
from mammoviewer.exchange.text import RowError
from mammoviewer.files import visible

_FRAME = re.compile(r"-frame(\d{3,4})$")
_SUFFIX = re.compile(r"\.(nii(\.gz)?|(seg\.)?nrrd|txt|xml|(geo)?json|roi|zip)$", re.IGNORECASE)
_ENDING = re.compile(r"(^|[-_. ])(roi(s|set)?|labels?|annotations?|untitled)$|^\d{4}(-\d{4})+$")
"""What tools add to an image's name, and what they call a file by default."""


def names_of(file: Path) -> list[str]:
    """What its image may be called, in order. An empty name means the folder's only image."""
    stem = stem_of(_SUFFIX.sub("", file.name))
    return [stem, stem_of(MASK_ENDING.sub("", _ENDING.sub("", stem))), _FRAME.sub("", stem)]


def frame_in_name(file: Path) -> int | None:
    """The frame that a name such as `a-frame003.png` gives."""
    numbered = _FRAME.search(names_of(file)[0])
    return int(numbered[1]) if numbered else None


def folders_above(context: ImportContext, folder: Path) -> Iterator[Path]:
    """The folder and those above it that are the same data set's.

    Outside the source, only a folder such as `labels` or `train` belongs to the one above.
    """
    yield folder
    while folder != folder.parent and (
        context.folder in folder.parents
        or not case_folders([folder.name])
        or folder.name.casefold() in SPLIT_NAMES
    ):
        folder = folder.parent
        yield folder


def image_of(
    context: ImportContext, file: Path, what: str, is_other: Callable[[Path], bool] | None = None
) -> Entry:
    """`what` the file is goes into the message. `is_other` tells masks from images."""

    def is_image(path: Path) -> bool:
        if is_other(path) if is_other else is_mask(path) and path.parent != file.parent:
            return False
        return path.suffix.lower() in (*IMAGE_SUFFIXES, "") or path.suffix[1:].isdecimal()

    key = IMAGE_NAME.search(file.name)
    names = names_of(file)
    if file.parent.name in ("labelsTr", "labelsTs"):  # nnU-Net numbers an image's channels.
        names.insert(0, f"{names[0]}_0000")
    for name in dict.fromkeys(names):
        if name:
            found = context.resolver.annotated_by(file, name, is_image)
        else:  # A folder for each case, which holds mask.png beside its image.
            beside = [path for path in visible(file.parent) if path.suffix and is_image(path)]
            if len(beside) > 1:
                raise RowError(f"could belong to {beside[0]} or {beside[1]}")
            found = next(iter(beside), None)
        if found:
            original = (
                key and is_exported_picture(found) and context.images.original_of(found, key[1])
            )
            return original or context.images.at(found)
    if key and (entry := context.images.by_content(key[1])):
        return entry
    raise NotFound(
        f"is taken for {what}, and no image of that name was found (see --images)", *names_of(file)
    )
