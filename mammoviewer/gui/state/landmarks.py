"""The landmarks of images: found in the background, and corrected by the reader."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, Signal

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.landmarks import Correction, Landmarks, find_landmarks, has_landmarks
from mammoviewer.gui.state.session import Session
from mammoviewer.imaging.arrays import Mask
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.progress import Progress
from mammoviewer.project.database import StoreError
from mammoviewer.project.landmarks import correction_of

_MOST_IMAGES = 64


class LandmarkStore(QObject):
    """Gives each image's landmarks with the current reader's corrections."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._found: dict[ImageRecord, tuple[Landmarks, Mask] | None] = {}
        self._last_read: dict[tuple[str, str], Correction] = {}
        self._draft: tuple[ImageRecord, Correction] | None = None
        session.images_forgotten.connect(self._forget)

    def of(self, record: ImageRecord) -> Landmarks | None:
        """None if the view has none, or they are being looked for; `changed` then follows."""
        found, correction = self._look(record), self.correction(record)
        if self._draft and self._draft[0].id == record.id:
            correction = self._draft[1]
        return found[0].corrected(correction) if found and correction else None

    def breast(self, record: ImageRecord) -> Mask | None:
        """The mask in which they were found; in a stack, that of its middle slice."""
        found = self._look(record)
        return found[1] if found else None

    def correction(self, record: ImageRecord) -> Correction | None:
        """None if another program has held the project ever since it was first asked for."""
        session = self._session
        key = record.digest, session.reader.id
        with suppress(StoreError), session.project.database.impatient():
            self._last_read[key] = correction_of(session.project, record.id, session.reader.id)
        return session.outbox.waiting_correction(*key) or self._last_read.get(key)

    def set_draft(self, record: ImageRecord, correction: Correction | None) -> None:
        """Show a correction in mid-gesture."""
        self._draft = (record, correction) if correction else None
        self.changed.emit()

    def store(self, record: ImageRecord, correction: Correction) -> None:
        """Only the Editor calls this."""
        session = self._session
        session.outbox.submit_correction(record.digest, session.reader, correction)
        self._last_read[record.digest, session.reader.id] = correction
        session.outbox_changed.emit()
        self.set_draft(record, None)

    def _look(self, record: ImageRecord) -> tuple[Landmarks, Mask] | None:
        if record not in self._found and has_landmarks(record.header):
            self._found = {**dict([*self._found.items()][-_MOST_IMAGES:]), record: None}
            self._session.jobs.start(
                "Finding the nipple",
                _find,
                record,
                self._session.loader.cached(record, record.header.middle_frame),
                done=partial(self._keep, record),
                failed=lambda _: None,  # The viewport says why an image cannot be opened.
                quiet=True,
            )
        return self._found.get(record)

    def _keep(self, record: ImageRecord, found: tuple[Landmarks, Mask]) -> None:
        self._found[record] = found
        self.changed.emit()

    def _forget(self) -> None:
        self._found.clear()
        self._last_read.clear()
        self._draft = None


def _find(
    record: ImageRecord, image: Mammogram | None, progress: Progress
) -> tuple[Landmarks, Mask]:
    image = image or record.load()
    return find_landmarks(image), image.breast
