"""Small pictures of images and findings, cached in a folder for each image's digest."""

import contextlib
import hashlib
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoviewer import locations
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.errors import UserError
from mammoviewer.files import writing
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.mammogram import Mammogram, resampled
from mammoviewer.imaging.png import png_bytes

WHOLE_SIZE, CROP_SIZE = 128, 256
_EDITION = 2
"""Raised when pictures are made otherwise, so that the cached ones are not used."""
Greys = NDArray[np.uint8]


@dataclass(frozen=True)
class Thumbnail:
    """What to make: the whole image as it is shown, or a square `box` of it as it is stored."""

    record: ImageRecord
    blanked: bool = False
    """Without the air and any burned-in text."""
    box: Box | None = None
    frame: int | None = None

    def greys(self, load: Callable[[], Mammogram]) -> Greys:
        key = repr((_EDITION, self.blanked, self.box, self.frame, self.record.header.orientation))
        path = _folder(self.record.digest) / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.png"
        with contextlib.suppress(OSError, cv2.error):
            if (
                kept := cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE)
            ) is not None:
                return np.asarray(kept, np.uint8)
        image = load()
        greys = self._whole(image) if self.box is None else self._crop(image, self.box)
        with (
            contextlib.suppress(UserError),
            writing(path) as scratch,
        ):  # A full disk costs only time.
            scratch.write_bytes(png_bytes(greys))
        return greys

    def _whole(self, image: Mammogram) -> Greys:
        values = image.overview * image.text_free_mask if self.blanked else image.overview
        rows, columns = (max(1, round(n * WHOLE_SIZE / max(values.shape))) for n in values.shape)
        return _bytes(image.header.orientation.apply(resampled(values, (rows, columns))))

    def _crop(self, image: Mammogram, box: Box) -> Greys:
        picture = np.zeros((CROP_SIZE, CROP_SIZE), np.float32)
        inside, scale = box.whole(image.shape), CROP_SIZE / box.width
        corners = (np.array(inside) - (box.x0, box.y0) * 2) * scale
        place = Box(*corners.round().clip(0, CROP_SIZE))
        if inside.width and inside.height and place.width and place.height:
            values = image.values(inside, place.shape)
            kept = image.text_free(inside, place.shape) if self.blanked else 1
            picture[place.slices] = values * kept
        return _bytes(picture)


def square_around(outline: Outline, header: Header) -> Box:
    """A square with room on every side of the outline, and about 2 cm wide at least."""
    bounds = outline.bounds
    half = round(max(0.75 * max(bounds.width, bounds.height), max(header.shape) / 24, 1))
    x, y = map(round, bounds.centre)
    return Box(x, y, x, y).grown(half)


def purge_thumbnails(digest: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(_folder(digest))


def _bytes(values: NDArray[np.float32]) -> Greys:
    return np.ascontiguousarray(np.rint(values.clip(0, 1) * 255), np.uint8)


def _folder(digest: str) -> Path:
    # Hashed again, since a project from elsewhere may hold any text in place of a digest.
    name = hashlib.sha256(digest.encode()).hexdigest()[:32]
    return locations.cache_folder() / "thumbnails" / name[:2] / name
