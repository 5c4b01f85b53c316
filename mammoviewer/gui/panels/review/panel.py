"""The Review panel: pre-labelling, the queue and its progress, and fine-tuning."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.restrictions import hide_unless
from mammoviewer.gui.panels.review.run import ReviewRun
from mammoviewer.gui.panels.review.waiting import WaitingSuggestions
from mammoviewer.gui.state.prelabelling import prelabelling
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import (
    button,
    choice,
    column,
    command_button,
    group,
    label,
    plain_list,
    refill,
    row,
    show_text,
)
from mammoviewer.gui.widgets.progress_bar import ProgressBar
from mammoviewer.project.verdicts import ReviewVerdict, Verdicts

_MOST_LISTED = 30
_BLIND = "The queue shows what models say, so blind mode hides it."
_ABOUT = (
    "Let a model pre-label the images, and then accept, correct or reject what it suggests, "
    "the least certain first. Nothing is exported or learned from until it is accepted."
)


class ReviewPanel(QWidget):
    """Lists the first images of the queue. A click starts the review at one."""

    def __init__(
        self, session: Session, commands: Commands, waiting: WaitingSuggestions, run: ReviewRun
    ) -> None:
        super().__init__()
        self._session, self._waiting, self._run = session, waiting, run
        self._learn = commands["models.fine_tune"]
        self._listed: list[int] = []
        self.summary, self.job, self.counts = (label(role="muted") for _ in range(3))
        self.prelabel = command_button("Pre-label…", commands["models.prelabel"])
        self.halt = button("Stop pre-labelling", self._halt)
        self.models = choice({})
        self.models.setToolTip("Whose suggestions are reviewed")
        self.progress = ProgressBar()
        self.progress.setFixedHeight(8)
        self.list = plain_list(wrap=False)
        self.list.setAlternatingRowColors(True)
        self.list.setSpacing(2)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        start = command_button("Start reviewing", commands["review.start"], primary=True)
        learn = button("Fine-tune on the reviewed cases…", self._fine_tune)
        parts = row(self.prelabel, self.halt, start), self.job, self.models, self.progress
        controls = group(column(*parts, self.counts, self.list, learn))
        self._layout = column(label("Review", "heading"), self.summary, controls)
        self._layout.setStretchFactor(controls, 1)
        self._layout.addStretch(0)
        self.setLayout(self._layout)
        hide_unless(session, Content.TRUTH, controls)
        self.models.activated.connect(self._choose)
        self.list.clicked.connect(lambda index: run.start(self._listed[index.row()]))
        session.jobs.changed.connect(self._show_job)
        session.project_changed.connect(lambda: waiting.read() if self.isVisible() else None)
        for signal in (waiting.changed, run.changed, session.visibility_changed):
            signal.connect(self.present)

    def showEvent(self, event: QShowEvent) -> None:
        if not self._run.running:
            self._waiting.read()
        self.present()

    def present(self) -> None:
        if not self.isVisible():
            return
        visibility, waiting, queue = self._session.visibility, self._waiting, self._waiting.queue
        words = queue.words() if queue.models else _ABOUT if waiting.is_read else "Reading…"
        self.summary.setText(visibility.text(words, _BLIND, Content.TRUTH))
        names = visibility.items(Content.TRUTH, sorted({*queue.models, waiting.model} - {""}))
        refill(self.models, {"": "All models that were run"} | {name: name for name in names})
        self.models.setCurrentIndex(max(self.models.findData(waiting.model), 0))
        verdicts = visibility.items(Content.TRUTH, ReviewVerdict)
        counts = {each: waiting.decided[each] for each in verdicts if waiting.decided[each]}
        show_text(self.counts, ", ".join(f"{count:,} {each}" for each, count in counts.items()))
        decided = sum(counts.values())
        self.progress.setMaximum(max(decided + queue.size, 1))
        self.progress.setValue(decided)
        self._list(queue.image_ids(_MOST_LISTED))
        self._show_job()
        self._layout.activate()  # Or a summary that has grown is cut off for a moment.

    def _list(self, image_ids: list[int]) -> None:
        session, queue, texts = self._session, self._waiting.queue, {}
        records = {record.id: record for record in session.project.images.many(image_ids)}
        for image_id in image_ids:
            if image_id in records and (own := self._waiting.shown(queue.of(image_id))):
                least = min(own, key=lambda each: each.certainty)
                note = "skipped" if least.skipped else f"certainty {least.certainty:.2f}"
                name = session.visibility.label(records[image_id]).name
                texts[image_id] = f"{name}\n{least.words}?  {note}"
        self._listed, current = list(texts), self._run.current
        with QSignalBlocker(self.list):
            self.list.clear()
            self.list.addItems(list(texts.values()))
            if current and current.image_id in texts:
                self.list.setCurrentRow(self._listed.index(current.image_id))

    def _show_job(self) -> None:
        job = prelabelling(self._session)
        self.prelabel.setVisible(job is None)
        self.halt.setVisible(job is not None)
        parts = (f"Pre-labelling: {job.share:.0%}", job.time_left) if job else ()
        show_text(self.job, ", ".join(filter(None, parts)))

    def _halt(self) -> None:
        if job := prelabelling(self._session):
            job.cancel()

    def _fine_tune(self) -> None:
        """Starts from the chosen model, or else from the one that was reviewed last."""
        self._run.stop()
        last = Verdicts(self._session.project.database).last_model()
        self._learn.setData(self._waiting.model or last)
        self._learn.trigger()

    def _choose(self) -> None:
        self._run.stop()
        self._waiting.choose(self.models.currentData())
