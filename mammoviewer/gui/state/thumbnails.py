"""Thumbnails made in the background, one at a time and only of what is in view."""

from collections import OrderedDict

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QPixmap

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.visibility import Content
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.figures import picture
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.progress import Progress
from mammoviewer.project.thumbnails import Greys, Thumbnail

_KEPT = 600


def _make(thumbnail: Thumbnail, image: Mammogram | None, progress: Progress) -> Greys:
    return thumbnail.greys(lambda: image or thumbnail.record.load(thumbnail.frame))


class ThumbnailCache(QObject):
    """The thumbnails of one view. Burned-in text is blanked while identity is hidden."""

    arrived = Signal()
    """Repaint: whatever is still in view and missing is then asked for again."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._kept: OrderedDict[Thumbnail, QPixmap] = OrderedDict()
        self._wanted: Thumbnail | None = None
        self._busy = False
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._start)
        session.images_forgotten.connect(self._clear)

    def get(
        self, record: ImageRecord, box: Box | None = None, frame: int | None = None
    ) -> QPixmap | None:
        """None until it has been made; a null pixmap if the image cannot be opened."""
        blanked = not self._session.visibility.allows(Content.IDENTITY)
        thumbnail = Thumbnail(record, blanked, box, frame)
        if thumbnail in self._kept:
            self._kept.move_to_end(thumbnail)
            return self._kept[thumbnail]
        if self._wanted is None and not self._busy:
            self._wanted = thumbnail
            self._soon.start(0)
        return None

    def _clear(self) -> None:
        self._session.jobs.cancel_owned(self)
        self._kept.clear()
        self._wanted = None

    def _start(self) -> None:
        session, thumbnail = self._session, self._wanted
        if thumbnail is None or session.closed:
            return
        if any(not (document.image or document.problem) for document in session.documents):
            self._soon.start(50)  # The images that are to be read come first.
            return
        frame = thumbnail.record.header.middle_frame if thumbnail.frame is None else thumbnail.frame

        def done(greys: Greys) -> None:
            self._keep(thumbnail, QPixmap.fromImage(picture(greys)))

        self._wanted, self._busy = None, True
        session.jobs.start(
            "Making a thumbnail",
            _make,
            thumbnail,
            session.loader.cached(thumbnail.record, frame),
            done=done,
            failed=lambda _: self._keep(thumbnail, QPixmap()),
            ended=self._ended,
            owner=self,
            quiet=True,
        )

    def _keep(self, thumbnail: Thumbnail, pixmap: QPixmap) -> None:
        self._kept[thumbnail] = pixmap
        if len(self._kept) > _KEPT:
            self._kept.popitem(last=False)

    def _ended(self) -> None:
        self._busy = False
        self.arrived.emit()
