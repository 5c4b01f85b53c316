"""Who is at the desk, whose reading they edit, and which other readings they may see."""

import re
from dataclasses import replace

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QDialog

from mammoviewer.findings.reading import Edit, Reader, Reading, Role, Status
from mammoviewer.gui import theme
from mammoviewer.gui.bench import Bench, own_reader
from mammoviewer.gui.document import Document
from mammoviewer.workflows.curation.packs import pack_reader

_UNNAMED = re.compile(r"Me( \(\d+\))?")


def desk_of(bench: Bench) -> "Desk":
    """Made by whichever feature asks first, so that blind mode is set before anything shows."""
    if "desk" not in bench.parts:
        bench.parts["desk"] = Desk(bench)
    desk = bench.parts["desk"]
    assert isinstance(desk, Desk)
    return desk


def shown_name(reader: Reader, presenting: bool) -> str:
    """Imported truth is often named after its file."""
    return "Truth" if presenting and reader.role is Role.TRUTH else reader.name


class Desk(QObject):
    changed = Signal()
    """The readers, the mode, or what others say of the open images."""
    remarked = Signal()
    """A flag or a comment was changed here."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._bench, self._session = bench, bench.session
        self.me = bench.session.reader
        self.readers: list[Reader] = []
        self.in_pack = self._was_blind = False
        self.only: Reader | None = None
        """The one reader to show, in a quiz."""
        self._stored: dict[int, list[Reading]] = {}
        session = self._session
        session.project_changed.connect(self.sit_down)
        for signal in (session.store_changed, session.reader_changed, session.mode_changed):
            signal.connect(self._reload)
        session.mode_changed.connect(self._close_what_tells)
        bench.browser.case_changed.connect(self._stored.clear)
        bench.editor.guards.append(self._locked)
        self.sit_down()

    @property
    def in_quiz(self) -> bool:
        return self._session.reader.role is Role.LEARNER

    @property
    def blind_reader(self) -> Reader | None:
        """For a `Listing`."""
        return self._session.reader if self._session.blind else None

    @property
    def named(self) -> bool:
        return self.in_pack or self._bench.settings.contains("reader/name")

    def sit_down(self) -> None:
        """Back to one's own reading, blind if one was so when last in this project."""
        project, own = self._session.project, own_reader(self._bench.settings)
        packed, stored = pack_reader(project), project.readers.get(own.id)
        if stored and _UNNAMED.fullmatch(stored.name) and not _UNNAMED.fullmatch(own.name):
            # The name was given in another project, after these readings were made.
            self._session.remember(lambda: project.readers.put(own))
        self.me = packed or project.readers.get(own.id) or own
        self.in_pack, self.only = packed is not None, None
        self._session.set_mode(
            blind=self.in_pack or project.records.get("blind", self.me.id, False)
        )
        self.edit(self.me)

    def introduce(self, name: str, *, rename: bool = False) -> None:
        """Go on as the person of this name. Whoever first gives a name keeps their readings."""
        project, settings = self._session.project, self._bench.settings
        reader = project.readers.person(name)
        if project.readers.get(reader.id) is None and (rename or not self.named):
            reader = replace(reader, id=self.me.id)
            if project.readers.get(reader.id):
                project.readers.put(reader)
        blind = self._session.blind
        settings.setValue("reader/id", reader.id)
        settings.setValue("reader/name", reader.name)
        self.sit_down()
        if blind:  # The next reader at a blind desk must not start with the last one's marks.
            self.set_blind(True)

    def edit(self, reader: Reader, round: int | None = None) -> None:
        self._bench.stage.gestures.abandon()
        own = reader.id == self.me.id
        self._session.use_reader(reader, round, "" if own else self.me.name)

    def edit_reading(self, reading: Reading) -> None:
        """In its round, unless that is the latest: then the latest of every other image too."""
        last = self._session.project.readings.get(reading.image_id, reading.reader)
        self.edit(reading.reader, None if reading.round == last.round else reading.round)

    def set_blind(self, blind: bool) -> None:
        session = self._session
        if blind:
            self.edit(self.me)
        session.set_mode(blind=blind)
        session.remember(lambda: session.project.records.put("blind", self.me.id, blind))

    def others(self, document: Document | None) -> list[Reading]:
        """The readings of an image beside the edited one; none while blind mode withholds them."""
        if document is None or self._session.withholds(document):
            return []
        return self._beside(document)

    def name_of(self, reading: Reading) -> str:
        name = shown_name(reading.reader, self._session.presenting)
        return name if reading.round == 1 else f"{name}, round {reading.round}"

    def colour_of(self, reader: Reader) -> str:
        ids = [other.id for other in self.readers if other.id != self.me.id]
        if reader.id not in ids:
            return theme.MEASURE
        return theme.OTHERS[ids.index(reader.id) % len(theme.OTHERS)]

    def visit(self, image_id: int, reader_id: str, finding_id: str, *, correct: bool) -> None:
        """Open an image at a reader's finding; with `correct`, to edit that reader's reading."""
        session, stage = self._session, self._bench.stage
        reader = session.project.readers.get(reader_id)
        if correct and reader and not session.blind:
            self.edit(reader)
        self._bench.browser.open(image_id, finding_id or None)
        if session.active and stage.active:
            for reading in self.others(session.active):
                finding = reading.finding(finding_id)
                if reading.reader.id == reader_id and finding and finding.outline:
                    if finding.frame in session.active.record.header.frame_order:
                        session.set_frame(session.active, finding.frame)
                    stage.navigation.reveal(stage.active, finding.outline.bounds)

    def _beside(self, document: Document) -> list[Reading]:
        image_id, own = document.record.id, document.reading
        if image_id not in self._stored:
            self._stored[image_id] = self._session.project.readings.of_image(image_id)
        return [
            reading
            for reading in self._stored[image_id]
            if (reading.reader.id, reading.round) != (own.reader.id, own.round)
            and reading.status is not Status.UNREAD
            and (self.only is None or reading.reader.id == self.only.id)
        ]

    def _locked(self, document: Document, edit: Edit) -> str | None:
        summary = document.reading.summary
        informed = summary.saw_model or self._beside(document)
        if self._session.blind and summary.finished and informed and not self.in_quiz:
            return (
                "This blind reading is done, and what others say of it has been shown. "
                "To change it, choose Curate > Read again, or leave blind mode."
            )
        return None

    def _close_what_tells(self) -> None:
        """A dialog that was filled before blind mode began may list labels or scores."""
        if self._session.blind and not self._was_blind:
            for dialog in self._bench.window.findChildren(QDialog):
                if not dialog.property("anonymous"):
                    dialog.close()
            self._bench.window.statusBar().clearMessage()
        self._was_blind = self._session.blind

    def _reload(self) -> None:
        self._stored.clear()
        self.readers = self._session.project.readers.all()
        self.changed.emit()
        self._bench.stage.redraw()
