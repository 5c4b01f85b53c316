"""The selected finding's type and descriptors, and its link to the same lesion in another view."""

from dataclasses import replace
from itertools import chain, repeat

from PySide6.QtCore import QRegularExpression, Qt
from PySide6.QtGui import QRegularExpressionValidator, QShowEvent
from PySide6.QtWidgets import QLineEdit

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.lexicon import SEPARATOR, Descriptor, Term, birads
from mammoviewer.domain.scheme import LabelScheme, descriptors_of
from mammoviewer.domain.wording import position
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.app.locating import locate
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.app.text_undo import use_window_undo
from mammoviewer.gui.panels.report.term_box import TermForm
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, column, group, label, show_text
from mammoviewer.reading.summaries import brief
from mammoviewer.reporting.lesions import FindingOnImage, view_name

_KINDS = (
    Term("mass", "m", "Takes up space, and shows in two views", "mass", None),
    Term("calcification", "c", "One or many", "calcifications", None),
    Term("distortion", "d", "Tissue is pulled out of line, with no mass", "distortion", None),
    Term("asymmetry", "a", "More tissue than on the other side", "asymmetry", None),
    Term("other", "o", "A lymph node, a skin lesion, a dilated duct or else", "other", None),
)
_DISTANCE = "nipple_distance"


def _own(name: str, terms: tuple[Term, ...]) -> Descriptor:
    return Descriptor(name, name, (), terms, None, several=False, unit="")


def _classes(scheme: LabelScheme) -> Descriptor:
    """The BI-RADS types by their letters, and the first own classes by digits."""
    own = (each for each in scheme.classes if not each.is_built_in)
    keys = chain("123456789", repeat(" "))
    terms = (Term(c.name, key, "", c.name) for c, key in zip(own, keys, strict=False))
    return _own("kind", (*_KINDS, *terms))


