"""Decodes images in the background, and keeps the latest ones."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import replace

from mammoviewer.domain.image import ImageRecord
from mammoviewer.gui.state.jobs import Jobs
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.read import ImageFile
from mammoviewer.jobs import memory
from mammoviewer.progress import Progress

BUDGET_BYTES = 310_000_000
"""Room for a four-view study and the next at 13 megapixels."""
_MOST_IMAGES = 64


class Loader:
    """A cache of decoded images, filled by background jobs."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._images: OrderedDict[tuple[str, int], Mammogram] = OrderedDict()
        self._stacks: dict[ImageRecord, ImageFile] = {}
        self._ahead: list[tuple[ImageRecord, int]] = []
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

        self._jobs.start(
            "Opening the image",
            self._decode,
            record,
            frame,
            done=keep,
            failed=failed,
            key=f"load {record.digest}",
            follow=True,
            owner=owner,
            quiet=True,
        )

    def prefetch(self, wanted: Sequence[tuple[ImageRecord, int]]) -> None:
        """Decode these one after another, in place of those that still wait."""
        self._ahead = list(wanted)
        self._fetch_next()

    def clear(self) -> None:
        self._ahead.clear()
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
                    failed=lambda _: None,  # It is reported when the user gets there.
                    ended=self._fetch_next,
                    key="prefetch",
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
            _ = image.breast  # Views are fitted to it.
        if self.finds_text:
            progress(0.5, "")
            _ = image.blanking
        memory.trim()
        return image

    def _keep(self, record: ImageRecord, image: Mammogram) -> None:
        self._images[record.digest, image.frame] = image
        while len(self._images) > 1 and (
            len(self._images) > _MOST_IMAGES
            or sum(kept.pixels.nbytes for kept in self._images.values()) * 4 / 3 > BUDGET_BYTES
        ):
            self._images.popitem(last=False)
