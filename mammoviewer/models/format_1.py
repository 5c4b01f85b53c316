"""What model files of format 1 lack, for the shipped ones. `scripts/format_1.py` records it."""

import functools
import json
from pathlib import Path

from safetensors import safe_open
from safetensors.numpy import load_file

from mammoviewer import locations
from mammoviewer.models.seen import Seen


def record_path() -> Path:
    return locations.resources() / "models" / "format-1.safetensors"


@functools.cache
def shipped_headers() -> dict[str, str]:
    """The checksum of each shipped model's header, by that of its arrays. Copies are known too."""
    with safe_open(record_path(), "numpy") as file:
        return json.loads(file.metadata()["headers"])


@functools.cache
def seen_by_shipped() -> Seen:
    """CBIS-DDSM's training split."""
    return Seen.from_arrays(load_file(record_path()))