class FindingForm(TermForm):
    """The Finding tab."""

    def __init__(
        self,
        session: Session,
        editor: Editor,
        commands: Commands,
        navigator: StudyNavigator,
        report: ReportSession,
        lesions: LesionEditor,
    ) -> None:
        super().__init__()
        self._session, self._editor, self._commands = session, editor, commands
        self._navigator, self._lesions = navigator, lesions
        self._partners: list[FindingOnImage] = []
        self._typed: tuple[Document, Finding] | None = None
        self._shown: object = None
        self.heading, self._foreign = label(role="heading"), label(role="muted")
        self._empty = label(role="muted")
        self._placeless = button("Add a finding with no place", self._add_placeless)
        self.distance = QLineEdit(placeholderText="cm")
        pattern = QRegularExpression(r"(\d{1,2}([.,]\d?)?)?")
        self.distance.setValidator(QRegularExpressionValidator(pattern, self))
        self.distance.textEdited.connect(self._distance_edited)
        self.distance.editingFinished.connect(self._store_distance)
        editor.store_typing.connect(self._store_distance)
        use_window_undo(self.distance, editor)
        self.distance.returnPressed.connect(self.focusNextChild)
        self.add_box("kind", "Type", _own("kind", _KINDS))
        for name, descriptor in birads().descriptors.items():
            if name == _DISTANCE:
                self.rows.addRow(descriptor.title, self.distance)
            elif descriptor.kinds:
                self.add_box(name, descriptor.title, descriptor)
        self.add_box("lesion", "Same as", _own("lesion", ()))
        self.conflicts, self.doubts = label(role="warning"), label(role="warning")
        self.suggestion = label()
        self.offer = button("", self._take_offer)
        self.offer.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        notes = (self.suggestion, self.offer, self.conflicts, self.doubts)
        self._notes = group(column(*notes))
        parts = (self.heading, self._empty, self._placeless, self.fields, self._foreign)
        self.setLayout(column(*parts, self.legend, self._notes, None))
        for signal in (self._session.roi_changed, self._session.active_changed):
            signal.connect(self._follow)
        report.changed.connect(self._show)
        session.scheme_changed.connect(self._show)
        editor.landmarks.changed.connect(self._show_location)

    def begin(self) -> None:
        """Start typing on the selected finding, or else on the image's last."""
        document = self._session.active
        if document and not document.selected and document.reading.lesions:
            self._navigator.reveal(document.reading.lesions[-1].id)
        self._show()
        self.boxes["kind"].setFocus()

    def choose(self, name: str, value: str) -> None:
        document = self._session.active
        if not (document and (finding := document.selected)):
            return
        try:
            if name == "kind":
                if own := self._session.scheme.named(value or Kind.UNSPECIFIED):
                    self._lesions.set_class(document, finding, own)
            elif name == "lesion":
                self._link(document, finding, value)
            else:
                self._describe(document, finding, name, value)
        finally:
            self._show()

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _describe(self, document: Document, finding: Finding, name: str, value: str) -> None:
        finding = document.reading.finding(finding.id) or finding
        descriptor, shown = birads().descriptors[name], self._session.visibility.finding(finding)
        if descriptor.several:  # Imported words that are hidden now were not chosen away.
            given, seen = (descriptor.split(f.descriptors.get(name, "")) for f in (finding, shown))
            value = SEPARATOR.join([*descriptor.split(value), *(x for x in given if x not in seen)])
        self._lesions.describe(document, finding, f"Set {descriptor.title.lower()}", {name: value})

    def _link(self, document: Document, finding: Finding, value: str) -> None:
        if value:
            self._lesions.link(document, finding, self._partners[int(value.split()[1]) - 1])
        else:
            self._editor.change(document, finding, "Unlink lesion", lesion="")

    def _take_offer(self) -> None:
        self._commands["locate.link"].trigger()

    def _distance_edited(self) -> None:
        if (document := self._session.active) and document.selected:
            self._typed = document, document.selected

    def _store_distance(self) -> None:
        typed, self._typed = self._typed, None
        if typed and typed[0].reading.finding(typed[1].id):
            self._describe(*typed, _DISTANCE, self.distance.text().replace(",", ".").rstrip("."))

    def _add_placeless(self) -> None:
        if document := self._session.active:
            self._editor.add(document, Finding(None))
            self.begin()

    def _follow(self) -> None:
        """The region changes at every move of a drag, and the selection seldom."""
        document = self._session.active
        if self._shown != (document, document and document.selected_id):
            self._store_distance()
            self._show()
        else:
            self._show_location()

    def _show(self) -> None:
        if not self.isVisible():
            return
        document = self._session.active
        finding = document.selected if document else None
        self._shown = (document, document and document.selected_id)
        self._empty.setText(
            "Select a finding, or draw one. Then "
            f"{self._commands.key_of('report.describe')} describes it, one key for each term."
            if document
            else "Open a study to report on it."
        )
        self._empty.setVisible(finding is None)
        self._placeless.setVisible(document is not None and finding is None)
        for part in (self.heading, self.fields, self._foreign, self._notes):
            part.setVisible(finding is not None)
        if document and finding:
            number = self._lesions.numbers(document).get(finding.id, "")
            noun = f"Finding {number}" if finding.is_lesion else "Anatomy"
            self.heading.setText(f"{noun} on {self._navigator.name_of(document.record)}")
            self._show_descriptors(self._session.visibility.finding(finding))
            self._show_link(document, finding)
            self._show_location()

    def _show_descriptors(self, finding: Finding) -> None:
        lexicon = birads()
        wanted = {descriptor.name for descriptor in lexicon.describing(finding)}
        scheme, kind = self._session.scheme, self.boxes["kind"]
        kind.descriptor = _classes(scheme)
        kind.show_value("" if finding.class_name == Kind.UNSPECIFIED else finding.class_name)
        for name in self.boxes.keys() & lexicon.descriptors.keys():
            self.boxes[name].show_value(finding.descriptors.get(name, ""))
            self.rows.setRowVisible(self.boxes[name], name in wanted)
        self.rows.setRowVisible(self.distance, _DISTANCE in wanted)
        self.rows.setRowVisible(self.boxes["lesion"], finding.is_lesion)
        if self._typed is None:
            self.distance.setText(finding.descriptors.get(_DISTANCE, ""))
        given = descriptors_of(finding).items()
        foreign = [f"{k}: {v}" for k, v in given if k not in self.boxes and k != _DISTANCE]
        lead = "Also" if scheme.class_of(finding).attributes else "As imported"
        self._foreign.setText(f"{lead}: {', '.join(foreign)}")
        self._foreign.setVisible(bool(foreign))

    def _show_link(self, document: Document, finding: Finding) -> None:
        record, side = document.record, document.record.header.side or ""
        self._partners, terms, linked = [], [], ""
        for lesion in self._lesions.beside(record):
            for seen in lesion.placed:
                if lesion.side == side and seen.record.id != record.id:
                    self._partners.append(seen)
                    key = str(len(self._partners))
                    words = (
                        f"{view_name(seen.record)} {lesion.number}, {brief(seen.finding).lower()}"
                    )
                    terms.append(Term(f"partner {key}", key, "", words, None))
                    linked = linked or terms[-1].name * lesion.has(record, finding.id)
        box = self.boxes["lesion"]
        box.descriptor = replace(box.descriptor, terms=tuple(terms))
        box.show_value(linked)
        box.setEnabled(bool(terms))
        box.setToolTip("The same lesion, marked in another view of this breast")

    def _show_location(self) -> None:
        """Measured values stand in the fields that the reader has left empty."""
        document = self._session.active
        if not (self.isVisible() and document and document.selected):
            return
        self._notes.setVisible(document.selected.is_lesion)
        located = locate(document, document.selected, self._lesions, self._editor.landmarks)
        depth, box = located.measured.get("depth", ""), self.boxes["depth"]
        if (box.follows or not box.value) and box.value != depth:
            box.show_value(depth, follows=bool(depth))
        distance = birads().descriptors[_DISTANCE].words(located.measured.get(_DISTANCE, ""))
        self.distance.setPlaceholderText(f"{distance} (measured)" if distance else "cm")
        doubts = ". ".join(located.doubts)
        key = doubts and self._commands.key_of("locate.landmarks")
        show_text(self.doubts, doubts and f"{doubts}. {key} shows the landmarks.")
        show_text(self.conflicts, located.conflict)
        suggested = position(located.position)
        show_text(self.suggestion, suggested and f"The two views suggest: {suggested}.")
        self.offer.setVisible(bool(located.offer))
        if located.offer:
            self.offer.setText(f"{located.offer} ({self._commands.key_of('locate.link')})")
