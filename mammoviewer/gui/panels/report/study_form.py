"""The report's own entries: each breast, the whole study, and the free text."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent, QTextCursor
from PySide6.QtWidgets import QLineEdit, QMenu, QPlainTextEdit, QPushButton

from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.report import Report
from mammoviewer.domain.study import StudyReading
from mammoviewer.domain.visibility import Content, Visibility
from mammoviewer.domain.wording import SIDES, category, title
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.app.restrictions import Restriction, hide_unless
from mammoviewer.gui.app.text_undo import use_window_undo
from mammoviewer.gui.panels.report.compositions import Compositions
from mammoviewer.gui.panels.report.templates import Templates
from mammoviewer.gui.panels.report.term_box import TermForm
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, column, group, label, menu_text, row, show_text
from mammoviewer.reporting.composition import Source, composition_in
from mammoviewer.reporting.conclusion import completed, conclusion_words
from mammoviewer.reporting.impressions import filled
from mammoviewer.reporting.lesions import LinkedLesion, is_as_signed, lesions_of, view_name
from mammoviewer.times import local_time

_MOST_LISTED = 8


class StudyForm(TermForm):
    """The Study tab."""

    def __init__(
        self,
        session: Session,
        editor: Editor,
        commands: Commands,
        report: ReportSession,
        navigator: StudyNavigator,
        templates: Templates,
        compositions: Compositions,
    ) -> None:
        super().__init__()
        self._session, self._commands, self._open = session, commands, report
        self._navigator, self._templates = navigator, templates
        self._compositions = compositions
        self.sources, self.withdrawn = label(role="muted"), label(role="warning")
        self.state, self.outdated = label(role="heading"), label(role="warning")
        self.earlier = label(role="warning")
        self.lesions, self.results = label(role="muted"), label(role="muted")
        descriptors = birads().descriptors
        for part in ("composition", "assessment"):
            for side, name in SIDES.items():
                box = self.add_box(f"{side} {part}", f"{side} {part}", descriptors[part])
                box.setAccessibleName(f"The {name.lower()} breast's {part}")
        self.add_box("assessment", "Overall", descriptors["assessment"])
        self.add_box("management", "Management", descriptors["management"])
        self.impression = QPlainTextEdit(placeholderText="Impression", tabChangesFocus=True)
        self.impression.setFixedHeight(70)
        self.impression.textChanged.connect(
            lambda: report.type("impression", self.impression.toPlainText())
        )
        use_window_undo(self.impression, editor)
        self.rows.addRow(self.impression)
        self.template = QPushButton("Insert a template")
        self.template.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.template.setMenu(menu := QMenu(self.template))
        menu.aboutToShow.connect(lambda: self._list_templates(menu))
        self.rows.addRow(self.template)
        self.lines = {name: QLineEdit() for name in ("indication", "comparison")}
        for name, line in self.lines.items():
            line.textEdited.connect(lambda text, name=name: report.type(name, text))
            use_window_undo(line, editor)
        self.rows.addRow("Indication", self.lines["indication"])
        # The words that follow from the priors need the whole width.
        self.rows.addRow(compared := label("Comparison"))
        self.rows.addRow(self.lines["comparison"])
        self._finish = self._button("Finish…", "report.finish", primary=True)
        self._addendum = self._button("Addendum…", "report.addendum")
        self._others = self._button("PDF…", "report.pdf"), self._button("Send…", "pacs.send")
        self._addendum.hide()
        for other in self._others:
            other.setMinimumWidth(56)
        buttons = group(row(self._finish, self._addendum, *self._others))
        hide_unless(session, Content.IDENTITY, buttons)
        head = (self.state, self.outdated, self.earlier, self.withdrawn)
        notes = (self.sources, self.lesions, self.results)
        self.setLayout(column(*head, self.fields, buttons, self.legend, *notes, None))
        for text in (self.impression, self.template, compared, *self.lines.values()):
            Restriction(session, text, Content.IDENTITY, partial(self.rows.setRowVisible, text))
        report.changed.connect(self._show)
        compositions.predictions.overlay_changed.connect(self._show)
        navigator.shown.connect(self._show_comparison)

    def begin(self) -> None:
        self._show()
        next(box for box in self.boxes.values() if self.rows.isRowVisible(box)).setFocus()

    def choose(self, name: str, value: str) -> None:
        self._open.choose(name, value)

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _button(self, text: str, command: str, primary: bool = False) -> QPushButton:
        return button(text, lambda: self._commands[command].trigger(), primary=primary)

    def _list_templates(self, menu: QMenu) -> None:
        menu.clear()
        for name, text in self._templates.all().items():
            menu.addAction(menu_text(name), partial(self._insert, text))
        menu.addSeparator()
        menu.addAction(self._commands["report.templates"])

    def _insert(self, template: str) -> None:
        if report := self._open.report():
            study = self._open.readings()
            report = completed(report, study.study, self._navigator.comparison())
            parts = report["impression"].strip(), filled(template, report, study)
            self._open.choose("impression", "\n".join(filter(None, parts)), "Insert a template")
            self.impression.setFocus()
            self.impression.moveCursor(QTextCursor.MoveOperation.End)

    def _show_comparison(self) -> None:
        following = self._navigator.comparison() if self.fields.isEnabled() else ""
        self.lines["comparison"].setPlaceholderText(self._session.visibility.text(following))

    def _show(self) -> None:
        if not self.isVisible() or self._session.closed:
            return
        report, study = self._open.report(), self._open.readings()
        finished = bool(report and report.finished)
        self.state.setText(_state(report, self._session.visibility))
        self.fields.setVisible(report is not None)
        self.fields.setEnabled(not finished)
        self._finish.setVisible(report is not None and not finished)
        self._addendum.setVisible(finished)
        for other in self._others:
            other.setVisible(report is not None)
        self.outdated.setText(
            "The findings have changed since. The report keeps them as they were."
        )
        self.outdated.setVisible(
            bool(
                report
                and report.facts
                and not is_as_signed(study, report.facts, self._session.scheme)
            )
        )
        earlier = len(self._open.earlier())
        self.earlier.setText(
            f"This study has {earlier + 1} signed reports. The last is shown; the PDF has them all."
        )
        self.earlier.setVisible(bool(earlier))
        lesions = lesions_of(study)
        more = [f"and {len(lesions) - _MOST_LISTED} more"] * (len(lesions) > _MOST_LISTED)
        self.lesions.setText("\n".join([*map(self._line, lesions[:_MOST_LISTED]), *more]))
        self._show_results(report)
        self._show_comparison()
        self._show_history(report)
        if report:
            self._show_entries(report, study)

    def _line(self, lesion: LinkedLesion) -> str:
        finding = self._session.visibility.finding(lesion.findings[0])
        assessment = finding.descriptors.get("assessment", "")
        return f"{lesion.number}. {title(finding)} on {lesion.views}" + (
            assessment and f", category {assessment}"
        )

    def _show_history(self, report: Report | None) -> None:
        """The signatures that were taken back, and where each composition came from."""
        text = self._session.visibility.text
        withdrawn = [
            f"Taken back{text(f' {local_time(one.time)[:16]}')}: {conclusion_words(one.entries)}"
            + text(f", signed by {one.author}")
            for one in (report.withdrawn if report else ())
        ]
        show_text(self.withdrawn, "\n".join(withdrawn))
        compositions = (composition_in(report, side) if report else None for side in SIDES)
        sources = [
            f"{name} composition: {text(one.sentence, f'From a {one.source}')}."
            for name, one in zip(SIDES.values(), compositions, strict=True)
            if one and one.source
        ]
        offered = self._compositions.to_show(report) if report and not report.finished else {}
        sources += [
            f"{name} composition: a model proposes {one.value}."
            for side, name in SIDES.items()
            if (one := offered.get(side)) and one.source is Source.MODEL
        ]
        show_text(self.sources, "\n".join(sources))

    def _show_results(self, report: Report | None) -> None:
        if report is None:
            lines = []
        elif report.facts:
            lines = [
                f"{view}, {model}: {words}" for view, model, words, _ in report.facts.model_results
            ]
        else:
            lines = [
                f"{view_name(record)}, {stored.prediction.model}: {words}"
                for record, stored, words in self._open.chosen(report)
            ]
        active = self._session.active
        lines = self._session.visibility.about_image(active.reading if active else None, lines)
        self.results.setText("\n".join(["Model results in the report:", *lines]))
        self.results.setVisible(bool(lines))

    def _show_entries(self, report: Report, study: StudyReading) -> None:
        sides, whole = study.study.sides, completed(report, study.study)
        for name, box in self.boxes.items():
            box.show_value(whole[name], follows=whole[name] != report[name])
            self.rows.setRowVisible(box, " " not in name or name[0] in sides)
        entries = dict(self._session.visibility.items(Content.IDENTITY, report.entries.items()))
        if self.impression.toPlainText() != entries.get("impression", ""):
            with QSignalBlocker(self.impression):
                self.impression.setPlainText(entries.get("impression", ""))
                self.impression.moveCursor(QTextCursor.MoveOperation.End)
        for name, line in self.lines.items():
            if line.text() != entries.get(name, ""):
                line.setText(entries.get(name, ""))


def _state(report: Report | None, visibility: Visibility) -> str:
    if report is None:
        return "Open a study, outside a quiz, to report on it."
    if not report.finished:
        return "Draft report"
    count = len(report.addenda)
    addenda = {0: "", 1: ", 1 addendum"}.get(count, f", {count} addenda")
    revised = [category(one.assessment) for one in report.addenda if one.assessment]
    date = visibility.text(f" {local_time(report.finished)[:10]}")
    return f"Finished{date}{addenda}" + (f"\nNow {revised[-1]}" if revised else "")
