"""A line above the images that says whose reading is edited. It shows once there is a choice."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QFrame, QSizePolicy

from mammoviewer.domain.reading import Reader, Role
from mammoviewer.gui.app.readers import shown_name
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.readers.comparison import gist
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import button, choice, label, row


class ReaderBar(QFrame):
    def __init__(self, bench: Application) -> None:
        super().__init__()
        self.setObjectName("readers")
        self._bench, self._session, self._desk = bench, bench.session, bench.readers
        self._choices: list[Reader] = []
        self._alarmed: bool | None = None
        self.reader = choice({})
        self.reader.setMinimumContentsLength(16)
        self.reader.setToolTip("Whose reading the tools change")
        self.blind = QCheckBox("Blind")
        self.blind.setToolTip("Hide other readers, truth and models until an image is done")
        self.note = label(role="muted", wrap=False)
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.correct = button("Correct it", self._correct)
        self._name = button("Give your name…", bench.commands["readers.name"].trigger)
        parts = (label("Editing", "muted"), self.reader, self.blind, self.note)
        self.setLayout(layout := row(*parts, self.correct, self._name))
        layout.setStretchFactor(self.note, 1)
        layout.setContentsMargins(10, 2, 4, 2)
        for control in (self.reader, self.blind, self.correct, self._name):
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.reader.activated.connect(lambda index: self._desk.edit(self._choices[index]))
        self.blind.clicked.connect(bench.commands["readers.blind"].trigger)
        for signal in (
            self._desk.changed,
            self._session.active_changed,
            self._session.reading_changed,
        ):
            signal.connect(self.follow)

    def follow(self) -> None:
        desk, session = self._desk, self._session
        readers = {reader.id: reader for reader in (desk.me, *desk.readers, session.reader)}
        self._choices = list(readers.values())
        choice_of_reading = len(readers) > 1 or session.round is not None
        self.setVisible((choice_of_reading or session.blind) and not desk.in_quiz)
        with QSignalBlocker(self.reader):
            self.reader.clear()
            self.reader.addItems([self._title(reader) for reader in self._choices])
            self.reader.setCurrentIndex(list(readers).index(session.reader.id))
        self.reader.setEnabled(not session.blind)
        self.blind.setChecked(session.blind)
        self.blind.setEnabled(not desk.in_pack)
        others = desk.others(session.active)
        if session.active and session.withholds(session.active):
            key = self._bench.commands.key_of("cases.done")
            self.note.setText(f"Others and models are hidden until you mark it done ({key})")
        elif len(others) > 1:
            self.note.setText(f"{len(others)} other readings")
        else:
            self.note.setText("".join(f"{desk.name_of(r)}: {gist(r)}" for r in others))
        if session.round is not None:
            self.note.setText(f"Round {session.round}. Choose the reader again for the latest.")
        self.correct.setVisible(self._correctable() is not None)
        self._name.setVisible(not desk.named and (session.blind or self._among_people()))
        self._alarm(session.reader.id != desk.me.id or session.round is not None)

    def _among_people(self) -> bool:
        return sum(reader.role is Role.PERSON for reader in self._choices) > 1

    def _title(self, reader: Reader) -> str:
        if reader.id == self._desk.me.id:
            return f"{reader.name} (you)" if self._desk.named else "Your reading"
        return shown_name(reader, self._session.presenting)

    def _correctable(self) -> Reader | None:
        """The one truth on show."""
        others = self._desk.others(self._session.active)
        sole = len(others) == 1 and others[0].reader.role is not Role.PERSON
        own = self._session.reader.id == self._desk.me.id
        return others[0].reader if sole and own and not self._session.blind else None

    def _correct(self) -> None:
        if (reader := self._correctable()) and (document := self._session.active):
            self._desk.edit(reader)
            for finding in document.reading.findings[:1]:
                self._bench.navigator.reveal(finding.id)

    def _alarm(self, alarmed: bool) -> None:
        """Amber while the tools change someone else's reading."""
        if alarmed != self._alarmed:
            self._alarmed = alarmed
            shade, line = ("#33290f", theme.WARNING) if alarmed else (theme.PANEL, theme.BORDER)
            self.setStyleSheet(
                f"#readers {{ background: {shade}; border-bottom: 1px solid {line}; }}"
                "QPushButton { padding: 2px 10px; }"
            )
