"""What the Import and Export dialogs share: a path field, and one job with progress and cancel."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QProgressBar, QWidget

from mammoviewer.gui.application import Application
from mammoviewer.gui.state.jobs import Job
from mammoviewer.gui.widgets.controls import button, label, row

_STEPS = 1000


class PathField(QWidget):
    changed = Signal()

    def __init__(self, bench: Application, hint: str, *, files: bool = False) -> None:
        super().__init__()
        self._bench, self._last = bench, ""
        self.edit = QLineEdit(placeholderText=hint)
        self.edit.editingFinished.connect(self._announce)
        buttons = [button("File…", self._ask_file)] if files else []
        buttons.append(button("Folder…", self._ask_folder))
        for each in buttons:
            each.setAutoDefault(False)
        self.setLayout(layout := row(self.edit, *buttons))
        layout.setContentsMargins(0, 0, 0, 0)

    @property
    def path(self) -> Path | None:
        text = self.edit.text().strip().strip('"')  # Explorer's "Copy as path" adds quotes.
        return Path(os.path.expanduser(text)) if text else None  # noqa: PTH111 (never raises)

    def set_path(self, path: Path | str) -> None:
        if path:
            self.edit.setText(str(path))
            self._announce()

    def _announce(self) -> None:
        if self.edit.text() != self._last:
            self._last = self.edit.text()
            self.changed.emit()

    def _start(self) -> str:
        return str(self.path or self._bench.file_dialogs.folder())

    def _ask_file(self) -> None:
        self.set_path(QFileDialog.getOpenFileName(self, "Choose a file", self._start())[0])

    def _ask_folder(self) -> None:
        self.set_path(QFileDialog.getExistingDirectory(self, "Choose a folder", self._start()))


class JobDialog(QDialog):
    """Closing it cancels its job. It closes when its project goes."""

    def __init__(self, bench: Application, title: str) -> None:
        super().__init__()
        self.setWindowTitle(title)
        self.bench = bench
        self.job: Job | None = None
        self.status = label()
        self.bar = QProgressBar(maximum=_STEPS, textVisible=False)
        self.bar.hide()
        self.bar.setFixedHeight(6)
        self.go = button(title, self.commit, primary=True)
        self.leave = button("Cancel", self._stop_or_close)
        for each in (self.go, self.leave):
            each.setAutoDefault(False)  # Enter in a path field must not start the work.
        bench.session.project_changed.connect(self.reject)
        bench.session.visibility_changed.connect(self.refresh)

    def commit(self) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        """Enable and fill the controls, after a job began or ended or the mode changed."""
        raise NotImplementedError

    def say(self, text: str, *, warning: bool = False) -> None:
        self.status.setText(text)
        self.status.setProperty("role", "warning" if warning else "")
        self.status.style().polish(self.status)

    def start(
        self,
        title: str,
        work: Callable[..., Any],
        *arguments: Any,
        done: Callable[[Any], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        def progressed(job: Job) -> None:
            self.bar.setValue(round(job.share * _STEPS))
            self.say(job.text or f"{title}…")

        def ended() -> None:
            if self.job is job:
                self.job = None
                self.bar.hide()
                if job.cancelled:
                    self.say("Cancelled.")
                self.refresh()

        self._cancel()
        job = self.job = self.bench.jobs.start(
            title,
            work,
            *arguments,
            done=done,
            failed=failed or (lambda error: self.say(str(error), warning=True)),
            progressed=progressed,
            ended=ended,
            owner=self.bench.session.project,
        )
        progressed(job)
        self.bar.show()
        self.refresh()

    def done(self, result: int) -> None:
        self._cancel()
        super().done(result)

    def _cancel(self) -> None:
        if self.job:
            self.job.cancel()
            self.job = None

    def _stop_or_close(self) -> None:
        self.job.cancel() if self.job else self.reject()
