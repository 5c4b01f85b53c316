"""A dialog that runs one background job at a time, and shows its progress."""

from collections.abc import Callable
from typing import Any

import shiboken6
from PySide6.QtWidgets import QDialog, QHBoxLayout, QWidget

from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.state.jobs import Job, Lane
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, label, row
from mammoviewer.gui.widgets.progress_bar import ProgressBar

_STEPS = 1000
_CONCEALED = "It failed. Leave presentation mode to see why."


class JobDialog(QDialog):
    """A dialog with a status line, progress and Stop. It closes when its project does."""

    keeps_running = False
    """Closing the dialog leaves its job running, and the window then tells how it ended."""
    outlasts_project = False
    """Its job also goes on when another project is opened."""

    def __init__(self, window: MainWindow, session: Session, title: str) -> None:
        super().__init__(window)
        self.setWindowTitle(title)
        self.main_window, self.session = window, session
        self.job: Job | None = None
        self.status = label()
        self.bar = ProgressBar()
        self.bar.setFixedSize(140, 8)
        self.stop = button("Stop", self.cancel)
        self.bar.hide()
        self.stop.hide()
        session.project_changed.connect(self.reject)

    def footer(self, *buttons: QWidget) -> QHBoxLayout:
        """The bottom row: status, progress, Stop, and these buttons."""
        layout = row(self.status, self.bar, self.stop, *buttons)
        layout.setStretchFactor(self.status, 1)
        return layout

    def refresh(self) -> None:
        """Enable what can be done now. It is called when a job begins or ends."""

    def say(self, text: str, *, warning: bool = False) -> None:
        """In the status line, or in the window once the dialog is closed."""
        visibility = self.session.visibility
        if self._exists():
            self.status.setText(visibility.text(text, _CONCEALED) if warning else text)
            self.status.setProperty("role", "warning" if warning else "")
            self.status.style().polish(self.status)
        if self.keeps_running and not self.is_open():
            if warning:
                self.main_window.warn(text, f"job:{text}")
            else:
                self.main_window.notify(visibility.text(text))

    def start(
        self,
        title: str,
        work: Callable[..., Any] | str,
        *arguments: Any,
        done: Callable[[Any], object],
        failed: Callable[[Exception], object] | None = None,
        cancelled: Callable[[], str] = str,
        lane: Lane = "quick",
    ) -> None:
        """Start a job in place of any that runs. `cancelled` says how far the work had come.

        With `keeps_running`, `done` may be called after the dialog has been deleted.
        """

        def ended() -> None:
            if self.job is job:
                self.job = None
                if job.cancelled:
                    reached = cancelled()
                    self.say(f"{title} was cancelled. {reached}".strip(), warning=bool(reached))
                self._show_job()

        self.cancel()
        job = self.job = self.session.jobs.start(
            title,
            work,
            *arguments,
            done=done,
            failed=failed or (lambda error: self.say(str(error), warning=True)),
            progressed=self._show_progress,
            ended=ended,
            owner=None if self.outlasts_project else self.session.project,
            lane=lane,
        )
        self._show_progress(job)
        self._show_job()

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()

    def done(self, result: int) -> None:
        if not self.keeps_running:
            self.cancel()
        super().done(result)

    def is_open(self) -> bool:
        """Safe to ask after the dialog has been deleted."""
        return self._exists() and self.isVisible()

    def _exists(self) -> bool:
        return shiboken6.isValid(self)

    def _show_progress(self, job: Job) -> None:
        if self.is_open():
            text = self.session.visibility.text(job.text) or f"{job.title}…"
            self.say(" · ".join(filter(None, (text, job.time_left))))
            self.bar.setRange(0, _STEPS if job.share else 0)
            self.bar.setValue(round(job.share * _STEPS))

    def _show_job(self) -> None:
        if self._exists():
            self.bar.setVisible(self.job is not None)
            self.stop.setVisible(self.job is not None)
            self.refresh()
