"""Header checksums and training patients of the models that were shipped in format 1.

That format stores neither, and users may hold copies of those models.
"""

import functools
import json
from pathlib import Path

from safetensors import safe_open
from safetensors.numpy import load_file

from mammoviewer import locations
from mammoviewer.models.seen import SeenPatients


def record_path() -> Path:
    return locations.resources() / "models" / "format-1.safetensors"


@functools.cache
def shipped_headers() -> dict[str, str]:
    """The checksum of each shipped model's header, by that of its arrays. Copies are known too."""
    with safe_open(record_path(), "numpy") as file:
        return json.loads(file.metadata()["headers"])


@functools.cache
def seen_by_shipped() -> SeenPatients:
    """The patients that the shipped models saw: CBIS-DDSM's training split."""
    return SeenPatients.from_arrays(load_file(record_path()))
