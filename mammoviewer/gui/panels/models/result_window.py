"""What the windows that show a long job's outcome share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QHBoxLayout, QWidget

from mammoviewer.domain.visibility import Content
from mammoviewer.errors import UserError
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, row
from mammoviewer.gui.widgets.table import Table
from mammoviewer.output import OutputFile


class ResultWindow(QDialog):
    """It stays open when a mode hides more, so any list of cases in it is a CaseTable."""

    def __init__(self, title: str, dialogs: FileDialogs) -> None:
        super().__init__()
        self.setWindowTitle(title)
        self.setProperty("follows_visibility", True)
        self._dialogs = dialogs

    def footer(
        self, name: str, write: Callable[[OutputFile], object], *more: QWidget
    ) -> QHBoxLayout:
        """The bottom row, from which a table or a report is saved as `name`."""
        what, kind = ("table", "Tables") if name.endswith(".csv") else ("report", "Web pages")

        def save() -> None:
            if output := self._dialogs.ask_output(name, kind):
                write(output)

        return row(button(f"Save {what}…", save), *more, None, button("Close", self.accept))


class CaseRow(NamedTuple):
    """An image or a finding, and the cells that follow its name."""

    image_id: int
    finding_id: str | None
    name: str
    cells: tuple[Any, ...]


class CaseTable(Table):
    """It follows the Visibility, and keeps to the project that its rows came from."""

    opened = Signal()
    content = Content.TRUTH
    """What its cells hold."""

    def __init__(
        self, session: Session, navigator: StudyNavigator, project: Path, *titles: str
    ) -> None:
        super().__init__("Image", *titles, sortable=True)
        self._session, self._navigator, self._project = session, navigator, project
        self._cases: list[CaseRow] = []
        self.clicked.connect(self._open)
        self.activated.connect(self._open)
        session.visibility_changed.connect(self._list)

    def set_cases(self, cases: list[CaseRow]) -> None:
        self._cases = cases
        self._list()

    def _list(self) -> None:
        visibility = self._session.visibility
        self.fill(
            visibility.items(self.content, self._cases),
            lambda case: (visibility.text(case.name, f"Image {case.image_id}"), *case.cells),
        )

    def _open(self) -> None:
        if case := self.chosen:
            if self._session.project.path != self._project:
                raise UserError("That case is in a project that is no longer open.")
            self._navigator.open(case.image_id, case.finding_id or None)
            self.opened.emit()
