"""The images in a source's folders, for sources that name them by something other than a file."""

from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mammoviewer.exchange.resolver import ImageResolver
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.read import digest_of, files_under, read_header


@dataclass
class NearbyImages:
    """Each index is made when it is first needed."""

    resolver: ImageResolver
    staged: Container[Path]
    """Their headers are not read again."""
    chosen: Path | None
    """The folder in which the user has said that the images are."""
    with_progress: Callable[[list[Path], str], Iterable[Path]]

    @cached_property
    def headers(self) -> dict[Path, Header]:
        found = {}
        unread = [file for file in self.resolver.files if file not in self.staged]
        for file in self.with_progress(unread, "images' headers"):
            with suppress(ImageError):
                found[file] = read_header(file)
        return found

    @cached_property
    def with_uid(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for file, header in self.headers.items():
            found.setdefault(header.instance_uid, []).append(file)
        return found

    @cached_property
    def by_digest(self) -> dict[str, Path]:
        """The chosen folder's files, by the first 16 digits."""
        files = list(files_under([self.chosen])) if self.chosen else []
        digests = {}
        for file in self.with_progress(files, "images to match by content"):
            with suppress(ImageError):
                digests[digest_of(file)[:16]] = file
        return digests
