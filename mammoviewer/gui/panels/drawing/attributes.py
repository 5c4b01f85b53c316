"""The fields for the attributes that the selected finding's class has."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.scheme import Attribute
from mammoviewer.domain.wording import sentence_case
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.app.restrictions import mask_free_text
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import choice, label, refill


class AttributeRows:
    """Rows of a form, from its row `first` on."""

    def __init__(
        self, session: Session, editor: Editor, lesions: LesionEditor, form: QFormLayout, first: int
    ) -> None:
        self._session, self._lesions, self._form, self._first = session, lesions, form, first
        self.fields: dict[str, QComboBox | QLineEdit] = {}
        self._attributes: tuple[Attribute, ...] = ()
        self._typed: tuple[Document, Finding, str, str] | None = None
        session.closing.connect(self.store_typed)
        editor.store_typing.connect(self.store_typed)

    def show(self, finding: Finding) -> None:
        attributes = self._session.scheme.class_of(finding).attributes
        if attributes != self._attributes:
            self._rebuild(attributes)
        for each in attributes:
            field, value = self.fields[each.name], finding.descriptors.get(each.name, "")
            if isinstance(field, QComboBox):
                other = {value: self._session.visibility.text(value, "…")}
                options = {term: term for term in ("", *each.terms)}
                refill(field, options if value in options else options | other)
                field.setCurrentIndex(field.findData(value))
            elif self._typed is None:
                field.setText(value)

    def follow(self, document: Document | None) -> None:
        """Store what was typed for a finding that is no longer the selected one."""
        typed = self._typed
        if typed and (typed[0] is not document or typed[1].id != typed[0].selected_id):
            self.store_typed()

    def store_typed(self) -> None:
        typed, self._typed = self._typed, None
        if typed:
            self._store(*typed)

    def _rebuild(self, attributes: tuple[Attribute, ...]) -> None:
        self._attributes, gone, self.fields = attributes, self.fields, {}
        for field in gone.values():
            taken = self._form.takeRow(field)
            for widget in filter(None, (taken.labelItem.widget(), field)):
                widget.hide()
                widget.deleteLater()  # One of them may be sending the signal that led here.
        for place, each in enumerate(attributes, self._first):
            field = self.fields[each.name] = self._field(each)
            self._form.insertRow(place, label(sentence_case(each.name)), field)
        self.store_typed()

    def _field(self, attribute: Attribute) -> QComboBox | QLineEdit:
        if attribute.terms:
            box = choice({})
            box.activated.connect(lambda _: self._choose(attribute.name, box.currentData()))
            return box
        line = QLineEdit()
        line.textEdited.connect(partial(self._type, attribute.name))
        line.editingFinished.connect(self.store_typed)
        line.returnPressed.connect(line.clearFocus)
        mask_free_text(self._session, line)
        return line

    def _choose(self, name: str, value: str) -> None:
        self._type(name, value)
        self.store_typed()

    def _type(self, name: str, text: str) -> None:
        if (document := self._session.active) and document.selected:
            self._typed = document, document.selected, name, text

    def _store(self, document: Document, finding: Finding, name: str, value: str) -> None:
        if current := document.reading.finding(finding.id):
            self._lesions.describe(document, current, f"Set {name}", {name: value.strip()})
