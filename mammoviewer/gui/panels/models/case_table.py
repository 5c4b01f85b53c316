"""A table of a project's cases, in which a click opens one."""

from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import Signal

from mammoviewer.domain.visibility import Content
from mammoviewer.errors import UserError
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.table import Table


class CaseRow(NamedTuple):
    """An image or a finding, and the cells that follow its name."""

    image_id: int
    finding_id: str | None
    name: str
    cells: tuple[Any, ...]


class CaseTable(Table):
    """It follows the Visibility, and keeps to the project that its rows came from."""

    opened = Signal()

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
            visibility.items(Content.TRUTH, self._cases),
            lambda case: (visibility.text(case.name, f"Image {case.image_id}"), *case.cells),
        )

    def _open(self) -> None:
        if case := self.chosen:
            if self._session.project.path != self._project:
                raise UserError("That case is in a project that is no longer open.")
            self._navigator.open(case.image_id, case.finding_id or None)
            self.opened.emit()
