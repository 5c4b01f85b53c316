"""Who is using the window, whose reading they edit, and the other readings of the open images."""

import re
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, QSettings, Signal

from mammoviewer.curation.packs import pack_reader
from mammoviewer.domain.finding import new_id
from mammoviewer.domain.reading import Edit, Reader, Reading, Role
from mammoviewer.domain.wording import sentence_case
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.project.pack_rules import rules_of
from mammoviewer.project.worklist import Listing, Query

_UNNAMED = re.compile(r"Me( \(\d+\))?")


def own_reader(settings: QSettings) -> Reader:
    """The person who uses this computer's account."""
    if not settings.contains("reader/id"):
        settings.setValue("reader/id", new_id())
        settings.sync()
    return Reader(str(settings.value("reader/id")), str(settings.value("reader/name", "Me")))


class ReaderSession(QObject):
    """The readers of the open project, and the person among them who is using the window."""

    changed = Signal()
    """The readers, the mode, or what others say of the open images."""
    remarked = Signal()
    """A flag or a comment was changed here."""

    def __init__(
        self,
        session: Session,
        editor: Editor,
        navigator: StudyNavigator,
        canvas: ViewportGrid,
        settings: QSettings,
    ) -> None:
        super().__init__(session)
        self._session, self._navigator = session, navigator
        self._canvas, self._settings = canvas, settings
        self.me = session.reader
        self.readers: list[Reader] = []
        self.in_pack = False
        self._stored: dict[int, list[Reading]] = {}
        session.project_changed.connect(self.resume)
        session.store_changed.connect(self._reload)
        session.visibility_changed.connect(self._reload)
        navigator.study_changed.connect(self._stored.clear)
        editor.guards.append(self._locked)
        self.resume()

    @property
    def in_quiz(self) -> bool:
        return self._session.reader.role is Role.LEARNER

    @property
    def named(self) -> bool:
        return self.in_pack or self._settings.contains("reader/name")

    def resume(self) -> None:
        """Back to one's own reading, blind if one was so when last in this project."""
        project, own = self._session.project, own_reader(self._settings)
        packed, stored = pack_reader(project), project.readers.get(own.id)
        if stored and _UNNAMED.fullmatch(stored.name) and not _UNNAMED.fullmatch(own.name):
            # The name was given in another project, after these readings were made.
            self._session.remember(lambda: project.readers.put(own))
        self.me = packed or project.readers.get(own.id) or own
        self.in_pack = packed is not None
        blind = self.in_pack or project.records.get("blind", self.me.id, False)
        self._session.set_visibility(blind=blind, only=None, rules=rules_of(project))
        self.edit(self.me)

    def start_quiz(self, learner: Reader, truth: Reader) -> None:
        """Read blind as the learner, until `resume`. An answer reveals this truth alone."""
        self._session.set_visibility(blind=True, only=truth)
        self._session.use_reader(learner)

    def introduce(self, name: str, *, rename: bool = False) -> None:
        """Go on as the person of this name. Whoever first gives a name keeps their readings."""
        project, settings = self._session.project, self._settings
        reader = project.readers.person(name)
        if project.readers.get(reader.id) is None and (rename or not self.named):
            reader = replace(reader, id=self.me.id)
            if project.readers.get(reader.id):
                project.readers.put(reader)
        blind = self._session.visibility.blind
        settings.setValue("reader/id", reader.id)
        settings.setValue("reader/name", reader.name)
        self.resume()
        if blind:  # The next reader in a blind window must not start with the last one's marks.
            self.set_blind(True)

    def edit(self, reader: Reader, round: int | None = None) -> None:
        self._canvas.gestures.abandon()
        own = reader.id == self.me.id
        self._session.use_reader(reader, round, "" if own else self.me.name)

    def edit_reading(self, reading: Reading) -> None:
        """Edit another reading, in its round unless that is the latest. Never while blind."""
        if self._session.visibility.blind:
            return
        last = self._session.project.readings.get(reading.image_id, reading.reader)
        self.edit(reading.reader, None if reading.round == last.round else reading.round)

    def follow_blind(self, switch: Callable[[bool], object]) -> None:
        """Keep the switch for blind mode in step with it."""
        self.changed.connect(lambda: switch(self._session.visibility.blind))
        switch(self._session.visibility.blind)

    def names(self) -> dict[str, str]:
        """Each of the project's readers' names by id, for a list to choose from."""
        return {r.id: self._session.visibility.reader_name(r) for r in self.readers}

    def set_blind(self, blind: bool) -> None:
        session = self._session
        if blind:
            self.edit(self.me)
        session.set_visibility(blind=blind)
        session.remember(lambda: session.project.records.put("blind", self.me.id, blind))

    def others(self, document: Document | None) -> list[Reading]:
        """The readings of an image beside the edited one; none while blind mode withholds them."""
        if document is None:
            return []
        return self._session.visibility.others(document.reading, self._readings(document))

    def name_of(self, reading: Reading) -> str:
        return self._session.visibility.reading_name(reading)

    def listing(self, query: Query) -> Listing:
        return Listing(self._session.project, query, self._session.visibility)

    def colour_of(self, reader: Reader) -> str:
        ids = [other.id for other in self.readers if other.id != self.me.id]
        if reader.id not in ids:
            return theme.MEASURE
        return theme.OTHERS[ids.index(reader.id) % len(theme.OTHERS)]

    def visit(self, image_id: int, reader_id: str, finding_id: str, *, correct: bool) -> None:
        """Open an image at a reader's finding; with `correct`, to edit that reader's reading."""
        session, canvas = self._session, self._canvas
        reader = session.project.readers.get(reader_id)
        if correct and reader and not session.visibility.blind:
            self.edit(reader)
        self._navigator.open(image_id, finding_id or None)
        if session.active and canvas.active:
            for reading in self.others(session.active):
                finding = reading.finding(finding_id)
                if reading.reader.id == reader_id and finding and finding.outline:
                    if finding.frame in session.active.record.header.frame_order:
                        session.set_frame(session.active, finding.frame)
                    canvas.navigation.reveal(canvas.active, finding.outline.bounds)

    def _readings(self, document: Document) -> list[Reading]:
        image_id = document.record.id
        if image_id not in self._stored:
            self._stored[image_id] = self._session.project.readings.of_image(image_id)
        return self._stored[image_id]

    def _locked(self, document: Document, edit: Edit) -> str | None:
        if why := self._session.visibility.rules.why_locked(document.reading):
            return f"{sentence_case(why)}."
        summary = document.reading.summary
        done = self._session.visibility.blind and summary.finished and not self.in_quiz
        if done and (summary.saw_model or self.others(document)):
            return (
                "This blind reading is done, and what others say of it has been shown. "
                "To change it, choose Curate > Read again, or leave blind mode."
            )
        return None

    def _reload(self) -> None:
        self._stored.clear()
        self.readers = self._session.project.readers.all()
        self.changed.emit()
        self._canvas.redraw()
