"""Running the detector over the case list, and sorting the list by its marks."""

from PySide6.QtCore import QObject, Signal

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
        self.job: Job | None = None

    def start(self, card: Card) -> None:
        session, path, ids = self._session, self._session.project.path, self._navigator.listed
        if self.job:
            raise UserError("The listed cases are being searched. Stop that search first.")
        if not ids:
            raise UserError("No case is listed.")

        def done(result: tuple[Rows, list[str]]) -> None:
            if session.project.path == path:
                self._report(result[0])

        def ended() -> None:
            self.job = None
            if session.project.path == path:
                session.refresh(force=True)
                self._navigator.ranking_wanted.emit(card.name)
            self.changed.emit()

        self.job = session.jobs.start(
            "Searching the listed cases",
            MODEL_JOBS + "predict_images",
            *(session.project, card.path, ids, ""),
            done=done,
            ended=ended,
            lane="long",
        )
        self.changed.emit()

    def stop(self) -> None:
        if self.job:
            self.job.cancel()

    def _report(self, rows: Rows) -> None:
        failed = [row for row in rows if "reason" in row]
        searched = len(rows) - len(failed)
        self._window.notify(f"Images searched: {searched}. The list is sorted by the highest mark.")
        if failed:
            lines = [f"Not searched, and so last in the list without a score: {len(failed)}."]
            for row in failed[:_MOST_LISTED_FAILURES]:
                name = self._session.visibility.text(row["image"], f"Image {row['image_id']}")
                lines.append(f"{name}: {row['reason']}")
            self._window.warn("\n".join(lines), "screening")
