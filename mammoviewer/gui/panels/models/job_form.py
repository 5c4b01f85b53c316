"""A form that starts a long model job. Closing the form leaves the job running."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QComboBox, QFormLayout

from mammoviewer.domain.reading import Role
from mammoviewer.errors import UserError
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.job_dialog import JobDialog
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.models.model_files import ModelFiles
from mammoviewer.gui.panels.models.result_window import CaseTable
from mammoviewer.gui.state.catalogue import MODEL_JOBS
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, choice, column


class ModelJobForm(JobDialog):
    """A subclass adds its rows in `fill`, and reads them in `begin`."""

    keeps_running = outlasts_project = True
    title = verb = ""

    def __init__(
        self,
        window: MainWindow,
        session: Session,
        files: ModelFiles,
        dialogs: FileDialogs,
        navigator: StudyNavigator,
    ) -> None:
        super().__init__(window, session, self.title)
        self.files, self.dialogs, self.navigator = files, dialogs, navigator
        self.project, self.form = session.project, QFormLayout()
        self.go = button(self.verb, self._begin, primary=True)
        self.leave = button("Close", self.reject)
        self.setLayout(column(self.form, None, self.footer(self.leave, self.go)))
        self.go.setDefault(True)
        self.setMinimumWidth(620)
        self.fill()

    def fill(self) -> None:
        raise NotImplementedError

    def begin(self) -> None:
        raise NotImplementedError

    def run(self, title: str, work: str, *arguments: Any, done: Callable[[Any], object]) -> None:
        """Start `work` on the project. `done` must not touch this dialog's widgets."""

        def succeeded(result: Any) -> None:
            if self.is_open():
                self.accept()
            done(result)

        job, arguments = MODEL_JOBS + work, (self.project, *arguments)
        self.start(title, job, *arguments, done=succeeded, failed=self._say_error, lane="long")

    def refresh(self) -> None:
        self.go.setVisible(self.job is None)
        self.leave.setText("Continue in the background" if self.job else "Close")

    def case_table(self, *titles: str) -> CaseTable:
        return CaseTable(self.session, self.navigator, self.project.path, *titles)

    def reader_choice(self, nobody: str) -> QComboBox:
        """Starts at the imported truth where nothing else could be meant."""
        readers, name_of = self.session.project.readers.all(), self.session.visibility.reader_name
        box = choice({"": nobody} | {reader.id: name_of(reader) for reader in readers})
        authorities = [reader for reader in readers if reader.role is not Role.PERSON]
        if [reader.role for reader in authorities] == [Role.TRUTH]:
            box.setCurrentIndex(box.findData(authorities[0].id))
        return box

    def _begin(self) -> None:
        self.say("")
        try:
            self.begin()
        except UserError as error:
            self._say_error(error)

    def _say_error(self, error: Exception) -> None:
        self.say(str(error).replace(f"{self.project.path}: ", "This project: "), warning=True)
