"""A line above the images that says whose reading is edited. It shows once there is a choice."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QFrame

from mammoviewer.domain.reading import Reader, Role
from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.app.restrictions import disable_unless
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import button, choice, label, row
from mammoviewer.gui.widgets.elided_label import ElidedLabel
from mammoviewer.reading.summaries import brief_reading


class ReaderBar(QFrame):
    """Chooses whose reading the tools change, and switches blind mode."""

    def __init__(
        self,
        session: Session,
        commands: Commands,
        navigator: StudyNavigator,
        readers: ReaderSession,
    ) -> None:
        super().__init__()
        self.setObjectName("readers")
        self._session, self._commands = session, commands
        self._navigator, self._readers = navigator, readers
        self._choices: list[Reader] = []
        self._alarmed: bool | None = None
        self.reader = choice({})
        self.reader.setMinimumContentsLength(16)
        self.reader.setToolTip("Whose reading the tools change")
        self.blind_box = QCheckBox("Blind")
        self.blind_box.setToolTip("Hide other readers, truth and models until an image is done")
        self.note = ElidedLabel()
        self.correct = button("Correct it", self._correct)
        self._name = button("Give your name…", commands["readers.name"].trigger)
        parts = (label("Editing", "muted"), self.reader, self.blind_box, self.note)
        self.setLayout(layout := row(*parts, self.correct, self._name))
        layout.setStretchFactor(self.note, 1)
        layout.setContentsMargins(10, 2, 4, 2)
        for control in (self.reader, self.blind_box, self.correct, self._name):
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.reader.activated.connect(lambda index: self._readers.edit(self._choices[index]))
        self.blind_box.clicked.connect(commands["readers.blind"].trigger)
        readers.follow_blind(self.blind_box.setChecked)
        disable_unless(session, Content.TRUTH, self.reader)
        for signal in (
            self._readers.changed,
            self._session.active_changed,
            self._session.reading_changed,
        ):
            signal.connect(self.follow)

    def follow(self) -> None:
        readers, session = self._readers, self._session
        ticked = self.blind_box.isChecked()
        by_id = {reader.id: reader for reader in (readers.me, *readers.readers, session.reader)}
        self._choices = list(by_id.values())
        choice_of_reading = len(by_id) > 1 or session.round is not None
        self.setVisible((choice_of_reading or ticked) and not readers.in_quiz)
        with QSignalBlocker(self.reader):
            self.reader.clear()
            self.reader.addItems([self._title(reader) for reader in self._choices])
            self.reader.setCurrentIndex(list(by_id).index(session.reader.id))
        self.blind_box.setEnabled(not readers.in_pack)
        others = readers.others(session.active)
        if session.active and (notice := session.visibility.notice(session.active.reading)):
            self.note.setText(f"{notice} ({self._commands.key_of('cases.done')})")
        elif len(others) > 1:
            self.note.setText(f"{len(others)} other readings")
        else:
            self.note.setText("".join(f"{readers.name_of(r)}: {brief_reading(r)}" for r in others))
        if session.round is not None:
            self.note.setText(f"Round {session.round}. Choose the reader again for the latest.")
        self.correct.setVisible(self._correctable() is not None)
        self._name.setVisible(not readers.named and (ticked or self._among_people()))
        self._alarm(session.reader.id != readers.me.id or session.round is not None)

    def _among_people(self) -> bool:
        return sum(reader.role is Role.PERSON for reader in self._choices) > 1

    def _title(self, reader: Reader) -> str:
        if reader.id == self._readers.me.id:
            return f"{reader.name} (you)" if self._readers.named else "Your reading"
        return self._session.visibility.reader_name(reader)

    def _correctable(self) -> Reader | None:
        """The one truth on show."""
        others = self._session.visibility.items(
            Content.TRUTH, self._readers.others(self._session.active)
        )
        sole = len(others) == 1 and others[0].reader.role is not Role.PERSON
        own = self._session.reader.id == self._readers.me.id
        return others[0].reader if sole and own else None

    def _correct(self) -> None:
        if (reader := self._correctable()) and (document := self._session.active):
            self._readers.edit(reader)
            for finding in document.reading.findings[:1]:
                self._navigator.reveal(finding.id)

    def _alarm(self, alarmed: bool) -> None:
        """Amber while the tools change someone else's reading."""
        if alarmed != self._alarmed:
            self._alarmed = alarmed
            shade, line = ("#33290f", theme.WARNING) if alarmed else (theme.PANEL, theme.BORDER)
            self.setStyleSheet(
                f"#readers {{ background: {shade}; border-bottom: 1px solid {line}; }}"
                "QPushButton { padding: 2px 10px; }"
            )
