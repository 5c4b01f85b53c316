"""Opens studies, and goes from one to the next."""

import time
from contextlib import suppress
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.study import Study
from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.case_order import CaseOrder
from mammoviewer.gui.app.steps import ProtocolSteps
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.state.session import Session
from mammoviewer.project.database import StoreError
from mammoviewer.reading.damaged_views import damaged_views
from mammoviewer.reading.hanging import Hanging, for_reading, needing_a_look
from mammoviewer.reporting.conclusion import comparison_words


class StudyNavigator(QObject):
    """Knows the open study, which of its views have been shown, and its place in the case list."""

    leaving = Signal()
    """The open study is about to go."""
    study_changed = Signal()
    """Another study is open, or none."""
    hung = Signal()
    """The viewports show other images."""
    shown = Signal()
    """An image has been painted for the first time since the study opened."""
    listed_changed = Signal()
    """The case list has other images, or another order."""
    ranking_wanted = Signal(str)
    """Asks the case list to sort by the scores of the model of this name."""

    def __init__(self, session: Session, canvas: ViewportGrid, settings: QSettings) -> None:
        super().__init__(session)
        self._session, self._canvas = session, canvas
        self.steps = ProtocolSteps(session, canvas, settings)
        self._order = CaseOrder(session)
        self.neighbour = self._order.neighbour
        self._anchor = 0
        """The image by which the study was opened, and whose place in the list it has."""
        self.first_shown: dict[int, float] = {}
        """When each image was first painted since the study opened, by `time.monotonic`."""
        self.wanted_next: list[ImageRecord] = []
        """Images to decode ahead of all others, for someone who does not go by the case list."""
        self._idle = QTimer(self, singleShot=True, interval=120)
        self._idle.timeout.connect(self._read_ahead)
        self.steps.hung.connect(self.hung)
        session.project_changed.connect(self.close)
        session.store_changed.connect(self._follow_store)
        session.active_changed.connect(self._note_place)
        self.hung.connect(self._idle.start)
        self._settled = QTimer(self, singleShot=True, interval=1000)
        self._settled.timeout.connect(self._remember_if_free)
        self.study_changed.connect(self._settled.start)
        canvas.painted.connect(self._note_seen)
        canvas.double_clicked.connect(self.steps.toggle_single)

    @property
    def hanging(self) -> Hanging | None:
        return self.steps.hanging

    @property
    def study(self) -> Study | None:
        return self.hanging.study if self.hanging else None

    @property
    def listed(self) -> list[int]:
        """The ids of the images in the case list, in its order."""
        return [] if self._order.image_ids is None else self._order.image_ids.tolist()

    def set_listed(self, image_ids: NDArray[np.intp], *, by_study: bool = False) -> None:
        """For the case list: each listed image, a study's images together if `by_study`."""
        if not np.array_equal(image_ids, self._order.image_ids):  # type: ignore[arg-type]
            self._idle.start()
            self.listed_changed.emit()
        self._order.image_ids, self._order.by_study = image_ids, by_study
        self._note_place()

    def coming(self, count: int) -> list[Study]:
        """The studies that the reader is likeliest to open next, in that order."""
        project = self._session.project
        found: list[Study] = []
        if self.study is None:
            return []
        # Signing leads to the next study to read, and Page Down to the next in the list.
        image_ids = [self._order.to_read(self.study, self._anchor)]
        study, image_id = self.study, self._anchor
        for _ in range(count):
            image_id = self._order.beyond(study, image_id, 1) or 0
            if (record := project.images.get(image_id)) is None:
                break
            study = project.studies.of(record)
            image_ids.append(image_id)
        for record in filter(None, map(project.images.get, filter(None, image_ids))):
            if (study := project.studies.of(record)) not in (self.study, *found):
                found.append(study)
        return found[:count]

    def unseen(self) -> list[ImageRecord]:
        """The open study's views that must be read, and have not been on screen since it opened."""
        views = needing_a_look(self.study) if self.study else ()
        return [record for record in views if record.id not in self.first_shown]

    def name_of(self, record: ImageRecord) -> str:
        """Such as `RCC`, or `prior RCC`."""
        prior = self.study is not None and record.id not in self.study.image_ids
        return "prior " * prior + (record.header.title or "this image")

    def seconds_shown(self, study: Study) -> float | None:
        """Since the first of a study's images appeared. None if none has."""
        times = [self.first_shown[i] for i in study.image_ids if i in self.first_shown]
        return time.monotonic() - min(times) if times else None

    def comparison(self) -> str:
        """What a report would say of the open study's priors."""
        hanging = self.hanging
        return comparison_words(hanging.study, hanging.priors, self.first_shown) if hanging else ""

    def failed(self) -> list[ImageRecord]:
        """The open study's views that could not be loaded, for the screen or ahead of it."""
        views = for_reading(self.study) if self.study else ()
        return [record for record in views if record.digest in self._session.loader.failed]

    def damaged(self) -> list[str]:
        """The open study's views whose files were too damaged to be added, such as `LCC`."""
        return damaged_views(self._session.project, self.study) if self.study else []

    def open_study(self, image_id: int) -> None:
        """Show the study of this image, at the protocol's first step."""
        if record := self._session.project.images.get(image_id):
            another = self._enter(record)
            self.steps.show(self.steps.screens[0])
            if another:
                self.study_changed.emit()

    def open(self, image_id: int, finding_id: str | None = None, alone: bool | None = None) -> None:
        """Make an image the active one: among its study's, unless the reader goes by images."""
        if record := self._session.project.images.get(image_id):
            alone = self._by_image if alone is None else alone
            another = self._enter(record)
            self.steps.show_image(record, alone=alone)
            if another:
                self.study_changed.emit()
            if finding_id:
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
        self.first_shown.clear()
        self.steps.start(None)
        self.study_changed.emit()
        self.hung.emit()

    def next_study(self, direction: int = 1) -> bool:
        """Open the next listed study or the one before. False if there is none."""
        image_id = self._following(direction)
        if image_id is not None:
            (self.open if self._by_image else self.open_study)(image_id)
        return image_id is not None

    def next_to_read(self) -> bool:
        """Open the next listed study that the reader has not signed. False if there is none."""
        image_id = self._order.to_read(self.study, self._anchor)
        if image_id is not None:
            self.open_study(image_id)
        return image_id is not None

    def resume(self) -> None:
        """Open the image that was open last, or else the first."""
        project = self._session.project
        last = project.records.get("window", "last image", 0)
        if project.images.get(last):
            self.open(last)
        elif (first := project.images.neighbour(0, 1)) is not None:
            self.open_study(first)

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

    @property
    def _by_image(self) -> bool:
        """Someone who has one view up beside the list of images goes image by image."""
        return self.steps.single and not self._order.by_study

    def _enter(self, record: ImageRecord) -> bool:
        """Make the image's study the open one, and say whether another was."""
        another = self.study is None or record.id not in self.study.image_ids
        if another:
            hanging = Hanging.of(self._session.project, record)
            if self.hanging:
                self.leaving.emit()
            self.first_shown.clear()
            self.steps.start(hanging)
        self._anchor = record.id
        return another

    def _following(self, direction: int) -> int | None:
        return self._order.beyond(None if self._by_image else self.study, self._anchor, direction)

    def _note_place(self) -> None:
        if self._session.active:
            self._order.note_place(self._session.active.record.id)

    def _note_seen(self) -> None:
        painted = {document.record.id for document in self._session.documents if document.image}
        if new := painted - self.first_shown.keys():
            self.first_shown.update(dict.fromkeys(new, time.monotonic()))
            self.shown.emit()

    def _remember_if_free(self) -> None:
        """So that the next launch returns here after a crash too."""
        if self._session.visibility.allows(Content.PROJECT):
            with suppress(StoreError), self._session.project.database.impatient():
                self.remember_place()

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
            hanging = hanging if focus in hanging.images else Hanging.of(project, focus)
            self.steps.update(hanging, focus)

    def _read_ahead(self) -> None:
        """Have the rest of the open study decoded, then the next, then the priors of both."""
        session, hanging = self._session, self.hanging
        if hanging is None or session.closed:
            return
        if any(not (d.image or d.problem) for d in session.documents):
            self._idle.start()
            return
        coming: list[Hanging] = []
        with suppress(StoreError), session.project.database.impatient():
            image_ids = self._order.to_read(hanging.study, self._anchor), self._following(1)
            records = map(session.project.images.get, dict.fromkeys(filter(None, image_ids)))
            coming = [Hanging.of(session.project, record) for record in records if record]
        first = [each.study.standard or each.study.images[:4] for each in coming]
        session.loader.read_ahead(
            [
                *self.wanted_next,
                *hanging.study.standard,
                *chain(*first[:1]),
                *hanging.prior_views,
                *for_reading(hanging.study),
                *chain(*(each.prior_views for each in coming[:1])),
                *chain(*first[1:]),
            ]
        )

    def stop(self) -> None:
        self._idle.stop()
        self._settled.stop()
        self.remember_place()
