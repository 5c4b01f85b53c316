"""The cells that say which image a row of our own tables is about."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from mammoviewer.domain.image import ImageRecord, content_of
from mammoviewer.exchange.columns import IMAGE_KEY, SOURCE_PATH, Prompt
from mammoviewer.exchange.pseudonyms import image_key
from mammoviewer.files import way_to
from mammoviewer.imaging.errors import ImageError


def names_of_prompt(prompt: Prompt, folder: Path, digest: str) -> dict[str, Any]:
    """The name as it was given, and what leads to the file from a table in `folder`.

    `digest` is the file's, where that has been read.
    """
    names = {"image": prompt.image}
    if prompt.path:
        with suppress(ImageError):
            names[IMAGE_KEY] = image_key(digest or content_of(prompt.path))
        names[SOURCE_PATH] = way_to(prompt.path.resolve(), folder.resolve())
    return names


def names_of_images(records: Sequence[ImageRecord]) -> dict[int, dict[str, Any]]:
    """The naming cells by image id. A name gets as many folders as make it unique."""
    names: dict[int, dict[str, Any]] = {}
    left, depth = list(records), 1
    while left:
        endings = [Path(*record.path.parts[-depth:]).as_posix() for record in left]
        counts = Counter(map(str.casefold, endings))
        for record, ending in zip(left, endings, strict=True):
            if counts[ending.casefold()] == 1 or depth >= len(record.path.parts):
                names[record.id] = {"image": ending, IMAGE_KEY: image_key(record.digest)}
        left, depth = [record for record in left if record.id not in names], depth + 1
    return names
