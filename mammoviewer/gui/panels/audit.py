"""The audit's panel: run it, go to each problem, and mend or dismiss it."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from mammoviewer.curation.audit.rules import TITLES, in_order
from mammoviewer.curation.audit.run import audit
from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.app.restrictions import hide_unless
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import (
    button,
    choice,
    column,
    group,
    label,
    plain_list,
    refill,
    row,
)
from mammoviewer.models.library import all_recipes
from mammoviewer.project.problems import Problem
from mammoviewer.words import counted

_MOST_LISTED = 500
_DISMISSED = "dismissed"
_BLIND = "The audit tells what the truth is, so blind mode hides it."
_ABOUT = (
    "Looks for findings in air or off the image, bad masks, duplicate and mirrored images, "
    "patients in two splits, wrong sides and contradictory labels."
)


def install(
    session: Session, commands: Commands, window: MainWindow, readers: ReaderSession
) -> None:
    def run() -> None:
        window.panels.choose("audit")
        panel.run()

    panel = AuditPanel(session, readers)
    window.add_panel("audit", "Audit", "clipboard-alert-outline", panel, 70)
    commands.section("Curate", 500, shows=Content.TRUTH)("audit.run", "Audit the project", run)


class AuditPanel(QWidget):
    """Lists the audit's problems."""

    def __init__(self, session: Session, readers: ReaderSession) -> None:
        super().__init__()
        self._session, self._readers = session, readers
        self.problems: list[Problem] = []
        self._notes: list[str] = []
        self._running = 0
        self.summary = label(role="muted")
        self.model = QCheckBox("Let a model dispute labels")
        self.model.setChecked(True)
        self.model.setToolTip("Runs the best trained models, which may take minutes")
        self.recipe, self.reader = choice({}), choice({})
        self.recipe.setToolTip("A recipe to train in folds by patient as well")
        self.reader.setToolTip("Whose labels it checks")
        for box in (self.recipe, self.reader):
            self.model.toggled.connect(box.setEnabled)
        self.start = button("Audit the project", self.run, primary=True)
        self.rule = choice({})
        self.list = plain_list()
        self.list.setAlternatingRowColors(True)
        self.list.setSpacing(2)
        self.list.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.correct = button("Correct it", lambda: self._visit(correct=True))
        self.dismiss = button("Dismiss", self._dismiss)
        parts = (
            self.model,
            self.recipe,
            self.reader,
            self.start,
            self.rule,
            self.list,
            row(self.correct, self.dismiss),
        )
        self._controls = group(column(*parts))
        self.setLayout(layout := column(label("Audit", "heading"), self.summary, self._controls))
        layout.setStretchFactor(self._controls, 1)
        layout.addStretch(0)
        hide_unless(session, Content.TRUTH, self._controls)
        self.rule.activated.connect(self.follow)
        self.list.currentRowChanged.connect(lambda: self._visit(correct=False))
        self._session.project_changed.connect(lambda: self._notes.clear())
        self._readers.changed.connect(self.follow)

    def run(self) -> None:
        if self._running:
            return

        chosen = (self.reader.currentData() or "", self.recipe.currentData() or "")

        def audited(_: None) -> None:
            self._notes = ["The audit has run."]
            if self.model.isChecked():
                work = "mammoviewer.curation.audit.disputes:dispute"
                self._start("Disputing labels", work, self._notes.extend, *chosen)

        self._start("Auditing", audit, audited)

    def _start(
        self, title: str, work: Callable[..., Any] | str, done: Callable[[Any], None], *options: str
    ) -> None:
        def ended() -> None:
            self._running -= 1
            self._session.refresh(force=True)

        project = self._session.project
        self._running += 1
        self._session.jobs.start(
            title, work, project, *options, done=done, ended=ended, owner=project, lane="long"
        )
        self.follow()

    def showEvent(self, event: QShowEvent) -> None:
        fit = {
            recipe.name: recipe.title for recipe in all_recipes()[0] if "malignancy" in recipe.tasks
        }
        refill(self.recipe, {"": "The best models at hand"} | fit)
        self.recipe.view().setMinimumWidth(self.recipe.view().sizeHintForColumn(0))
        self.follow()

    def follow(self) -> None:
        if not self.isVisible():
            return
        visibility, problems = self._session.visibility, self._session.project.problems
        self.start.setEnabled(not self._running)
        refill(self.reader, {"": "Final labels"} | self._readers.names())
        open_ = visibility.items(Content.TRUTH, problems.all())
        dismissed = visibility.items(Content.TRUTH, problems.all(dismissed=True))
        counts = Counter(problem.rule for problem in in_order(open_))
        options = {"": f"All problems ({len(open_)})"}
        options |= {rule: f"{TITLES.get(rule, rule)} ({count})" for rule, count in counts.items()}
        options |= {_DISMISSED: f"Dismissed ({len(dismissed)})"} if dismissed else {}
        refill(self.rule, options)
        rule = self.rule.currentData()
        chosen = dismissed if rule == _DISMISSED else [p for p in open_ if rule in ("", p.rule)]
        self._fill(in_order(chosen)[:_MOST_LISTED])
        self.dismiss.setText("Bring back" if rule == _DISMISSED else "Dismiss")
        found = f"Found {counted(len(open_), 'problem')}." if open_ or self._notes else _ABOUT
        cut = f" The first {_MOST_LISTED} are listed." * (len(chosen) > _MOST_LISTED)
        summary = "\n".join([found + cut, *visibility.items(Content.IDENTITY, self._notes[1:])])
        self.summary.setText(visibility.text(summary, _BLIND, Content.TRUTH))

    def _fill(self, problems: list[Problem]) -> None:
        visibility, place = self._session.visibility, self.list.currentRow()
        images = self._session.project.images.many({problem.image_id for problem in problems})
        names = {image.id: visibility.label(image).name for image in images}
        texts = [
            f"{names[p.image_id]}\n{visibility.text(p.text, TITLES.get(p.rule, ''))}"
            for p in problems
        ]
        if texts != [self.list.item(index).text() for index in range(self.list.count())]:
            chosen = self.problems[place] if place >= 0 else None
            with QSignalBlocker(self.list):
                self.list.clear()
                self.list.addItems(texts)
                self.list.setCurrentRow(problems.index(chosen) if chosen in problems else -1)
        self.problems = problems
        self._show_choice()

    def _chosen(self) -> Problem | None:
        return self.problems[self.list.currentRow()] if self.list.currentRow() >= 0 else None

    def _show_choice(self) -> None:
        problem = self._chosen()
        self.dismiss.setEnabled(problem is not None)
        self.correct.setEnabled(bool(problem and problem.reader_id))

    def _visit(self, correct: bool) -> None:
        self._show_choice()
        if problem := self._chosen():
            self._readers.visit(
                problem.image_id, problem.reader_id, problem.finding_id, correct=correct
            )

    def _dismiss(self) -> None:
        if problem := self._chosen():
            place = self.list.currentRow()
            self._session.project.problems.dismiss(problem, self.rule.currentData() != _DISMISSED)
            self._session.refresh(force=True)
            self.list.setCurrentRow(min(place, self.list.count() - 1))
