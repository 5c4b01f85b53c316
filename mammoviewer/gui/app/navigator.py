"""Opens studies, steps through their layouts, and goes from one study to the next."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.study import Study
from mammoviewer.domain.visibility import Content
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.state.session import Session
from mammoviewer.reading.hanging import Hanging, Layout

_MOST_SKIPPED = 250


class StudyNavigator(QObject):
    """Knows the open study, its layout, and its place in the case list."""

    leaving = Signal()
    """The open study is about to go."""
    study_changed = Signal()
    """Another study is open, or none."""
    hung = Signal()
    """The viewports show other images."""
    ranking_wanted = Signal(str)
    """Asks the case list to sort by the scores of the model of this name."""

    def __init__(self, session: Session, canvas: ViewportGrid, settings: QSettings) -> None:
        super().__init__(session)
        self._session, self._canvas, self._settings = session, canvas, settings
        self.hanging: Hanging | None = None
        self.layout = Layout.SINGLE
        self._listed: NDArray[np.intp] | None = None
        self._by_study = False
        self._seen: set[int] = set()
        self._failed: set[int] = set()
        self.leaving.connect(self._seen.clear)
        self.hung.connect(self._note_seen)
        session.document_changed.connect(self._note_seen)
        self._place = 0
        self._anchor = 0
        self._idle = QTimer(self, singleShot=True, interval=120)
        self._idle.timeout.connect(self._read_ahead)
        session.project_changed.connect(self.close)
        session.store_changed.connect(self._follow_store)
        session.active_changed.connect(self._idle.start)
        session.active_changed.connect(self._note_place)
        canvas.double_clicked.connect(self.toggle_single)

    @property
    def study(self) -> Study | None:
        return self.hanging.study if self.hanging else None

    @property
    def listed(self) -> list[int]:
        """The ids of the images in the case list, in its order."""
        return [] if self._listed is None else self._listed.tolist()

    def set_listed(self, image_ids: NDArray[np.intp], *, by_study: bool = False) -> None:
        """For the case list: each listed image, a study's images together if `by_study`.

        Until the list has been built, images follow each other as added.
        """
        self._listed, self._by_study = image_ids, by_study
        self._note_place()

    def open_study(self, image_id: int) -> None:
        """Show the study of this image from its start."""
        if record := self._session.project.images.get(image_id):
            self.open(self._first_in_layout(record).id)

    def next_to_read(self) -> bool:
        """Open the next listed study that the reader has not signed. False if there is none."""
        return self.next_study()

    def unseen(self) -> list[ImageRecord]:
        """The open study's images for reading that have not been on screen since it opened."""
        images = self.study.images if self.study else ()
        return [r for r in images if r.id not in self._seen and not r.header.for_processing]

    def failed(self) -> list[ImageRecord]:
        """The open study's images that could not be loaded."""
        return [r for r in (self.study.images if self.study else ()) if r.id in self._failed]

    def _note_seen(self) -> None:
        for document in self._session.documents:
            if document.image:
                self._seen.add(document.record.id)
                self._failed.discard(document.record.id)
            elif document.problem:
                self._failed.add(document.record.id)

    def place_of(self, image_id: int) -> int | None:
        places = np.flatnonzero(self._listed == image_id)
        return int(places[0]) if len(places) else None

    def neighbour(self, image_id: int, direction: int) -> int | None:
        """The listed image after (+1) or before (-1) an image. A quiz has none."""
        if not self._session.visibility.allows(Content.PROJECT):
            return None
        if self._listed is None:
            return self._session.project.images.neighbour(image_id, direction)
        place = self.place_of(image_id)
        if place is None:  # It has left the list, and the next image has taken its place.
            place = min(self._place, len(self._listed)) - (direction > 0)
        place += direction
        return int(self._listed[place]) if 0 <= place < len(self._listed) else None

    def open(self, image_id: int, finding_id: str | None = None) -> None:
        """Show an image in its study's hanging, and make it the active one."""
        session = self._session
        record = session.project.images.get(image_id)
        if record is None:
            return
        hanging = Hanging.of(session.project, record)
        same = self.study is not None and image_id in self.study.image_ids
        if self.hanging and not same:
            self.leaving.emit()
        self._anchor = image_id
        if not same:
            self._canvas.gestures.abandon()
            self._canvas.hang([], [], False)
            session.show([])
        self.hanging = hanging
        self.hang(hanging.layout_for(record, self.layout if same else self._preferred()), record)
        if not same:
            self.study_changed.emit()
        if finding_id and session.active:
            self.reveal(finding_id)

    def reveal(self, finding_id: str) -> None:
        """Select a finding of the active image, and bring its frame and place into view."""
        session, viewport = self._session, self._canvas.active
        finding = session.active.reading.finding(finding_id) if session.active else None
        if session.active and finding and viewport:
            if finding.frame != session.active.frame:
                session.set_frame(session.active, finding.frame)
            session.select(session.active, finding_id)
            if finding.outline:
                self._canvas.navigation.reveal(viewport, finding.outline.bounds)

    def close(self) -> None:
        if self.hanging:
            self.leaving.emit()
        self._canvas.gestures.abandon()
        self.hanging = None
        self._canvas.hang([], [], False)
        self._session.show([])
        self.study_changed.emit()
        self.hung.emit()

    def hang(self, layout: Layout, focus: ImageRecord | None = None) -> None:
        session = self._session
        focus = focus or (session.active.record if session.active else None)
        if self.hanging is None or focus is None:
            return
        self._canvas.gestures.abandon()
        slots = self.hanging.slots(layout, focus)
        records = [slot.record for slot in slots if slot.record]
        if focus.id not in (record.id for record in records):
            current = [slot.record for slot in slots if slot.record and not slot.prior]
            side = focus.header.side
            focus = max(current, key=lambda record: record.header.side == side)
        self.layout = layout
        session.show(records)
        if [viewport.slot for viewport in self._canvas.viewports] != slots:
            self._canvas.hang(slots, session.documents, len(self.hanging.images) > 1)
        session.activate(next(d for d in session.documents if d.record.id == focus.id))
        self.hung.emit()

    def choose(self, layout: Layout, focus: ImageRecord | None = None) -> None:
        """Hang as the user asks, and open later studies the same way."""
        self._settings.setValue("hanging", layout.name)
        self.hang(layout, focus)

    def next_hanging(self, direction: int = 1) -> None:
        if self.hanging:
            layouts = self.hanging.layouts()
            self.choose(layouts[(layouts.index(self.layout) + direction) % len(layouts)])

    def toggle_single(self) -> None:
        if self.hanging and self._session.active:
            several = self.hanging.layout_for(self._session.active.record, self._preferred())
            if several is Layout.SINGLE:
                several = self.hanging.layouts()[0]
            self.hang(several if self.layout is Layout.SINGLE else Layout.SINGLE)

    def next_study(self, direction: int = 1) -> bool:
        image_id = self._next_image(direction)
        record = None if image_id is None else self._session.project.images.get(image_id)
        if record:
            self.open(self._first_in_layout(record).id)
            self._anchor = record.id  # The next step goes on from its place in the list.
        return record is not None

    def resume(self) -> None:
        """Open the image that was open last, or else the first."""
        project = self._session.project
        last = project.records.get("window", "last image", 0)
        image_id = last if project.images.get(last) else project.images.neighbour(0, 1)
        if image_id is not None:
            self.open(image_id)

    def remember_place(self) -> None:
        session = self._session
        if self.hanging and session.active and not len(session.outbox):
            records, image_id = session.project.records, session.active.record.id
            if image_id not in self.hanging.study.image_ids:
                image_id = self._anchor
            if session.project.images.get(image_id):
                session.remember(
                    lambda: records.put("window", "last image", image_id, image_id=image_id)
                )

    def _preferred(self) -> Layout:
        return Layout.__members__.get(str(self._settings.value("hanging")), Layout.OVERVIEW)

    def _first_in_layout(self, record: ImageRecord) -> ImageRecord:
        """The image itself, or another of its study if the reader's layout lacks it."""
        hanging, layout = Hanging.of(self._session.project, record), self._preferred()
        slots = hanging.slots(layout, record) if layout in hanging.layouts() else []
        shown = [slot.record for slot in slots if slot.record and not slot.prior]
        return record if record in shown or not shown else shown[0]

    def _note_place(self) -> None:
        active = self._session.active
        if active and (place := self.place_of(active.record.id)) is not None:
            self._place = place

    def _next_image(self, direction: int) -> int | None:
        """Someone who reads single views goes image by image; otherwise a study counts once."""
        by_study = self._preferred() is not Layout.SINGLE
        skipped = self.study.image_ids if self.study and by_study else ()
        image_id: int | None = self._anchor
        for _ in range(_MOST_SKIPPED):
            image_id = None if image_id is None else self.neighbour(image_id, direction)
            if image_id not in skipped:
                break
        return image_id

    def _follow_store(self) -> None:
        """Views of the open study may have been added, corrected or removed."""
        active = self._session.active
        if self.hanging is None or active is None:
            return
        project = self._session.project
        anchor, focus = project.images.get(self._anchor), project.images.get(active.record.id)
        if anchor is None or focus is None:
            self.close()
        elif (hanging := Hanging.of(project, anchor)) != self.hanging:
            as_opened = self.layout is self.hanging.layout_for(active.record, self._preferred())
            self.hanging = hanging if focus in hanging.images else Hanging.of(project, focus)
            layout = self._preferred() if as_opened else self.layout
            self.hang(self.hanging.layout_for(focus, layout), focus)

    def _read_ahead(self) -> None:
        session = self._session
        if self.hanging is None:
            return
        if any(not (d.image or d.problem) for d in session.documents):
            self._idle.start()
            return
        if session.active and session.active.record.header.frames > 1:
            return
        ahead = list(self.hanging.study.images[:4])
        following = self._next_image(1)
        if following is not None and (record := session.project.images.get(following)):
            record = self._first_in_layout(record)
            hanging = Hanging.of(session.project, record)
            slots = hanging.slots(hanging.layout_for(record, self._preferred()), record)
            ahead = [slot.record for slot in slots if slot.record] + ahead
        session.loader.prefetch([(record, record.header.middle_frame) for record in ahead])

    def stop(self) -> None:
        self._idle.stop()
        self.remember_place()
