"""A form that starts a long job and follows it. Closing the form leaves the job running."""

from collections.abc import Callable
from typing import Any

import shiboken6
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QProgressBar

from mammoviewer.domain.reading import Role
from mammoviewer.errors import UserError
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.classify.shelf import JOBS, Shelf
from mammoviewer.gui.state.jobs import Job
from mammoviewer.gui.widgets.controls import button, choice, column, label, row


class JobDialog(QDialog):
    def __init__(self, bench: Application, shelf: Shelf, title: str, verb: str) -> None:
        super().__init__()
        self.setWindowTitle(title)
        self.bench, self.shelf, self.project = bench, shelf, bench.session.project.path
        self.job: Job | None = None
        self.form = QFormLayout()
        self.message = label(role="warning")
        self.status = label(role="muted")
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.bar.setFixedHeight(8)
        self.go = button(verb, self._begin, primary=True)
        self.stop = button("Cancel", self._cancel)
        self.leave = button("Close", self.reject)
        self.go.setDefault(True)
        buttons = row(None, self.leave, self.stop, self.go)
        self.setLayout(column(self.form, None, self.message, self.bar, self.status, buttons))
        self.setMinimumWidth(560)
        bench.session.project_changed.connect(self.reject)
        self._follow()

    def begin(self) -> None:
        """Read the form and call `start`."""
        raise NotImplementedError

    def reader_choice(self, nobody: str) -> QComboBox:
        """Starts at the imported truth where nothing else could be meant."""
        readers = self.bench.session.project.readers.all()
        box = choice({"": nobody} | {reader.id: reader.name for reader in readers})
        authorities = [reader for reader in readers if reader.role is not Role.PERSON]
        if [reader.role for reader in authorities] == [Role.TRUTH]:
            box.setCurrentIndex(box.findData(authorities[0].id))
        return box

    def start(self, title: str, work: str, *arguments: Any, done: Callable[[Any], object]) -> None:
        """`done` may run after this dialog is gone, so it must not touch it."""

        def if_open(call: Callable[[], object]) -> bool:
            if there := shiboken6.isValid(self) and self.isVisible():
                call()
            return there

        def succeeded(result: Any) -> None:
            if_open(self.accept)
            done(result)

        def failed(error: Exception) -> None:
            if not if_open(lambda: self._say(error)):
                self.bench.window.warn(str(error))

        def ended() -> None:
            self.job = None
            if_open(self._follow)

        self.job = self.bench.jobs.start(
            title,
            JOBS + work,
            *arguments,
            done=succeeded,
            failed=failed,
            progressed=lambda _: if_open(self._follow),
            ended=ended,
            lane="long",
        )
        if_open(self._follow)

    def _begin(self) -> None:
        self.message.clear()
        try:
            self.begin()
        except UserError as error:
            self._say(error)

    def _say(self, error: Exception) -> None:
        text = str(error).replace(f"{self.project}: ", "This project: ")
        concealed = self.bench.session.presenting and not text.startswith("This project: has")
        self.message.setText(
            "It failed. Leave presentation mode to see why." if concealed else text
        )

    def _cancel(self) -> None:
        if self.job:
            self.job.cancel()
            self.status.setText("Stopping")

    def _follow(self) -> None:
        job = self.job
        for widget in (self.bar, self.status, self.stop):
            widget.setVisible(job is not None)
        self.go.setVisible(job is None)
        self.leave.setText("Continue in the background" if job else "Close")
        if job:
            time = job.time_left
            self.bar.setValue(round(1000 * job.share))
            self.status.setText(f"{job.text} · {time}" if time else job.text)
