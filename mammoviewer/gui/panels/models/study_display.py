"""Whether the open study's result is on show, and what of it."""

from PySide6.QtCore import QObject, QSettings, Signal

from mammoviewer.domain import study_result
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.prediction import Mark
from mammoviewer.domain.study import Study
from mammoviewer.domain.study_result import StudyResult
from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.state.assessor import Assessor
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.marks import MarkReview
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.state.session import Session
from mammoviewer.project.predictions import StoredPrediction
from mammoviewer.reading.study_marks import StudyMark, study_marks

WITHHELD = "Blind reading: the study's result is withheld until every view is marked as done."
WAITING = "The study's result is not ready yet. It will show when it is."
_AHEAD = 3
_WARNING = "study result"


class StudyDisplay(QObject):
    """Each study starts with its result hidden. Showing it is recorded in all its readings."""

    changed = Signal()

    def __init__(
        self,
        session: Session,
        editor: Editor,
        window: MainWindow,
        navigator: StudyNavigator,
        report: ReportSession,
        predictions: PredictionService,
        marks: MarkReview,
        settings: QSettings,
    ) -> None:
        super().__init__(session)
        self._session, self._editor, self._window = session, editor, window
        self._navigator, self._report = navigator, report
        self._predictions, self._review = predictions, marks
        self.assessor = Assessor(session, settings, self._coming)
        self.wanted = False
        """The reader has asked for it, though it may not have come."""
        self.problem = ""
        self.chosen: Mark | None = None
        """The mark that Accept and Reject would act on."""
        self._study: Study | None = None
        self._results: list[StoredPrediction] = []
        self._marks: list[StudyMark] = []
        self._said = ""
        self.assessor.answered.connect(self._show)
        self.assessor.failed.connect(self._fail)
        self.assessor.stored.connect(predictions.assessed)
        for signal in (navigator.study_changed, navigator.listed_changed):
            signal.connect(self.assessor.plan)
        for signal in (navigator.study_changed, session.reader_changed):
            signal.connect(self._start_afresh)
        for signal in (session.visibility_changed, session.reading_changed, predictions.changed):
            signal.connect(self._follow_visibility)
        for signal in (navigator.hung, session.store_changed):
            signal.connect(self._follow_study)

    @property
    def shown(self) -> bool:
        return bool(self._results) and self._study == self._navigator.study

    @property
    def why_withheld(self) -> str:
        return self._session.visibility.why_withheld(WITHHELD)

    @property
    def withheld(self) -> bool:
        study = self._navigator.study
        return study is not None and self._predictions.withholds_study(study.images[0])

    @property
    def results(self) -> list[StoredPrediction]:
        return self._results if self.shown else []

    def set_wanted(self, wanted: bool) -> None:
        self._hide()
        if wanted and self.withheld:
            self._say(self.why_withheld)
        elif wanted and (study := self._navigator.study):
            self._study, self.wanted = study, True
            self._say(WAITING)
            self.assessor.ask(study)
        self.changed.emit()

    def stored_on(self, record: ImageRecord) -> StoredPrediction | None:
        """The study's result as this image holds it, while it is shown."""
        own = (s for s in self.results if s.image_id == record.id)
        return next((s for s in own if s.prediction.task == study_result.TASK), None)

    def result_on(self, record: ImageRecord) -> StudyResult | None:
        stored = self.stored_on(record)
        return StudyResult.of(stored.prediction) if stored else None

    def marks(self) -> list[StudyMark]:
        """Those that reach their detector's cut-off."""
        least = self._review.cut_off
        marks = self._marks if self.shown else []
        cut_offs = {model: least(model) for model in {m.stored.prediction.model for m in marks}}
        return [m for m in marks if m.mark.score >= cut_offs[m.stored.prediction.model]]

    def repeats(self, own: StoredPrediction) -> bool:
        """Whether it shows the same marks as a result that the reader ran."""
        marks = own.prediction.marks
        return any(s.key == own.key and s.prediction.marks == marks for s in self.results)

    def _coming(self) -> list[Study]:
        study = self._navigator.study
        studies = [study, *self._navigator.coming(_AHEAD)] if study else []
        return self._session.visibility.items(Content.PROJECT, studies)

    def _show(self, results: list[StoredPrediction]) -> None:
        if (study := self._study) is None:
            return
        self._results, self._marks = results, study_marks(study, results)
        self._predictions.reveal(results)
        for record in study.images:
            self._editor.note_model_seen(self._report.document_of(record))
        result = self.result_on(study.images[0])
        self._say(result.calibration if result else "")
        self.changed.emit()

    def _fail(self, error: Exception | None) -> None:
        self._hide()
        if error:  # It may name a file.
            self.problem = str(error)
            self._window.warn(f"The study's result could not be computed. {error}", _WARNING)
        self.changed.emit()

    def _hide(self) -> None:
        self.assessor.withdraw()
        self.wanted, self.problem, self._results, self._marks = False, "", [], []
        self._window.banner.clear(_WARNING)
        self._say("")

    def _say(self, text: str) -> None:
        """In the status bar, for as long as it is true."""
        bar = self._window.statusBar()
        if text or (self._said and bar.currentMessage() == self._said):
            bar.showMessage(text)
        self._said = text

    def _start_afresh(self) -> None:
        self._study = None
        if self._predictions.revealed:
            self._predictions.reveal([])
        self.set_wanted(False)

    def _follow_visibility(self) -> None:
        if self.wanted and (self.withheld or not self._predictions.shown):
            self.set_wanted(False)

    def _follow_study(self) -> None:
        """A view may have joined or left the study, or been corrected."""
        study = self._navigator.study
        if study and self._study and study != self._study:
            same = not set(study.image_ids).isdisjoint(self._study.image_ids)
            again = same and self.wanted
            self._start_afresh()
            self.set_wanted(again)
