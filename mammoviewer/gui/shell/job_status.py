"""Progress, time left and cancel for the jobs that are running."""

from PySide6.QtWidgets import QProgressBar, QToolButton, QWidget

from mammoviewer.gui.jobs import Job, Jobs
from mammoviewer.gui.widgets import label, row, tooltip


class JobStatus(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._text = label(wrap=False)
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setFixedSize(110, 8)
        self.cancel = QToolButton()
        self.cancel.setText("Cancel")
        self.cancel.setStyleSheet("padding: 0 6px")
        self.cancel.clicked.connect(self.cancel_latest)
        self.setLayout(layout := row(self._text, self._bar, self.cancel))
        layout.setContentsMargins(0, 0, 0, 0)
        jobs.changed.connect(self._show)
        self.concealed = False

    def cancel_latest(self) -> None:
        for job in self._running()[-1:]:
            job.cancel()
        self._show()

    def _running(self) -> list[Job]:
        return [job for job in self._jobs.active if not job.quiet and not job.cancelled]

    def _show(self) -> None:
        running = self._running()
        self.setVisible(bool(running))
        if not running:
            return
        job = running[-1]
        parts = [job.title]
        if (left := job.seconds_left) is not None:
            parts.append(f"{left / 60:.0f} min left" if left > 90 else f"{left:.0f} s left")
        if len(running) > 1:
            parts.append(f"{len(running) - 1} more")
        self._text.setText("Working" if self.concealed else " · ".join(parts)[:70])
        details = "\n".join(f"{other.title}: {other.text}" for other in running)
        self.setToolTip("" if self.concealed else tooltip(details))
        self._bar.setValue(round(job.share * 1000))
