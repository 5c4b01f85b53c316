"""The list of findings, and the selected one's type, pathology, note and measurements."""

import operator
from enum import StrEnum

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QListWidgetItem, QWidget

from mammoviewer.domain.finding import Basis, Finding, Pathology
from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.restrictions import hide_unless, mask_free_text
from mammoviewer.gui.app.text_undo import use_window_undo
from mammoviewer.gui.panels.drawing.attributes import AttributeRows
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, choice, column, label, plain_list, row
from mammoviewer.gui.widgets.swatch import fill_with_classes, swatch
from mammoviewer.reading.captions import finding_caption, origin_caption, size_caption

_FIELDS: dict[str, tuple[str, type[StrEnum]]] = {
    "pathology": ("Pathology", Pathology),
    "basis": ("Known from", Basis),
}
_TYPING_PAUSE_MS = 600


class FindingsPanel(QWidget):
    """The side panel that lists the active image's findings and edits the selected one."""

    def __init__(
        self,
        session: Session,
        editor: Editor,
        commands: Commands,
        navigator: StudyNavigator,
        lesions: LesionEditor,
    ) -> None:
        super().__init__()
        self._session, self._editor = session, editor
        self._commands, self._navigator, self._lesions = commands, navigator, lesions
        self._shown: tuple[object, ...] = ()
        self._typed: tuple[Document, Finding, str] | None = None
        self._heading = label(role="heading")
        self._empty = label(role="muted")
        self.list = plain_list(wrap=False)
        self.list.setMinimumHeight(90)
        self.clear = QCheckBox("Read, with no findings")
        self.drawn, self.kind = choice({}), choice({})
        self.drawn.setToolTip("The class of the findings that you draw next")
        self.drawn.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.boxes: dict[str, QComboBox] = {}
        self.note = QLineEdit()
        self.measures = label(wrap=False)
        self._history = label(role="muted")
        self._details = QWidget()
        form = self._form = QFormLayout(self._details)
        form.setContentsMargins(0, 4, 0, 0)
        form.addRow("Type", self.kind)
        self.attributes = AttributeRows(session, editor, lesions, form, first=1)
        for name, (title, values) in _FIELDS.items():
            box = self.boxes[name] = choice({value.value: value.capitalize() for value in values})
            box.activated.connect(lambda _, name=name: self._chosen(name))
            form.addRow(title, box)
        form.addRow("Note", self.note)
        form.addRow(self.measures)
        form.addRow(self._history)
        form.addRow(row(None, button("Delete", commands["edit.delete"].trigger)))
        scheme = button("Labels…", lambda: commands["labels.edit"].trigger())
        hide_unless(session, Content.PROJECT, scheme)
        drawing = row(label("Draw as", wrap=False), self.drawn, scheme)
        drawing.setStretchFactor(self.drawn, 1)
        parts = (self._heading, self._empty, self.list, self.clear, self._details)
        self.setLayout(column(drawing, *parts))

        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._store_note)
        self.note.textEdited.connect(self._note_edited)
        self.note.editingFinished.connect(self._store_note)
        self.note.returnPressed.connect(self.note.clearFocus)
        session.closing.connect(self._store_note)
        editor.store_typing.connect(self._store_note)
        use_window_undo(self.note, editor)
        self.list.currentRowChanged.connect(self._picked)
        self.clear.clicked.connect(lambda: commands["edit.clear"].trigger())
        mask_free_text(session, self.note)
        session.active_changed.connect(self._show)
        session.roi_changed.connect(self._show)
        self.drawn.activated.connect(lambda _: session.draw_as(self.drawn.currentData()))
        self.kind.activated.connect(self._class_chosen)
        session.scheme_changed.connect(self._show_scheme)
        session.visibility_changed.connect(self._show_scheme)
        self._show_scheme()

    def _show_scheme(self) -> None:
        for box in (self.drawn, self.kind):
            fill_with_classes(box, self._session.scheme)
        self.drawn.setCurrentIndex(self.drawn.findData(self._session.drawn_class.name))
        self._shown = ()
        self._show()

    def _class_chosen(self, index: int) -> None:
        if (document := self._session.active) and document.selected:
            try:
                self._lesions.set_class(
                    document, document.selected, self._session.scheme.classes[index]
                )
            finally:
                self._show_finding(document, document.selected)

    def _picked(self, index: int) -> None:
        if (document := self._session.active) and 0 <= index < len(document.reading.findings):
            self._navigator.reveal(document.reading.findings[index].id)

    def _chosen(self, name: str) -> None:
        if (document := self._session.active) and document.selected:
            title, values = _FIELDS[name]
            value = values(self.boxes[name].currentData())
            self._editor.change(
                document, document.selected, f"Set {title.lower()}", **{name: value}
            )

    def _note_edited(self, text: str) -> None:
        if (document := self._session.active) and document.selected:
            self._typed = document, document.selected, text
            self._pause.start()

    def _store_note(self) -> None:
        typed, self._typed = self._typed, None
        if typed and typed[0].reading.finding(typed[1].id):
            self._editor.change(typed[0], typed[1], "Write note", note=typed[2])

    def _show(self) -> None:
        document = self._session.active
        selected = document.selected if document else None
        if self._typed and (
            self._typed[0] is not document or not selected or selected.id != self._typed[1].id
        ):
            self._store_note()
        self.attributes.follow(document)
        state = (document.reading, document.selected_id, document.image) if document else (None,)
        if self._shown and all(map(operator.is_, self._shown, state)):
            return  # Only the draft has changed.
        self._shown = state
        findings = document.reading.findings if document else ()
        view = document.record.header.label if document else ""
        self._heading.setText(f"Findings on {view}" if view else "Findings")
        keys = self._commands.key_of
        self._empty.setText(
            f"Draw a box ({keys('tool.box')}), go round a lesion ({keys('tool.freehand')}), "
            "or take another tool from the toolbar."
            if document
            else "Open an image to mark findings on it."
        )
        self._empty.setVisible(not findings)
        self.clear.setVisible(document is not None and not document.reading.lesions)
        self.clear.setChecked(bool(document and document.reading.summary.clear))
        with QSignalBlocker(self.list):
            self.list.clear()
            if document:
                numbers, header = self._lesions.numbers(document), document.record.header
                for each in findings:
                    text = f"{numbers.get(each.id, '')}   {finding_caption(each, header)}".strip()
                    icon = swatch(self._session.scheme.class_of(each))
                    self.list.addItem(QListWidgetItem(icon, text))
            self.list.setCurrentRow(findings.index(selected) if selected else -1)
        self._details.setVisible(selected is not None)
        if document and selected:
            self._show_finding(document, selected)

    def _show_finding(self, document: Document, finding: Finding) -> None:
        self.kind.setCurrentIndex(self._session.scheme.number_of(finding))
        self.attributes.show(finding)
        for name, box in self.boxes.items():
            self._form.setRowVisible(box, finding.is_lesion)
            box.setCurrentIndex(box.findData(getattr(finding, name).value))
        if self._typed is None and self.note.text() != finding.note:
            self.note.setText(finding.note)
        self.measures.setText(size_caption(finding, document.record.header.spacing, document.image))
        self._history.setText(origin_caption(finding))
