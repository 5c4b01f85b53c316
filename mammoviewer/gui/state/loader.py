"""Decodes images in the background, and keeps the latest ones."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import replace

from mammoviewer.domain.image import ImageRecord
from mammoviewer.gui.state.jobs import Jobs
from mammoviewer.imaging.framing import all_tissue
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.pyramid import pyramid_bytes
from mammoviewer.imaging.read import ImageFile
from mammoviewer.jobs import memory
from mammoviewer.progress import Progress

_AHEAD_BYTES = 600_000_000
"""Room for a four-view study and the next, each with a prior, at 13 megapixels."""
_RECENT_BYTES = 150_000_000
"""The least room for other images, such as the last study and a stack's frames."""
_MOST_IMAGES = 64


class Loader:
    """A cache of decoded images, filled by background jobs."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._images: OrderedDict[tuple[str, int], Mammogram] = OrderedDict()
        self._stacks: dict[ImageRecord, ImageFile] = {}
        self._ahead: list[tuple[ImageRecord, int]] = []
        self._held: dict[tuple[str, int], ImageRecord] = {}
        self.failed: set[str] = set()
        """The digests of the images whose last decoding failed."""
        self.finds_text = False
        """Search each image for burned-in text as it is decoded, also when reading ahead."""

    def cached(self, record: ImageRecord, frame: int) -> Mammogram | None:
        key = (record.digest, frame)
        image = self._images.get(key)
        if image is not None:
            self._images.move_to_end(key)
            if image.header != record.header:
                image = self._images[key] = replace(image, header=record.header)
        return image

    def load(
        self,
        record: ImageRecord,
        frame: int,
        owner: object,
        done: Callable[[Mammogram], None],
        failed: Callable[[Exception], None],
    ) -> None:
        def keep(image: Mammogram) -> None:
            self._keep(record, image)
            done(image)

        def fail(error: Exception) -> None:
            self.failed.add(record.digest)
            failed(error)

        self._jobs.start(
            "Opening the image",
            self._decode,
            record,
            frame,
            done=keep,
            failed=fail,
            key=f"load {record.digest}",
            follow=True,
            owner=owner,
            quiet=True,
        )

    def prefetch(self, wanted: Sequence[tuple[ImageRecord, int]]) -> None:
        """Decode these frames next, in place of any that still wait."""
        held = [(r, frame) for r, frame in self._ahead if (r.digest, frame) in self._held]
        self._ahead = [*wanted, *held]
        self._fetch_next()

    def read_ahead(self, records: Sequence[ImageRecord]) -> None:
        """Decode as many of these as there is room for, in order, and hold on to them."""
        self._held, room = {}, _AHEAD_BYTES
        for record in records:
            if (key := (record.digest, record.header.middle_frame)) not in self._held:
                room -= pyramid_bytes(record.header.shape)
                if room < 0 or len(self._held) == _MOST_IMAGES // 2:
                    break
                self._held[key] = record
        self._ahead = [(record, frame) for (_, frame), record in self._held.items()]
        self._fetch_next()

    def clear(self) -> None:
        """Forget every image, also one that is being read ahead."""
        self._jobs.cancel_owned(self)
        self._ahead.clear()
        self._held.clear()
        self.failed.clear()
        self._images.clear()
        self._stacks.clear()

    def _fetch_next(self) -> None:
        if any(job.key == "prefetch" for job in self._jobs.active):
            return
        while self._ahead:
            record, frame = self._ahead.pop(0)
            if self.cached(record, frame) is None:
                self._jobs.start(
                    "Reading ahead",
                    self._decode,
                    record,
                    frame,
                    done=lambda image, record=record: self._keep(record, image),  # type: ignore[misc]
                    failed=lambda _, record=record: self.failed.add(record.digest),  # type: ignore[misc]
                    ended=self._fetch_next,
                    key="prefetch",
                    owner=self,
                    quiet=True,
                )
                return

    def _decode(self, record: ImageRecord, frame: int, progress: Progress) -> Mammogram:
        file = self._stacks.get(record) or record.open()
        if record.header.frames > 1:
            self._stacks = dict([*self._stacks.items(), (record, file)][-8:])
        progress(0.2, "")
        image = file.frame(frame)
        image.pyramid.level(image.pyramid.depth)
        if record.header.frames == 1 or image.frame == record.header.middle_frame:
            all_tissue(image)  # Views are fitted to it.
        if self.finds_text:
            progress(0.5, "")
            _ = image.blanking
        memory.trim()
        return image

    def _keep(self, record: ImageRecord, image: Mammogram) -> None:
        self._images[record.digest, image.frame] = image
        self.failed.discard(record.digest)
        sizes = {key: pyramid_bytes(kept.shape) for key, kept in self._images.items()}
        others = [key for key in sizes if key not in self._held]
        held = sum(sizes.values()) - (used := sum(sizes[key] for key in others))
        room = (
            max(_AHEAD_BYTES - held, _RECENT_BYTES) if record.header.frames > 1 else _RECENT_BYTES
        )
        for key in others[:-1]:
            if used <= room and len(self._images) <= _MOST_IMAGES:
                break
            used -= sizes[key]
            del self._images[key]
