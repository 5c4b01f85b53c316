"""The dense areas of the open images, measured in the background, and the reader's thresholds."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from mammoviewer.domain.density import tissue_of
from mammoviewer.domain.landmarks import Landmarks, has_landmarks
from mammoviewer.errors import Refusal
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.landmarks import LandmarkStore
from mammoviewer.gui.state.session import Session
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.density.area import DenseArea
from mammoviewer.models.refusals import check_image
from mammoviewer.progress import Progress

_WAITING = "Measuring…"


class _Measured(NamedTuple):
    landmarks: Landmarks
    area: DenseArea | str


class DenseAreas(QObject):
    """Follows each image's landmarks, as the reader has corrected them."""

    changed = Signal()

    def __init__(self, session: Session, landmarks: LandmarkStore) -> None:
        super().__init__(session)
        self._session, self.landmarks = session, landmarks
        self.active = False
        self._measured: dict[Mammogram, _Measured] = {}
        self._running: set[Mammogram] = set()
        self._thresholds: dict[tuple[str, str], float] = {}
        for signal in (
            landmarks.changed,
            session.active_changed,
            session.document_changed,
            session.reading_changed,
            session.reader_changed,
            session.visibility_changed,
        ):
            signal.connect(self._refresh)

    def measure(self, active: bool) -> None:
        if active != self.active:
            self.active = active
            self._measured.clear()
            self._refresh()
            self.changed.emit()

    def of(self, document: Document) -> DenseArea | str:
        """The image's dense area, or why none is shown."""
        if not self._session.visibility.about_image(document.reading, [document]):
            return self._session.visibility.why_withheld("Hidden until you mark the image done.")
        if reason := _why_not(document):
            return reason
        measured = document.image and self._measured.get(document.image)
        return measured.area if measured else _WAITING

    def threshold(self, document: Document) -> float | None:
        """The one that the reader has set; None for the automatic one."""
        return self._thresholds.get(self._key(document))

    def set_threshold(self, document: Document, threshold: float | None) -> None:
        if threshold is None:
            self._thresholds.pop(self._key(document), None)
        else:
            self._thresholds[self._key(document)] = threshold
        self.changed.emit()

    def _key(self, document: Document) -> tuple[str, str]:
        return document.record.digest, self._session.reader.id

    def _refresh(self, *_: object) -> None:
        if not self.active or self._session.closed:
            return
        shown = {d.image: d for d in self._session.documents if d.image and not _why_not(d)}
        self._measured = {image: m for image, m in self._measured.items() if image in shown}
        for image, document in shown.items():
            landmarks, last = self.landmarks.of(document.record), self._measured.get(image)
            if (
                landmarks
                and image not in self._running
                and not (last and last.landmarks == landmarks)
            ):
                self._running.add(image)
                self._session.jobs.start(
                    "Measuring the dense area",
                    _measure,
                    image,
                    landmarks,
                    done=partial(self._keep, image, landmarks),
                    failed=partial(self._fail, image, landmarks),
                    ended=partial(self._running.discard, image),
                    quiet=True,
                )
        self.changed.emit()

    def _keep(self, image: Mammogram, landmarks: Landmarks, area: DenseArea | str) -> None:
        self._measured[image] = _Measured(landmarks, area)
        self._running.discard(image)
        self._refresh()

    def _fail(self, image: Mammogram, landmarks: Landmarks, error: Exception) -> None:
        reason = str(error) if isinstance(error, Refusal) else "It could not be measured."
        self._keep(image, landmarks, reason)


def _why_not(document: Document) -> str:
    header = document.record.header
    if document.problem:
        return "The image could not be opened."
    if header.frames > 1:
        return "A slice of a stack does not show how dense the breast is."
    return "" if has_landmarks(header) else "This view does not show a whole breast."


def _measure(image: Mammogram, landmarks: Landmarks, progress: Progress) -> DenseArea:
    check_image(image)
    return DenseArea.of(tissue_of(image, landmarks))
