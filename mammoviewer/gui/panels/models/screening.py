"""Running a detector, or the study's result, over the case list, and sorting the list by it."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from mammoviewer.domain import study_result
from mammoviewer.errors import UserError
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.state.catalogue import MODEL_JOBS
from mammoviewer.gui.state.jobs import Job
from mammoviewer.gui.state.session import Session
from mammoviewer.models.model_file import Card
from mammoviewer.models.result_tables import Rows

_MOST_LISTED_FAILURES = 5


class Screening(QObject):
    """The background search of the listed cases. A new start goes on where the last ended."""

    changed = Signal()

    def __init__(self, window: MainWindow, session: Session, navigator: StudyNavigator) -> None:
        super().__init__(session)
        self._window, self._session, self._navigator = window, session, navigator
        self._job: Job | None = None
        self.model = ""
        """The name of the one that is running."""

    def start(self, card: Card) -> None:
        def report(result: tuple[Rows, list[str]]) -> None:
            self._report(result[0], "Images", "the highest mark")

        self._start(card.name, "predict_images", report, card.path, self._navigator.listed, "")

    def assess(self) -> None:
        def report(rows: Rows) -> None:
            self._report(rows, "Studies", "suspicion")

        self._start(study_result.MODEL, "assess_studies", report, self._navigator.listed)

    def stop(self) -> None:
        if self._job:
            self._job.cancel()

    def _start(
        self, model: str, work: str, report: Callable[[Any], None], *arguments: object
    ) -> None:
        session, path = self._session, self._session.project.path
        if self._job:
            raise UserError("The listed cases are being searched. Stop that search first.")
        if not self._navigator.listed:
            raise UserError("No case is listed.")

        def done(result: object) -> None:
            if session.project.path == path:
                report(result)

        def ended() -> None:
            self._job, self.model = None, ""
            if session.project.path == path:
                session.refresh(force=True)
                self._navigator.ranking_wanted.emit(model)
            self.changed.emit()

        self._job = session.jobs.start(
            "Searching the listed cases",
            MODEL_JOBS + work,
            *(session.project, *arguments),
            done=done,
            ended=ended,
            lane="background",
        )
        self.model = model
        self.changed.emit()

    def _report(self, rows: Rows, what: str, order: str) -> None:
        failed = [row for row in rows if "reason" in row]
        searched = len(rows) - len(failed)
        self._window.notify(f"{what} searched: {searched}. The list is sorted by {order}.")
        if failed:
            lines = [f"Not searched, and so last in the list without a score: {len(failed)}."]
            for row in failed[:_MOST_LISTED_FAILURES]:
                name = self._session.visibility.text(row["image"], f"Image {row['image_id']}")
                lines.append(f"{name}: {row['reason']}")
            self._window.warn("\n".join(lines), "screening")
