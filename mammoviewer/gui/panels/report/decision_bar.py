"""The bar above the images: normal, recall, the composition, and the last signature."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QPushButton, QWidget

from mammoviewer.domain.assessment import is_abnormal, main_category
from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.report import Report
from mammoviewer.domain.visibility import Visibility
from mammoviewer.domain.wording import SIDES
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.panels.report.compositions import Compositions
from mammoviewer.gui.panels.report.deciding import Deciding
from mammoviewer.gui.panels.report.side_prompt import SidePrompt
from mammoviewer.gui.panels.report.signer import Signer, study_words
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import command_button, flush, group, label, row, tooltip
from mammoviewer.gui.widgets.elided_label import ElidedLabel
from mammoviewer.reporting.composition import Composition, Source, overall_composition

_NARROW = 560


class DecisionRow(QWidget):
    """Holds the bar, which a workspace may hide, and the prompt for a recall's side."""

    def __init__(
        self,
        session: Session,
        commands: Commands,
        report: ReportSession,
        compositions: Compositions,
        signer: Signer,
        deciding: Deciding,
    ) -> None:
        super().__init__()
        prompt = SidePrompt(deciding.recall, commands.held_key)
        bar = DecisionBar(session, commands, report, compositions, signer)
        self.setLayout(layout := flush(row(prompt, bar)))
        layout.setStretchFactor(bar, 1)
        deciding.shown = bar.on_screen
        deciding.side_wanted.connect(prompt.ask)
        prompt.toggled.connect(bar.make_room)
        compositions.navigator.leaving.connect(prompt.end)
        session.visibility_changed.connect(prompt.end)
        report.changed.connect(lambda: self.setVisible(report.open))
        self.setVisible(report.open)


