"""Where transfers keep their files, and purging a patient from there."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mammoviewer import locations
from mammoviewer.domain.image import ImageRecord


def folder_for(project: Path) -> Path:
    """Where a project's retrieved studies go."""
    return project.with_name(f"{project.stem}-pacs")


def sending_cache() -> Path:
    return locations.cache_folder() / "sending"


def purge_transfers(project: Path, gone: Sequence[ImageRecord]) -> None:
    """Delete what a killed retrieve or send has left of these images' studies."""
    uids = {record.header.study_uid.encode() for record in gone} - {b""}
    for file in [*sending_cache().rglob("*"), *folder_for(project).glob(".incoming-*/*")]:
        with suppress(FileNotFoundError):
            data = file.read_bytes() if file.is_file() else b""
            if any(uid in data for uid in uids):
                file.unlink()
