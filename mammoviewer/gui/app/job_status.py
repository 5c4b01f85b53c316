"""Progress, time left and cancel for the jobs that are running."""

from PySide6.QtWidgets import QToolButton, QWidget

from mammoviewer.gui.state.jobs import Job
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import flush, label, row, tooltip
from mammoviewer.gui.widgets.progress_bar import ProgressBar


class JobStatus(QWidget):
    """The status bar's line for the latest job."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._text = label(wrap=False)
        self._bar = ProgressBar(maximum=1000)
        self._bar.setFixedSize(110, 8)
        self.cancel = QToolButton()
        self.cancel.setText("Cancel")
        self.cancel.setStyleSheet("padding: 0 6px")
        self.cancel.clicked.connect(self.cancel_latest)
        self.setLayout(flush(row(self._text, self._bar, self.cancel)))
        session.jobs.changed.connect(self._show)
        session.visibility_changed.connect(self._show)

    def cancel_latest(self) -> None:
        for job in self._running()[-1:]:
            job.cancel()
        self._show()

    def _running(self) -> list[Job]:
        return [job for job in self._session.jobs.active if not job.quiet and not job.cancelled]

    def _show(self) -> None:
        running = self._running()
        self.setVisible(bool(running))
        if not running:
            return
        job = running[-1]
        parts = (job.title, job.time_left, f"{len(running) - 1} more" * (len(running) > 1))
        details = "\n".join(f"{other.title}: {other.text}" for other in running)
        visibility = self._session.visibility
        self._text.setText(visibility.text(" · ".join(filter(None, parts))[:70], "Working"))
        self.setToolTip(tooltip(visibility.text(details)))
        self._bar.setValue(round(job.share * 1000))