class DecisionBar(QWidget):
    """Shows what the keys would sign."""

    def __init__(
        self,
        session: Session,
        commands: Commands,
        report: ReportSession,
        compositions: Compositions,
        signer: Signer,
    ) -> None:
        super().__init__()
        self.setObjectName("decision_bar")
        self._session, self._commands, self._report = session, commands, report
        self._compositions, self._signer = compositions, signer
        self._filled: Mapping[str, Composition] = {}
        self._painted: Mapping[str, Composition] = {}
        self._decisions = {
            "Normal": self._button("report.normal", primary=True),
            "Recall": self._button("report.recall"),
        }
        self.letters = {
            term.name: self._button(f"report.composition.{term.name}", term.name)
            for term in birads().descriptors["composition"].terms
        }
        for letter in self.letters.values():
            letter.setCheckable(True)
            letter.setStyleSheet("padding: 5px 7px")
            letter.clicked.connect(self._fill)
        letters = row(*self.letters.values())
        letters.setSpacing(2)
        self._letters = group(letters)
        self.source, self.state = label(wrap=False), label(wrap=False)
        self.last = ElidedLabel(Qt.AlignmentFlag.AlignRight)
        self._take_back = self._button("report.take_back", "Take back")
        left, right = row(*self._decisions.values(), self.state), row(self.last, self._take_back)
        right.setStretchFactor(self.last, 1)
        self._sides = group(left), group(right)
        self.setLayout(
            layout := row(self._sides[0], self._letters, self.source, None, self._sides[1])
        )
        layout.setContentsMargins(8, 0, 8, 0)
        layout.setStretchFactor(self._sides[1], 100)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._fill)
        for signal in (report.changed, signer.changed, compositions.predictions.overlay_changed):
            signal.connect(self._soon.start)
        compositions.navigator.leaving.connect(self._forget)
        session.visibility_changed.connect(self._fill)

    def on_screen(self) -> Mapping[str, Composition]:
        """The compositions that the bar has painted for the open study, and still shows."""
        return self._painted if self.isVisible() else {}

    def make_room(self, asked: bool) -> None:
        for side in self._sides:
            side.setVisible(not asked)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Beside the list as a table, there is room for little more than the decisions."""
        for part in (self._letters, self.last):
            part.setVisible(self.width() >= _NARROW)
        self._offer_take_back()

    def _offer_take_back(self) -> None:
        self._take_back.setVisible(self._signer.may_take_back and self.width() >= _NARROW)

    def showEvent(self, event: QShowEvent) -> None:
        self._fill()

    def paintEvent(self, event: QPaintEvent) -> None:
        self._painted = self._filled

    def _button(self, command: str, text: str = "", *, primary: bool = False) -> QPushButton:
        widget = command_button(text, self._commands[command], primary=primary)
        widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        widget.setToolTip(self._commands[command].toolTip())
        return widget

    def _forget(self) -> None:
        self._filled = self._painted = {}

    def _fill(self) -> None:
        report = self._report.report() if self.isVisible() and not self._session.closed else None
        if report is None:
            return
        visibility, signer = self._session.visibility, self._signer
        for title, widget in self._decisions.items():
            widget.setText(f"{title}  {self._commands.key_of(f'report.{title.lower()}')}".strip())
            widget.setVisible(not (report.finished or signer.busy))
        self.state.setText("Signing…" if signer.busy else f"Signed: {_outcome(report)}")
        self.state.setVisible(bool(report.finished or signer.busy))
        self._letters.setEnabled(not report.finished)
        self._show_compositions(report)
        self._offer_take_back()
        self.last.clear()
        self.last.setToolTip("")
        if signer.last:
            study, outcome = signer.last.after.study, _outcome(signer.last.report)
            patient = visibility.text(
                visibility.label(study.images[0]).patient, f"Study {study.image_ids[0]}"
            )
            self.last.setText(f"{' '.join(patient.split())}\nsigned {outcome}")
            self.last.setToolTip(tooltip(study_words(visibility, study)))
        if not report.finished:
            signer.get_ready()

    def _show_compositions(self, report: Report) -> None:
        found = self._filled = self._compositions.to_show(report)
        visibility, sides = self._session.visibility, self._report.readings().study.sides
        alike = len({found.get(side) for side in sides}) < 2
        for name, letter in self.letters.items():
            letter.setChecked(any(one.value == name for one in found.values()))
        if not found:
            lines = ["Composition", "not stated"]
        elif alike:
            one = found[sides[0]]
            lines = [f"Composition {one.value}", _source(one, visibility)]
        else:
            lines = [
                f"{side}: {each.value}, {_source(each, visibility)}"
                if each
                else f"{side}: not stated"
                for side, each in ((side, found.get(side)) for side in sides)
            ]
        self.source.setText("\n".join(lines))
        sentences = dict.fromkeys(visibility.text(one.sentence) for one in found.values())
        overall = overall_composition(one.value for one in found.values())
        notes = [overall and f"The study's composition is {overall}", *sentences]
        self.source.setToolTip(tooltip("\n".join(filter(None, notes))))
        from_model = any(one.source is Source.MODEL for one in found.values())
        self._colour(
            self.source, theme.MODEL if from_model else theme.TEXT if found else theme.MUTED
        )
        self.update()

    def _colour(self, widget: QWidget, colour: str) -> None:
        if (style := f"color: {colour}") != widget.styleSheet():
            widget.setStyleSheet(style)


def _source(composition: Composition, visibility: Visibility) -> str:
    return {
        Source.READER: "set by you",
        Source.PRIOR: visibility.text(f"prior, {composition.origin}", "from a prior"),
        Source.MODEL: "from a model",
    }[composition.source]


def _outcome(report: Report) -> str:
    """Such as `normal`, `recall right` or `category 4B`."""
    category = report.concluded("assessment")
    if main_category(category) != "0":
        return "normal" if category == "1" else f"category {category}"
    sides = [name.lower() for s, name in SIDES.items() if is_abnormal(report[f"{s} assessment"])]
    return " ".join(["recall", *(["both"] if len(sides) > 1 else sides)])
