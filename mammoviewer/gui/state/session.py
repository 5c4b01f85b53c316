"""What is open and who is reading: state without widgets, which announces its changes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Reader, Reading, Role
from mammoviewer.domain.scheme import LabelClass
from mammoviewer.domain.visibility import Content, Visibility
from mammoviewer.gui.state.document import Document, UndoStack
from mammoviewer.gui.state.jobs import Jobs
from mammoviewer.gui.state.loader import Loader
from mammoviewer.imaging.greyscale import Look
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.project.database import StoreError
from mammoviewer.project.headers import update_headers
from mammoviewer.project.outbox import Outbox
from mammoviewer.project.rescue.files import follow_move
from mammoviewer.project.store import Project
from mammoviewer.reading.stacks import Slab

WAIT_SECONDS = 2.0
"""How long the window waits for another writer before it keeps an edit for later."""


def open_in_window(path: Path, *, create: bool = False) -> Project:
    """Open a project with the short wait for other writers that the GUI thread needs."""
    follow_move(path)
    return Project(path, create=create, wait=WAIT_SECONDS)


class Session(QObject):
    """The open project, its open images, the reader, and what they may see."""

    project_changed = Signal()
    store_changed = Signal()
    """A job or another window wrote to the project, or an image's record was corrected."""
    scheme_changed = Signal()
    """The label scheme changed, or the class that drawn findings get."""
    reader_changed = Signal()
    visibility_changed = Signal()
    """What may be seen changed: the mode, or the reader."""
    active_changed = Signal()
    """Another document is active, or the active one has its pixels or another frame."""
    document_changed = Signal(object)
    """Anything that is drawn of this Document changed."""
    reading_changed = Signal(object)
    """This Document's reading changed."""
    roi_changed = Signal()
    """The active document's selection, draft or selected outline changed."""
    changed_elsewhere = Signal()
    outbox_changed = Signal()
    images_forgotten = Signal()
    """Whoever keeps pictures of the project's images must drop them."""
    closing = Signal()
    """The last moment at which the project is open."""

    def __init__(self, project: Project, reader: Reader, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.project = project
        self.outbox = Outbox(project)
        self.scheme = project.labels.scheme()
        self._drawn_class: str = Kind.UNSPECIFIED
        self.visibility = Visibility(reader)
        self.round: int | None = None
        """None means the reader's latest on each image."""
        self.author = ""
        """Who revisions are credited to, if not the reader."""
        self.closed = False
        self.documents: list[Document] = []
        self.active: Document | None = None
        self.loader = Loader(jobs)
        self.jobs = jobs
        self._histories: dict[tuple[int, str, int], UndoStack] = {}
        self._version = self._store_version()
        self._timer = QTimer(self, interval=1000)
        self._timer.timeout.connect(self.refresh)
        self._timer.start()
        self._update_headers()

    @property
    def reader(self) -> Reader:
        """Whose reading is shown and edited."""
        return self.visibility.reader

    @property
    def loaded(self) -> Document | None:
        """The active document, once it has its pixels."""
        return self.active if self.active and self.active.image else None

    @property
    def drawn_class(self) -> LabelClass:
        """The class that the drawing tools give a new finding."""
        return self.scheme.named(self._drawn_class) or self.scheme.classes[0]

    def draw_as(self, name: str) -> None:
        self._drawn_class = name
        self.scheme_changed.emit()

    def as_drawn(self, finding: Finding) -> Finding:
        return self.scheme.with_class(finding, self.drawn_class)

    def use_project(self, project: Project) -> None:
        self.show([])
        self.outbox.flush()
        self.project.close()
        self.project, self.outbox = project, Outbox(project)
        self.scheme = project.labels.scheme()
        self.draw_as(Kind.UNSPECIFIED)
        self._histories.clear()
        self.forget_images()
        self._version = self._store_version()
        self._update_headers()
        self.project_changed.emit()
        self.outbox_changed.emit()

    def use_reader(self, reader: Reader, round: int | None = None, author: str = "") -> None:
        self.visibility = replace(self.visibility, reader=reader)
        self.round, self.author = round, author
        for document in self.documents:
            self._reread(document)
        if reader.role is Role.LEARNER:
            self.draw_as(Kind.UNSPECIFIED)
        self.reader_changed.emit()
        self.visibility_changed.emit()

    def set_visibility(self, **changes: Any) -> None:
        """Change fields of the Visibility other than its reader."""
        self.visibility = replace(self.visibility, **changes)
        self.loader.finds_text = not self.visibility.allows(Content.IDENTITY)
        self.visibility_changed.emit()

    def forget_images(self) -> None:
        self.loader.clear()
        self.images_forgotten.emit()

    def show(self, records: Sequence[ImageRecord]) -> None:
        """Make these the open documents. Those that stay open keep their state and their jobs."""
        before = {document.record.id: document for document in self.documents}
        self.documents = [before.pop(r.id) if r.id in before else self._open(r) for r in records]
        for document in before.values():
            self.jobs.cancel_owned(document)
        if self.active not in self.documents:
            self.activate(None)

    def activate(self, document: Document | None) -> None:
        if document is not self.active:
            if self.active:
                self.active.draft = None
            self.active = document
            self.active_changed.emit()
            self.roi_changed.emit()

    def select(self, document: Document, finding_id: str | None) -> None:
        if (document.selected_id, document.draft) != (finding_id, None):
            document.selected_id, document.draft = finding_id, None
            self._roi_changed(document)

    def set_draft(self, document: Document, outline: Outline | None) -> None:
        document.draft = outline
        self._roi_changed(document)

    def set_look(self, document: Document, look: Look) -> None:
        document.look = look
        self.document_changed.emit(document)

    def set_frame(self, document: Document, frame: int) -> None:
        document.frame = frame
        self.fetch(document)

    def show_frame(self, document: Document, image: Mammogram, slab: Slab | None) -> None:
        """Go to a frame that is already decoded."""
        document.frame, document.slab = image.frame, slab
        self._show_image(document, image)

    def set_slab(self, document: Document, slab: Slab | None) -> None:
        document.slab = slab
        self.document_changed.emit(document)

    def set_reading(self, document: Document, reading: Reading) -> None:
        """Show a changed reading. Only the Editor calls this, as it stores the change."""
        # Undo may bring a finding back whose class has been changed since.
        findings = tuple(map(self.scheme.applied, reading.findings))
        document.reading, document.draft = replace(reading, findings=findings), None
        if document.selected is None:
            document.selected_id = None
        self.reading_changed.emit(document)
        self._roi_changed(document)

    def correct(self, record: ImageRecord) -> None:
        """Store corrections to an image's side, view or spacing."""
        self.project.images.update(record)
        self.refresh(force=True)

    def remember(self, store: Callable[[], object]) -> None:
        """Store something that is not worth a message if the project cannot be written."""
        try:
            store()
        except StoreError:
            return

    def refresh(self, force: bool = False) -> None:
        """Retry waiting edits, and take in what others have written. Runs every second.

        Call it with `force` after writing through `project` itself.
        """
        waiting = len(self.outbox)
        try:
            with self.project.database.impatient():
                version = self._store_version()
                self.outbox.flush()
        except StoreError:
            if not force:
                return
            version = self._store_version()
        if waiting:
            self.outbox_changed.emit()
        if version == self._version and not force:
            return
        self._version = version
        if (scheme := self.project.labels.scheme()) != self.scheme:
            self.scheme = scheme
            self.scheme_changed.emit()
        for document in self.documents:
            record = self.project.images.get(document.record.id)
            if record is not None and record != document.record:
                document.record = record
                self.fetch(document)
            if record is not None and self._reread(document) and not force:
                self.changed_elsewhere.emit()
        self.store_changed.emit()

    def fetch(self, document: Document) -> None:
        def loaded(image: Mammogram | None, problem: str = "") -> None:
            if image:  # The record may have changed while it was being decoded.
                image = self.loader.cached(document.record, image.frame) or image
            if image and image.frame != document.frame and document.image:
                # A later frame came from the cache while this one was being decoded.
                image = self.loader.cached(document.record, document.frame) or image
            self._show_image(document, image, problem)

        if image := self.loader.cached(document.record, document.frame):
            loaded(image)
        else:
            self.loader.load(
                document.record, document.frame, document, loaded, lambda e: loaded(None, str(e))
            )

    def close(self) -> None:
        self._timer.stop()
        self.jobs.close()
        self.outbox.flush()
        self.project.close()

    def _show_image(self, document: Document, image: Mammogram | None, problem: str = "") -> None:
        document.image, document.problem = image, problem
        self.document_changed.emit(document)
        if document is self.active:
            self.active_changed.emit()
            self.roi_changed.emit()

    def _update_headers(self) -> None:
        """Bring what an earlier release stored up to date, in the background."""
        project = self.project

        def done(unstored: dict[str, Header]) -> None:
            if project is self.project:
                project.images.unstored = unstored
                self.refresh(force=bool(unstored))

        self.jobs.start(
            "Reading headers",
            update_headers,
            project,
            done=done,
            failed=lambda _: None,  # A fault of the project is reported when it is next used.
            owner=project,
            quiet=True,
        )

    def _open(self, record: ImageRecord) -> Document:
        reading = self._stored(record)
        document = Document(
            record, reading, self._history(reading), frame=record.header.middle_frame
        )
        self.fetch(document)
        return document

    def _stored(self, record: ImageRecord) -> Reading:
        reading = self.project.readings.get(record.id, self.reader, self.round)
        return self.outbox.with_waiting(record.digest, replace(reading, reader=self.reader))

    def _history(self, reading: Reading) -> UndoStack:
        key = (reading.image_id, reading.reader.id, reading.round)
        return self._histories.setdefault(key, UndoStack())

    def _reread(self, document: Document) -> bool:
        reading = self._stored(document.record)
        changed = reading != document.reading
        if changed:
            document.history = self._history(reading)
            self.set_reading(document, reading)
        return changed

    def _roi_changed(self, document: Document) -> None:
        self.document_changed.emit(document)
        if document is self.active:
            self.roi_changed.emit()

    def _store_version(self) -> int:
        return self.project.database.version()
