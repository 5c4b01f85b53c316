"""Opens cases, steps through their hangings, and goes from case to case."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from mammoviewer.gui.canvas.stage import Stage
from mammoviewer.gui.session import Session
from mammoviewer.project.images import ImageRecord
from mammoviewer.workflows.hanging import Case, Step, case_of

_MOST_SKIPPED = 250


class Browser(QObject):
    leaving = Signal()
    """The open case is about to go."""
    case_changed = Signal()
    """Another case is open, or none."""
    hung = Signal()

    def __init__(self, session: Session, stage: Stage, settings: QSettings) -> None:
        super().__init__(session)
        self._session, self._stage, self._settings = session, stage, settings
        self.case: Case | None = None
        self.step = Step.SINGLE
        self.neighbour: Callable[[int, int], int | None] = self._by_id
        """The image after (+1) or before (-1) an image. A worklist puts its own order here."""
        self._anchor = 0
        self._settled = QTimer(self, singleShot=True, interval=120)
        self._settled.timeout.connect(self._settle)
        session.project_changed.connect(self.close)
        session.store_changed.connect(self._follow_store)
        session.active_changed.connect(self._settled.start)
        stage.double_clicked.connect(self.toggle_single)

    def open(self, image_id: int, finding_id: str | None = None) -> None:
        """Show an image in its case's hanging, and make it the active one."""
        session = self._session
        record = session.project.images.get(image_id)
        if record is None:
            return
        case = case_of(session.project, record)
        same = self.case is not None and any(r.id == image_id for r in self.case.current)
        if self.case and not same:
            self.leaving.emit()
        self._anchor = image_id
        if not same:
            self._stage.gestures.abandon()
            self._stage.hang([], [], False)
            session.show([])
        self.case = case
        self.hang(case.step_for(record, self.step if same else self._preferred()), record)
        if not same:
            self.case_changed.emit()
        if finding_id and session.active:
            self.reveal(finding_id)

    def reveal(self, finding_id: str) -> None:
        """Select a finding of the active image, and bring its frame and place into view."""
        session, viewport = self._session, self._stage.active
        finding = session.active.reading.finding(finding_id) if session.active else None
        if session.active and finding and viewport:
            if finding.frame != session.active.frame:
                session.set_frame(session.active, finding.frame)
            session.select(session.active, finding_id)
            if finding.outline:
                self._stage.navigation.reveal(viewport, finding.outline.bounds)

    def close(self) -> None:
        if self.case:
            self.leaving.emit()
        self._stage.gestures.abandon()
        self.case = None
        self._stage.hang([], [], False)
        self._session.show([])
        self.case_changed.emit()
        self.hung.emit()

    def hang(self, step: Step, focus: ImageRecord | None = None) -> None:
        session = self._session
        focus = focus or (session.active.record if session.active else None)
        if self.case is None or focus is None:
            return
        self._stage.gestures.abandon()
        slots = self.case.slots(step, focus)
        records = [slot.record for slot in slots if slot.record]
        if focus.id not in (record.id for record in records):
            current = [slot.record for slot in slots if slot.record and not slot.prior]
            side = focus.header.side
            focus = max(current, key=lambda record: record.header.side == side)
        self.step = step
        session.show(records)
        if [viewport.slot for viewport in self._stage.viewports] != slots:
            self._stage.hang(slots, session.documents, len(self.case.images) > 1)
        session.activate(next(d for d in session.documents if d.record.id == focus.id))
        self.hung.emit()

    def choose(self, step: Step, focus: ImageRecord | None = None) -> None:
        """Hang as the user asks, and open later cases the same way."""
        self._settings.setValue("hanging", step.name)
        self.hang(step, focus)

    def next_hanging(self, direction: int = 1) -> None:
        if self.case:
            steps = self.case.steps()
            self.choose(steps[(steps.index(self.step) + direction) % len(steps)])

    def toggle_single(self) -> None:
        if self.case and self._session.active:
            several = self.case.step_for(self._session.active.record, self._preferred())
            if several is Step.SINGLE:
                several = self.case.steps()[0]
            self.hang(several if self.step is Step.SINGLE else Step.SINGLE)

    def next_case(self, direction: int = 1) -> bool:
        image_id = self._next_image(direction)
        if image_id is not None:
            self.open(image_id)
        return image_id is not None

    def resume(self) -> None:
        """Open the image that was open last, or else the first."""
        project = self._session.project
        last = project.records.get("window", "last image", 0)
        image_id = last if project.images.get(last) else self._by_id(0, 1)
        if image_id is not None:
            self.open(image_id)

    def remember_place(self) -> None:
        session = self._session
        if self.case and session.active and not len(session.outbox):
            records, image_id = session.project.records, session.active.record.id
            if image_id not in (record.id for record in self.case.current):
                image_id = self._anchor
            if session.project.images.get(image_id):
                session.remember(
                    lambda: records.put("window", "last image", image_id, image_id=image_id)
                )

    def _preferred(self) -> Step:
        return Step.__members__.get(str(self._settings.value("hanging")), Step.OVERVIEW)

    def _by_id(self, image_id: int, direction: int) -> int | None:
        pick, compare = ("min", ">") if direction > 0 else ("max", "<")
        sql = f"SELECT {pick}(id) FROM images WHERE id {compare} ?"
        return self._session.project.database.value(sql, (image_id,))

    def _next_image(self, direction: int) -> int | None:
        """Someone who reads single views goes image by image; otherwise a case counts once."""
        by_case = self.case is not None and self._preferred() is not Step.SINGLE
        skipped = {record.id for record in self.case.current} if self.case and by_case else set()
        image_id: int | None = self._anchor
        for _ in range(_MOST_SKIPPED):
            image_id = None if image_id is None else self.neighbour(image_id, direction)
            if image_id not in skipped:
                break
        return image_id

    def _follow_store(self) -> None:
        """Views of the open case may have been added, corrected or removed."""
        active = self._session.active
        if self.case is None or active is None:
            return
        project = self._session.project
        anchor, focus = project.images.get(self._anchor), project.images.get(active.record.id)
        if anchor is None or focus is None:
            self.close()
        elif (case := case_of(project, anchor)) != self.case:
            as_opened = self.step is self.case.step_for(active.record, self._preferred())
            self.case = case if focus in case.images else case_of(project, focus)
            step = self._preferred() if as_opened else self.step
            self.hang(self.case.step_for(focus, step), focus)

    def _settle(self) -> None:
        session = self._session
        if self.case is None:
            return
        if any(not (d.image or d.problem) for d in session.documents):
            self._settled.start()
            return
        if session.active and session.active.record.header.frames > 1:
            return
        ahead = list(self.case.current[:4])
        following = self._next_image(1)
        if following is not None and (record := session.project.images.get(following)):
            case = case_of(session.project, record)
            slots = case.slots(case.step_for(record, self._preferred()), record)
            ahead = [slot.record for slot in slots if slot.record] + ahead
        session.loader.prefetch([(record, record.header.middle_frame) for record in ahead])

    def stop(self) -> None:
        self._settled.stop()
        self.remember_place()
