"""The readings of the open image, how they differ, and their consensus."""

from itertools import combinations

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QCheckBox, QListWidgetItem, QWidget

from mammoviewer.curation.agreement import differences
from mammoviewer.domain.consensus import Rule
from mammoviewer.domain.reading import Reading, Role
from mammoviewer.domain.truth import Doubt, is_read, rules_out_clear, voters
from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.app.restrictions import hide_unless
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.readers.comparison import Comparison
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import (
    button,
    choice,
    column,
    command_button,
    group,
    label,
    plain_list,
    row,
    show_text,
)
from mammoviewer.project.worklist import Listing, Query
from mammoviewer.reading.summaries import brief, brief_reading

RULES = {
    "majority": "Majority",
    "union": "Union",
    "intersection": "Intersection",
    "staple": "Weighted vote (STAPLE)",
}
_MOST_PAIRS = 6
_UNDECIDED = "nothing, as the readers are tied or other evidence rules out clear"


class ReadersPanel(QWidget):
    """The open image's readings, and the buttons for the whole project's."""

    def __init__(
        self,
        session: Session,
        commands: Commands,
        window: MainWindow,
        readers: ReaderSession,
        comparison: Comparison,
    ) -> None:
        super().__init__()
        self._session, self._window = session, window
        self._readers, self._comparison = readers, comparison
        self._listed: list[Reading] = []

        def command(text: str, name: str) -> QWidget:
            return command_button(text, commands[f"readers.{name}"])

        self._who, self._heading = label(), label(role="heading")
        self.list = plain_list(wrap=False)
        self.list.setFixedHeight(112)
        self._edit = button("Edit this reading", self._edit_chosen)
        self.remarks, self.differences, self.proposed = label(), label(role="muted"), label()
        self.progress = label(role="muted")
        self.map = QCheckBox("Shade where they disagree")
        self.rule = choice(RULES)
        self._propose = command("Propose", "propose")
        self.accept = button("Accept", comparison.accept, primary=True)
        self._reject = button("Reject", comparison.reject)
        self.doubt = label(role="warning")
        self.keep = button("Keep the consensus", comparison.keep)
        self._settling = group(
            column(
                self.map,
                self.differences,
                label("Consensus", "heading"),
                row(self.rule, self._propose),
                self.proposed,
                row(self._reject, self.accept),
            )
        )
        self.setLayout(
            column(
                who := row(self._who, command("Change…", "name")),
                self._heading,
                self.list,
                row(self._edit, command("History…", "history")),
                self.remarks,
                self.doubt,
                self.keep,
                self._settling,
                None,
                label("Whole project", "heading"),
                self.progress,
                row(command("Agreement…", "agreement"), command("Settle…", "settle")),
                row(command("Make a pack…", "pack"), command("Merge…", "merge")),
            )
        )
        who.setStretchFactor(self._who, 1)
        self.list.itemChanged.connect(self._ticked, Qt.ConnectionType.QueuedConnection)
        self.list.itemDoubleClicked.connect(self._edit_chosen, Qt.ConnectionType.QueuedConnection)
        self.list.currentRowChanged.connect(self._show_choice)
        self.map.clicked.connect(commands["readers.map"].trigger)
        self.rule.activated.connect(lambda: self.propose() if comparison.proposal else None)
        hide_unless(session, Content.TRUTH, self._edit)
        for signal in (session.active_changed, session.reading_changed, self._readers.changed):
            signal.connect(self.follow)
        comparison.changed.connect(self.follow)
        self._readers.remarked.connect(self.follow)

    def propose(self) -> None:
        self._window.panels.choose("readers")
        self._comparison.propose(Rule(self.rule.currentData()))

    def showEvent(self, event: QShowEvent) -> None:
        self.follow()

    def follow(self) -> None:
        if not self.isVisible():
            return
        readers, document, comparison = self._readers, self._session.active, self._comparison
        self._who.setText(
            f"You are {readers.me.name}" if readers.named else "You have given no name"
        )
        view = document.record.header.label if document else ""
        hidden = " (others are hidden)" * bool(
            document and self._session.visibility.notice(document.reading)
        )
        self._heading.setText(f"Readings of {view or 'this image'}{hidden}")
        self._fill(document)
        show_text(self.remarks, self._remarks(document) if document else "")
        self.progress.setText(self._progress())

        self._show_doubt(document)
        voting = comparison.voting(document)
        self._settling.setVisible(len(voting) > 1 and not readers.in_quiz)
        self.map.setChecked(comparison.mapped)
        self.differences.setText(self._differences(document, voting) if document else "")
        proposal = comparison.proposal
        for widget in (self.proposed, self.accept, self._reject):
            widget.setVisible(proposal is not None)
        if proposal and proposal.summary:
            none = "clear" if proposal.summary.clear else _UNDECIDED
            lesions = [brief(finding) for finding in proposal.put if finding.is_lesion]
            anatomy = [brief(finding) for finding in proposal.put if not finding.is_lesion]
            only_anatomy = proposal.summary.finished and not proposal.summary.clear
            words = "; ".join((lesions or [none] * (not only_anatomy)) + anatomy)
            replaces = any(
                reading.reader.role is Role.CONSENSUS
                for reading in self._listed
                if reading.summary.finished
            )
            self.proposed.setText(f"Proposed: {words}." + " It replaces the consensus." * replaces)

    def _show_doubt(self, document: Document | None) -> None:
        session, lines, unsettled = self._session, [], False
        store, visibility = session.project.readings, session.visibility
        if document:
            readings = visibility.items(Content.PROJECT, store.of_image(document.record.id))
            readings = visibility.about_image(document.reading, readings)
            unsettled = bool(readings) and store.truth_among(readings).doubt is Doubt.UNSETTLED
            if unsettled:
                lines.append("The consensus no longer holds. Propose a new one, or keep it.")
            lines += [
                f"{visibility.reading_name(reading)} gives BI-RADS {reading.summary.assessment}."
                for reading in voters(readings)
                if not is_read(reading) and rules_out_clear(reading)
            ]
        show_text(self.doubt, "\n".join(lines))
        self.keep.setVisible(unsettled and self._propose.isEnabled())

    def _fill(self, document: Document | None) -> None:
        chosen = self.list.currentRow()
        self._listed = [document.reading, *self._readers.others(document)] if document else []
        with QSignalBlocker(self.list):
            self.list.clear()
            for reading in self._listed:
                assert document
                done = " (done)" * (reading.summary.finished and reading.reader.role is Role.PERSON)
                item = QListWidgetItem(
                    f"{self._readers.name_of(reading)}: {brief_reading(reading)}{done}"
                )
                if reading is document.reading:
                    item.setIcon(theme.icon("pencil", theme.FINDING))
                    item.setForeground(QColor(theme.FINDING))
                else:
                    drawn = self._comparison.is_drawn(document, reading)
                    item.setCheckState(Qt.CheckState.Checked if drawn else Qt.CheckState.Unchecked)
                    item.setForeground(QColor(self._readers.colour_of(reading.reader)))
                self.list.addItem(item)
            self.list.setCurrentRow(chosen)
        self._show_choice()

    def _show_choice(self) -> None:
        self._edit.setEnabled(self.list.currentRow() > 0)

    def _ticked(self) -> None:
        document = self._session.active
        for index, reading in enumerate(self._listed[1:], 1):
            ticked = self.list.item(index).checkState() is Qt.CheckState.Checked
            if document and ticked != self._comparison.is_drawn(document, reading):
                self._comparison.toggle(reading)
                return

    def _edit_chosen(self) -> None:
        if self._edit.isEnabled():
            self._readers.edit_reading(self._listed[self.list.currentRow()])

    def _remarks(self, document: Document) -> str:
        visibility, me = self._session.visibility, self._readers.me
        remarks = self._session.project.remarks.of_image(document.record.id)
        shown = visibility.about_image(document.reading, remarks)
        return "\n".join(
            f"{'⚑ ' * remark.flagged}{remark.reader.name}: {remark.comment or 'flagged'}"
            for remark in visibility.items(Content.IDENTITY | Content.PROJECT, remarks)
            if remark.reader.id == me.id or remark in shown
        )

    def _progress(self) -> str:
        listing, visibility = Listing(self._session.project, Query()), self._session.visibility
        readers = visibility.items(Content.TRUTH, self._readers.readers)
        tallies = {r: listing.tally(r) for r in readers if r.role is not Role.TRUTH}
        return "\n".join(f"{r.name}: {t.done:,} of {t.images:,} done" for r, t in tallies.items())

    def _differences(self, document: Document, voting: list[Reading]) -> str:
        name, scheme = self._readers.name_of, self._session.scheme
        lines = [
            f"{name(a)} and {name(b)}: {differences(document.record, a, b, scheme)}"
            for a, b in list(combinations(voting, 2))[:_MOST_PAIRS]
        ]
        return "\n".join(lines)
