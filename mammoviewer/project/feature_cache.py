"""Features on disk, in a folder for each image's digest, so that they can be purged with it."""

import contextlib
import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from mammoviewer import __version__, locations
from mammoviewer.errors import UserError
from mammoviewer.files import writing

_REVISION = 2
"""Raise it when images are read or refused differently, since a cached row skips both."""


def cached(
    digest: str, settings: Any, compute: Callable[[], dict[str, NDArray[Any]]]
) -> dict[str, NDArray[Any]]:
    """`settings` is everything else that the result depends on, as plain JSON values."""
    path = _path(digest, settings)
    with contextlib.suppress(OSError, SafetensorError):
        return load(path.read_bytes())
    arrays = {name: np.array(array, order="C") for name, array in compute().items()}
    with contextlib.suppress(UserError), writing(path) as scratch:  # A full disk costs only time.
        scratch.write_bytes(save(arrays))
    return arrays


def is_cached(digest: str, settings: Any) -> bool:
    return _path(digest, settings).exists()


def purge_features(digest: str) -> None:
    """Forget everything that was computed from this image."""
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(_folder(digest))


def _path(digest: str, settings: Any) -> Path:
    facts = json.dumps([__version__, _REVISION, settings], sort_keys=True)
    return _folder(digest) / f"{hashlib.sha256(facts.encode()).hexdigest()[:32]}.safetensors"


def _folder(digest: str) -> Path:
    if not digest.isalnum():
        raise UserError(f"{digest!r} is not an image's digest")
    return locations.cache_folder() / "features" / digest[:2] / digest
