"""The readings of the open image, how they differ, and their consensus."""

from itertools import combinations

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QWidget

from mammoviewer.domain.reading import Reading, Role
from mammoviewer.domain.truth import Doubt, is_read, rules_out_clear, voters
from mammoviewer.gui.app.readers import shown_name
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.readers.comparison import Comparison, brief, gist
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import button, choice, column, label, row
from mammoviewer.project.worklist import Listing, Query

RULES = {
    "majority": "Majority",
    "union": "Union",
    "intersection": "Intersection",
    "staple": "STAPLE",
}
_MOST_PAIRS = 6
_UNDECIDED = "nothing, as the readers are tied or other evidence rules out clear"


class ReadersPanel(QWidget):
    def __init__(self, bench: Application, comparison: Comparison) -> None:
        super().__init__()
        self._bench, self._session, self._desk = bench, bench.session, bench.readers
        self._comparison = comparison
        self._listed: list[Reading] = []

        def command(text: str, name: str) -> QWidget:
            widget, action = button(text, bench.commands[name].trigger), bench.commands[name]
            action.enabledChanged.connect(widget.setEnabled)
            widget.setEnabled(action.isEnabled())
            return widget

        self._who, self._heading = label(), label(role="heading")
        self.list = QListWidget()
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setFixedHeight(112)
        self._edit = button("Edit this reading", self._edit_chosen)
        self.remarks, self.differences, self.proposed = label(), label(role="muted"), label()
        self.progress = label(role="muted")
        self.map = QCheckBox("Shade where they disagree")
        self.rule = choice(RULES)
        self._propose = button("Propose", self.propose)
        self.accept = button("Accept", comparison.accept, primary=True)
        self._reject = button("Reject", comparison.reject)
        self.doubt = label(role="warning")
        self.keep = button("Keep the consensus", comparison.keep)
        self._settling = QWidget()
        self._settling.setLayout(
            settling := column(
                self.map,
                self.differences,
                label("Consensus", "heading"),
                row(self.rule, self._propose),
                self.proposed,
                row(self._reject, self.accept),
            )
        )
        settling.setContentsMargins(0, 0, 0, 0)
        self.setLayout(
            column(
                who := row(self._who, command("Change…", "readers.name")),
                self._heading,
                self.list,
                row(self._edit, command("History…", "readers.history")),
                self.remarks,
                self.doubt,
                self.keep,
                self._settling,
                None,
                label("Whole project", "heading"),
                self.progress,
                row(
                    command("Agreement…", "readers.agreement"), command("Settle…", "readers.settle")
                ),
                row(command("Make a pack…", "readers.pack"), command("Merge…", "readers.merge")),
            )
        )
        who.setStretchFactor(self._who, 1)
        self.list.itemChanged.connect(self._ticked, Qt.ConnectionType.QueuedConnection)
        self.list.itemDoubleClicked.connect(self._edit_chosen, Qt.ConnectionType.QueuedConnection)
        self.list.currentRowChanged.connect(self._show_choice)
        self.map.clicked.connect(bench.commands["readers.map"].trigger)
        self.rule.activated.connect(lambda: self.propose() if comparison.proposal else None)
        session = self._session
        for signal in (session.active_changed, session.reading_changed, self._desk.changed):
            signal.connect(self.follow)
        comparison.changed.connect(self.follow)
        self._desk.remarked.connect(self.follow)

    def propose(self) -> None:
        from mammoviewer.domain.consensus import Rule

        self._bench.window.panels.choose("readers")
        self._comparison.propose(Rule(self.rule.currentData()))

    def showEvent(self, event: QShowEvent) -> None:
        self.follow()

    def follow(self) -> None:
        if not self.isVisible():
            return
        desk, document, comparison = self._desk, self._session.active, self._comparison
        self._who.setText(f"You are {desk.me.name}" if desk.named else "You have given no name")
        view = document.record.header.label if document else ""
        hidden = " (others are hidden)" * bool(document and self._session.withholds(document))
        self._heading.setText(f"Readings of {view or 'this image'}{hidden}")
        self._fill(document)
        self.remarks.setText(text := self._remarks(document) if document else "")
        self.remarks.setVisible(bool(text))
        self.progress.setText(self._progress())

        self._show_doubt(document)
        voting = comparison.voting(document)
        self._settling.setVisible(len(voting) > 1 and not desk.in_quiz)
        self.map.setChecked(comparison.mapped)
        self._propose.setEnabled(not self._session.blind)
        self.differences.setText(self._differences(document, voting) if document else "")
        proposal = comparison.proposal
        for widget in (self.proposed, self.accept, self._reject):
            widget.setVisible(proposal is not None)
        if proposal and proposal.summary:
            none = "clear" if proposal.summary.clear else _UNDECIDED
            said = "; ".join(brief(finding) for finding in proposal.put) or none
            replaces = any(
                reading.reader.role is Role.CONSENSUS
                for reading in self._listed
                if reading.summary.finished
            )
            self.proposed.setText(f"Proposed: {said}." + " It replaces the consensus." * replaces)

    def _show_doubt(self, document: Document | None) -> None:
        lines, unsettled = [], False
        if document and not self._session.withholds(document) and not self._desk.in_quiz:
            store = self._session.project.readings
            readings = store.of_image(document.record.id)
            unsettled = store.truth_among(readings).doubt is Doubt.UNSETTLED
            if unsettled:
                lines.append("The consensus no longer holds. Propose a new one, or keep it.")
            lines += [
                f"{self._desk.name_of(reading)} gives BI-RADS {reading.summary.assessment}."
                for reading in voters(readings)
                if not is_read(reading) and rules_out_clear(reading)
            ]
        self.doubt.setText("\n".join(lines))
        self.doubt.setVisible(bool(lines))
        self.keep.setVisible(unsettled and not self._session.blind)

    def _fill(self, document: Document | None) -> None:
        chosen = self.list.currentRow()
        self._listed = [document.reading, *self._desk.others(document)] if document else []
        with QSignalBlocker(self.list):
            self.list.clear()
            for reading in self._listed:
                assert document
                done = " (done)" * (reading.summary.finished and reading.reader.role is Role.PERSON)
                item = QListWidgetItem(f"{self._desk.name_of(reading)}: {gist(reading)}{done}")
                if reading is document.reading:
                    item.setIcon(theme.icon("pencil", theme.FINDING))
                    item.setForeground(QColor(theme.FINDING))
                else:
                    drawn = self._comparison.is_drawn(document, reading)
                    item.setCheckState(Qt.CheckState.Checked if drawn else Qt.CheckState.Unchecked)
                    item.setForeground(QColor(self._desk.colour_of(reading.reader)))
                self.list.addItem(item)
            self.list.setCurrentRow(chosen)
        self._show_choice()

    def _show_choice(self) -> None:
        self._edit.setEnabled(self.list.currentRow() > 0 and not self._session.blind)

    def _ticked(self) -> None:
        document = self._session.active
        for index, reading in enumerate(self._listed[1:], 1):
            ticked = self.list.item(index).checkState() is Qt.CheckState.Checked
            if document and ticked != self._comparison.is_drawn(document, reading):
                self._comparison.toggle(reading)
                return

    def _edit_chosen(self) -> None:
        if self._edit.isEnabled():
            self._desk.edit_reading(self._listed[self.list.currentRow()])

    def _remarks(self, document: Document) -> str:
        session = self._session
        remarks = session.project.remarks.of_image(document.record.id)
        if session.presenting or self._desk.in_quiz:
            return ""
        return "\n".join(
            f"{'⚑ ' * remark.flagged}{remark.reader.name}: {remark.comment or 'flagged'}"
            for remark in remarks
            if remark.reader.id == self._desk.me.id or not session.withholds(document)
        )

    def _progress(self) -> str:
        session, lines = self._session, []
        listing = Listing(session.project, Query())
        for reader in self._desk.readers:
            tally, name = listing.tally(reader), shown_name(reader, session.presenting)
            if reader.role is not Role.TRUTH:
                lines.append(f"{name}: {tally.done:,} of {tally.images:,} done")
        return "" if session.blind else "\n".join(lines)

    def _differences(self, document: Document, voting: list[Reading]) -> str:
        from mammoviewer.curation.agreement import differences

        name = self._desk.name_of
        lines = [
            f"{name(a)} and {name(b)}: {differences(document.record, a, b)}"
            for a, b in list(combinations(voting, 2))[:_MOST_PAIRS]
        ]
        return "\n".join(lines)
