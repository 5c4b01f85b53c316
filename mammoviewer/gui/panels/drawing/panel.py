"""The list of findings, and the selected one's type, pathology, note and measurements."""

from enum import StrEnum

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QListWidget, QWidget

from mammoviewer.domain.finding import Basis, Finding, Kind, Pathology
from mammoviewer.domain.measure import basis, mean_value, size_of
from mammoviewer.domain.outline import Shape
from mammoviewer.gui.app.text_undo import use_window_undo
from mammoviewer.gui.application import Application
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.widgets.controls import button, choice, column, label, row

_FIELDS: dict[str, tuple[str, type[StrEnum]]] = {
    "kind": ("Type", Kind),
    "pathology": ("Pathology", Pathology),
    "basis": ("Known from", Basis),
}
_TYPING_PAUSE_MS = 600


class FindingsPanel(QWidget):
    def __init__(self, bench: Application) -> None:
        super().__init__()
        self._bench, self._session = bench, bench.session
        self._shown: tuple[object, ...] = ()
        self._typed: tuple[Document, Finding, str] | None = None
        self._heading = label(role="heading")
        self._empty = label(role="muted")
        self.list = QListWidget()
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setMinimumHeight(90)
        self.clear = QCheckBox("Read, with no findings")
        self.boxes: dict[str, QComboBox] = {}
        self.note = QLineEdit()
        self.measures = label()
        self._history = label(role="muted")
        self._details = QWidget()
        form = QFormLayout(self._details)
        form.setContentsMargins(0, 4, 0, 0)
        for name, (title, values) in _FIELDS.items():
            box = self.boxes[name] = choice({value.value: value.capitalize() for value in values})
            box.activated.connect(lambda _, name=name: self._chosen(name))
            form.addRow(title, box)
        form.addRow("Note", self.note)
        form.addRow(self.measures)
        form.addRow(self._history)
        form.addRow(row(None, button("Delete", lambda: bench.commands["edit.delete"].trigger())))
        self.setLayout(column(self._heading, self._empty, self.list, self.clear, self._details))

        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._store_note)
        self.note.textEdited.connect(self._note_edited)
        self.note.editingFinished.connect(self._store_note)
        self.note.returnPressed.connect(self.note.clearFocus)
        bench.session.closing.connect(self._store_note)
        bench.editor.store_typing.connect(self._store_note)
        use_window_undo(self.note, bench.editor)
        self.list.currentRowChanged.connect(self._picked)
        self.clear.clicked.connect(lambda: bench.commands["edit.clear"].trigger())
        for signal in (
            self._session.active_changed,
            self._session.roi_changed,
            self._session.visibility_changed,
        ):
            signal.connect(self._show)
        self._show()

    def _picked(self, index: int) -> None:
        if (document := self._session.active) and 0 <= index < len(document.reading.findings):
            self._bench.navigator.reveal(document.reading.findings[index].id)

    def _chosen(self, name: str) -> None:
        if (document := self._session.active) and document.selected:
            title, values = _FIELDS[name]
            value = values(self.boxes[name].currentData())
            self._bench.editor.change(
                document, document.selected, f"Set {title.lower()}", **{name: value}
            )

    def _note_edited(self, text: str) -> None:
        if (document := self._session.active) and document.selected:
            self._typed = document, document.selected, text
            self._pause.start()

    def _store_note(self) -> None:
        typed, self._typed = self._typed, None
        if typed and typed[0].reading.finding(typed[1].id):
            self._bench.editor.change(typed[0], typed[1], "Write note", note=typed[2])

    def _show(self) -> None:
        document = self._session.active
        selected = document.selected if document else None
        if self._typed and (
            self._typed[0] is not document or not selected or selected.id != self._typed[1].id
        ):
            self._store_note()
        presenting = self._session.presenting
        state = (document.reading, document.selected_id, document.image) if document else ()
        if len(self._shown) == len(state) + 1 and all(
            a is b for a, b in zip(self._shown, (*state, presenting), strict=True)
        ):
            return
        self._shown = (*state, presenting)
        findings = document.reading.findings if document else ()
        view = document.record.header.label if document else ""
        self._heading.setText(f"Findings on {view}" if view else "Findings")
        keys = self._bench.commands.key_of
        self._empty.setText(
            f"Draw a box ({keys('tool.box')}), go round a lesion ({keys('tool.freehand')}), "
            "or take another tool from the toolbar."
            if document
            else "Open an image to mark findings on it."
        )
        self._empty.setVisible(not findings)
        self.clear.setVisible(document is not None and not findings)
        self.clear.setChecked(bool(document and document.reading.summary.clear))
        with QSignalBlocker(self.list):
            self.list.clear()
            if document:
                self.list.addItems([_line(n, f, document) for n, f in enumerate(findings, 1)])
            self.list.setCurrentRow(findings.index(selected) if selected else -1)
        self._details.setVisible(selected is not None)
        if document and selected:
            self._show_finding(document, selected)

    def _show_finding(self, document: Document, finding: Finding) -> None:
        for name, box in self.boxes.items():
            box.setCurrentIndex(box.findData(getattr(finding, name).value))
        # Free text may name a patient.
        echo = QLineEdit.EchoMode
        self.note.setEchoMode(echo.NoEcho if self._session.presenting else echo.Normal)
        if self._typed is None and self.note.text() != finding.note:
            self.note.setText(finding.note)
        self.measures.setText(_measures(document, finding))
        made = finding.origin.capitalize() + (f" ({finding.method})" if finding.method else "")
        self._history.setText(
            made + (", after seeing a model's result" if finding.saw_model else "")
        )


def _line(number: int, finding: Finding, document: Document) -> str:
    outline = finding.outline
    shape = outline.shape.capitalize() if outline else "Finding"
    parts = [shape if finding.kind is Kind.UNSPECIFIED else finding.kind.capitalize()]
    if finding.pathology is not Pathology.UNKNOWN:
        parts.append(finding.pathology)
    order = document.record.header.frame_order
    if len(order) > 1 and finding.frame in order:
        parts.append(f"frame {order.index(finding.frame) + 1}")
    return f"{number}   " + ", ".join(parts + ([] if outline else ["no place"]))


def _measures(document: Document, finding: Finding) -> str:
    outline, image, spacing = finding.outline, document.image, document.record.header.spacing
    if outline is None:
        return "This finding has no place on the image."
    lines = (
        []
        if outline.shape is Shape.POINT
        else [str(size_of(outline, spacing)), basis(spacing).capitalize()]
    )
    if image and image.frame == finding.frame and (mean := mean_value(image, outline)) is not None:
        lines.append(f"Mean value {mean:.1f}")
    return "\n".join(lines)
